#include "columns.h"
#include "entry.h"
#include "regression.h"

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
  lw_mapped_norms(m, t, REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP label_resolution(SEXP label) {
  const int n = Rf_length(label);
  lw_require(n > 0, "a label");
  return Rf_ScalarReal(lw_label_resolution(lw_as_doubles(label, n), n));
}
