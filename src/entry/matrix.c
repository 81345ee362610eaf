#include "entry/entry.h"
#include "mean/regression.h"
#include "numeric/columns.h"

void scan_columns(SEXP out, SEXP x, SEXP limit) {
  const lw_matrix m = lw_as_matrix(x);
  int *incomplete = lw_put_ints(out, "incomplete", m.n);
  lw_put_number(out, "too_large",
                lw_scan_columns(m, Rf_asReal(limit), incomplete));
}

void copy_columns(SEXP out, SEXP x, SEXP intercept) {
  const lw_matrix m = lw_as_matrix(x);
  const int ones = Rf_asLogical(intercept) == 1;
  double *copy = lw_put_matrix(out, "", m.n, m.p + ones);
  lw_fill(copy, lw_at(0, ones, m.n), 1);
  lw_copy_matrix(m, copy + lw_at(0, ones, m.n));
}

void product(SEXP out, SEXP a, SEXP b) {
  const lw_matrix left = lw_as_matrix(a), right = lw_as_matrix(b);
  lw_require(left.p == right.n, "conforming matrices");
  lw_product(left, right, lw_put_matrix(out, "", left.n, right.p));
}

void cross(SEXP out, SEXP x, SEXP v) {
  const lw_matrix m = lw_as_matrix(x);
  lw_cross(m, lw_as_doubles(v, m.n), lw_put_doubles(out, "", m.p));
}

void triangular_factor(SEXP out, SEXP x) {
  const lw_matrix m = lw_as_matrix(x);
  lw_triangular_factor(m, lw_put_matrix(out, "", m.p, m.p));
}

void mapped_norms(SEXP out, SEXP x, SEXP map) {
  const lw_matrix m = lw_as_matrix(x), t = lw_as_matrix(map);
  lw_require(t.n == m.p, "one row of the map per column");
  lw_add_mapped_norms(m, t, lw_tall_workspace(m), lw_put_doubles(out, "", m.n));
}

void find_strays(SEXP out, SEXP x, SEXP most, SEXP gap) {
  const lw_matrix m = lw_as_matrix(x);
  const int count = Rf_asInteger(most);
  lw_require(count > 0 && count < m.n, "fewer strays than rows");
  lw_find_strays(m, count, Rf_asReal(gap), lw_put_ints(out, "", m.n));
}

void label_resolution(SEXP out, SEXP label) {
  const int n = Rf_length(label);
  lw_require(n > 0, "a label");
  lw_put_number(out, "", lw_label_resolution(lw_as_doubles(label, n), n));
}

/* The upper triangle of X' diag(weight) X. */
void gram(SEXP out, SEXP x, SEXP weight) {
  const lw_matrix m = lw_as_matrix(x);
  lw_gram(m, lw_as_doubles(weight, m.n), lw_tall_workspace(m),
          lw_put_matrix(out, "", m.p, m.p));
}
