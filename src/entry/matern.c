#include "mean/matern.h"
#include "entry/entry.h"
#include "mean/spacing.h"
#include "numeric/kernel.h"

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

/* `kernel` has its `logs` and, if it is that of views, its `components`. */
lw_curve_kernel lw_as_kernel(SEXP kernel, lw_matrix points) {
  SEXP logs = lw_field(kernel, "logs");
  const int components = (int)lw_number(kernel, "components");
  lw_require(components >= 0 && points.p > 2 * components &&
                 (components == 0 || points.p % 2 == 0),
             "points that suit the kernel");
  return (lw_curve_kernel){lw_as_doubles(logs, components > 0
                                                   ? LW_VIEW_PARTS + 1
                                                   : lw_matern_size(points.p)),
                           components};
}

lw_matrix lw_as_points_like(SEXP x, lw_matrix other) {
  const lw_matrix points = lw_as_matrix(x);
  lw_require(points.p == other.p, "conforming matrices");
  return points;
}

void column_spacing(SEXP out, SEXP columns) {
  const lw_matrix x = lw_as_matrix(columns);
  lw_require(x.n > 1, "two rows");
  double *middle = lw_put_doubles(out, "middle", x.p),
         *width = lw_put_doubles(out, "width", x.p);
  for (int j = 0; j < x.p; j++) {
    const lw_spacing scale = lw_column_spacing(x.value + lw_at(0, j, x.n), x.n);
    middle[j] = scale.middle;
    width[j] = scale.width;
    lw_check_interrupt();
  }
}

/* With `b` NULL, the diagonal. */
void curve_covariance(SEXP out, SEXP a, SEXP b, SEXP kernel) {
  const lw_matrix left = lw_as_matrix(a);
  const lw_curve_kernel k = lw_as_kernel(kernel, left);
  if (Rf_isNull(b))
    lw_curve_variance(k, left, lw_put_doubles(out, "", left.n));
  else
    lw_curve_covariance(k, left, lw_as_points_like(b, left),
                        lw_put_matrix(out, "", left.n, Rf_nrows(b)));
}

/* One column for each part of the points' own kernel matrix. */
void view_parts(SEXP out, SEXP points, SEXP kernel) {
  const lw_matrix a = lw_as_matrix(points);
  const int components = lw_as_kernel(kernel, a).components;
  lw_require(components > 0 && a.n <= 5000, "a small kernel of views");
  lw_view_parts(a, a, components,
                lw_put_matrix(out, "", a.n * a.n, LW_VIEW_PARTS));
}

void matern_loss(SEXP out, SEXP given, SEXP logs) {
  const lw_matrix points = lw_as_matrix(lw_field(given, "points"));
  lw_require(points.p > 0, "a column");
  const double *values = lw_as_doubles(logs, lw_matern_size(points.p));
  const lw_noisy_points data = {
      points, lw_as_doubles(lw_field(given, "y"), points.n),
      lw_as_doubles(lw_field(given, "known"), points.n)};
  double *gradient = lw_put_doubles(out, "gradient", Rf_xlength(logs));
  lw_put_number(out, "loss", lw_matern_loss(&data, values, gradient));
}
