#include "robust/mixture_search.h"

#include "mean/huber.h"

#define N_SUBSETS 8
/* The others are tried only if the first find that many labels are wrong, or
 * explain little. */
#define FIRST_SUBSETS 3
#define MANY_WRONG 0.35
#define N_RATES 3
#define N_STARTS (N_SUBSETS * N_RATES)
#define SEARCH_TOL 0.02

/* On large data the starts compete on a sample of this many rows. */
#define SAMPLE_ROWS 500
#define SAMPLE_ROWS_PER_COEFFICIENT 25

static const double start_rate[N_RATES + 1] = {0.1, 0.5, 0.75, 0.87};

double lw_candidate_gap(const lw_candidate *a, const lw_candidate *b, int p) {
  double sum = 0;
  for (int j = 0; j < p; j++)
    sum += lw_square(a->coef[j] - b->coef[j]);
  return sqrt(sum / a->law.noise_var);
}

/* The rows on which starts are fitted. Censored labels would offer a flat line.
 */
static const double *start_rows(const lw_regression *problem,
                                const double *trusted) {
  double *rows = lw_doubles(problem->x.n);
  for (int i = 0; i < problem->x.n; i++)
    rows[i] =
        (trusted == NULL || trusted[i] > 0) && !lw_is_censored(problem, i);
  return rows;
}

/* Row penalties for a LAD start: the share of the trusted rows where `size` is
 * least. The others keep a trace, to settle what that part leaves open. */
static void lower_part(const lw_regression *problem, const double *size,
                       double share, const double *trusted, double *keep) {
  const int n = problem->x.n;
  const double limit =
      lw_residual_quantile(size, trusted, n, problem->x.p, share);
  lw_keep_within(size, n, limit * (1 + 1e-9), keep);
  for (int i = 0; i < n; i++)
    keep[i] = lw_max(keep[i], 1e-3) * trusted[i];
}

/* Scales that fit the residuals if a share `rate` of them is gross. */
static lw_error_law start_law(const lw_regression *problem,
                              const double *residual, const double *trusted,
                              double rate) {
  const int n = problem->x.n, p = problem->x.p;
  const double clean =
      lw_residual_quantile(residual, trusted, n, p, (1 - rate) / 2);
  const double wide =
      lw_residual_quantile(residual, trusted, n, p, 1 - rate / 2);
  const double sd = lw_max(clean / LW_NORMAL_MAD, problem->resolution);
  return (lw_error_law){.noise_var = sd * sd,
                        .rate = rate,
                        .wide_var =
                            lw_square(lw_max(wide, LW_GROSS_WIDTH * sd)),
                        .guess = 0.3};
}

static void make_starts(lw_em *em, const double *distance,
                        const double *trusted, int from, int to,
                        lw_candidate *start) {
  lw_regression rough = *em->problem;
  rough.tol = 0.1;
  rough.max_iter = 50;
  const int n = rough.x.n;
  const double *rows = start_rows(&rough, trusted);
  lw_huber lad = lw_huber_new(rough.x);
  /* Residuals from the lowest and from the highest, for errors on one side. */
  double *above = lw_doubles(n), *below = lw_doubles(n);
  if (to > FIRST_SUBSETS) {
    lw_huber_solve(&rough, rows, 0, &lad);
    const double low = lw_kth(lad.residual, n, 0),
                 high = lw_kth(lad.residual, n, n - 1);
    for (int i = 0; i < n; i++) {
      above[i] = lad.residual[i] - low;
      below[i] = high - lad.residual[i];
    }
  }
  const double *size[N_SUBSETS] = {NULL,    distance,     rough.y, NULL,
                                   rough.y, lad.residual, above,   below};
  const double share[N_SUBSETS] = {1, 0.5, 0.5, 0, 0.3, 0.25, 0.3, 0.3};
  double *keep = lw_doubles(n);
  for (int s = from; s < to; s++) {
    if (size[s] != NULL)
      lower_part(&rough, size[s], share[s], rows, keep);
    if (share[s] > 0) {
      lw_huber_solve(&rough, size[s] == NULL ? rows : keep, 0, &lad);
    } else { /* no slope at all: few clean labels overfit any subset */
      lw_fill(lad.coef, rough.x.p, 0);
      lw_copy(rough.y, n, lad.residual);
    }
    for (int k = 0; k < N_RATES; k++) {
      lw_candidate *fit = start + (ptrdiff_t)(s - from) * N_RATES + k;
      *fit = lw_candidate_new(&rough);
      lw_copy(lad.coef, rough.x.p, fit->coef);
      fit->law = start_law(&rough, lad.residual, rows,
                           start_rate[k + (s >= FIRST_SUBSETS)]);
      fit->trusted = trusted;
      lw_em_start(em, fit);
    }
  }
}

