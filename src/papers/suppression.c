#include "papers/suppression.h"

#include "numeric/wls.h"

#define GROSS_SDS 3.0

static double trimmed_sd(const lw_regression *problem, const double *residual) {
  const int n = problem->x.n;
  double *keep = lw_filled(n, 1), sd = 0;
  for (int step = 0, kept = n; step < 50; step++) {
    sd = lw_median_sd(problem, residual, keep);
    const int now = lw_keep_within(residual, n, GROSS_SDS * sd, keep);
    if (now == kept)
      break;
    kept = now;
  }
  return sd;
}

void lw_estimate_errors(const lw_regression *problem, const double *residual,
                        lw_error_moments *errors) {
  if (isnan(errors->noise_sd))
    errors->noise_sd = trimmed_sd(problem, residual);
  double count = 0, mean = 0, spread = 0;
  for (int i = 0; i < problem->x.n; i++)
    if (fabs(residual[i]) > GROSS_SDS * errors->noise_sd) {
      const double change = residual[i] - mean;
      mean += change / ++count;
      spread += change * (residual[i] - mean);
    }
  if (isnan(errors->rate))
    errors->rate = count / problem->x.n;
  if (isnan(errors->error_mean))
    errors->error_mean = mean;
  if (isnan(errors->error_sd))
    errors->error_sd =
        count > 0 ? sqrt(spread / count) : GROSS_SDS * errors->noise_sd;
}

/* Eq. 9 leaves its norm unsquared, so it is Huber regression whose width is
 * lambda |y - X b - v|: the width at which lambda |u| = 1. |u| falls as the
 * width grows, and if lambda |u| <= 1 at width 0 the answer is LAD. */
static double solve_eq9(const lw_regression *problem, const double *keep,
                        double lambda, lw_huber *fit) {
  const int n = problem->x.n;
  lw_huber_solve(problem, keep, 0, fit);
  double excess_low = lambda * sqrt(lw_dot(fit->dual, fit->dual, n)) - 1;
  double length = 0;
  for (int i = 0; i < n; i++)
    length = hypot(length, keep[i] * fit->residual[i]);
  if (excess_low <= 0 || length <= 1e-6 * problem->resolution)
    return 0;
  /* Regula falsi with the Illinois rule. At `high`, lambda |u| <= 1/2. */
  double low = 0, high = 2 * lambda * length, excess_high = -1, width = 0;
  for (int step = 0, side = 0; step < 200; step++) {
    width =
        (low * excess_high - high * excess_low) / (excess_high - excess_low);
    lw_huber_solve(problem, keep, width, fit);
    const double excess = lambda * sqrt(lw_dot(fit->dual, fit->dual, n)) - 1;
    if (fabs(excess) <= 10 * problem->tol || high - low <= problem->tol * high)
      break;
    if (excess > 0) {
      low = width;
      excess_low = excess;
      excess_high /= side > 0 ? 2 : 1;
      side = 1;
    } else {
      high = width;
      excess_high = excess;
      excess_low /= side < 0 ? 2 : 1;
      side = -1;
    }
  }
  return width;
}

void lw_suppress(const lw_regression *problem, const double *keep, double rate,
                 lw_suppression_settings *settings, lw_suppression *fit) {
  const int n = problem->x.n;
  const lw_error_moments *errors = &settings->errors;
  if (isnan(settings->lambda)) /* eq. 18; infinite at a rate of zero */
    settings->lambda =
        errors->noise_sd / (rate * sqrt(lw_dot(keep, keep, n)) *
                            hypot(errors->error_mean, errors->error_sd));
  /* From lambda = 1 up, v = 0 solves eq. 9. */
  const double width =
      settings->lambda >= 1
          ? INFINITY
          : solve_eq9(problem, keep, settings->lambda, &fit->huber);
  double *corrected = lw_doubles(n);
  for (int i = 0; i < n; i++) {
    const double v = keep[i] * lw_soft_threshold(fit->huber.residual[i], width);
    fit->outlier[i] = v;
    /* Eq. 11, and eq. 12 with the residue's variance equal to the noise's. */
    const bool gross = fabs(v) > settings->cutoff * errors->noise_sd;
    corrected[i] = problem->y[i] - (gross ? v : 0);
    fit->weight[i] = keep[i] * (gross ? 0.5 : 1);
  }
  lw_wls wls = lw_wls_new(problem->x);
  lw_wls_fit(&wls, fit->weight, corrected, fit->coef, lw_doubles(n));
}

void lw_fit_l1(const lw_regression *problem, lw_suppression_settings *settings,
               lw_suppression *fit) {
  const double *all = lw_filled(problem->x.n, 1);
  lw_huber_solve(problem, all, 0, &fit->huber);
  lw_estimate_errors(problem, fit->huber.residual, &settings->errors);
  lw_suppress(problem, all, settings->errors.rate, settings, fit);
}
