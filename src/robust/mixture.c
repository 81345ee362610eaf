#include "robust/mixture.h"

#include "numeric/columns.h"
#include "robust/misfit.h"
#include "robust/mixture_search.h"

/* A row is far out if its distance is this many robust sds above the median. */
#define FAR_SDS 3.0
/* Log prior odds against the far rows being wrong together. */
#define GUARD_PRICE 6.0
/* Two fits are rivals if their evidence is within a factor of e^RIVAL_ODDS, and
 * their fitted values differ by LW_RIVAL_GAP noise sds, and by more than their
 * standard error. */
#define RIVAL_ODDS 4.0

/* The fits to one set of trusted rows. `normal` is least squares. */
typedef struct {
  lw_candidate mixture[2], normal;
} solution;

static solution solve(lw_em *em, const double *distance,
                      const double *trusted) {
  const lw_regression *problem = em->problem;
  solution s = {.normal = lw_candidate_new(problem)};
  s.normal.trusted = trusted;
  lw_em_least_squares(em, &s.normal);
  lw_mixture_search(em, distance, trusted, s.mixture);
  for (int k = 0; k < 2; k++)
    if (s.mixture[k].score > s.normal.score - 8 &&
        (k == 0 || s.mixture[k].score > s.mixture[0].score - 8))
      lw_em_run(em, problem->max_iter, problem->tol, s.mixture + k);
  if (s.mixture[1].score > s.mixture[0].score) {
    const lw_candidate swap = s.mixture[0];
    s.mixture[0] = s.mixture[1];
    s.mixture[1] = swap;
  }
  return s;
}

static const lw_candidate *winner(const solution *s) {
  return s->mixture[0].score > s->normal.score ? s->mixture : &s->normal;
}

/* Marks the rows that are not far out. */
static void find_core(const double *distance, int n, double *core) {
  const double median = lw_median(distance, n);
  for (int i = 0; i < n; i++)
    core[i] = fabs(distance[i] - median);
  const double limit = median + FAR_SDS * lw_median(core, n) / LW_NORMAL_MAD;
  lw_keep_within(distance, n, limit * (1 + 1e-9), core);
}

/* Far rows with wrong labels can pull the fit through themselves, and so look
 * clean. This fits the core alone, drops the far rows it cannot predict, and
 * refits. Returns the log odds for that fit. They rest on the rows that both
 * fits keep: far rows are wrong only if obeying them harms the rest. */
static double guard(lw_em *em, const double *distance, const double *core,
                    const solution *all, solution *guarded) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const lw_candidate *whole = winner(all);
  double *trusted = lw_doubles(n), sway = 0, count = 0;
  for (int i = 0; i < n; i++) {
    sway += (1 - core[i]) * whole->leverage[i];
    count += core[i];
  }
  if (sway <= (lw_em_costly(em) ? p / 20.0 : 0.4) || count < 2 * p + 2)
    return -INFINITY;
  const solution inner = solve(em, distance, core);
  const lw_candidate *fit = winner(&inner);
  lw_wls_factor(&em->wls, fit->working);
  lw_wls_variances(&em->wls, em->variance);
  double disputed = 0;
  int far = 0, dropped = 0;
  for (int i = 0; i < n; i++) {
    const double limit = 9 * fit->law.noise_var * (1 + em->variance[i]);
    trusted[i] =
        core[i] > 0 || lw_square(lw_miss(em->problem, fit, i)) <= limit;
    disputed += (1 - trusted[i]) * whole->clean[i];
    far += core[i] == 0;
    dropped += trusted[i] == 0;
  }
  if (disputed < 0.5)
    return -INFINITY;
  *guarded = dropped == far ? inner : solve(em, distance, trusted);
  return lw_em_loglik(em, winner(guarded), trusted) -
         lw_em_loglik(em, whole, trusted) - lw_min(disputed, p) / 2 -
         GUARD_PRICE;
}

/* Fills `fit` with the average of two candidates; the first has this share. */
static void average(lw_em *em, const lw_candidate *first,
                    const lw_candidate *second, double first_share,
                    lw_mixture *fit) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const lw_candidate *part[2] = {first, second};
  double *covariance = lw_doubles((ptrdiff_t)p * p), variance = 0;
  for (int k = 0; k < 2; k++) {
    const double share = k == 0 ? first_share : 1 - first_share;
    if (share == 0)
      continue;
    lw_axpy(share, part[k]->coef, p, fit->coef);
    lw_em_covariance(em, part[k], covariance);
    lw_axpy(share, covariance, p * p, fit->covariance);
    for (int i = 0; i < n; i++)
      fit->probability[i] += share * (1 - part[k]->clean[i]);
    variance += share * lw_square(part[k]->sigma);
    fit->df += share * part[k]->df;
  }
  fit->sigma = sqrt(variance);
  if (first_share == 0 || first_share == 1)
    return;
  /* Doubt about which fit is right is part of the covariance. */
  double *difference = lw_doubles(p);
  lw_copy(part[0]->coef, p, difference);
  lw_axpy(-1, part[1]->coef, p, difference);
  for (int j = 0; j < p; j++)
    lw_axpy(first_share * (1 - first_share) * difference[j], difference, p,
            fit->covariance + lw_at(0, j, p));
}

