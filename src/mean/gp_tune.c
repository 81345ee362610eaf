#include "mean/gp_tune.h"

#include "numeric/minimise.h"

#define MOST_ITEMS 4000

/* For one bandwidth, F'WF = Q T Q' with T tridiagonal, and `rotated` is Q'F'Wt.
 * Every ratio of amplitude to noise then costs one pass over T. */
typedef struct {
  lw_matrix points;
  const double *weight, *weighted_target;
  double total; /* t'Wt */
  int rank, size;
  double *diagonal, *off_diagonal, *rotated;
  lw_kernel_settings latest, best;
  double least; /* the loss at `best` */
} tuner;

/* Twice the negative log-likelihood, with the noise scale profiled out. */
static double ratio_loss(void *data, double log_ratio) {
  tuner *t = data;
  const double ratio = exp(log_ratio);
  double explained = 0, log_det = 0, pivot = 1, solved = 0;
  for (int j = 0; j < t->size; j++) {
    const double link = j > 0 ? ratio * t->off_diagonal[j - 1] : 0;
    solved = t->rotated[j] - link / pivot * solved;
    pivot = 1 + ratio * t->diagonal[j] - link * link / pivot;
    explained += ratio * solved * solved / pivot;
    log_det += log(pivot);
  }
  const double left = lw_max(t->total - explained, 1e-12 * t->total) + 1e-100;
  lw_kernel_settings *s = &t->latest;
  s->noise_scale =
      s->fixed_amplitude ? s->amplitude / ratio : left / t->points.n;
  if (!s->fixed_amplitude)
    s->amplitude = ratio * s->noise_scale;
  return left / s->noise_scale + t->points.n * log(s->noise_scale) + log_det;
}

static double bandwidth_loss(void *data, double log_bandwidth) {
  const void *mark = lw_mark();
  tuner *t = data;
  const lw_matrix f =
      lw_kernel_basis_new(t->points, exp(log_bandwidth), t->rank).features;
  double *gram = lw_doubles((ptrdiff_t)f.p * f.p), trace = 0;
  lw_gram(f, t->weight, lw_tall_workspace(f), gram);
  lw_cross(f, t->weighted_target, t->rotated);
  lw_tridiagonalise(gram, f.p, t->rotated, t->diagonal, t->off_diagonal);
  t->size = f.p;
  for (int j = 0; j < f.p; j++)
    trace += t->diagonal[j];
  /* From a regression with no effect, to one 1e8 times the noise. */
  const double unit = log(f.n / trace), low = unit - 10, high = unit + 18;
  const double best =
      lw_minimise_line(ratio_loss, t, low, high, 1, low, high, 5);
  lw_release(mark);
  const double loss = ratio_loss(t, best);
  if (loss < t->least) {
    t->least = loss;
    t->best = t->latest;
    t->best.bandwidth = exp(log_bandwidth);
  }
  return loss;
}

void lw_tune_kernel(lw_matrix points, const double *target, const double *noise,
                    int rank, bool nearby, lw_kernel_settings *settings) {
  const void *mark = lw_mark();
  const int n = lw_imin(points.n, MOST_ITEMS);
  const int *rows = lw_spread_rows(points, n);
  double *weight = lw_doubles(n), *weighted = lw_doubles(n), total = 0;
  for (int i = 0; i < n; i++) {
    weight[i] = 1 / noise[rows[i]];
    weighted[i] = weight[i] * target[rows[i]];
    total += weighted[i] * target[rows[i]];
  }
  rank = lw_imin(rank, LW_TUNING_RANK);
  tuner t = {lw_rows(points, rows, n),
             weight,
             weighted,
             total,
             rank,
             0,
             lw_doubles(rank),
             lw_doubles(rank),
             lw_doubles(rank),
             *settings,
             *settings,
             INFINITY};
  const double start = log(settings->bandwidth);
  if (settings->fixed_bandwidth) {
    bandwidth_loss(&t, start);
  } else {
    const double spread =
        log(lw_dot(t.points.value, t.points.value, n * points.p) / n) / 2;
    const double spacing = spread - log(lw_imin(n, rank)) / points.p;
    const double low = spacing - 2, high = spread + 3;
    if (nearby)
      lw_minimise_line(bandwidth_loss, &t, start, start, 0.25, low, high, 1);
    else
      lw_minimise_line(bandwidth_loss, &t, spacing + 0.3, spread + 0.5, 0.7,
                       low, high, 2);
  }
  *settings = t.best;
  lw_release(mark);
}
