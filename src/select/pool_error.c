#include "select/pool_error.h"

#include "numeric/kernel.h"

/* Until the rows have full rank, least squares is taken to be ridge regression,
 * on coefficients of this prior variance. */
#define RIDGE 0.5
#define PRIOR_VAR 10.0

static void summarise(lw_pool_error *s) {
  const int n = s->rows.w.n;
  lw_fill(s->leverage, n, 0);
  lw_fill(s->length, n, 0);
  lw_fill(s->overlap, n, 0);
  for (int j = 0; j < s->rows.w.p; j++) {
    const double *w = s->rows.w.value + lw_at(0, j, n);
    const double *solved = s->solved + lw_at(0, j, n);
    const double *cross = s->cross + lw_at(0, j, n);
    lw_add_products(solved, w, n, s->leverage);
    lw_add_products(solved, solved, n, s->length);
    lw_add_products(solved, cross, n, s->overlap);
  }
}

lw_pool_error lw_pool_error_new(lw_shortlist rows) {
  const int n = rows.w.n, p = rows.w.p;
  const ptrdiff_t size = (ptrdiff_t)n * p;
  lw_pool_error s = {
      .rows = rows,
      .solved = lw_doubles(size),
      .cross = lw_doubles(size),
      .variance = lw_doubles(n),
      .error = lw_doubles((ptrdiff_t)p * p),
      .leverage = lw_doubles(n),
      .length = lw_doubles(n),
      .overlap = lw_doubles(n),
      .span = lw_doubles((ptrdiff_t)p * p),
      .outside = lw_doubles(n),
      .norm = lw_doubles(n),
      .work = lw_doubles(3 * (ptrdiff_t)n + 5 * (ptrdiff_t)p + rows.points.p)};
  lw_row_norms(rows.w, s.norm);
  for (int i = 0; i < n; i++) {
    s.variance[i] = rows.amplitude + PRIOR_VAR * s.norm[i];
    s.outside[i] = s.norm[i] > 0;
  }
  for (int j = 0; j < p; j++) {
    s.error[lw_at(j, j, p)] = PRIOR_VAR;
    for (int i = 0; i < n; i++) {
      const ptrdiff_t at = lw_at(i, j, n);
      s.solved[at] = rows.w.value[at] / RIDGE;
      s.cross[at] = -PRIOR_VAR * rows.w.value[at];
      s.variance[i] -=
          2 * rows.amplitude * rows.w.value[at] * rows.linear.value[at];
    }
  }
  summarise(&s);
  return s;
}

/* Gram-Schmidt, twice for accuracy. */
static void extend_span(lw_pool_error *s, const double *row, double *product) {
  const int p = s->rows.w.p;
  double *next = s->span + lw_at(0, s->rank, p);
  lw_copy(row, p, next);
  for (int pass = 0; pass < 2; pass++)
    for (int k = 0; k < s->rank; k++) {
      const double *axis = s->span + lw_at(0, k, p);
      lw_axpy(-lw_dot(axis, next, p), axis, p, next);
    }
  const double length = sqrt(lw_dot(next, next, p));
  for (int j = 0; j < p; j++)
    next[j] /= length;
  s->rank++;
  lw_times(s->rows.w, next, product);
  for (int i = 0; i < s->rows.w.n; i++)
    if (s->norm[i] > 0)
      s->outside[i] -= lw_square(product[i]) / s->norm[i];
}

void lw_add_label(lw_pool_error *s, int chosen, double weight, double noise) {
  const lw_shortlist *rows = &s->rows;
  const int n = rows->w.n, p = rows->w.p;
  const lw_matrix solved = {s->solved, n, p}, cross = {s->cross, n, p};
  double *shift = s->work, *covariance = shift + n, *product = covariance + n;
  double *w = product + n, *u = w + p, *g = u + p, *h = g + p, *shared = h + p;
  double *point = shared + p;
  lw_row(rows->w, chosen, w);
  lw_row(solved, chosen, u);
  lw_row(cross, chosen, g);
  lw_row(rows->linear, chosen, h);
  lw_row(rows->points, chosen, point);
  const double step = weight / (1 + weight * s->leverage[chosen]);
  const double residual_var = s->variance[chosen] + noise * rows->noise[chosen];

  /* Each candidate's covariance with the new residual. */
  lw_kernel(rows->points, (lw_matrix){point, 1, rows->points.p},
            rows->bandwidth, NULL, covariance);
  lw_times(rows->linear, w, product);
  for (int i = 0; i < n; i++)
    covariance[i] = rows->amplitude * (covariance[i] - product[i]);
  lw_times((lw_matrix){s->error, p, p}, w, shared);
  lw_axpy(1, g, p, shared);
  lw_axpy(rows->amplitude, h, p, shared);
  lw_times(rows->w, shared, product);
  lw_axpy(-1, product, n, covariance);
  lw_times(cross, w, product);
  lw_axpy(-1, product, n, covariance);

  /* Its own residual falls by shift times the new one. */
  lw_times(rows->w, u, shift);
  for (int i = 0; i < n; i++) {
    shift[i] *= step;
    s->variance[i] += shift[i] * (shift[i] * residual_var - 2 * covariance[i]);
    covariance[i] -= shift[i] * residual_var;
  }
  for (int j = 0; j < p; j++) {
    lw_axpy(-u[j], shift, n, s->solved + lw_at(0, j, n));
    lw_axpy(-g[j], shift, n, s->cross + lw_at(0, j, n));
    lw_axpy(step * u[j], covariance, n, s->cross + lw_at(0, j, n));
    lw_axpy(step * (g[j] + step * u[j] * residual_var), u, p,
            s->error + lw_at(0, j, p));
    lw_axpy(step * u[j], g, p, s->error + lw_at(0, j, p));
  }
  summarise(s);
  if (lw_raises_rank(s, chosen))
    extend_span(s, w, product);
  lw_check_interrupt();
}
