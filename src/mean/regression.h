/* A regression with one label per row, and the robust scales that its fitting
 * methods share. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  lw_matrix x;       /* orthogonal columns of squared length n */
  const double *y;   /* n labels, centred; x and y carry the root weights */
  double resolution; /* step between labels: no noise sd is taken as less */
  double tol;
  int max_iter;
  /* n each, or NULL if no label is censored. Where `side` is -1 or 1, the
   * reading lay below or above `limit`, which is on the scale of y. */
  const double *side, *limit;
} lw_regression;

static inline bool lw_is_censored(const lw_regression *problem, int i) {
  return problem->side != NULL && problem->side[i] != 0;
}

/* The step between labels, which is 1 for whole-number scores: the least gap
 * between distinct values, or between repeated values where most are repeats.
 * It is never below the rounding error of a typical label. */
double lw_label_resolution(const double *label, int n);

/* The `level` quantile of |residual| over rows with keep > 0 (NULL: all),
 * without the `skip` smallest, which a fit can make zero. */
double lw_residual_quantile(const double *residual, const double *keep, int n,
                            int skip, double level);

/* Noise sd from the median of the kept residuals of a least absolute
 * deviations fit. */
double lw_median_sd(const lw_regression *problem, const double *residual,
                    const double *keep);

/* Sets keep[n] to 1 where |value| <= limit, else 0. */
void lw_keep_within(const double *value, int n, double limit, double *keep);
