#include "papers/screening.h"

#include "numeric/wls.h"

/* The fewest labels on which an estimate is trusted to screen others. */
#define ROWS_PER_COEFFICIENT 3
/* The share of the error rate that may remain, unless a target is given. */
#define DEFAULT_ETA 0.1
/* Each step of tightening multiplies the threshold by SHRINK. */
#define SHRINK 0.7
#define MAX_STEPS 200
#define MAX_SETTLING 10

/* Eq. 15, unless the threshold is given; then eq. 16 at that threshold. */
static void set_threshold(lw_paper_settings *settings) {
  const lw_error_moments *errors = &settings->errors;
  if (isnan(settings->threshold)) {
    const double target = isnan(settings->target_rate)
                              ? DEFAULT_ETA * errors->rate
                              : settings->target_rate;
    /* A threshold within the noise discards mostly clean labels. fmax() also
     * covers a target that no threshold reaches. */
    settings->threshold = fmax(lw_screening_threshold(errors, target),
                               LW_NOISE_SDS * errors->noise_sd);
  }
  settings->target_rate = lw_screened_rate(errors, settings->threshold);
}

/* Sets the threshold and the rate that it leaves, as far as they are known. */
static void learn_threshold(const lw_last_round *last,
                            lw_paper_settings *settings) {
  lw_error_moments errors = settings->errors;
  const double limit = settings->cutoff * errors.noise_sd;
  if (lw_error_moments_beyond(last->outlier, last->n, limit, &errors) > 0)
    settings->errors = errors;
  else if (!isnan(settings->errors.rate) && !isnan(settings->errors.error_sd))
    settings->errors.error_mean = errors.error_mean;
  else {
    settings->target_rate = settings->errors.rate;
    return;
  }
  set_threshold(settings);
}

/* Eq. 17. False if it keeps only rows of zeros, or none. */
static bool screen_by(lw_matrix x, const double *y, const double *coef,
                      double threshold, double *keep) {
  double *residual = lw_doubles(x.n), *norm = lw_doubles(x.n);
  lw_residuals(x, y, coef, residual);
  for (int i = 0; i < x.n; i++)
    keep[i] = fabs(residual[i]) < threshold;
  lw_row_norms(x, norm);
  return lw_dot(keep, norm, x.n) > 0;
}

void lw_screen_round(lw_matrix x, const double *y, const lw_last_round *last,
                     lw_paper_settings *settings, double *keep) {
  if (last->n / ROWS_PER_COEFFICIENT >= x.p) {
    learn_threshold(last, settings);
    if (!isnan(settings->threshold) &&
        screen_by(x, y, last->coef, settings->threshold, keep))
      return;
  }
  lw_fill(keep, x.n, 1);
  settings->threshold = INFINITY;
  settings->target_rate = settings->errors.rate;
}

/* Keeps the labels within the threshold, or the closest few, and counts them.
 */
static int keep_closest(const lw_regression *problem, const double *residual,
                        double threshold, double *keep) {
  const int n = problem->x.n;
  const int least = lw_imin(n, ROWS_PER_COEFFICIENT * problem->x.p);
  const double reach = lw_residual_quantile(residual, NULL, n, least - 1, 0);
  lw_keep_within(residual, n, lw_max(threshold, reach), keep);
  return (int)lw_dot(keep, keep, n);
}

/* Shrinks the threshold to `sds` noise sds, refitting until the kept rows
 * settle. Returns the noise sd, which it estimates if `known_sd` is NaN. */
static double tighten(const lw_regression *problem, double known_sd, double sds,
                      double threshold, double *keep, lw_huber *lad) {
  double sd = known_sd;
  int kept = (int)lw_dot(keep, keep, problem->x.n);
  for (int step = 0, settling = 0; step < MAX_STEPS; step++) {
    if (isnan(known_sd))
      sd = lw_median_sd(problem, lad->residual, keep);
    const bool arrived = SHRINK * threshold <= sds * sd;
    threshold = lw_max(SHRINK * threshold, sds * sd);
    const int now = keep_closest(problem, lad->residual, threshold, keep);
    if (now != kept)
      lw_huber_solve(problem, keep, 0, lad);
    settling = arrived ? settling + 1 : 0;
    if (settling >= (now == kept ? 2 : MAX_SETTLING))
      break;
    kept = now;
  }
  return sd;
}

void lw_fit_screened(const lw_regression *problem, lw_paper_settings *settings,
                     lw_suppression *fit) {
  const int n = problem->x.n;
  lw_error_moments *errors = &settings->errors;
  lw_huber *lad = &fit->huber;
  double *keep = lw_filled(n, 1);
  lw_huber_solve(problem, keep, 0, lad);
  const double widest = lw_residual_quantile(lad->residual, NULL, n, 0, 1);
  /* A narrow threshold first sheds the errors that lie close to the fit. */
  tighten(problem, errors->noise_sd, 2, widest, keep, lad);
  errors->noise_sd =
      tighten(problem, errors->noise_sd, LW_NOISE_SDS, 0, keep, lad);
  lw_estimate_errors(problem, lad->residual, errors);
  set_threshold(settings);
  keep_closest(problem, lad->residual, settings->threshold, keep);
  lw_suppress(problem, keep, settings->target_rate, settings, fit);
}
