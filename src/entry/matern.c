#include "entry/entry.h"
#include "numeric/kernel.h"
#include "select/select_variance.h"

/* R^-1, where R'R = A + diag(ridge), from the upper triangle of A. */
void inverse_root(SEXP out, SEXP a, SEXP ridge) {
  const lw_matrix given = lw_as_matrix(a);
  const int p = given.p;
  lw_require(given.n == p, "a square matrix");
  const double *diagonal = lw_as_doubles(ridge, p);
  double *factor = lw_doubles(lw_at(0, p, p));
  lw_copy_matrix(given, factor);
  for (int j = 0; j < p; j++)
    factor[lw_at(j, j, p)] += diagonal[j];
  lw_require(lw_cholesky(factor, p), "a positive definite matrix");
  lw_triangular_inverse(factor, p, lw_put_matrix(out, "", p, p));
}

/* The kernel matrix, times `right` unless that is NULL. */
void gaussian(SEXP out, SEXP a, SEXP b, SEXP bandwidth, SEXP right) {
  const lw_matrix from = lw_as_matrix(a), to = lw_as_matrix(b);
  const bool alone = Rf_isNull(right);
  const lw_matrix r = alone ? to : lw_as_matrix(right);
  lw_require(from.p == to.p && r.n == to.n, "conforming matrices");
  lw_kernel(from, to, Rf_asReal(bandwidth), alone ? NULL : &r,
            lw_put_matrix(out, "", from.n, alone ? to.n : r.p));
}

static lw_matrix as_points(SEXP x, SEXP logs) {
  const lw_matrix points = lw_as_matrix(x);
  lw_require(points.p > 0 && Rf_isReal(logs) &&
                 Rf_length(logs) == lw_matern_size(points.p),
             "parameters for each column");
  return points;
}

/* With `b` NULL, the diagonal. */
void matern(SEXP out, SEXP a, SEXP b, SEXP logs) {
  const lw_matrix left = as_points(a, logs);
  if (Rf_isNull(b))
    lw_matern_diagonal(left, REAL_RO(logs), lw_put_doubles(out, "", left.n));
  else
    lw_matern(left, as_points(b, logs), REAL_RO(logs),
              lw_put_matrix(out, "", left.n, Rf_nrows(b)));
}

void matern_loss(SEXP out, SEXP given, SEXP logs) {
  const lw_matrix points = as_points(lw_field(given, "points"), logs);
  const lw_noisy_points data = {
      points, lw_as_doubles(lw_field(given, "y"), points.n),
      lw_as_doubles(lw_field(given, "known"), points.n)};
  double *gradient = lw_put_doubles(out, "gradient", Rf_xlength(logs));
  lw_put_number(out, "loss", lw_matern_loss(&data, REAL_RO(logs), gradient));
}

void select_variance(SEXP out, SEXP candidates, SEXP reference, SEXP logs,
                     SEXP noise, SEXP count) {
  const lw_matrix rows = as_points(candidates, logs);
  const int n_made = Rf_length(noise) - 1, n = Rf_asInteger(count);
  lw_require(n_made >= 0 && n >= 0 && n <= rows.n - n_made,
             "enough candidates");
  int *picks = lw_ints(n);
  lw_select_variance(rows, as_points(reference, logs), REAL_RO(logs),
                     lw_as_doubles(noise, n_made + 1), n_made, n, picks,
                     lw_put_doubles(out, "path", n_made + n));
  lw_put_positions(out, "picks", picks, n);
}
