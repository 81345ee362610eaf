/* The search for a line through mostly wrong labels. Least absolute deviations
 * on several subsets of the rows, each with three rates of errors, give starts
 * that compete under the likelihood. */
#include "screen/model.h"

#include "mean/huber.h"

#define N_SUBSETS 8
#define N_RATES 3

/* The other subsets are tried only if the first find that many labels are
 * wrong, or explain little. */
#define FIRST_SUBSETS 3
#define MANY_WRONG 0.35

static const double start_rate[N_RATES + 1] = {0.1, 0.5, 0.75, 0.87};

static lw_reading *start_from(const lw_sample *s, const double *residual,
                              double sd) {
  double *sound = s->work[0];
  for (int i = 0; i < s->n; i++) {
    const double side = s->given.side != NULL ? s->given.side[i] : 0;
    const double z =
        side * residual[i] < 0 ? 0 : residual[i] / (sd + s->width[i] / 2);
    sound[i] = 1 / (1 + lw_square(lw_square(lw_min(z * z / 9, 1e30))) *
                            (s->given.prone[i] > 0 || s->remote[i] > 0.1));
  }
  return lw_reading_new(s, (lw_scale){0}, sound, lw_square(sd + 1e-12));
}

lw_reading *lw_start_at(const lw_sample *s, const double *coef, double sd) {
  lw_residuals(s->given.x, s->y, coef, s->work[1]);
  return start_from(s, s->work[1], sd);
}

/* The rows on which starts are fitted. Censored labels would offer a flat line.
 */
static const double *start_rows(const lw_sample *s) {
  double *rows = lw_doubles(s->n);
  for (int i = 0; i < s->n; i++)
    rows[i] = s->given.side == NULL || s->given.side[i] == 0 ? 1 : 1e-3;
  return rows;
}

/* The `level` quantile of |size| over those rows, beyond what a line can fit.
 */
static double quantile(const lw_sample *s, const double *size, double level) {
  double *keep = s->work[2];
  for (int i = 0; i < s->n; i++)
    keep[i] = s->given.side == NULL || s->given.side[i] == 0;
  return lw_residual_quantile(size, keep, s->n, s->p, level);
}

static void make_starts(lw_sample *s, int from, int to, lw_reading **start) {
  const int n = s->n;
  const lw_regression rough = {.x = s->given.x,
                               .y = s->y,
                               .resolution = s->step,
                               .tol = 0.1,
                               .max_iter = 50};
  const double *rows = start_rows(s), middle = lw_median(s->y, n);
  lw_huber lad = lw_huber_new(rough.x);
  /* Residuals from the lowest and from the highest, for errors on one side. */
  double *above = lw_doubles(n), *below = lw_doubles(n), *flat = lw_doubles(n);
  if (to > FIRST_SUBSETS)
    lw_huber_solve(&rough, rows, 0, &lad);
  const double low = lw_kth(lad.residual, n, 0);
  const double high = lw_kth(lad.residual, n, n - 1);
  for (int i = 0; i < n; i++) {
    above[i] = lad.residual[i] - low;
    below[i] = high - lad.residual[i];
    flat[i] = s->y[i] - middle;
  }
  const double *size[N_SUBSETS] = {NULL, s->distance,  flat,  NULL,
                                   flat, lad.residual, above, below};
  const double share[N_SUBSETS] = {1, 0.5, 0.5, 0, 0.3, 0.25, 0.3, 0.3};
  double *keep = lw_doubles(n);
  for (int k = from; k < to; k++) {
    /* The other rows keep a trace, to settle what the subset leaves open. */
    const double most =
        size[k] != NULL ? quantile(s, size[k], share[k]) * (1 + 1e-9) : 0;
    for (int i = 0; i < n; i++)
      keep[i] = rows[i] * (size[k] == NULL || fabs(size[k][i]) <= most
                               ? 1
                               : 1e-3 / (1 + s->distance[i] / 100));
    /* One start has no slope at all: few sound labels overfit any subset. */
    if (share[k] > 0)
      lw_huber_solve(&rough, keep, 0, &lad);
    const double *residual = share[k] > 0 ? lad.residual : flat;
    for (int r = 0; r < N_RATES; r++) {
      const double rate = start_rate[r + (k >= FIRST_SUBSETS)];
      *start++ = start_from(
          s, residual, quantile(s, residual, (1 - rate) / 2) / LW_NORMAL_MAD);
    }
  }
}

