#include "papers/uspacor.h"

#include "numeric/wls.h"

/* Each width on the path is this share of the last. */
#define PATH_RATIO 0.85

static double inlier_variance(const lw_regression *problem,
                              const double *residual, double width) {
  double sum = 0;
  int count = 0;
  for (int i = 0; i < problem->x.n; i++)
    if (fabs(residual[i]) <= width) {
      sum += lw_square(residual[i]);
      count++;
    }
  return sum / lw_imax(count - problem->x.p, 1);
}

/* Walks down from least squares to the width at which the inliers' variance is
 * nearest the noise variance. */
static double choose_width(const lw_regression *problem, const double *all,
                           double noise_sd, lw_huber *fit) {
  lw_wls wls = lw_wls_new(problem->x);
  lw_wls_fit(&wls, all, problem->y, fit->coef, fit->residual);
  double width = lw_residual_quantile(fit->residual, NULL, problem->x.n, 0, 1);
  width = 1.01 * lw_max(width, noise_sd);
  double best = width, least = INFINITY;
  for (;;) {
    const double excess =
        inlier_variance(problem, fit->residual, width) - lw_square(noise_sd);
    if (fabs(excess) < least) {
      least = fabs(excess);
      best = width;
    }
    if (!(excess > 0) || PATH_RATIO * width < noise_sd)
      break;
    width *= PATH_RATIO;
    lw_huber_solve(problem, all, width, fit);
  }
  return best;
}

void lw_fit_uspacor(const lw_regression *problem, lw_paper_settings *settings,
                    lw_suppression *fit) {
  const int n = problem->x.n;
  lw_huber *huber = &fit->huber;
  double *penalty = lw_filled(n, 1);
  lw_huber_solve(problem, penalty, 0, huber);
  lw_estimate_errors(problem, huber->residual, &settings->errors);
  const double sd = settings->errors.noise_sd;
  if (isnan(settings->lambda))
    settings->lambda = 2 * choose_width(problem, penalty, sd, huber);
  const double width = settings->lambda / 2;
  lw_huber_solve(problem, penalty, width, huber);

  /* One step towards the logarithmic penalty, which removes the pull that the
   * outliers keep under l1. Sizes are in noise sds, so units do not matter. */
  for (int i = 0; i < n; i++) {
    fit->outlier[i] = lw_soft_threshold(huber->residual[i], width);
    penalty[i] = 1 / (fabs(fit->outlier[i]) / sd + 0.01);
  }
  lw_huber_solve(problem, penalty, width, huber);
  lw_copy(huber->coef, problem->x.p, fit->coef);
  for (int i = 0; i < n; i++)
    fit->weight[i] = fabs(huber->residual[i]) <= width * penalty[i];
}
