#include "select/curve_rule.h"

typedef struct {
  lw_curve_pool pool;
  int done;
  double *cross;    /* candidates x references: their covariance so far */
  double *variance; /* candidates */
  double *reach;    /* candidates: the row's sum of squares in `cross` */
  int *labelled;    /* candidates */
  double *factor;   /* candidates x done: what the labels have explained */
  double *row;      /* scratch */
  double *path;
  double total;
} curve;

static double label_variance(const curve *s, int row, double weight) {
  return s->variance[row] + s->pool.noise / weight + 1e-8;
}

static double gain(const void *state, int row, double weight) {
  const curve *s = state;
  return s->pool.mean != NULL ? s->pool.mean[row] + sqrt(s->variance[row])
                              : s->reach[row] / label_variance(s, row, weight);
}

static bool needs(const void *state, int row) {
  const curve *s = state;
  return s->pool.mean != NULL && !s->pool.replace && !s->labelled[row];
}

static void add(void *state, int chosen, double weight) {
  curve *s = state;
  const lw_matrix candidates = s->pool.candidates;
  const int n = candidates.n, n_reference = s->pool.reference.n;
  double *column = s->factor + lw_at(0, s->done, n);
  lw_row(candidates, chosen, s->row);
  lw_curve_covariance(s->pool.kernel, candidates,
                      (lw_matrix){s->row, 1, candidates.p}, column);
  if (s->done > 0) {
    const lw_matrix factor = {s->factor, n, s->done};
    lw_row(factor, chosen, s->row);
    lw_times(factor, s->row, s->reach);
    lw_axpy(-1, s->reach, n, column);
  }
  const double scale = 1 / sqrt(label_variance(s, chosen, weight));
  for (int i = 0; i < n; i++) {
    column[i] *= scale;
    s->variance[i] = lw_max(s->variance[i] - lw_square(column[i]), 0);
  }
  lw_fill(s->reach, n, 0);
  for (int r = 0; r < n_reference; r++) {
    double *cross = s->cross + lw_at(0, r, n);
    const double seen = cross[chosen] * scale;
    s->total -= seen * seen;
    lw_axpy(-seen, column, n, cross);
    lw_add_products(cross, cross, n, s->reach);
  }
  s->labelled[chosen] = 1;
  s->path[s->done++] = lw_max(s->total, 0) / n_reference;
  lw_check_interrupt();
}

static void start(void *state, const int *row, const double *weight,
                  int count) {
  for (int k = 0; k < count; k++)
    add(state, row[k], weight[k]);
}

lw_rule lw_curve_rule(lw_curve_pool pool, int most, double *path) {
  const int n = pool.candidates.n, n_reference = pool.reference.n;
  curve *s = lw_structs(1, sizeof(curve));
  *s = (curve){.pool = pool,
               .cross = lw_doubles(lw_at(0, n_reference, n)),
               .variance = lw_doubles(n),
               .reach = lw_doubles(n),
               .labelled = lw_ints(n),
               .factor = lw_doubles(lw_at(0, most, n)),
               .row = lw_doubles(lw_imax(pool.candidates.p, most))};
  s->path = path;
  double *prior = lw_doubles(n_reference);
  lw_curve_covariance(pool.kernel, pool.candidates, pool.reference, s->cross);
  lw_curve_variance(pool.kernel, pool.candidates, s->variance);
  lw_curve_variance(pool.kernel, pool.reference, prior);
  for (int r = 0; r < n_reference; r++) {
    const double *cross = s->cross + lw_at(0, r, n);
    s->total += prior[r];
    lw_add_products(cross, cross, n, s->reach);
  }
  return (lw_rule){s, n, start, gain, add, needs};
}
