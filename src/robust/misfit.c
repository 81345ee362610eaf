#include "robust/misfit.h"

#include "robust/censored.h"
#include "robust/heaps.h"
#include "robust/loose_law.h"

/* Log prior odds against misfit, which are lower for few labels; and the least
 * log odds at which the loose law is fitted. */
#define MISFIT_PRICE 5.0
#define SKEW_PRICE 3.0
#define LEAST_LOG_ODDS (-5.5)
/* The loose law's gain in log-likelihood counts by the first share, as it has
 * many parameters. Its loss counts by the second, as it is loose on purpose. */
#define GAIN_SHARE 0.25
#define LOSS_SHARE 0.15
/* Where the clean labels are bent, it counts less, and only so far. */
#define BENT_LOSS_SHARE 0.1
#define MOST_BENT_LOSS 4.0
/* Past a fifth of the labels, near flags are ever less likely to be errors. */
#define NEAR_PRICE 30.0
/* No one law fits every skew: it is forgiven this much log-likelihood per
 * label. */
#define SKEW_SLACK 0.08
/* Misfit shades into the noise. Flags beyond this many sds say nothing of it.
 */
#define NEAR_SDS 8.0
/* Errors go unflagged where they happen to fit, which leaves this much of a
 * pattern. */
#define LEAST_PATTERN 0.02
#define TEST_ROWS 2000
/* The line gives less weight beyond this many sds, where a few errors may hide.
 */
#define HUBER_SDS 2.0

/* The log-likelihood gained by predicting y[n] from the other rows, over its
 * mean. */
static double predictability(lw_flexible *f, const double *weight,
                             const double *y, double *residual) {
  double count = 1e-300, sum = 0, squares = 0, left = 1e-300;
  lw_flexible_fit(f, weight, y, residual);
  for (int i = 0; i < f->wls.x.n; i++) {
    count += weight[i];
    sum += weight[i] * y[i];
    squares += weight[i] * y[i] * y[i];
    left += weight[i] * residual[i] * residual[i];
  }
  /* A label or two cannot show a pattern: each side gets that much of a
   * variance. */
  return count * log((squares - sum * sum / count + 1) / (left + 1)) / 2;
}

/* How well the columns predict `size`, with the residual's sign and without it.
 */
typedef struct {
  double mean, spread;
} pattern;

static pattern find_pattern(const lw_loose_data *data, lw_flexible *f,
                            const double *weight, const double *size) {
  double *y = lw_doubles(data->x.n), *residual = lw_doubles(data->x.n);
  for (int i = 0; i < data->x.n; i++)
    y[i] = copysign(size[i], data->residual[i]);
  return (pattern){predictability(f, weight, y, residual),
                   predictability(f, weight, size, residual)};
}

/* Looks for a pattern in the clean labels' residuals, and in the flags. A guess
 * or a code lies above low fitted values and below high ones. So unless the
 * clean labels are `bent` themselves, a flag's sign counts only if it is near,
 * and not on a heap. */
static lw_misfit test_columns(const lw_loose_data *data, const double *ordinary,
                              double sd, bool *bent) {
  const int n = data->x.n;
  double *size = lw_doubles(n), *weight = lw_doubles(n), near = 0;
  lw_flexible f =
      lw_flexible_new((lw_matrix){0}, data->features, LW_FEATURE_RIDGE);
  for (int i = 0; i < n; i++) {
    size[i] = lw_min(fabs(data->residual[i]) / sd, 3);
    weight[i] = ordinary[i] * data->clean[i];
  }
  const pattern clean = find_pattern(data, &f, weight, size);
  *bent = lw_max(clean.mean, clean.spread) > 0;
  for (int i = 0; i < n; i++) {
    const bool is_near = fabs(data->residual[i]) < NEAR_SDS * sd &&
                         (data->heap[i] == 0 || data->clean[i] > 0.5);
    size[i] = 1 - data->clean[i];
    weight[i] = ordinary[i] * (*bent || is_near);
    near += is_near * size[i] / n;
  }
  pattern flags = find_pattern(data, &f, weight, size);
  if (!*bent) {
    flags.mean -= LEAST_PATTERN * n;
    flags.spread =
        lw_max(flags.spread, find_pattern(data, &f, ordinary, size).spread) -
        LEAST_PATTERN * n;
  }
  const double mean = lw_max(clean.mean, flags.mean),
               spread = lw_max(clean.spread, flags.spread);
  return (lw_misfit){
      .kind = mean > 0.7 * spread ? LW_MISFIT_MEAN : LW_MISFIT_SPREAD,
      .log_odds = lw_max(mean, spread) - lw_min(MISFIT_PRICE, n / 12.0) +
                  NEAR_PRICE * lw_max(near - 0.2, 0)};
}

/* What the mixture's log-likelihood would gain if its gross errors favoured a
 * side. */
static double side_gain(const lw_loose_data *data) {
  double side[2] = {0.5, 0.5};
  for (int i = 0; i < data->x.n; i++)
    side[data->residual[i] > 0] += 1 - data->clean[i];
  const double total = side[0] + side[1];
  return side[0] * log(2 * side[0] / total) +
         side[1] * log(2 * side[1] / total);
}

