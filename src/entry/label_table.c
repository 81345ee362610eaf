#include "entry/entry.h"
#include "family/classes.h"
#include "item/shapes.h"
#include "oracle/models.h"
#include "oracle/teams.h"
#include "screen/ties.h"

lw_label_table lw_as_label_table(SEXP table) {
  const int n_items = (int)lw_number(table, "n_items");
  const int n_oracles = (int)lw_number(table, "n_oracles");
  SEXP item = lw_field(table, "item"), oracle = lw_field(table, "oracle");
  const int n = Rf_length(item), *items = lw_as_positions(item, n_items);
  lw_require(n > 0 && Rf_length(oracle) == n, "an item and oracle per label");
  for (int j = 1; j < n; j++)
    lw_require(items[j] >= items[j - 1], "labels sorted by item");
  return lw_label_table_new(n, n_items, n_oracles, items,
                            lw_as_positions(oracle, n_oracles),
                            lw_as_doubles(lw_field(table, "value"), n));
}

void oracle_links(SEXP out, SEXP table) {
  const lw_label_table t = lw_as_label_table(table);
  int *original = lw_ints(t.n_oracles);
  lw_oracle_groups(&t, lw_put_ints(out, "group", t.n_oracles));
  lw_find_copies(&t, original);
  lw_put_positions(out, "original", original, t.n_oracles);
}

void load_carriers(SEXP out, SEXP table) {
  const lw_label_table t = lw_as_label_table(table);
  lw_find_carriers(&t, lw_put_doubles(out, "", t.n_oracles));
}

void unseen_variances(SEXP out, SEXP table, SEXP clean) {
  const lw_label_table t = lw_as_label_table(table);
  SEXP group = lw_field(table, "group");
  lw_require(Rf_length(group) == t.n_oracles && t.n_labels > t.n_items,
             "a group for every oracle, and an item with two labels");
  lw_unseen_variances(&t, lw_as_doubles(clean, t.n_labels),
                      lw_as_positions(group, t.n_oracles + 1),
                      lw_put_doubles(out, "", t.n_oracles));
}

void find_teams(SEXP out, SEXP table) {
  const lw_label_table t = lw_as_label_table(table);
  const int *team = lw_find_teams(&t, lw_team_limit(&t, LW_STEP_PANEL));
  lw_put_positions(out, "team", team, t.n_oracles);
}

void others_mean(SEXP out, SEXP table, SEXP weight) {
  const lw_label_table t = lw_as_label_table(table);
  lw_others_mean(&t, lw_as_doubles(weight, t.n_labels),
                 lw_put_doubles(out, "", t.n_labels));
}

void group_moments(SEXP out, SEXP group, SEXP count, SEXP first, SEXP second) {
  const int n = Rf_length(group), n_groups = Rf_asInteger(count);
  lw_group_moments(lw_as_positions(group, n_groups), n, n_groups,
                   lw_as_doubles(first, n), lw_as_doubles(second, n),
                   lw_put_matrix(out, "", LW_N_MOMENTS, n_groups));
}

lw_team_covariance lw_as_covariance(SEXP doubt, int n) {
  const lw_matrix cell = lw_as_matrix(lw_field(doubt, "cell"));
  SEXP team = lw_field(doubt, "team"), seat = lw_field(doubt, "seat");
  lw_require(cell.p == n && Rf_length(team) == n && Rf_length(seat) == n,
             "a team and a seat for every oracle");
  lw_team_covariance c = {n,
                          0,
                          cell.n,
                          lw_as_positions(team, n),
                          lw_as_positions(seat, cell.n),
                          cell.value,
                          lw_as_doubles(lw_field(doubt, "origin"), n)};
  for (int k = 0; k < n; k++)
    c.n_teams = lw_imax(c.n_teams, c.team[k] + 1);
  return c;
}

void set_variances(SEXP out, SEXP sets, SEXP doubt) {
  const lw_label_table table = lw_as_label_table(sets);
  const lw_team_covariance c = lw_as_covariance(doubt, table.n_oracles);
  lw_set_variances(&c, &table, lw_put_doubles(out, "", table.n_items));
}

void set_covariance(SEXP out, SEXP weights, SEXP doubt) {
  const lw_matrix w = lw_as_matrix(weights);
  const lw_team_covariance c = lw_as_covariance(doubt, w.n);
  double *covariance = lw_put_matrix(out, "", w.p, w.p);
  lw_fill(covariance, lw_at(0, w.p, w.p), 0);
  lw_add_set_covariance(&c, w.value, w.p, covariance);
}

void fit_classes(SEXP out, SEXP votes, SEXP start) {
  lw_votes v = {.table = lw_as_label_table(votes)};
  const int n = v.table.n_items;
  v.weight = lw_as_doubles(lw_field(votes, "weight"), v.table.n_labels);
  v.carries = lw_as_doubles(lw_field(votes, "carries"), v.table.n_oracles);
  v.offset = lw_as_doubles(lw_field(votes, "offset"), n);
  lw_classes fit = {.chance = lw_put_doubles(out, "chance", n),
                    .evidence = lw_put_doubles(out, "evidence", n),
                    .rate =
                        lw_put_matrix(out, "rate", v.table.n_oracles + 1, 2)};
  lw_copy(lw_as_doubles(start, n), n, fit.chance);
  lw_fit_classes(&v, &fit);
  lw_put_number(out, "log_odds", fit.log_odds);
  lw_put_number(out, "loglik", fit.loglik);
}

void label_spread(SEXP out, SEXP value) {
  const int n = Rf_length(value);
  lw_require(n > 0, "a label");
  lw_put_number(out, "", lw_label_spread(lw_as_doubles(value, n), n));
}

void fit_shapes(SEXP out, SEXP given) {
  SEXP group = lw_field(given, "group"), node = lw_field(given, "node");
  const int n = Rf_length(group), p = Rf_length(node);
  const int n_groups = Rf_length(lw_field(given, "spread"));
  lw_require(p > 1, "two nodes");
  const lw_shapes shapes = {n,
                            n_groups,
                            p,
                            lw_as_positions(group, n_groups),
                            lw_as_doubles(lw_field(given, "value"), n),
                            lw_as_doubles(lw_field(given, "var"), n),
                            lw_as_doubles(node, p),
                            lw_as_doubles(lw_field(given, "spread"), n_groups)};
  double *moved = lw_put_matrix(out, "moved", n_groups, p);
  lw_fit_shapes(&shapes, moved, lw_put_doubles(out, "gain", n_groups));
}
