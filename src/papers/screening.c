/* Screening, eq. 15 to 17. The paper screens with the last round's estimate,
 * and so locks onto an early wrong one. Here the estimate comes from tightening
 * the threshold by degrees, with every label reconsidered at each step. */
#include "papers/suppression.h"

#define SHRINK 0.7
#define ROWS_PER_COEFFICIENT 3
#define DEFAULT_ETA 0.1
#define MAX_STEPS 200

/* Eq. 17. Keeps the labels within the threshold, or the closest few. */
static int screen(const lw_regression *problem, const double *residual,
                  double threshold, double *keep) {
  const int n = problem->x.n;
  const int least = lw_imin(n, ROWS_PER_COEFFICIENT * problem->x.p);
  const double reach =
      lw_residual_quantile(residual, NULL, n, lw_imax(least - 1, 0), 0);
  return lw_keep_within(residual, n, lw_max(threshold, reach), keep);
}

/* Shrinks the threshold to `sds` noise sds, refitting until the kept rows
 * settle. Returns the noise sd. */
static double tighten(const lw_regression *problem, double known_sd, double sds,
                      double threshold, double *keep, lw_huber *lad) {
  const int n = problem->x.n;
  double sd = known_sd;
  int kept = (int)lw_dot(keep, keep, n);
  for (int step = 0, settling = 0; step < MAX_STEPS && settling < 10; step++) {
    if (isnan(known_sd))
      sd = lw_median_sd(problem, lad->residual, keep);
    const bool arrived = SHRINK * threshold <= sds * sd;
    threshold = lw_max(SHRINK * threshold, sds * sd);
    const int now = screen(problem, lad->residual, threshold, keep);
    if (now != kept)
      lw_huber_solve(problem, keep, 0, lad);
    else if (arrived && settling > 0)
      break;
    settling = arrived ? settling + 1 : 0;
    kept = now;
  }
  return sd;
}

void lw_fit_screened(const lw_regression *problem,
                     lw_suppression_settings *settings, lw_suppression *fit) {
  const int n = problem->x.n;
  lw_error_moments *errors = &settings->errors;
  lw_huber *lad = &fit->huber;
  double *keep = lw_filled(n, 1);
  lw_huber_solve(problem, keep, 0, lad);
  const double widest = lw_residual_quantile(lad->residual, NULL, n, 0, 1);
  tighten(problem, errors->noise_sd, 2, widest, keep, lad);
  errors->noise_sd = tighten(problem, errors->noise_sd, 3, 0, keep, lad);
  lw_estimate_errors(problem, lad->residual, errors);

  if (isnan(settings->threshold)) {
    const double target = isnan(settings->target_rate)
                              ? DEFAULT_ETA * errors->rate
                              : settings->target_rate;
    /* Below three sds a threshold discards mostly clean labels. fmax() also
     * covers a target that no threshold reaches. */
    settings->threshold =
        fmax(lw_screening_threshold(errors, target), 3 * errors->noise_sd);
  }
  settings->target_rate = lw_screened_rate(errors, settings->threshold);
  screen(problem, lad->residual, settings->threshold, keep);
  lw_suppress(problem, keep, settings->target_rate, settings, fit);
}
