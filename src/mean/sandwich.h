/* The covariance of a linear fit's coefficients. It holds when some rows are
 * noisier than the model says. */
#pragma once

#include "numeric/wls.h"

/* Fills out[p x p] with the sandwich covariance, for the n rows of wls->x.
 *
 * weight[n] holds the working weights, so the bread is (X'WX + ridge)^-1.
 * score[n] is each row's observed score, such as its weight times its residual,
 * and expected[n] is that score's variance under the model. A robust fit's
 * influence falls off as a residual grows: `slope` is the summed curvature over
 * the summed weight, which is 1 for least squares, and counts as at least a
 * third. `wls` must hold the factor of these weights. */
void lw_sandwich(lw_wls *wls, const double *weight, const double *score,
                 const double *expected, double slope, double *out);
