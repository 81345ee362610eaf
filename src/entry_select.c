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

SEXP select_correlation(SEXP pool, SEXP labelled, SEXP closed, SEXP count) {
  const lw_matrix x = lw_as_matrix(lw_field(pool, "x"));
  const lw_matrix map = lw_as_matrix(lw_field(pool, "map"));
  const lw_matrix root = lw_as_matrix(lw_field(pool, "root"));
  lw_require(map.n == x.p && root.p == x.p, "conforming matrices");
  const int n = Rf_asInteger(count);
  int *flag = closed_flags(closed, x.n, n);
  SEXP out = PROTECT(Rf_allocVector(INTSXP, n));
  lw_select_correlation(x, map, root, lw_as_positions(labelled, x.n),
                        Rf_length(labelled), flag, n, INTEGER(out));
  for (int k = 0; k < n; k++)
    INTEGER(out)[k]++;
  UNPROTECT(1);
  return out;
}

SEXP p_alice_variance(SEXP x, SEXP weight) {
  const lw_matrix m = lw_as_matrix(x);
  return Rf_ScalarReal(lw_p_alice_variance(m, lw_as_doubles(weight, m.n)));
}
