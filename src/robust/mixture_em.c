#include "robust/mixture_em.h"

#include "mean/sandwich.h"
#include "robust/censored.h"
#include "robust/heaps.h"

/* Log prior odds against gross errors: the price of their three parameters.
 * The upper tail of the rate's Beta prior adds to it. */
#define MIXTURE_PRICE 2.0

/* A priori, the signal's variance is at most this multiple of the noise's,
 * however widely gross errors spread the labels. */
#define MOST_SIGNAL 100.0

/* The flat part reaches at least four noise sds to either side, unless the ends
 * of the scale cut the labels short. */
#define FLAT_WIDTH 8.0

/* On large data, X'WX is factorised again only when it has drifted this far. */
#define LARGE_ROWS_PER_COEFFICIENT 100
#define MOST_DRIFT 0.1
#define CHUNK_ROWS 4096

lw_em *lw_em_new(const lw_regression *problem, const double *label) {
  const int n = problem->x.n;
  const double step = problem->resolution;
  double *heap = lw_doubles(n), low = INFINITY, high = -INFINITY;
  const int *order = lw_order(label, n);
  lw_heap_widths(label, order, n, heap);
  for (int i = 0; i < n; i++) {
    heap[i] = lw_is_censored(problem, i) ? 0 : lw_max(heap[i] - step, 0);
    low = lw_min(low, problem->y[i]);
    high = lw_max(high, problem->y[i]);
  }
  /* Where most labels tie, their median distance is 0. */
  const double spread = lw_max(lw_median_sd(problem, problem->y, NULL),
                               lw_label_spread(problem->y, n));
  lw_em *em = lw_structs(1, sizeof(lw_em));
  *em = (lw_em){.problem = problem,
                .label = label,
                .order = order,
                .heap = heap,
                .range = lw_max(high - low + step, 10 * step),
                .span = lw_max(high - low, step),
                .spread = lw_square(spread),
                .wls = lw_wls_new(problem->x),
                .variance = lw_doubles(n)};
  for (int i = 0; i < n; i++)
    if (lw_is_censored(problem, i))
      em->ends[problem->side[i] > 0] += 1.0 / n;
  return em;
}

lw_candidate lw_candidate_new(const lw_regression *problem) {
  const int n = problem->x.n;
  double *weight = lw_doubles(n);
  return (lw_candidate){.coef = lw_doubles(problem->x.p),
                        .residual = lw_doubles(n),
                        .clean = lw_doubles(n),
                        .weight = weight,
                        .working = problem->side ? lw_doubles(n) : weight,
                        .pull = lw_doubles(n),
                        .leverage = lw_doubles(n),
                        .score = -INFINITY};
}

static bool is_trusted(const lw_candidate *fit, int i) {
  return fit->trusted == NULL || fit->trusted[i] > 0;
}

/* Splits the residuals in `b`, which are those of `count` rows from `first`. */
static void split_rows(const lw_em *em, const lw_error_law *law, int first,
                       int count, lw_error_block *b) {
  lw_split_errors(law, count, b);
  if (em->problem->side != NULL)
    lw_split_censored(em, law, first, count, b);
}

static double split_weight(const lw_error_law *law, const lw_error_block *b,
                           int at) {
  return b->clean[at] + b->wide[at] * b->wide_precision[at] * law->noise_var;
}

void lw_em_start(lw_em *em, lw_candidate *fit) {
  const lw_regression *problem = em->problem;
  lw_residuals(problem->x, problem->y, fit->coef, fit->residual);
  fit->law.range = em->range;
  lw_error_block b;
  for (int first = 0; first < problem->x.n; first += LW_BLOCK) {
    const int count = lw_imin(LW_BLOCK, problem->x.n - first);
    lw_copy(fit->residual + first, count, b.residual);
    lw_fill(b.uncertainty, count, 0);
    split_rows(em, &fit->law, first, count, &b);
    for (int at = 0, i = first; at < count; at++, i++) {
      fit->clean[i] = is_trusted(fit, i) ? b.clean[at] : 0;
      fit->weight[i] = is_trusted(fit, i) ? split_weight(&fit->law, &b, at) : 0;
    }
  }
  fit->converged = false;
}