typedef struct {
  const lw_candidate *fit;
  double log_odds; /* against it */
} rival;

static void offer_rival(const lw_candidate *best, const lw_candidate *other,
                        double log_odds, int p, rival *found) {
  const double least = lw_max(LW_RIVAL_GAP, sqrt(p / (best->df + p)));
  /* A far tighter fit matters even if it lies within the noise of the best, and
   * its evidence is the rougher. */
  const bool tighter = 100 * other->law.noise_var < best->law.noise_var;
  log_odds /= 1 + 2 * tighter;
  if (log_odds < found->log_odds &&
      (tighter || lw_candidate_gap(best, other, p) > least))
    *found = (rival){other, log_odds};
}

lw_mixture lw_mixture_new(lw_matrix x) {
  return (lw_mixture){.coef = lw_doubles(x.p),
                      .covariance = lw_doubles((ptrdiff_t)x.p * x.p),
                      .probability = lw_doubles(x.n),
                      .rival = lw_doubles(x.p)};
}

/* The log-likelihood under the mixture's law. A fit that set labels aside
 * without that law borrows its gross errors from one that has it. */
static double reported_loglik(const lw_em *em, const lw_candidate *best,
                              const lw_error_law *gross) {
  lw_candidate whole = *best;
  double errors = 0;
  for (int i = 0; i < em->problem->x.n; i++)
    errors += 1 - best->clean[i];
  if (whole.law.rate == 0 && errors > 0) {
    whole.law.rate = errors / em->problem->x.n;
    whole.law.guess = gross->guess;
    whole.law.range = lw_max(whole.law.range, gross->range);
    whole.law.wide_var = lw_max(gross->wide_var, lw_square(LW_GROSS_WIDTH) *
                                                     whole.law.noise_var);
  }
  return lw_em_loglik(em, &whole, NULL);
}

void lw_fit_mixture(const lw_regression *problem, const double *label,
                    lw_matrix columns, lw_mixture *fit) {
  lw_em *em = lw_em_new(problem, label);
  const int n = columns.n, p = problem->x.p;
  double *distance = lw_doubles(n), *core = lw_doubles(n);
  lw_row_distances(columns, distance);
  find_core(distance, n, core);
  solution all = solve(em, distance, NULL), guarded = all;
  const double log_odds = guard(em, distance, core, &all, &guarded);
  const solution *chosen = log_odds > 0 ? &guarded : &all;
  const lw_candidate *best = winner(chosen), *tight = chosen->mixture;
  const double odds = exp(chosen->normal.score - tight->score);
  const double share = odds < 1e-3 ? 1 : odds < 1e3 ? 1 / (1 + odds) : 0;
  lw_misfit misfit = {.log_odds = -INFINITY};
  if (isfinite(tight->score) && (share > 0.1 || log_odds > 0))
    misfit = lw_find_misfit(em, tight, columns, distance, core);

  rival other = {NULL, RIVAL_ODDS};
  if (misfit.log_odds > 0) {
    offer_rival(&misfit.fit, best, lw_min(misfit.log_odds, misfit.gain + 10), p,
                &other);
    best = &misfit.fit;
  } else {
    const lw_candidate *others[] = {&chosen->normal, tight, tight + 1};
    for (int k = 0; k < 3; k++)
      offer_rival(best, others[k], best->score - others[k]->score, p, &other);
    /* The guard's odds are rough, so a fit it only just sets aside is a rival.
     */
    offer_rival(best, winner(log_odds > 0 ? &all : &guarded),
                fabs(log_odds) / 2, p, &other);
    if (isfinite(misfit.log_odds))
      offer_rival(best, &misfit.fit, -misfit.log_odds, p, &other);
  }
  fit->has_rival = other.fit != NULL;
  const bool swap = fit->has_rival && fit->take_rival;
  if (fit->has_rival)
    lw_copy((swap ? best : other.fit)->coef, p, fit->rival);
  best = swap ? other.fit : best;
  fit->misfit = best == &misfit.fit ? misfit.kind : LW_NO_MISFIT;
  if (swap || fit->misfit != LW_NO_MISFIT)
    average(em, best, best, 1, fit);
  else
    average(em, tight, &chosen->normal, share, fit);
  const bool normal = best == &all.normal && fit->misfit == LW_NO_MISFIT;
  fit->has_errors = best->law.rate > 0 || (!normal && tight->law.rate > 0);
  fit->loglik = reported_loglik(em, best, &tight->law);
  fit->iterations = tight->iterations;
  fit->converged =
      tight->converged || share < 0.01 || fit->misfit != LW_NO_MISFIT;
}
