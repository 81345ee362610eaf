#include "robust/bent.h"

#include "robust/censored.h"
#include "robust/heaps.h"
#include "robust/loose_law.h"

#define SAMPLE_ROWS 1000

/* Log prior odds against the bent mean. */
#define BENT_PRICE 2.0

/* A disputed flag costs FLAG_PRICE, and half as much NEAR_SDS from the line. */
#define FLAG_PRICE 0.25
#define NEAR_SDS 20.0
/* A fit within one of two humps is too tight, so the other may be this far. */
#define HUMP_SDS 100.0

/* A pattern in the flags counts this many times. Errors go unflagged where they
 * happen to fit, which leaves LEAST_PATTERN of one for each row. */
#define PATTERN_PRICE 3.0
#define LEAST_PATTERN 0.02

/* Real means level off far more often than they turn back. A far row whose
 * label lies on the wrong side of the median costs a bend this much. */
#define TURN_PRICE 3.0

/* A bend can be found for almost any large body of far rows. Unless the other
 * rows bend too, each costs it up to BODY_CREDIT, and half as much if there are
 * BODY_ROWS of them. */
#define BODY_CREDIT 3.5
#define BODY_ROWS 20.0

/* The line gives less weight to a label beyond this many sds of the bent mean,
 * where a few errors may hide. That widens where the labels beyond it lie to
 * one side, as such a tail is part of the mean. */
#define HUBER_SDS 1.5

