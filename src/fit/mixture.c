#include "fit/mixture.h"

#include "fit/mixture_search.h"

/* A row is far out if its distance is this many robust sds above the median. */
#define FAR_SDS 3.0
/* Log prior odds against the far rows being wrong together. */
#define GUARD_PRICE 6.0
/* Two fits are rivals if their evidence is within a factor of e^RIVAL_ODDS, and
 * their fitted values differ by RIVAL_GAP noise sds. */
#define RIVAL_ODDS 3.0
#define RIVAL_GAP 1.5

/* The fits to one set of trusted rows. */
typedef struct {
  lw_candidate mixture[2], plain;
} solution;

static solution solve(lw_em *em, const double *distance,
                      const double *trusted) {
  const lw_regression *problem = em->problem;
  solution s = {.plain = lw_candidate_new(problem->x)};
  s.plain.trusted = trusted;
  lw_em_least_squares(em, &s.plain);
  lw_mixture_search(em, distance, trusted, s.mixture);
  for (int k = 0; k < 2; k++)
    if (s.mixture[k].score > lw_max(s.mixture[0].score, s.plain.score) - 8)
      lw_em_run(em, problem->max_iter, problem->tol, s.mixture + k);
  if (s.mixture[1].score > s.mixture[0].score) {
    const lw_candidate swap = s.mixture[0];
    s.mixture[0] = s.mixture[1];
    s.mixture[1] = swap;
  }
  return s;
}

static const lw_candidate *winner(const solution *s) {
  return s->mixture[0].score > s->plain.score ? s->mixture : &s->plain;
}

/* Marks the rows that are not far out. Returns false if the far rows have too
 * little sway over the fit to matter, or the others are too few to fit. */
static bool find_core(lw_em *em, const double *distance,
                      const lw_candidate *fit, double *core) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const double median = lw_median(distance, n);
  for (int i = 0; i < n; i++)
    core[i] = fabs(distance[i] - median);
  const double limit = median + FAR_SDS * lw_median(core, n) / LW_NORMAL_MAD;
  const int count = lw_keep_within(distance, n, limit * (1 + 1e-9), core);
  if (count == n || count < 2 * p + 2)
    return false;
  double sway = 0;
  for (int i = 0; i < n; i++)
    sway += (1 - core[i]) * fit->leverage[i];
  return sway > 0.4;
}

/* Far rows with wrong labels can pull the fit through themselves, and so look
 * clean. This fits the core alone, drops the far rows it cannot predict, and
 * refits. Returns the log odds for that fit. They rest on the rows that both
 * fits keep: far rows are wrong only if obeying them harms the rest. */
static double guard(lw_em *em, const double *distance, const solution *all,
                    solution *guarded) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const lw_candidate *whole = winner(all);
  double *core = lw_doubles(n), *trusted = lw_doubles(n);
  if (!find_core(em, distance, whole, core))
    return -INFINITY;
  const solution inner = solve(em, distance, core);
  const lw_candidate *fit = winner(&inner);
  lw_wls_factor(&em->wls, fit->weight);
  lw_wls_variances(&em->wls, em->variance);
  double disputed = 0;
  int far = 0, dropped = 0;
  for (int i = 0; i < n; i++) {
    const double limit = 9 * fit->law.noise_var * (1 + em->variance[i]);
    trusted[i] = core[i] > 0 || lw_square(fit->residual[i]) <= limit;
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

static void average(lw_em *em, const solution *s, lw_mixture *fit) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const lw_candidate *part[2] = {s->mixture, &s->plain};
  const double odds = exp(s->plain.score - s->mixture[0].score);
  fit->share = odds < 1e-3 ? 1 : odds < 1e3 ? 1 / (1 + odds) : 0;
  double *covariance = lw_doubles((ptrdiff_t)p * p), variance = 0;
  for (int k = 0; k < 2; k++) {
    const double share = k == 0 ? fit->share : 1 - fit->share;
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
  if (fit->share == 0 || fit->share == 1)
    return;
  /* Doubt about which fit is right is part of the covariance. */
  double *difference = lw_doubles(p);
  lw_copy(part[0]->coef, p, difference);
  lw_axpy(-1, part[1]->coef, p, difference);
  for (int j = 0; j < p; j++)
    lw_axpy(fit->share * (1 - fit->share) * difference[j], difference, p,
            fit->covariance + lw_at(0, j, p));
}

static void offer_rival(const lw_candidate *best, const lw_candidate *other,
                        double log_odds, int p, lw_mixture *fit) {
  if (log_odds < RIVAL_ODDS && lw_candidate_gap(best, other, p) > RIVAL_GAP) {
    lw_copy(other->coef, p, fit->rival);
    fit->has_rival = true;
  }
}

lw_mixture lw_mixture_new(lw_matrix x) {
  return (lw_mixture){.coef = lw_doubles(x.p),
                      .covariance = lw_doubles((ptrdiff_t)x.p * x.p),
                      .probability = lw_doubles(x.n),
                      .rival = lw_doubles(x.p)};
}

void lw_fit_mixture(const lw_regression *problem, const double *label,
                    const double *distance, lw_mixture *fit) {
  const int p = problem->x.p;
  lw_em em = lw_em_new(problem, label);
  solution all = solve(&em, distance, NULL), guarded = all;
  const double log_odds = guard(&em, distance, &all, &guarded);
  const solution *chosen = log_odds > 0 ? &guarded : &all;
  const lw_candidate *best = winner(chosen);
  average(&em, chosen, fit);
  const lw_candidate *others[] = {&chosen->plain, chosen->mixture,
                                  chosen->mixture + 1};
  for (int k = 0; k < 3; k++)
    offer_rival(best, others[k], best->score - others[k]->score, p, fit);
  /* The guard's odds are rough, so a fit it only just sets aside is a rival. */
  offer_rival(best, winner(log_odds > 0 ? &all : &guarded), fabs(log_odds) / 2,
              p, fit);

  lw_candidate whole = *best;
  if (log_odds > 0 && whole.law.rate == 0)
    whole.law = chosen->mixture[0].law;
  fit->law = whole.law;
  fit->loglik = lw_em_loglik(&em, &whole, NULL);
  fit->iterations = chosen->mixture[0].iterations;
  fit->converged = chosen->mixture[0].converged || fit->share < 0.01;
}
