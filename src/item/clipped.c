#include "item/clipped.h"

#include "numeric/normal.h"

LW_VECTORISED static void clip(const double *mean, const double *sd, int n,
                               double end, double side, double *label) {
  for (int first = 0; first < n; first += 4) {
    const int count = lw_imin(4, n - first);
    lw_four z = {0};
    for (int i = 0; i < count; i++)
      z[i] = lw_clamp(side * (mean[first + i] - end) / (sd[first + i] + 1e-300),
                      -40, 40);
    lw_edge edge = {0};
    lw_read_edge(&z, INFINITY, &edge);
    for (int i = 0; i < count; i++)
      label[first + i] -=
          (mean[first + i] - end) * (edge.step[i] - edge.tail[i]) +
          side * sd[first + i] * edge.density[i];
  }
}

void lw_clip_means(const double *mean, const double *sd, int n, double end,
                   double side, double *label) {
  if (isfinite(end))
    clip(mean, sd, n, end, side, label);
}
