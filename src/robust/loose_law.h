/* The looser law of misfit.h, fitted by EM. */
#pragma once

#include "robust/flexible.h"

/* The prior precision of a feature's effect on a flag, or on the log variance.
 */
#define LW_FEATURE_RIDGE 3.0

typedef struct {
  lw_matrix x, features;
  const double *y, *heap;
  const double *clean, *residual; /* of the tight fit */
  double resolution;
} lw_loose_data;

typedef struct {
  double *clean;    /* n: probability of no gross error */
  double *sd;       /* n: of the noise */
  double *loglik;   /* n: of each left-out residual */
  double skew_gain; /* the part of their sum that is owed to skew */
} lw_loose_fit;

/* Unless `varying`, the mean is linear and the spread constant. */
lw_loose_fit lw_fit_loose_law(const lw_loose_data *data, bool varying);
