/* Suppression of gross errors: Li and Zheng, eq. 7 to 9, 11, 12 and 18. Like
 * screening and USPACOR, which share these types, it is a sequence of Huber
 * regressions; mean/huber.h states that problem. */
#pragma once

#include "mean/huber.h"
#include "papers/error_model.h"

/* A residual within this many noise sds is taken for noise. */
#define LW_NOISE_SDS 3.0

/* NaN means not given. A method fills in those that it uses. */
typedef struct {
  lw_error_moments errors;
  double lambda;      /* the penalty of eq. 7 */
  double cutoff;      /* a of eq. 11; always given */
  double target_rate; /* eta P of eq. 15 */
  double threshold;   /* gamma of eq. 15 */
} lw_paper_settings;

typedef struct {
  double *coef;    /* p */
  double *outlier; /* n: v of the penalised problem */
  double *weight;  /* n: each row's weight in the final estimate */
  lw_huber huber;  /* the latest solve, and the iterations of all */
} lw_suppression;

static inline double lw_soft_threshold(double residual, double width) {
  return copysign(lw_max(fabs(residual) - width, 0), residual);
}

/* Fills in the unknown share, mean and sd of the gross errors, taking those to
 * be the entries of value[n] beyond `limit`. Returns how many there are. */
int lw_error_moments_beyond(const double *value, int n, double limit,
                            lw_error_moments *errors);

/* Fills in all unknown moments from the residuals of a least absolute
 * deviations fit. */
void lw_estimate_errors(const lw_regression *problem, const double *residual,
                        lw_error_moments *errors);

/* Eq. 18, 9, 11 and 12 on the rows where keep[n] is 1 rather than 0, of which
 * a share `rate` is expected to be wrong. The moments must be known. */
void lw_suppress(const lw_regression *problem, const double *keep, double rate,
                 lw_paper_settings *settings, lw_suppression *fit);

/* The same on all rows, with the unknown moments estimated. */
void lw_fit_l1(const lw_regression *problem, lw_paper_settings *settings,
               lw_suppression *fit);
