#include "robust/mixture.h"

#include "numeric/columns.h"
#include "robust/bent.h"
#include "robust/mixture_search.h"

/* A row is far out if its distance is this many robust sds above the median. */
#define FAR_SDS 3.0
/* A candidate that is this far behind has no share, and is not finished. */
#define OUT_OF_REACH 8.0
/* See majority_price(). */
#define MOST_NEAR 0.7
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
    if (s.mixture[k].score > s.normal.score - OUT_OF_REACH &&
        (k == 0 || s.mixture[k].score > s.mixture[0].score - OUT_OF_REACH))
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
         LW_FAR_PRICE;
}

enum { LEAST_SQUARES, MIXTURE, OTHER_MIXTURE, GUARDED, BENT, CANDIDATES };

typedef struct {
  const lw_candidate *fit;
  double evidence, share;
} entry;

/* Fills `fit` with the average of the list. Doubt about which fit is right is
 * part of the covariance. */
static void average(lw_em *em, const entry *list, lw_mixture *fit) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  double *covariance = lw_doubles((ptrdiff_t)p * p), *apart = lw_doubles(p);
  double variance = 0;
  for (const entry *e = list; e < list + CANDIDATES; e++)
    if (e->share > 0)
      lw_axpy(e->share, e->fit->coef, p, fit->coef);
  for (const entry *e = list; e < list + CANDIDATES; e++) {
    if (e->share == 0)
      continue;
    lw_em_covariance(em, e->fit, covariance);
    lw_copy(e->fit->coef, p, apart);
    lw_axpy(-1, fit->coef, p, apart);
    for (int j = 0; j < p; j++)
      lw_axpy(apart[j], apart, p, covariance + lw_at(0, j, p));
    lw_axpy(e->share, covariance, p * p, fit->covariance);
    for (int i = 0; i < n; i++)
      fit->probability[i] += e->share * (1 - e->fit->clean[i]);
    variance += e->share * lw_square(e->fit->sigma);
    fit->df += e->share * e->fit->df;
  }
  fit->sigma = sqrt(variance);
}

