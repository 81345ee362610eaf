#include "mean/gp_smoother.h"

lw_smoother lw_smoother_new(lw_matrix points, double bandwidth, int rank) {
  const int n = points.n;
  lw_smoother s = {
      .points = points, .bandwidth = bandwidth, .exact = rank >= n};
  s.basis.anchors = points;
  if (!s.exact) {
    s.basis = lw_kernel_basis_new(points, bandwidth, rank);
    s.wls = lw_wls_new(s.basis.features);
  }
  const int m = s.basis.anchors.n;
  s.matrix = lw_doubles((ptrdiff_t)m * m);
  s.coef = lw_doubles(m);
  s.fitted = lw_doubles(n);
  s.left_mean = lw_doubles(n);
  s.left_var = lw_doubles(n);
  return s;
}

/* Eq. 23. Leaves (K + L)^-1 in s->matrix. */
static void smooth_exactly(lw_smoother *s, const double *target,
                           const double *noise, double amplitude) {
  const int n = s->points.n;
  lw_kernel(s->points, s->points, s->bandwidth, s->matrix);
  for (int i = 0; i < n; i++)
    s->matrix[lw_at(i, i, n)] += noise[i] / amplitude;
  lw_cholesky(s->matrix, n);
  lw_check_interrupt();
  lw_copy(target, n, s->coef);
  lw_cholesky_solve(s->matrix, n, s->coef);
  s->loglik =
      -(lw_dot(target, s->coef, n) / amplitude +
        lw_log_determinant(s->matrix, n) + n * log(LW_TWO_PI * amplitude)) /
      2;
  lw_cholesky_inverse(s->matrix, n, s->matrix);
  s->df = n;
  for (int i = 0; i < n; i++) {
    const double inverse = s->matrix[lw_at(i, i, n)],
                 ridge = noise[i] / amplitude;
    s->fitted[i] = target[i] - ridge * s->coef[i];
    s->left_mean[i] = target[i] - s->coef[i] / inverse;
    s->left_var[i] = amplitude * lw_min(lw_max(1 / inverse - ridge, 0), 1);
    s->df -= ridge * inverse;
  }
  s->norm = lw_dot(s->coef, s->fitted, n);
}

/* Eq. 17 on the features: ridge regression. */
static void smooth_features(lw_smoother *s, const double *target,
                            const double *noise, double amplitude) {
  const void *mark = lw_mark();
  const int n = s->points.n, m = s->basis.anchors.n;
  double *weight = lw_doubles(n), *residual = lw_doubles(n);
  for (int i = 0; i < n; i++)
    weight[i] = 1 / noise[i];
  for (int j = 0; j < m; j++)
    s->matrix[lw_at(j, j, m)] = 1 / amplitude;
  s->wls.ridge = s->matrix;
  lw_wls_fit(&s->wls, weight, target, s->coef, residual);
  lw_wls_variances(&s->wls, s->left_var);
  s->norm = lw_dot(s->coef, s->coef, m);
  double loss = s->norm / amplitude + lw_log_determinant(s->wls.factor, m) +
                m * log(amplitude);
  s->df = 0;
  for (int i = 0; i < n; i++) {
    const double leverage = weight[i] * s->left_var[i];
    const double inflation = 1 / lw_max(1 - leverage, 1e-10);
    s->fitted[i] = target[i] - residual[i];
    s->left_mean[i] = target[i] - residual[i] * inflation;
    s->left_var[i] *= inflation;
    s->df += leverage;
    loss += weight[i] * lw_square(residual[i]) + log(LW_TWO_PI * noise[i]);
  }
  s->loglik = -loss / 2;
  lw_release(mark);
}

void lw_smooth(lw_smoother *s, const double *target, const double *noise,
               double amplitude) {
  (s->exact ? smooth_exactly : smooth_features)(s, target, noise, amplitude);
}

void lw_smoother_export(const lw_smoother *s, double amplitude, double *weights,
                        double *reduction) {
  const int m = s->basis.anchors.n;
  lw_copy(s->coef, m, weights);
  if (s->exact) {
    for (ptrdiff_t at = 0; at < (ptrdiff_t)m * m; at++)
      reduction[at] = amplitude * s->matrix[at];
    return;
  }
  /* On the features, the reduction is the prior's covariance less the
   * posterior's. R^-1 on either side takes it to the anchors. */
  lw_cholesky_inverse(s->wls.factor, m, reduction);
  for (int j = 0; j < m; j++)
    for (int i = 0; i < m; i++)
      reduction[lw_at(i, j, m)] =
          amplitude * (i == j) - reduction[lw_at(i, j, m)];
  lw_left_solve(s->basis.factor, m, weights, 1);
  lw_left_solve(s->basis.factor, m, reduction, m);
  for (int j = 0; j < m; j++)
    for (int i = 0; i < j; i++) {
      const double swap = reduction[lw_at(i, j, m)];
      reduction[lw_at(i, j, m)] = reduction[lw_at(j, i, m)];
      reduction[lw_at(j, i, m)] = swap;
    }
  lw_left_solve(s->basis.factor, m, reduction, m);
}
