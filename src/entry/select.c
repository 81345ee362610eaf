#include "entry/entry.h"
#include "papers/p_alice.h"
#include "papers/select_correlation.h"
#include "select/curve_rule.h"
#include "select/line_rule.h"
#include "select/marking.h"

#include <R_ext/Random.h>

static lw_shortlist as_shortlist(SEXP list) {
  const lw_matrix w = lw_as_matrix(lw_field(list, "w"));
  const lw_shortlist rows = {w,
                             lw_as_matrix(lw_field(list, "points")),
                             lw_as_matrix(lw_field(list, "linear")),
                             lw_as_doubles(lw_field(list, "noise"), w.n),
                             lw_number(list, "bandwidth"),
                             lw_number(list, "amplitude")};
  lw_require(rows.points.n == w.n && rows.linear.n == w.n &&
                 rows.linear.p == w.p,
             "conforming matrices");
  return rows;
}

/* Each request has a `row` and an `oracle`. Those still to choose are 1. */
static lw_requests as_requests(SEXP list, int n_made, int n_rows,
                               int n_oracles) {
  const int n = Rf_length(lw_field(list, "row"));
  lw_require(Rf_length(lw_field(list, "oracle")) == n && n_made <= n,
             "an oracle for each row");
  return (lw_requests){n_made, n, n_oracles,
                       lw_as_positions(lw_field(list, "row"), n_rows),
                       lw_as_positions(lw_field(list, "oracle"), n_oracles)};
}

/* The `requests` that are made also have a `precision`. */
static void choose_rows(SEXP out, lw_rule rule, SEXP noise, SEXP requests) {
  SEXP made = lw_field(requests, "precision");
  const int n_oracles = Rf_length(lw_field(noise, "precision")),
            n_made = Rf_length(made);
  const lw_oracle_noise oracles = {
      lw_number(noise, "model_var"),
      lw_as_doubles(lw_field(noise, "precision"), n_oracles),
      lw_ints(n_oracles), lw_as_doubles(made, n_made),
      lw_number(requests, "replace") != 0};
  for (int k = 0; k < n_oracles; k++)
    oracles.to_share[k] = (int)lw_number(noise, "to_share");
  lw_requests all = as_requests(requests, n_made, rule.n_rows, n_oracles);
  lw_choose_rows(rule, oracles, &all);
  lw_put_positions(out, "picks", all.row + n_made, all.n - n_made);
}

void select_for_line(SEXP out, SEXP shortlist, SEXP noise, SEXP requests) {
  const lw_rule rule =
      lw_line_rule(as_shortlist(shortlist), lw_number(noise, "bend"));
  choose_rows(out, rule, noise, requests);
}

void select_for_curve(SEXP out, SEXP given, SEXP noise, SEXP requests) {
  const lw_matrix rows = lw_as_matrix(lw_field(given, "candidates"));
  SEXP mean = lw_field(given, "mean");
  const lw_curve_pool pool = {
      rows,
      lw_as_points_like(lw_field(given, "reference"), rows),
      lw_as_kernel(given, rows),
      Rf_isNull(mean) ? NULL : lw_as_doubles(mean, rows.n),
      lw_number(given, "noise"),
      lw_number(requests, "replace") != 0};
  const int most = Rf_length(lw_field(requests, "row"));
  choose_rows(out, lw_curve_rule(pool, most, lw_put_doubles(out, "path", most)),
              noise, requests);
}

void assign_markers(SEXP out, SEXP job, SEXP requests, SEXP live) {
  const int n_oracles = Rf_length(lw_field(job, "quota")),
            n_made = Rf_length(live);
  const int n_rows = (int)lw_number(job, "n_rows");
  lw_require(n_rows > 0, "a row");
  lw_requests all = as_requests(requests, n_made, n_rows, n_oracles);
  lw_assign_markers(n_rows, lw_as_doubles(live, n_made),
                    lw_as_doubles(lw_field(job, "quota"), n_oracles),
                    lw_as_doubles(lw_field(job, "room"), n_oracles), &all);
  lw_put_positions(out, "", all.oracle + n_made, all.n - n_made);
}

/* A flag for each row that is `closed`; enough must be left for n picks. */
static int *closed_rows(SEXP pool, SEXP closed, int n_rows, int n) {
  const int *position = lw_as_positions(closed, n_rows);
  const int needed = lw_number(pool, "replace") != 0 ? lw_imin(n, 1) : n;
  lw_require(n >= 0 && needed <= n_rows - Rf_length(closed),
             "enough open rows");
  int *flag = lw_ints(n_rows);
  for (int k = 0; k < Rf_length(closed); k++)
    flag[position[k]] = 1;
  return flag;
}

void select_correlation(SEXP out, SEXP pool, SEXP labelled, SEXP closed,
                        SEXP count) {
  const lw_matrix x = lw_as_matrix(lw_field(pool, "x"));
  const lw_matrix map = lw_as_matrix(lw_field(pool, "map"));
  const lw_matrix root = lw_as_matrix(lw_field(pool, "root"));
  lw_require(map.n == x.p && root.p == x.p, "conforming matrices");
  const int n = Rf_asInteger(count);
  int *flag = closed_rows(pool, closed, x.n, n), *picks = lw_ints(n);
  lw_select_correlation(x, map, root, lw_as_positions(labelled, x.n),
                        Rf_length(labelled), flag,
                        lw_number(pool, "replace") != 0, n, picks);
  lw_put_positions(out, "", picks, n);
}

void select_p_alice(SEXP out, SEXP given, SEXP labelled, SEXP closed,
                    SEXP count) {
  const lw_matrix x = lw_as_matrix(lw_field(given, "x"));
  const int n = Rf_asInteger(count);
  const lw_alice_pool pool = {x,
                              lw_as_matrix(lw_field(given, "map")),
                              lw_as_positions(labelled, x.n),
                              Rf_length(labelled),
                              closed_rows(given, closed, x.n, n),
                              lw_number(given, "replace") != 0,
                              exp_rand};
  lw_require(pool.map.n == x.p, "conforming matrices");
  int *picks = lw_ints(n);
  double *weights = lw_put_doubles(out, "weights", n + pool.n_labelled);
  GetRNGstate();
  lw_p_alice(&pool, n, picks, weights);
  PutRNGstate();
  lw_put_positions(out, "picks", picks, n);
}
