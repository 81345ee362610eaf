#include "robust/flexible.h"

#include "robust/heaps.h"

#define MOST_COLUMNS 24

/* Mid-ranks, from -1 to 1. Returns the number of distinct values. */
static int rank_column(const double *value, int n, double *out) {
  const void *mark = lw_mark();
  const int *order = lw_order(value, n);
  int distinct = 0;
  for (int first = 0, next = 0; first < n; first = next, distinct++) {
    const double own = value[order[first]];
    while (next < n && value[order[next]] - own <= 1e-10 * fabs(own))
      next++;
    for (int at = first; at < next; at++)
      out[order[at]] = (double)(first + next) / n - 1;
  }
  lw_release(mark);
  return distinct;
}

lw_matrix lw_rank_features(lw_matrix columns, const double *index) {
  const int n = columns.n, used = columns.p > MOST_COLUMNS ? 0 : columns.p;
  double *out = lw_filled(lw_at(0, 7 + 2 * used, n), 1);
  rank_column(index, n, out + n);
  for (int i = 0; i < n; i++) {
    const double rank = out[lw_at(i, 1, n)];
    out[lw_at(i, 2, n)] = rank * rank;
    out[lw_at(i, 3, n)] = sin(rank * LW_TWO_PI / 2);
    out[lw_at(i, 4, n)] = cos(rank * LW_TWO_PI);
  }
  /* Ranks cannot follow a row that lies far out, and would claim to know it. */
  const double middle = lw_median(index, n),
               spread = lw_label_spread(index, n) + 1e-300;
  for (int i = 0; i < n; i++) {
    const double u = (index[i] - middle) / spread;
    out[lw_at(i, 5, n)] = hypot(1, u);
    out[lw_at(i, 6, n)] = asinh(u);
  }
  int p = 7;
  for (int j = 0; j < used; j++) {
    double *rank = out + lw_at(0, p, n);
    const int distinct = rank_column(columns.value + lw_at(0, j, n), n, rank);
    for (int i = 0; i < n; i++)
      rank[n + i] = rank[i] * rank[i];
    p += lw_imin(distinct - 1, 2);
  }
  return (lw_matrix){out, n, p};
}

lw_flexible lw_flexible_new(lw_matrix free, lw_matrix features, double ridge) {
  const int n = features.n, p = free.p + features.p;
  double *x = lw_doubles(lw_at(0, p, n)), *prior = lw_doubles(lw_at(0, p, p));
  if (free.p > 0)
    lw_copy_matrix(free, x);
  lw_copy_matrix(features, x + lw_at(0, free.p, n));
  for (int j = 0; j < p; j++)
    prior[lw_at(j, j, p)] = j <= free.p ? 1e-6 : ridge;
  lw_flexible f = {lw_wls_new((lw_matrix){x, n, p}), lw_doubles(p),
                   lw_doubles(n), prior, free.p + 1};
  f.wls.ridge = prior;
  return f;
}

void lw_flexible_fit(lw_flexible *f, const double *weight, const double *y,
                     double *residual) {
  lw_wls_fit(&f->wls, weight, y, f->coef, residual);
  lw_wls_variances(&f->wls, f->variance);
  for (int i = 0; i < f->wls.x.n; i++)
    residual[i] /= lw_max(1 - weight[i] * f->variance[i], 0.01);
}

void lw_flexible_tune(lw_flexible *f, double var) {
  const int p = f->wls.x.p;
  const double ridge = f->prior[lw_at(p - 1, p - 1, p)];
  /* One more effect, of a third of the noise's size, keeps the ridge finite. */
  double used = 1, squares = var / 10;
  for (int j = f->first; j < p; j++) {
    double own = 0;
    for (int k = j; k < p; k++)
      own += lw_square(f->wls.inverse[lw_at(j, k, p)]);
    used += 1 - ridge * own;
    squares += lw_square(f->coef[j]);
  }
  for (int j = f->first; j < p; j++)
    f->prior[lw_at(j, j, p)] = lw_max(used * var / squares, 1e-4);
}