/* Sets the shares, which fall to 0 at OUT_OF_REACH. Returns the best entry. */
static entry *share_out(entry *list) {
  entry *best = list;
  double total = 0;
  for (entry *e = list; e < list + CANDIDATES; e++)
    best = e->evidence > best->evidence ? e : best;
  for (entry *e = list; e < list + CANDIDATES; e++)
    total += e->share =
        e == best
            ? 1
            : lw_max(exp(e->evidence - best->evidence) - exp(-OUT_OF_REACH), 0);
  for (entry *e = list; e < list + CANDIDATES; e++)
    e->share /= total;
  return best;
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

/* What labels near the line cost a fit that flags most of them. Otherwise flat
 * noise could pass for guesses around a few exact labels. */
static double majority_price(const lw_em *em, const lw_candidate *fit) {
  const int n = em->problem->x.n;
  double near = 0;
  for (int i = 0; i < n && isfinite(fit->score); i++)
    near +=
        (1 - fit->clean[i]) * (lw_square(fit->residual[i]) < 4 * em->spread);
  return lw_max(near - MOST_NEAR * n, 0);
}

/* Adds the bent mean to the list, as a rival of the `suspect` entry, whose
 * mixture is `tight`. Where least squares is likely, it and the bent line are
 * much the same, so it gains as that does. Returns the kind of misfit. */
static int add_bent(lw_em *em, const entry *suspect, const lw_candidate *tight,
                    lw_matrix columns, const double *core, entry *list) {
  const double odds = lw_bent_odds(em, tight, columns, core);
  int kind = LW_NO_MISFIT;
  list[LEAST_SQUARES].evidence += lw_max(odds, 0) + log1p(exp(-fabs(odds)));
  if (odds > -OUT_OF_REACH) {
    lw_candidate *bent = lw_structs(1, sizeof(lw_candidate));
    *bent = lw_bent_line(em, tight, columns, &kind);
    list[BENT] =
        (entry){bent, bent->df >= 1 ? suspect->evidence + odds : -INFINITY, 0};
    kind = tight->df < bent->df - 1 ? kind : LW_NO_MISFIT;
  }
  return kind;
}

/* The runner-up, if it is plausible and quite different; or else NULL. `own` is
 * the evidence of the best entry, without what it has borrowed. */
static const entry *find_rival(const entry *list, const entry *best, double own,
                               int p) {
  const entry *rival = NULL;
  const double least = lw_max(LW_RIVAL_GAP, sqrt(p / (best->fit->df + p)));
  double most = RIVAL_ODDS;
  for (const entry *e = list; e < list + CANDIDATES; e++) {
    if (e == best || !isfinite(e->evidence))
      continue;
    /* A far tighter fit matters even if it lies within the noise of the best,
     * and its evidence is the rougher. */
    const bool tighter = 100 * e->fit->law.noise_var < best->fit->law.noise_var;
    const double against = (own - e->evidence) / (1 + 2 * tighter);
    if (against < most &&
        (tighter || lw_candidate_gap(best->fit, e->fit, p) > least)) {
      rival = e;
      most = against;
    }
  }
  return rival;
}

/* From 0 to 1, whether much of the labels lies in heaps as wide as this sd. */
static double heapedness(const lw_em *em, double sd) {
  const int n = em->problem->x.n;
  double share = 0;
  for (int i = 0; i < n; i++)
    if (em->heap[i] > 0)
      share += 1 / (1 + lw_square(sd / em->heap[i])) / n;
  return 1 - lw_fade(share, 0.05, 0.4);
}

void lw_fit_mixture(const lw_regression *problem, const double *label,
                    lw_matrix columns, lw_mixture *fit) {
  lw_em *em = lw_em_new(problem, label);
  const int n = columns.n, p = problem->x.p;
  double *distance = lw_doubles(n), *core = lw_doubles(n);
  lw_row_distances(columns, distance);
  find_core(distance, n, core);
  solution all = solve(em, distance, NULL), guarded = all;
  const double guard_odds = guard(em, distance, core, &all, &guarded);
  entry list[CANDIDATES] = {
      [LEAST_SQUARES] = {&all.normal, all.normal.score, 0},
      [MIXTURE] = {all.mixture, all.mixture[0].score, 0},
      [OTHER_MIXTURE] = {all.mixture + 1, all.mixture[1].score, 0},
      [GUARDED] = {winner(&guarded), winner(&all)->score + guard_odds, 0},
      [BENT] = {NULL, -INFINITY, 0}};
  for (int k = MIXTURE; k <= OTHER_MIXTURE; k++)
    list[k].evidence -= majority_price(em, list[k].fit);
  share_out(list);
  const bool far = list[GUARDED].evidence > list[MIXTURE].evidence;
  const entry *suspect = list + (far ? GUARDED : MIXTURE);
  const lw_candidate *tight = far ? guarded.mixture : all.mixture;
  const int kind = list[LEAST_SQUARES].share < 1 && isfinite(tight->score)
                       ? add_bent(em, suspect, tight, columns, core, list)
                       : LW_NO_MISFIT;
  const entry *best = share_out(list);
  const entry *rival = find_rival(
      list, best, best == list ? all.normal.score : best->evidence, p);
  fit->has_rival = rival != NULL;
  if (fit->has_rival)
    lw_copy((fit->take_rival ? best : rival)->fit->coef, p, fit->rival);
  if (fit->has_rival && fit->take_rival) {
    best = rival;
    for (entry *e = list; e < list + CANDIDATES; e++)
      e->share = e == best;
  }
  average(em, list, fit);
  const double loose = kind != LW_NO_MISFIT ? 1 : heapedness(em, fit->sigma);
  fit->bent = list[BENT].share + list[LEAST_SQUARES].share * loose;
  fit->misfit = best == list + BENT ? kind : LW_NO_MISFIT;
  fit->has_errors =
      best->fit->law.rate > 0 || (best != list && tight->law.rate > 0);
  fit->loglik = reported_loglik(em, best->fit, &tight->law);
  fit->iterations = tight->iterations;
  fit->converged = tight->converged || suspect->share < 0.01;
}