/* The rows as if none were censored. */
static lw_loose_data take_data(const lw_em *em, const lw_candidate *tight,
                               lw_matrix columns, const double *core,
                               int count) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n;
  const double *residual = lw_completed_residuals(problem, tight);
  int *rows = count < n ? lw_spaced_positions(lw_order(residual, n), n, count)
                        : lw_ints(n);
  for (int i = 0; i < n && count == n; i++)
    rows[i] = i;
  lw_loose_data data = {.x = lw_rows(problem->x, rows, count),
                        .residual = lw_take(residual, rows, count),
                        .heap = lw_take(em->heap, rows, count),
                        .core = lw_take(core, rows, count),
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

/* The log-likelihood gained by predicting y[n] from the other rows' features,
 * over its mean. A label or two cannot show a pattern, so each side gets that
 * much of a variance. */
static double predictability(const lw_loose_data *data, const double *weight,
                             const double *y) {
  double count = 1e-300, sum = 0, squares = 0, left = 0;
  double *residual = lw_doubles(data->x.n);
  lw_flexible f =
      lw_flexible_new((lw_matrix){0}, data->features, LW_FEATURE_RIDGE);
  lw_flexible_fit(&f, weight, y, residual);
  for (int i = 0; i < data->x.n; i++) {
    count += weight[i];
    sum += weight[i] * y[i];
    squares += weight[i] * y[i] * y[i];
    left += weight[i] * residual[i] * residual[i];
  }
  return count * log((squares - sum * sum / count + 1) / (left + 1)) / 2;
}

/* The log-likelihood that two counts gain from unequal chances, less 1. */
static double one_sidedness(const double *side) {
  const double all = side[0] + side[1];
  return lw_max(side[0] * log(2 * side[0] / all) +
                    side[1] * log(2 * side[1] / all) - 1,
                0);
}

/* What it costs the tight fit to flag labels that the loose law keeps. Gross
 * errors are the last explanation, and strike rows at random. That they favour
 * a side is no fault while they are a minority. A majority on one side, or in a
 * heap, is another hump of the labels. */
static double flag_price(const lw_loose_data *data, const lw_loose_fit *loose,
                         double noise_var) {
  const int n = data->x.n;
  double *flag = lw_doubles(n), *weight = lw_doubles(n);
  double all[2] = {0.5, 0.5}, hump[2] = {0.5, 0.5}, disputed = 0, heaped = 0;
  for (int i = 0; i < n; i++) {
    flag[i] = 1 - data->clean[i];
    weight[i] = data->core[i] * loose->clean[i];
    all[data->residual[i] > 0] += flag[i];
    const double squares = lw_square(data->residual[i]) / noise_var;
    disputed += weight[i] * flag[i] / (1 + squares / lw_square(NEAR_SDS));
    const double near = flag[i] / (1 + squares / lw_square(HUMP_SDS));
    hump[data->residual[i] > 0] += weight[i] * near;
    heaped +=
        weight[i] * near * data->heap[i] / (data->heap[i] + sqrt(noise_var));
  }
  const double share = (all[0] + all[1]) / n;
  const double pattern =
      lw_max(predictability(data, weight, flag) - LEAST_PATTERN * n, 0) +
      (1 - lw_fade(share, 0.54, 0.62)) * (one_sidedness(hump) + heaped / 2);
  return FLAG_PRICE * disputed + PATTERN_PRICE * pattern -
         lw_fade(share, 0.42, 0.6) * one_sidedness(all);
}

/* A far row may have wrong predictors, and then a label like any other. This is
 * what the tight fit gains from that, on the far rows that it flags. */
static double misplaced_gain(const lw_em *em, const lw_loose_data *data,
                             const double *own, double core_gain) {
  double count = 0, gain = 0;
  for (int i = 0; i < data->x.n; i++)
    count += (1 - data->core[i]) * (1 - data->clean[i]);
  const double credit =
      BODY_CREDIT * count / (count + BODY_ROWS) / (1 + exp(core_gain / 2 + 1));
  for (int i = 0; i < data->x.n; i++) {
    const bool turns_back = data->y[i] * (data->y[i] - data->residual[i]) < 0;
    const double usual = log(LW_T3_PEAK / sqrt(em->spread)) -
                         2 * log1p(lw_square(data->y[i]) / (3 * em->spread));
    gain += (1 - data->core[i]) * (1 - data->clean[i]) *
            lw_max(usual + credit + turns_back * TURN_PRICE - own[i], 0);
  }
  return gain;
}

double lw_bent_odds(lw_em *em, const lw_candidate *tight, lw_matrix columns,
                    const double *core) {
  const void *mark = lw_mark();
  const int n = columns.n;
  const int count = lw_imin(n, lw_imax(SAMPLE_ROWS, 10 * columns.p));
  const lw_loose_data data = take_data(em, tight, columns, core, count);
  const lw_loose_fit loose = lw_fit_loose_law(&data);
  double *own = lw_doubles(count), core_gain = 0;
  /* What a sound label gains merely from a lower rate is no sign of a bend. */
  const double fewer_errors = log1p(-loose.rate) - log1p(-tight->law.rate);
  /* For each coefficient of the line, leaving labels out has cost a half, and
   * the tight fit has gained a half over all the rows. */
  const double sampled = (double)count / n;
  double squares = 0;
  double gain = em->problem->x.p * (1 + sampled) / 2 +
                flag_price(&data, &loose, tight->law.noise_var);
  for (int i = 0; i < count; i++) {
    own[i] = log(lw_judge_residual(&tight->law, data.residual[i], 0).density);
    const double more = lw_heaped(loose.loglik[i], data.heap[i]) -
                        lw_heaped(own[i], data.heap[i]);
    gain += more;
    squares += more * more;
    core_gain += data.core[i] * (more - data.clean[i] * fewer_errors);
  }
  const double misplaced =
      misplaced_gain(em, &data, own, core_gain) * n / count;
  /* A sample's luck must not be multiplied up. */
  gain -= sqrt((1 - sampled) * lw_min(squares, count));
  lw_release(mark);
  return gain * n / count - lw_max(misplaced - LW_FAR_PRICE, 0) - BENT_PRICE;
}

lw_candidate lw_bent_line(lw_em *em, const lw_candidate *tight,
                          lw_matrix columns, int *kind) {
  const int n = columns.n;
  lw_candidate fit = lw_candidate_new(em->problem);
  const lw_loose_data data = take_data(em, tight, columns, NULL, n);
  const lw_loose_fit loose = lw_fit_loose_law(&data);
  double off = 0, squares = 1;
  for (int i = 0; i < n; i++) {
    const double beyond =
        loose.z[i] - lw_clamp(loose.z[i], -HUBER_SDS, HUBER_SDS);
    off += loose.clean[i] * beyond;
    squares += loose.clean[i] * beyond * beyond;
  }
  const double limit = HUBER_SDS * (1 + lw_square(off * off / squares) / 16);
  fit.law.noise_var = lw_square(em->span);
  for (int i = 0; i < n; i++) {
    fit.clean[i] = loose.clean[i];
    const bool clipped =
        fabs(loose.z[i]) > limit && !lw_is_censored(em->problem, i);
    fit.weight[i] = loose.clean[i] * (clipped ? limit / fabs(loose.z[i]) : 1);
    fit.clipped += clipped * fit.weight[i];
  }
  lw_em_refit(em, &fit, true);
  fit.converged = true;
  *kind = loose.skew_gain > lw_max(loose.mean_gain, loose.spread_gain)
              ? LW_MISFIT_SKEW
          : loose.mean_gain > loose.spread_gain / 2 ? LW_MISFIT_MEAN
                                                    : LW_MISFIT_SPREAD;
  return fit;
}
