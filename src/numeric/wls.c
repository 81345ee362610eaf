#include "numeric/wls.h"

#include <float.h>

lw_wls lw_wls_new(lw_matrix x) {
  return (lw_wls){x,
                  lw_doubles((ptrdiff_t)x.p * x.p),
                  lw_tall_workspace(x),
                  lw_doubles((ptrdiff_t)x.n + x.p),
                  lw_doubles((ptrdiff_t)x.p * x.p),
                  NULL};
}

void lw_wls_factor(lw_wls *wls, const double *w) {
  const int p = wls->x.p;
  double ridge = 4 * DBL_EPSILON;
  for (int attempt = 0; attempt < 6; attempt++) {
    double trace = DBL_MIN / DBL_EPSILON;
    lw_gram(wls->x, w, wls->block, wls->factor);
    if (wls->ridge != NULL)
      lw_axpy(1, wls->ridge, p * p, wls->factor);
    for (int j = 0; j < p; j++)
      trace += wls->factor[lw_at(j, j, p)];
    for (int j = 0; j < p; j++)
      wls->factor[lw_at(j, j, p)] += ridge * trace;
    if (lw_cholesky(wls->factor, p))
      return;
    ridge *= 1000;
  }
  lw_require(false, "a weighted cross-product that can be factorised");
}

void lw_wls_fit(lw_wls *wls, const double *w, const double *y, double *coef,
                double *residual) {
  lw_wls_factor(wls, w);
  lw_fill(coef, wls->x.p, 0);
  lw_copy(y, wls->x.n, residual);
  lw_wls_step(wls, w, y, coef, residual);
}

void lw_wls_step(lw_wls *wls, const double *w, const double *y, double *coef,
                 double *residual) {
  double *step = wls->work + wls->x.n;
  lw_multiply(w, residual, wls->x.n, wls->work);
  lw_cross(wls->x, wls->work, step);
  lw_cholesky_solve(wls->factor, wls->x.p, step);
  lw_axpy(1, step, wls->x.p, coef);
  lw_residuals(wls->x, y, coef, residual);
}

void lw_wls_variances(lw_wls *wls, double *out) {
  const int p = wls->x.p;
  lw_triangular_inverse(wls->factor, p, wls->inverse);
  lw_fill(out, wls->x.n, 0);
  lw_add_mapped_norms(wls->x, (lw_matrix){wls->inverse, p, p}, wls->block, out);
}

void lw_residuals(lw_matrix x, const double *y, const double *coef,
                  double *out) {
  lw_times(x, coef, out);
  for (int i = 0; i < x.n; i++)
    out[i] = y[i] - out[i];
}
