#include "papers/p_alice.h"

#include "numeric/wls.h"

double lw_p_alice_variance(lw_matrix x, const double *weight) {
  double *inverse = lw_doubles((ptrdiff_t)x.p * x.p), *norm = lw_doubles(x.n);
  lw_wls wls = lw_wls_new(x);
  lw_wls_factor(&wls, weight);
  lw_cholesky_inverse(wls.factor, x.p, inverse);
  lw_mapped_norms(x, (lw_matrix){inverse, x.p, x.p}, norm);
  double total = 0;
  for (int i = 0; i < x.n; i++)
    total += lw_square(weight[i]) * norm[i];
  return total;
}
