#include "papers/suppression.h"

#include "numeric/wls.h"

#define MAX_TRIMS 50
#define MAX_ROOT_STEPS 200

/* The noise sd of the residuals that are within LW_NOISE_SDS of it. */
static double trimmed_sd(const lw_regression *problem, const double *residual) {
  const int n = problem->x.n;
  double *keep = lw_filled(n, 1), sd = 0;
  for (int step = 0, kept = n; step < MAX_TRIMS; step++) {
    sd = lw_median_sd(problem, residual, keep);
    lw_keep_within(residual, n, LW_NOISE_SDS * sd, keep);
    const int now = (int)lw_dot(keep, keep, n);
    if (now == kept)
      break;
    kept = now;
  }
  return sd;
}

int lw_error_moments_beyond(const double *value, int n, double limit,
                            lw_error_moments *errors) {
  int count = 0;
  double mean = 0, squares = 0;
  for (int i = 0; i < n; i++)
    if (fabs(value[i]) > limit) {
      const double change = value[i] - mean;
      mean += change / ++count;
      squares += change * (value[i] - mean);
    }
  if (isnan(errors->rate))
    errors->rate = (double)count / n;
  if (isnan(errors->error_mean))
    errors->error_mean = mean;
  if (isnan(errors->error_sd))
    errors->error_sd = count > 0 ? sqrt(squares / count) : limit;
  return count;
}

void lw_estimate_errors(const lw_regression *problem, const double *residual,
                        lw_error_moments *errors) {
  if (isnan(errors->noise_sd))
    errors->noise_sd = trimmed_sd(problem, residual);
  lw_error_moments_beyond(residual, problem->x.n,
                          LW_NOISE_SDS * errors->noise_sd, errors);
}

/* Solves at this width, and returns lambda |u| - 1. */
static double dual_excess(const lw_regression *problem, const double *keep,
                          double lambda, double width, lw_huber *fit) {
  lw_huber_solve(problem, keep, width, fit);
  return lambda * sqrt(lw_dot(fit->dual, fit->dual, problem->x.n)) - 1;
}

/* Eq. 9 leaves its norm unsquared, so it is Huber regression of the width at
 * which lambda |u| = 1. |u| falls as the width grows, and if lambda |u| <= 1 at
 * width 0 the answer is LAD. Returns the width, and leaves its fit. */
static double solve_eq9(const lw_regression *problem, const double *keep,
                        double lambda, lw_huber *fit) {
  const double close = 10 * problem->tol;
  double excess_low = dual_excess(problem, keep, lambda, 0, fit), length = 0;
  for (int i = 0; i < problem->x.n; i++)
    length = hypot(length, keep[i] * fit->residual[i]);
  if (excess_low <= close || length <= 1e-6 * problem->resolution)
    return 0;
  /* Regula falsi with the Illinois rule. At `high`, lambda |u| <= 1/2. */
  double low = 0, high = 2 * lambda * length, excess_high = -1, width = 0;
  for (int step = 0, side = 0; step < MAX_ROOT_STEPS; step++) {
    width = low + (high - low) * excess_low / (excess_low - excess_high);
    const double excess = dual_excess(problem, keep, lambda, width, fit);
    if (fabs(excess) <= close || high - low <= problem->tol * high)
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

/* Eq. 12. Screening can leave a direction without weight, and a ridge well
 * above rounding error then holds its coefficient near zero. */
static void weighted_fit(lw_matrix x, const double *weight, const double *y,
                         double *coef) {
  double *ridge = lw_doubles(lw_at(0, x.p, x.p)), *norm = lw_doubles(x.n);
  lw_row_norms(x, norm);
  const double trace = lw_dot(weight, norm, x.n);
  for (int j = 0; j < x.p; j++)
    ridge[lw_at(j, j, x.p)] = 1e-13 * trace;
  lw_wls wls = lw_wls_new(x);
  wls.ridge = ridge;
  lw_wls_fit(&wls, weight, y, coef, lw_doubles(x.n));
}

void lw_suppress(const lw_regression *problem, const double *keep, double rate,
                 lw_paper_settings *settings, lw_suppression *fit) {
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
  weighted_fit(problem->x, fit->weight, corrected, fit->coef);
}

void lw_fit_l1(const lw_regression *problem, lw_paper_settings *settings,
               lw_suppression *fit) {
  const double *all = lw_filled(problem->x.n, 1);
  lw_huber_solve(problem, all, 0, &fit->huber);
  lw_estimate_errors(problem, fit->huber.residual, &settings->errors);
  lw_suppress(problem, all, settings->errors.rate, settings, fit);
}
