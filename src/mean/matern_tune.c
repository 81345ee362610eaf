#include "mean/matern.h"

#define LEAST_NOISE 1e-8

/* Adds the terms of the pairs (i, row) for i <= row, which have weight[i]. */
static void add_pairs(lw_matrix x, const double *logs, int row,
                      const double *weight, double *work, double *gradient) {
  const int n = row + 1, p = x.p;
  const double *length = logs + LW_PER_COLUMN, *own = length + p,
               *own_length = own + p;
  double *scaled = work, *decay = scaled + n, *joint = decay + n;
  lw_fill(joint, n, 0);
  for (int j = 0; j < p; j++) {
    const double *a = x.value + lw_at(0, j, x.n),
                 by = sqrt(5) * exp(-own_length[j]),
                 steep = 5 * exp(-2 * length[j]);
    for (int i = 0; i < n; i++) {
      decay[i] = scaled[i] = by * fabs(a[i] - a[row]);
      joint[i] += steep * lw_square(a[i] - a[row]);
    }
    lw_decay(-1, n, decay);
    double by_own = 0, by_length = 0;
    for (int i = 0; i < n; i++) {
      const double w = weight[i] * decay[i],
                   third = scaled[i] * scaled[i] * (1.0 / 3);
      by_own += w * (1 + scaled[i] + third);
      by_length += w * third * (1 + scaled[i]);
    }
    gradient[LW_PER_COLUMN + p + j] += exp(own[j]) * by_own;
    gradient[LW_PER_COLUMN + p + p + j] += exp(own[j]) * by_length;
    gradient[LW_LINEAR] +=
        exp(logs[LW_LINEAR]) / p * a[row] * lw_dot(weight, a, n);
  }
  for (int i = 0; i < n; i++)
    decay[i] = scaled[i] = sqrt(joint[i]);
  lw_decay(-1, n, decay);
  const double amplitude = exp(logs[LW_JOINT]);
  for (int i = 0; i < n; i++) {
    const double w = amplitude * weight[i] * decay[i];
    gradient[LW_JOINT] += w * (1 + scaled[i] + joint[i] / 3);
    joint[i] = w * (1 + scaled[i]) * (5.0 / 3);
  }
  for (int j = 0; j < p; j++) {
    const double *a = x.value + lw_at(0, j, x.n);
    double sum = 0;
    for (int i = 0; i < n; i++)
      sum += joint[i] * lw_square(a[i] - a[row]);
    gradient[LW_PER_COLUMN + j] += exp(-2 * length[j]) * sum;
  }
}

double lw_matern_loss(const lw_noisy_points *data, const double *logs,
                      double *gradient) {
  const void *mark = lw_mark();
  const lw_matrix x = data->points;
  const int n = x.n;
  const double noise = exp(logs[LW_NOISE]);
  double *k = lw_doubles(lw_at(0, n, n)), *solved = lw_doubles(n),
         *work = lw_doubles(lw_at(0, 3, n)), loss = INFINITY;
  lw_fill(gradient, lw_matern_size(x.p), 0);
  lw_matern(x, x, logs, k);
  for (int i = 0; i < n; i++)
    k[lw_at(i, i, n)] += data->known[i] + noise + LEAST_NOISE;
  if (lw_cholesky(k, n)) {
    lw_copy(data->y, n, solved);
    lw_cholesky_solve(k, n, solved);
    loss = (lw_dot(solved, data->y, n) + lw_log_determinant(k, n)) / 2;
    lw_cholesky_inverse(k, n, k);
    for (int row = 0; row < n; row++) {
      double *weight = k + lw_at(0, row, n);
      lw_axpy(-solved[row], solved, row + 1, weight);
      weight[row] /= 2;
      gradient[LW_NOISE] += weight[row] * noise;
      add_pairs(x, logs, row, weight, work, gradient);
    }
  }
  lw_release(mark);
  return loss;
}