/* The rows as if none were censored, given the completed residual[n]. */
static lw_loose_data take_data(const lw_em *em, const lw_candidate *tight,
                               const double *residual, lw_matrix columns,
                               const int *rows, int count) {
  const lw_regression *problem = em->problem;
  lw_loose_data data = {.x = lw_rows(problem->x, rows, count),
                        .residual = lw_take(residual, rows, count),
                        .heap = lw_take(em->heap, rows, count),
                        .resolution = problem->resolution};
  double *index = lw_doubles(count), *clean = lw_doubles(count);
  for (int at = 0; at < count; at++)
    clean[at] = lw_is_censored(problem, rows[at])
                    ? lw_judge_residual(&tight->law, data.residual[at], 0).clean
                    : tight->clean[rows[at]];
  data.clean = clean;
  lw_times(data.x, tight->coef, index);
  data.features = lw_rank_features(lw_rows(columns, rows, count), index);
  lw_axpy(1, data.residual, count, index);
  data.y = index;
  return data;
}

/* The loose law's gain in log-likelihood, on the rows with keep > 0 (NULL:
 * all). */
static double loose_gain(const lw_loose_data *data, const lw_error_law *tight,
                         const lw_loose_fit *loose, const double *keep) {
  double gain = 0;
  for (int i = 0; i < data->x.n; i++)
    if (keep == NULL || keep[i] > 0)
      gain +=
          lw_heaped(loose->loglik[i], data->heap[i]) -
          lw_heaped(log(lw_judge_residual(tight, data->residual[i], 0).density),
                    data->heap[i]);
  return gain;
}

/* The rows that can show misfit. Far rows that thin out, as the tail of a
 * skewed column does, are like any others. Those that lie in a body may be
 * wrong together. */
static const double *ordinary_rows(const double *distance, const double *core,
                                   int n) {
  double edge = 0, count = 0, sum = 0, squares = 0;
  for (int i = 0; i < n; i++)
    edge = lw_max(edge, core[i] * distance[i]);
  for (int i = 0; i < n; i++) {
    const double excess = lw_max(distance[i] - edge, 0);
    count += excess > 0;
    sum += excess;
    squares += excess * excess;
  }
  /* The mean square of an exponential tail is twice its squared mean. */
  return squares * count > 1.5 * sum * sum ? lw_filled(n, 1) : core;
}

/* Huber's regression on the labels, as far as they are clean. */
static lw_candidate fit_line(lw_em *em, const lw_loose_fit *loose) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n;
  lw_candidate fit = lw_candidate_new(problem);
  fit.law.noise_var = lw_square(em->span);
  lw_copy(loose->clean, n, fit.clean);
  lw_copy(loose->clean, n, fit.weight);
  for (int step = 0; step < 10; step++) {
    for (int i = 0; i < n && step > 0; i++)
      fit.weight[i] =
          fit.clean[i] * lw_min(HUBER_SDS * lw_max(fit.sigma, loose->sd[i]) /
                                    (fabs(lw_miss(problem, &fit, i)) + 1e-300),
                                1);
    lw_em_refit(em, &fit, true);
  }
  fit.converged = true;
  return fit;
}

lw_misfit lw_find_misfit(lw_em *em, const lw_candidate *tight,
                         lw_matrix columns, const double *distance,
                         const double *core) {
  const int n = columns.n,
            count = lw_imin(n, lw_imax(TEST_ROWS, 10 * columns.p));
  const lw_misfit none = {.log_odds = -INFINITY};
  const double *residual = lw_completed_residuals(em->problem, tight);
  const int *rows = lw_spaced_positions(lw_order(residual, n), n, count);
  const double *ordinary = ordinary_rows(distance, core, n);
  const lw_loose_data sample =
      take_data(em, tight, residual, columns, rows, count);
  bool bent = false;
  lw_misfit found = test_columns(&sample, lw_take(ordinary, rows, count),
                                 sqrt(tight->law.noise_var), &bent);
  const double one_sided = side_gain(&sample);
  if (!(found.log_odds > 0) && one_sided > 1) {
    const lw_loose_fit skewed = lw_fit_loose_law(&sample, false);
    const double log_odds =
        lw_min(loose_gain(&sample, &tight->law, &skewed, NULL) - one_sided +
                   SKEW_PRICE + SKEW_SLACK * count,
               skewed.skew_gain - SKEW_PRICE);
    if (log_odds > 0 ||
        (log_odds > found.log_odds && found.log_odds < LEAST_LOG_ODDS))
      found = (lw_misfit){.kind = LW_MISFIT_SKEW, .log_odds = log_odds};
  }
  if (!(found.log_odds > (lw_em_costly(em) ? 0 : LEAST_LOG_ODDS)))
    return none;
  int *every = lw_ints(n);
  for (int i = 0; i < n; i++)
    every[i] = i;
  const lw_loose_data all = take_data(em, tight, residual, columns, every, n);
  const lw_loose_fit loose =
      lw_fit_loose_law(&all, found.kind != LW_MISFIT_SKEW);
  if (found.kind != LW_MISFIT_SKEW) {
    found.gain = loose_gain(&all, &tight->law, &loose, ordinary);
    const double loss = lw_max(-found.gain, 0);
    found.log_odds += GAIN_SHARE * lw_max(found.gain, 0) -
                      (bent ? lw_min(BENT_LOSS_SHARE * loss, MOST_BENT_LOSS)
                            : LOSS_SHARE * loss);
  }
  found.fit = fit_line(em, &loose);
  return found.fit.df >= 1 ? found : none;
}
