#include "entry/entry.h"
#include "robust/heaps.h"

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

void label_spread(SEXP out, SEXP value) {
  const int n = Rf_length(value);
  lw_require(n > 0, "a label");
  lw_put_number(out, "", lw_label_spread(lw_as_doubles(value, n), n));
}
