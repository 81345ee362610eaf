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
  for (int i = 0; i < n; i++)
    s.outside[i] = s.norm[i] > 0;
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

/* out[a.p x b.p] = A'B, in workspace. */
static lw_matrix cross_product(lw_matrix a, lw_matrix b) {
  double *out = lw_doubles(lw_at(0, b.p, a.p));
  for (int j = 0; j < b.p; j++)
    lw_cross(a, b.value + lw_at(0, j, b.n), out + lw_at(0, j, a.p));
  return (lw_matrix){out, a.p, b.p};
}

/* out += by A B */
static void add_product(double by, lw_matrix a, lw_matrix b, double *out) {
  const void *mark = lw_mark();
  double *product = lw_doubles(lw_at(0, b.p, a.n));
  lw_product(a, b, product);
  for (int j = 0; j < b.p; j++)
    lw_axpy(by, product + lw_at(0, j, a.n), a.n, out + lw_at(0, j, a.n));
  lw_release(mark);
}

/* Adds the labels' terms to `gram` (M) and `middle` (M cov(e) M), and fills
 * bend[n x p] with each row's cov(g, M e). */
static void sum_labels(const lw_shortlist *rows, const int *labelled,
                       const double *weight, const double *noise, int count,
                       double *gram, double *middle, double *bend) {
  const int n = rows->w.n, p = rows->w.p;
  const lw_matrix w = lw_rows(rows->w, labelled, count);
  double *weighted = lw_doubles(lw_at(0, p, count)), *row = lw_doubles(p);
  for (int k = 0; k < count; k++) {
    lw_row(w, k, row);
    for (int j = 0; j < p; j++)
      weighted[lw_at(k, j, count)] = rows->amplitude * weight[k] * row[j];
    lw_add_square(weight[k], row, p, gram);
    lw_add_square(lw_square(weight[k]) * noise[k] * rows->noise[labelled[k]],
                  row, p, middle);
  }
  const lw_matrix right = {weighted, count, p};
  lw_kernel(rows->points, lw_rows(rows->points, labelled, count),
            rows->bandwidth, &right, bend);
  add_product(-1, rows->linear, cross_product(w, right), bend);
  add_product(-1, rows->w,
              cross_product(lw_rows(rows->linear, labelled, count), right),
              bend);
  for (int j = 0; j < p; j++)
    for (int k = 0; k < count; k++)
      weighted[lw_at(k, j, count)] = weight[k] * w.value[lw_at(k, j, count)];
  const lw_matrix own =
      cross_product(right, lw_rows((lw_matrix){bend, n, p}, labelled, count));
  lw_axpy(1, own.value, p * p, middle);
}

void lw_start_labels(lw_pool_error *s, const int *labelled,
                     const double *weight, const double *noise, int count) {
  const void *mark = lw_mark();
  const lw_shortlist *rows = &s->rows;
  const int n = rows->w.n, p = rows->w.p;
  const ptrdiff_t square = lw_at(0, p, p);
  double *gram = lw_doubles(square), *middle = lw_doubles(square),
         *inverted = lw_doubles(square), *bend = lw_doubles(lw_at(0, p, n));
  for (int j = 0; j < p; j++) {
    gram[lw_at(j, j, p)] = RIDGE;
    middle[lw_at(j, j, p)] = RIDGE * RIDGE * PRIOR_VAR;
  }
  if (count > 0)
    sum_labels(rows, labelled, weight, noise, count, gram, middle, bend);
  lw_require(lw_cholesky(gram, p), "a positive definite matrix");
  lw_cholesky_inverse(gram, p, inverted);
  const lw_matrix inverse = {inverted, p, p};
  lw_product(inverse, cross_product((lw_matrix){middle, p, p}, inverse),
             s->error);
  lw_product(rows->w, inverse, s->solved);
  lw_product((lw_matrix){bend, n, p}, inverse, s->cross);
  /* `bend` becomes cov(e, g), of which `cross` lacks cov(e, w'e). */
  lw_copy(s->cross, lw_at(0, p, n), bend);
  add_product(-1, rows->w, (lw_matrix){s->error, p, p}, s->cross);
  lw_fill(s->variance, n, rows->amplitude);
  for (int j = 0; j < p; j++)
    for (int i = 0; i < n; i++) {
      const ptrdiff_t at = lw_at(i, j, n);
      s->variance[i] -=
          rows->w.value[at] * (2 * rows->amplitude * rows->linear.value[at] +
                               bend[at] + s->cross[at]);
    }
  summarise(s);
  for (int k = 0; k < count; k++)
    if (lw_raises_rank(s, labelled[k])) {
      lw_row(rows->w, labelled[k], s->work + n);
      extend_span(s, s->work + n, s->work);
    }
  lw_release(mark);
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
