#include "fit/mixture_search.h"

#include "mean/huber.h"

#define N_SUBSETS 3
#define N_RATES 3
#define N_STARTS (N_SUBSETS * N_RATES)
#define SEARCH_TOL 0.02

/* On large data the starts compete on a sample of this many rows. */
#define SAMPLE_ROWS 500
#define SAMPLE_ROWS_PER_COEFFICIENT 25

static const double start_rate[N_RATES] = {0.1, 0.5, 0.75};

double lw_candidate_gap(const lw_candidate *a, const lw_candidate *b, int p) {
  double sum = 0;
  for (int j = 0; j < p; j++)
    sum += lw_square(a->coef[j] - b->coef[j]);
  return sqrt(sum / a->law.noise_var);
}

/* Row penalties for a LAD start: the half of the trusted rows where `size` is
 * least. The others keep a trace, to settle what that half leaves open. */
static void lower_half(const lw_regression *problem, const double *size,
                       const double *trusted, double *keep) {
  const int n = problem->x.n;
  const double limit =
      lw_residual_quantile(size, trusted, n, problem->x.p, 0.5);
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
                        const double *trusted, lw_candidate *start) {
  lw_regression rough = *em->problem;
  rough.tol = 0.1;
  rough.max_iter = 50;
  const int n = rough.x.n;
  const double *rows = trusted == NULL ? lw_filled(n, 1) : trusted;
  const double *size[N_SUBSETS] = {NULL, distance, rough.y};
  double *keep = lw_doubles(n);
  lw_huber lad = lw_huber_new(rough.x);
  for (int s = 0; s < N_SUBSETS; s++) {
    if (size[s] != NULL)
      lower_half(&rough, size[s], rows, keep);
    lw_huber_solve(&rough, size[s] == NULL ? rows : keep, 0, &lad);
    for (int k = 0; k < N_RATES; k++) {
      lw_candidate *fit = start + (ptrdiff_t)s * N_RATES + k;
      *fit = lw_candidate_new(rough.x);
      lw_copy(lad.coef, rough.x.p, fit->coef);
      fit->law = start_law(&rough, lad.residual, trusted, start_rate[k]);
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

static void search_all(lw_em *em, const double *distance, const double *trusted,
                       lw_candidate found[2]) {
  const int p = em->problem->x.p;
  lw_candidate fit[N_STARTS];
  make_starts(em, distance, trusted, fit);
  int count = N_STARTS;
  for (int round = 0, steps = 2; round < 5; round++, steps += 2) {
    for (int i = 0; i < count; i++)
      if (!fit[i].converged)
        lw_em_run(em, steps, SEARCH_TOL, fit + i);
    count = thin_out(fit, count, p);
  }
  found[0] = found[1] = fit[0];
  found[1].score = -INFINITY;
  for (int i = count - 1; i > 0; i--)
    if (lw_candidate_gap(fit, fit + i, p) > 1)
      found[1] = fit[i];
}

void lw_mixture_search(lw_em *em, const double *distance, const double *trusted,
                       lw_candidate found[2]) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n, p = problem->x.p;
  const int count = lw_imax(SAMPLE_ROWS, SAMPLE_ROWS_PER_COEFFICIENT * p);
  if (n <= 2 * count) {
    search_all(em, distance, trusted, found);
    return;
  }
  const int *rows = lw_spaced_positions(problem->y, n, count);
  lw_regression sample = *problem;
  sample.x = lw_rows(problem->x, rows, count);
  sample.y = lw_take(problem->y, rows, count);
  lw_em small = lw_em_new(&sample, lw_take(em->label, rows, count));
  lw_candidate best[2];
  search_all(&small, lw_take(distance, rows, count),
             lw_take(trusted, rows, count), best);
  for (int k = 0; k < 2; k++) {
    found[k] = lw_candidate_new(problem->x);
    if (k > 0 && !(best[k].score > best[0].score - 10))
      continue;
    lw_copy(best[k].coef, p, found[k].coef);
    found[k].law = best[k].law;
    found[k].trusted = trusted;
    lw_em_start(em, found + k);
    lw_em_run(em, 3, problem->tol, found + k);
  }
}