static double residual_df(const lw_candidate *fit, int n) {
  double count = 0;
  for (int i = 0; i < n; i++)
    count += fit->clean[i] * (1 - fit->leverage[i]);
  return count;
}

/* The M-step where no label is censored: weighted least squares. */
static void refit_exact(lw_em *em, lw_candidate *fit, bool afresh) {
  const lw_regression *problem = em->problem;
  if (afresh) {
    lw_wls_fit(&em->wls, fit->weight, problem->y, fit->coef, fit->residual);
    lw_wls_variances(&em->wls, em->variance);
  } else {
    lw_wls_step(&em->wls, fit->weight, problem->y, fit->coef, fit->residual);
  }
  const int n = problem->x.n;
  lw_multiply(fit->weight, em->variance, n, fit->leverage);
  lw_multiply(fit->weight, fit->residual, n, fit->pull);
  lw_multiply(fit->clean, fit->residual, n, em->wls.work);
  fit->sigma = sqrt(lw_dot(em->wls.work, fit->residual, n) /
                    lw_max(residual_df(fit, n), 1e-3));
}

void lw_em_refit(lw_em *em, lw_candidate *fit, bool afresh) {
  if (em->problem->side != NULL)
    lw_censored_refit(em, fit);
  else
    refit_exact(em, fit, afresh);
  fit->df = residual_df(fit, em->problem->x.n);
  fit->law.noise_var =
      lw_square(lw_heaped_sd(lw_max(fit->sigma, em->problem->resolution),
                             em->heap, fit->clean, em->problem->x.n));
  fit->law.range =
      lw_max(em->range, FLAT_WIDTH * sqrt(fit->law.noise_var) *
                            lw_square(1 - em->ends[0] - em->ends[1]));
  fit->law.wide_var =
      lw_max(fit->law.wide_var, lw_square(LW_GROSS_WIDTH) * fit->law.noise_var);
}

/* What an E-step adds up. `change` is the largest step of a weight, and `drift`
 * bounds the relative change in X'WX. `information` is on the logit of the
 * guesses' share. */
typedef struct {
  double count, wide, guess, squares, information, change, drift;
} tally;

typedef struct {
  const lw_em *em;
  lw_candidate *fit;
  tally slot[LW_SLOTS];
} e_step;

/* Splits the leave-one-out residuals of `count` rows. */
static void split_left_out(const lw_em *em, const lw_candidate *fit, int first,
                           int count, lw_error_block *b) {
  const lw_error_law law = fit->law;
  for (int at = 0, i = first; at < count; at++, i++) {
    const double inflation = 1 / lw_max(1 - fit->leverage[i], 1e-8);
    b->residual[at] =
        fit->residual[i] + fit->pull[i] * em->variance[i] * inflation;
    b->uncertainty[at] = law.noise_var * em->variance[i] * inflation;
  }
  split_rows(em, &law, first, count, b);
}

