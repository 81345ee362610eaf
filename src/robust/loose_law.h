/* A loose law, fitted by EM: a mean that bends, a spread that varies, and
 * skewed Student's t noise, beside gross errors that are wide against the
 * labels themselves. Each label is judged by the others. */
#pragma once

#include "robust/flexible.h"

/* The prior precision of a feature's effect on a flag, or on the log variance.
 */
#define LW_FEATURE_RIDGE 3.0

typedef struct {
  lw_matrix x, features;
  const double *y, *heap;
  const double *clean, *residual; /* of the tight fit */
  const double *core;
  double resolution;
} lw_loose_data;

typedef struct {
  double *clean;  /* n: probability of no gross error */
  double *z;      /* n: its residual, in sds of its noise */
  double *loglik; /* n */
  double power;   /* of the skew; 1 is none */
  double mean_gain, spread_gain, skew_gain; /* what each adds to the sum */
  double rate;                              /* of gross errors */
} lw_loose_fit;

lw_loose_fit lw_fit_loose_law(const lw_loose_data *data);
