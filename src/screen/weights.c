#include "numeric/wls.h"
#include "screen/screen.h"

double *lw_sound_weights(lw_matrix x, const double *precision,
                         const double *sound) {
  double *weight = lw_doubles(x.n), moved = 0;
  const void *mark = lw_mark();
  double *whole = lw_doubles(x.n), *var = lw_doubles(x.n);
  lw_wls wls = lw_wls_new(x);
  for (int i = 0; i < x.n; i++) {
    weight[i] = lw_square(lw_square(lw_square(sound[i])));
    moved = lw_max(moved, sound[i] < 1);
  }
  for (int round = 0; round < 20 && moved > 0.01; round++) {
    moved = 0;
    lw_multiply(precision, weight, x.n, whole);
    lw_wls_factor(&wls, whole);
    lw_wls_variances(&wls, var);
    for (int i = 0; i < x.n; i++) {
      const double held_out =
          precision[i] * var[i] / lw_max(1 - whole[i] * var[i], 1e-12);
      const double next = sound[i] / (1 + (1 - sound[i]) * held_out);
      moved = lw_max(moved, fabs(next - weight[i]) * precision[i] * var[i]);
      weight[i] = next;
    }
  }
  lw_release(mark);
  return weight;
}