static void reweigh_rows(void *data, int slot, int first, int last) {
  e_step *job = data;
  lw_candidate *fit = job->fit;
  const lw_error_law law = fit->law;
  const double *variance = job->em->variance,
               slowing = 1 + fit->iterations / 30.0;
  tally sum = job->slot[slot];
  lw_error_block b;
  for (; first < last; first += LW_BLOCK) {
    const int count = lw_imin(LW_BLOCK, last - first);
    split_left_out(job->em, fit, first, count, &b);
    for (int at = 0, i = first; at < count; at++, i++) {
      if (!is_trusted(fit, i))
        continue;
      sum.count++;
      sum.wide += b.wide[at];
      sum.guess += b.guess[at];
      sum.information +=
          lw_square(b.guess[at] * (1 - law.guess) - b.wide[at] * law.guess);
      sum.squares +=
          b.wide[at] * b.wide_precision[at] * lw_square(b.residual[at]);
      /* Rows that sway each other's residuals would flip in step, so a row
       * moves more slowly the more it can sway the fit, and all slow down in
       * time. */
      const double step = 1 / (slowing + lw_min(4 * variance[i], 1));
      const double move = step * (split_weight(&law, &b, at) - fit->weight[i]);
      sum.change = lw_max(sum.change, fabs(move));
      sum.drift += fabs(move) * variance[i];
      fit->weight[i] += move;
      fit->clean[i] += step * (b.clean[at] - fit->clean[i]);
    }
  }
  job->slot[slot] = sum;
}

static bool is_large(const lw_em *em) {
  return em->problem->x.n > LARGE_ROWS_PER_COEFFICIENT * em->problem->x.p;
}

/* Guesses and slips look much alike, so EM creeps towards their shares. With
 * many labels, a bounded step of Newton's goes to the same point. */
static double newton_guess(double share, const tally *sum) {
  const double rest = 1 - share;
  const double score = (sum->guess + 0.5) * rest - (sum->wide + 0.5) * share;
  const double step = score * share * rest /
                      (sum->information + (share * share + rest * rest) / 2);
  return share + lw_min(lw_max(step, -0.9 * share), 0.9 * rest);
}

/* The E-step, and the M-step for the gross errors. Each share has half a prior
 * count on either side. */
static tally reweigh(const lw_em *em, lw_candidate *fit) {
  e_step job = {.em = em, .fit = fit};
  lw_for_chunks(em->problem->x.n, CHUNK_ROWS, reweigh_rows, &job);
  tally sum = {0};
  for (const tally *part = job.slot; part < job.slot + LW_SLOTS; part++) {
    sum.count += part->count;
    sum.wide += part->wide;
    sum.guess += part->guess;
    sum.squares += part->squares;
    sum.information += part->information;
    sum.drift += part->drift;
    sum.change = lw_max(sum.change, part->change);
  }
  lw_error_law *law = &fit->law;
  law->rate = (sum.wide + sum.guess + 0.5) / (sum.count + 1);
  law->guess = is_large(em) ? newton_guess(law->guess, &sum)
                            : (sum.guess + 0.5) / (sum.wide + sum.guess + 1);
  /* For the scale of Student's t with 3 degrees of freedom, Newton's step is
   * twice that of EM. */
  const double growth = (sum.squares + 0.1) / (sum.wide + 0.1);
  law->wide_var = lw_min(law->wide_var * growth * (is_large(em) ? growth : 1),
                         lw_square(law->range));
  return sum;
}

/* The log density of a residual under the noise alone. */
static double normal_density(double residual, double sd, double heap) {
  return lw_heaped(-(log(LW_TWO_PI * sd * sd) + lw_square(residual / sd)) / 2,
                   heap);
}

static double normal_loglik(const lw_em *em, const lw_candidate *fit,
                            const double *keep) {
  const double sd = sqrt(fit->law.noise_var);
  double sum = 0;
  for (int i = 0; i < em->problem->x.n; i++)
    if (keep == NULL || keep[i] > 0)
      sum += lw_is_censored(em->problem, i)
                 ? lw_censored_loglik(em->problem, i, fit->residual[i], sd)
                 : normal_density(fit->residual[i], sd, em->heap[i]);
  return sum;
}

