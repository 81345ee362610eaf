#include "entry.h"
#include "p_alice.h"
#include "select_correlation.h"

/* One flag per row, set for the `closed` positions. */
static int *closed_flags(SEXP closed, int n, int count) {
  const int *position = lw_as_positions(closed, n);
  lw_require(count >= 0 && count <= n - Rf_length(closed), "enough open rows");
  int *flag = lw_ints(n);
  for (int k = 0; k < Rf_length(closed); k++)
    flag[position[k]] = 1;
  return flag;
}

lw_shortlist lw_as_shortlist(SEXP list) {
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

SEXP select_prediction(SEXP shortlist, SEXP labelled, SEXP closed, SEXP count) {
  const lw_shortlist rows = lw_as_shortlist(shortlist);
  const int n = Rf_asInteger(count),
            *known = lw_as_positions(labelled, rows.w.n);
  int *flag = closed_flags(closed, rows.w.n, n), *picks = lw_ints(n);
  lw_select_prediction(rows, known, Rf_length(labelled), flag, n, picks);
  return lw_from_positions(picks, n);
}

SEXP select_correlation(SEXP pool, SEXP labelled, SEXP closed, SEXP count) {
  const lw_matrix x = lw_as_matrix(lw_field(pool, "x"));
  const lw_matrix map = lw_as_matrix(lw_field(pool, "map"));
  const lw_matrix root = lw_as_matrix(lw_field(pool, "root"));
  lw_require(map.n == x.p && root.p == x.p, "conforming matrices");
  const int n = Rf_asInteger(count);
  int *flag = closed_flags(closed, x.n, n), *picks = lw_ints(n);
  lw_select_correlation(x, map, root, lw_as_positions(labelled, x.n),
                        Rf_length(labelled), flag, n, picks);
  return lw_from_positions(picks, n);
}

SEXP p_alice_variance(SEXP x, SEXP weight) {
  const lw_matrix m = lw_as_matrix(x);
  return Rf_ScalarReal(lw_p_alice_variance(m, lw_as_doubles(weight, m.n)));
}