static bool same_maximum(const lw_candidate *a, const lw_candidate *b, int p) {
  return lw_candidate_gap(a, b, p) < 0.15 &&
         fabs(log(a->law.noise_var / b->law.noise_var)) < 0.3;
}

/* Sorts by score, best first, and drops starts that have met a better one. */
static int thin_out(lw_candidate *fit, int count, int p) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && fit[j].score > fit[j - 1].score; j--) {
      const lw_candidate swap = fit[j];
      fit[j] = fit[j - 1];
      fit[j - 1] = swap;
    }
  int kept = 1;
  for (int i = 1; i < count; i++) {
    bool seen = false;
    for (int j = 0; j < kept; j++)
      seen = seen || same_maximum(fit + j, fit + i, p);
    if (!seen)
      fit[kept++] = fit[i];
  }
  return kept;
}

static int compete(lw_em *em, lw_candidate *fit, int count) {
  for (int round = 0, steps = 2; round < 5; round++, steps += 2) {
    for (int i = 0; i < count; i++)
      if (!fit[i].converged)
        lw_em_run(em, steps, SEARCH_TOL, fit + i);
    count = thin_out(fit, count, em->problem->x.p);
  }
  return count;
}

static void search_all(lw_em *em, const double *distance, const double *trusted,
                       lw_candidate found[2]) {
  const int p = em->problem->x.p;
  lw_candidate fit[N_STARTS];
  make_starts(em, distance, trusted, 0, FIRST_SUBSETS, fit);
  int count = compete(em, fit, FIRST_SUBSETS * N_RATES);
  if (fit->law.rate > MANY_WRONG || fit->law.noise_var > em->spread / 2) {
    make_starts(em, distance, trusted, FIRST_SUBSETS, N_SUBSETS, fit + count);
    count = compete(em, fit, count + (N_SUBSETS - FIRST_SUBSETS) * N_RATES);
  }
  found[0] = found[1] = fit[0];
  found[1].score = -INFINITY;
  for (int i = count - 1; i > 0; i--)
    if (lw_candidate_gap(fit, fit + i, p) > LW_RIVAL_GAP)
      found[1] = fit[i];
}

/* One start, by Huber's iteration with a falling scale. The columns are
 * orthogonal, so it needs no factorisation. */
static void search_cheaply(lw_em *em, const double *trusted,
                           lw_candidate found[2]) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n;
  lw_candidate fit = lw_candidate_new(problem);
  double *clipped = lw_doubles(n), *step = lw_doubles(problem->x.p);
  const double *rows = start_rows(problem, trusted);
  lw_copy(problem->y, n, fit.residual);
  for (int round = 0; round < 60; round++) {
    const double limit = lw_median_sd(problem, fit.residual, rows);
    for (int i = 0; i < n; i++)
      clipped[i] = rows[i] * lw_min(lw_max(fit.residual[i], -limit), limit);
    lw_cross(problem->x, clipped, step);
    lw_axpy(1.5 / n, step, problem->x.p, fit.coef);
    lw_residuals(problem->x, problem->y, fit.coef, fit.residual);
  }
  fit.law = start_law(problem, fit.residual, rows, 0.3);
  fit.trusted = trusted;
  lw_em_start(em, &fit);
  lw_em_run(em, 3, SEARCH_TOL, &fit);
  found[0] = found[1] = fit;
  found[1].score = -INFINITY;
}

void lw_mixture_search(lw_em *em, const double *distance, const double *trusted,
                       lw_candidate found[2]) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n, p = problem->x.p;
  const int count = lw_imax(SAMPLE_ROWS, SAMPLE_ROWS_PER_COEFFICIENT * p);
  if (lw_em_costly(em)) {
    search_cheaply(em, trusted, found);
    return;
  }
  if (n <= 2 * count) {
    search_all(em, distance, trusted, found);
    return;
  }
  const int *rows = lw_spaced_positions(em->order, n, count);
  lw_regression sample = *problem;
  sample.x = lw_rows(problem->x, rows, count);
  sample.y = lw_take(problem->y, rows, count);
  sample.side = lw_take(problem->side, rows, count);
  sample.limit = lw_take(problem->limit, rows, count);
  lw_em *small = lw_em_new(&sample, lw_take(em->label, rows, count));
  lw_candidate best[2];
  search_all(small, lw_take(distance, rows, count),
             lw_take(trusted, rows, count), best);
  const bool contested = best[1].score > best[0].score - 10;
  for (int k = 0; k < 2; k++) {
    found[k] = lw_candidate_new(problem);
    if (k > 0 && !contested)
      continue;
    lw_copy(best[k].coef, p, found[k].coef);
    found[k].law = best[k].law;
    found[k].trusted = trusted;
    lw_em_start(em, found + k);
    if (contested)
      lw_em_run(em, 3, problem->tol, found + k);
    else
      found[k].score = INFINITY;
  }
}
