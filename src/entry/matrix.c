#include "entry/entry.h"
#include "mean/regression.h"
#include "numeric/columns.h"

SEXP scan_columns(SEXP x, SEXP limit) {
  const lw_matrix m = lw_as_matrix(x);
  const char *names[] = {"incomplete", "too_large", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  int *incomplete = lw_put_ints(out, "incomplete", m.n);
  lw_put_number(out, "too_large",
                lw_scan_columns(m, Rf_asReal(limit), incomplete));
  UNPROTECT(1);
  return out;
}

SEXP copy_columns(SEXP x, SEXP intercept) {
  const lw_matrix m = lw_as_matrix(x);
  const int ones = Rf_asLogical(intercept) == 1;
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, m.n, m.p + ones));
  lw_fill(REAL(out), lw_at(0, ones, m.n), 1);
  lw_copy_matrix(m, REAL(out) + lw_at(0, ones, m.n));
  UNPROTECT(1);
  return out;
}

SEXP product(SEXP a, SEXP b) {
  const lw_matrix left = lw_as_matrix(a), right = lw_as_matrix(b);
  lw_require(left.p == right.n, "conforming matrices");
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, left.n, right.p));
  lw_product(left, right, REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP cross(SEXP x, SEXP v) {
  const lw_matrix m = lw_as_matrix(x);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, m.p));
  lw_cross(m, lw_as_doubles(v, m.n), REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP triangular_factor(SEXP x) {
  const lw_matrix m = lw_as_matrix(x);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, m.p, m.p));
  lw_triangular_factor(m, REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP mapped_norms(SEXP x, SEXP map) {
  const lw_matrix m = lw_as_matrix(x), t = lw_as_matrix(map);
  lw_require(t.n == m.p, "one row of the map per column");
  SEXP out = PROTECT(Rf_allocVector(REALSXP, m.n));
  lw_fill(REAL(out), m.n, 0);
  lw_add_mapped_norms(m, t, lw_tall_workspace(m), REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP find_strays(SEXP x, SEXP most, SEXP gap) {
  const lw_matrix m = lw_as_matrix(x);
  const int count = Rf_asInteger(most);
  lw_require(count > 0 && count < m.n, "fewer strays than rows");
  SEXP out = PROTECT(Rf_allocVector(INTSXP, m.n));
  lw_find_strays(m, count, Rf_asReal(gap), INTEGER(out));
  UNPROTECT(1);
  return out;
}

SEXP label_resolution(SEXP label) {
  const int n = Rf_length(label);
  lw_require(n > 0, "a label");
  return Rf_ScalarReal(lw_label_resolution(lw_as_doubles(label, n), n));
}

/* The upper triangle of X' diag(weight) X. */
SEXP gram(SEXP x, SEXP weight) {
  const lw_matrix m = lw_as_matrix(x);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, m.p, m.p));
  lw_gram(m, lw_as_doubles(weight, m.n), lw_tall_workspace(m), REAL(out));
  UNPROTECT(1);
  return out;
}