double lw_em_loglik(const lw_em *em, const lw_candidate *fit,
                    const double *keep) {
  if (fit->law.rate == 0)
    return normal_loglik(em, fit, keep);
  double sum = 0;
  lw_error_block b;
  for (int first = 0; first < em->problem->x.n; first += LW_BLOCK) {
    const int count = lw_imin(LW_BLOCK, em->problem->x.n - first);
    lw_copy(fit->residual + first, count, b.residual);
    lw_fill(b.uncertainty, count, 0);
    split_rows(em, &fit->law, first, count, &b);
    for (int at = 0, i = first; at < count; at++, i++)
      b.density[at] = keep == NULL || keep[i] > 0
                          ? lw_heaped_density(b.density[at], em->heap[i])
                          : 1;
    sum += lw_sum_logs(b.density, count);
  }
  return sum;
}

/* By how much the log-likelihood of least squares rises if the noise is
 * exp(-|r / scale|^8), or flat. */
static double light_tail_gain(const lw_em *em, const lw_candidate *fit) {
  const double sd = sqrt(fit->law.noise_var);
  const double *residual = lw_completed_residuals(em->problem, fit);
  double count = 0, low = 0, high = 0, powers = 0, gain = 0;
  for (int i = 0; i < em->problem->x.n; i++)
    if (is_trusted(fit, i)) {
      count++;
      low = lw_min(low, residual[i]);
      high = lw_max(high, residual[i]);
      powers += lw_square(lw_square(lw_square(residual[i] / sd)));
    }
  const double power_width =
      2 * tgamma(1.125) * sd * pow(8 * exp(1) * powers / count, 0.125);
  const double width = lw_min(lw_min(high - low, em->range), power_width);
  const double each = -log(lw_max(width, sqrt(12) * sd));
  for (int i = 0; i < em->problem->x.n; i++)
    if (is_trusted(fit, i))
      gain += lw_heaped(each, em->heap[i]) -
              normal_density(residual[i], sd, em->heap[i]);
  return gain;
}

/* Gross errors may fall in clumps of value[n], as wide as the noise. By how
 * much the log-likelihood rises if three in four of those that lie clear of the
 * noise are drawn from such clumps, each judged by the others. */
static double clump_gain(const lw_em *em, const lw_candidate *fit,
                         const double *value) {
  const void *mark = lw_mark();
  const int n = em->problem->x.n;
  const double sd = sqrt(fit->law.noise_var);
  int *row = lw_ints(n), count = 0;
  for (int i = 0; i < n; i++)
    if (is_trusted(fit, i) && !lw_is_censored(em->problem, i) &&
        fabs(fit->residual[i]) > 3.5 * sd)
      row[count++] = i;
  const double *far = lw_take(value, row, count);
  const int *order = count > 1 ? lw_order(far, count) : NULL;
  double *ratio = lw_filled(count, 1);
  for (int at = 0, low = 0, high = 0; at < count && count > 1; at++) {
    const int i = row[order[at]];
    while (far[order[low]] < value[i] - 1.5 * sd)
      low++;
    while (high < count && far[order[high]] <= value[i] + 1.5 * sd)
      high++;
    const double spread =
        lw_judge_residual(&fit->law, fit->residual[i], 0).density;
    const double clumped =
        0.25 * spread + 0.75 * (high - low - 1) / (3 * sd * n);
    ratio[at] = lw_heaped_density(clumped, em->heap[i]) /
                lw_heaped_density(spread, em->heap[i]);
  }
  const double gain = lw_sum_logs(ratio, count);
  lw_release(mark);
  return gain;
}

/* Laplace's approximation to the evidence, with a normal prior on the
 * coefficients that is as wide as they and the labels suggest. */
static void score(const lw_em *em, lw_candidate *fit) {
  const int p = em->problem->x.p;
  const double prior_var = lw_dot(fit->coef, fit->coef, p) +
                           lw_min(em->spread, MOST_SIGNAL * fit->law.noise_var);
  fit->loglik = lw_em_loglik(em, fit, fit->trusted);
  fit->score = fit->loglik + p * log(fit->law.noise_var / prior_var) / 2 -
               lw_log_determinant(em->wls.factor, p) / 2;
}

