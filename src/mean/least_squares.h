/* The last step of every linear fit: weighted least squares or, where labels
 * lie at an end of their scale, Tobin's censored regression.
 *
 * Censored labels alone would send a coefficient or the noise to infinity. So
 * each also counts, with weight 1 / n, as a reading at its end whose sd is the
 * range of the labels. That prior counts as at most one vague label. */
#pragma once

#include "mean/regression.h"
#include "numeric/wls.h"

typedef struct {
  double *coef;     /* p */
  double *residual; /* n */
  /* n: each row's information and score, times the noise variance. For an exact
   * label they are its weight, and that times its residual. */
  double *working, *score;
  double *leverage; /* n: under the working weights */
  double sigma, df;
  lw_wls wls; /* holds the factor of the working weights */
} lw_squares;

lw_squares lw_squares_new(lw_matrix x);

/* Row i counts weight[i] times. */
void lw_least_squares(const lw_regression *problem, const double *weight,
                      lw_squares *fit);

/* out[p x p]: the coefficients' covariance, as a `sandwich` or by the model. */
void lw_squares_covariance(const lw_regression *problem, const double *weight,
                           lw_squares *fit, bool sandwich, double *out);