bool lw_same_chances(int n, const lw_reading *a, const lw_reading *b) {
  double apart = 0;
  for (int i = 0; i < n; i++)
    apart += lw_square(a->sound[i] - b->sound[i]);
  return apart < 0.1 + n / 500.0;
}

static bool same_maximum(int n, const lw_reading *a, const lw_reading *b) {
  return a->scale.steep == b->scale.steep && a->scale.fan == b->scale.fan &&
         a->scale.flexible == b->scale.flexible && lw_same_chances(n, a, b);
}

int lw_thin_out(const lw_sample *s, lw_reading **found, int count) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && found[j]->evidence > found[j - 1]->evidence; j--) {
      lw_reading *swap = found[j];
      found[j] = found[j - 1];
      found[j - 1] = swap;
    }
  int kept = 1;
  for (int i = 1; i < count && isfinite(found[i]->evidence); i++) {
    bool seen = false;
    for (int j = 0; j < kept; j++)
      seen = seen || same_maximum(s->n, found[j], found[i]);
    if (!seen)
      found[kept++] = found[i];
  }
  return kept;
}

static int compete(lw_sample *s, lw_reading **found, int count) {
  for (int stage = 1; stage <= (s->partial ? 3 : 5); stage++) {
    for (int i = 0; i < count; i++)
      lw_improve(s, found[i], stage * (stage + 1));
    count = lw_thin_out(s, found, count);
  }
  return count;
}

int lw_search(lw_sample *s, lw_reading **found) {
  found[0] = start_from(s, s->y, 100 + fabs(lw_median(s->y, s->n)));
  found[0]->noise = found[0]->total;
  for (int i = 0; i < s->n; i++)
    found[0]->var[i] = found[0]->total + found[0]->floor[i];
  make_starts(s, 0, FIRST_SUBSETS, found + 1);
  int count = compete(s, found, 1 + FIRST_SUBSETS * N_RATES);
  const double kept = lw_dot(found[0]->sound, lw_filled(s->n, 1), s->n) / s->n;
  if (kept < 1 - MANY_WRONG || found[0]->noise > 0.25) {
    make_starts(s, FIRST_SUBSETS, N_SUBSETS, found + count);
    count = compete(s, found, count + (N_SUBSETS - FIRST_SUBSETS) * N_RATES);
  }
  return count;
}

/* Huber's iteration with a falling scale. */
void lw_search_cheaply(const lw_screening *problem, double *mean, double *var) {
  const lw_matrix x = problem->x;
  double *residual = lw_doubles(x.n), *clipped = lw_doubles(x.n);
  double *coef = lw_doubles(x.p), *step = lw_doubles(x.p),
         *all = lw_filled(x.n, 1);
  lw_copy(problem->y, x.n, residual);
  for (int round = 0; round < 60; round++) {
    const double sd = lw_max(
        lw_residual_quantile(residual, all, x.n, x.p, 0.5) / LW_NORMAL_MAD,
        problem->resolution);
    for (int i = 0; i < x.n; i++)
      clipped[i] = problem->precision[i] * lw_clamp(residual[i], -sd, sd);
    lw_cross(x, clipped, step);
    lw_axpy(1.5 / x.n, step, x.p, coef);
    lw_residuals(x, problem->y, coef, residual);
    if (sqrt(lw_dot(step, step, x.p)) < 1e-6 * sd * x.n)
      break;
    lw_check_interrupt();
  }
  lw_fill(var, x.n, 0);
  for (int j = 0; j < x.p; j++)
    for (int i = 0; i < x.n; i++)
      var[i] += lw_square(x.value[lw_at(i, j, x.n)]) / x.n;
  for (int i = 0; i < x.n; i++) {
    const double left = lw_max(1 - var[i] * problem->precision[i], 1e-6);
    mean[i] = problem->y[i] - residual[i] - clipped[i] * var[i] / left;
    var[i] = 1 / problem->precision[i] + var[i] / left;
  }
}