void lw_em_run(lw_em *em, int steps, double tol, lw_candidate *fit) {
  fit->converged = false;
  double drift = 0;
  lw_em_refit(em, fit, true);
  for (int step = 0; step < steps && !fit->converged; step++) {
    const tally moved = reweigh(em, fit);
    fit->converged = moved.change < tol;
    drift += moved.drift;
    const bool afresh = lw_em_costly(em)
                            ? drift > MOST_DRIFT * em->problem->x.p / 5
                            : !is_large(em) || drift > MOST_DRIFT;
    lw_em_refit(em, fit, afresh);
    drift = afresh ? 0 : drift;
    fit->iterations++;
    lw_check_interrupt();
  }
  score(em, fit);
  fit->score += LW_RATE_SHAPE_2 * log1p(-fit->law.rate) - MIXTURE_PRICE;
  fit->score += lw_max(lw_max(clump_gain(em, fit, fit->residual),
                              clump_gain(em, fit, em->problem->y)) -
                           MIXTURE_PRICE,
                       0);
  /* The approximation flatters a fit that has chosen few labels for many
   * coefficients. */
  const int n = em->problem->x.n, p = em->problem->x.p;
  fit->score -= 0.5 * p * p * (1 / fit->df - 1 / lw_max(n - p, fit->df));
  if (!(fit->df >= 1) || isnan(fit->score))
    fit->score = -INFINITY;
}

void lw_em_least_squares(lw_em *em, lw_candidate *fit) {
  const int n = em->problem->x.n;
  for (int i = 0; i < n; i++)
    fit->clean[i] = fit->weight[i] = is_trusted(fit, i);
  fit->law =
      (lw_error_law){.noise_var = lw_square(em->span), .range = em->range};
  lw_em_refit(em, fit, true);
  score(em, fit);
  fit->score += lw_max(light_tail_gain(em, fit) - MIXTURE_PRICE, 0);
  fit->converged = true;
}

/* The summed curvature of the labels' log-likelihoods, in the units of a
 * weight. Doubt about which labels are clean takes from it. */
static double total_curvature(const lw_em *em, const lw_candidate *fit) {
  double sum = 0;
  lw_error_block b;
  for (int first = 0; first < em->problem->x.n; first += LW_BLOCK) {
    const int count = lw_imin(LW_BLOCK, em->problem->x.n - first);
    split_left_out(em, fit, first, count, &b);
    for (int at = 0, i = first; at < count; at++, i++) {
      const double var = fit->law.noise_var + b.uncertainty[at];
      const double clean = b.clean[at], squared = lw_square(b.residual[at]);
      const double wide = b.wide[at] * b.wide_precision[at] * var;
      if (lw_is_censored(em->problem, i))
        sum += fit->working[i] - (1 - clean) / lw_max(clean, 1e-3) *
                                     lw_square(fit->pull[i]) / var;
      else if (is_trusted(fit, i))
        sum += clean + wide * (1 - 1.5 * squared * b.wide_precision[at]) +
               (lw_square(clean + wide) - clean) * squared / var;
    }
  }
  return sum;
}

void lw_em_covariance(lw_em *em, const lw_candidate *fit, double *out) {
  const int n = em->problem->x.n;
  double *expected = lw_doubles(n), total = 0;
  for (int i = 0; i < n; i++) {
    expected[i] = fit->working[i] * lw_square(fit->sigma);
    total += fit->working[i];
  }
  double slope = 1 - fit->clipped / total;
  if (fit->law.rate > 0) {
    lw_wls_factor(&em->wls, fit->working);
    lw_wls_variances(&em->wls, em->variance);
    slope = total_curvature(em, fit) / total;
  }
  lw_sandwich(&em->wls, fit->working, fit->pull, expected, slope, out);
  if (em->problem->side != NULL)
    lw_add_scale_doubt(em, fit, out);
}
