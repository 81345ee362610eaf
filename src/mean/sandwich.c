#include "mean/sandwich.h"

#define LEAST_SLOPE (1.0 / 3)

void lw_sandwich(lw_wls *wls, const double *weight, const double *score,
                 const double *expected, double slope, double *out) {
  const void *mark = lw_mark();
  const int n = wls->x.n, p = wls->x.p;
  const ptrdiff_t size = (ptrdiff_t)p * p;
  double *variance = lw_doubles(n), *bread = lw_doubles(size);
  double *meat = lw_doubles(size), *half = lw_doubles(size);
  lw_wls_variances(wls, variance);
  const double correction = 1 / lw_square(lw_max(slope, LEAST_SLOPE));
  for (int i = 0; i < n; i++) {
    const double leverage = lw_min(weight[i] * variance[i], 1);
    /* HC3 to first order, but still defined at a leverage of one. */
    variance[i] = correction * ((1 + 2 * leverage) * lw_square(score[i]) +
                                lw_square(leverage) * expected[i]);
  }
  lw_cholesky_inverse(wls->factor, p, bread);
  lw_gram(wls->x, variance, wls->block, meat);
  for (int j = 0; j < p; j++)
    for (int i = 0; i < j; i++)
      meat[lw_at(j, i, p)] = meat[lw_at(i, j, p)];
  lw_product((lw_matrix){bread, p, p}, (lw_matrix){meat, p, p}, half);
  lw_product((lw_matrix){half, p, p}, (lw_matrix){bread, p, p}, out);
  lw_release(mark);
}
