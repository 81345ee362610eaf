/* Regression through gross errors, as the average of a list of candidates by
 * their evidence: least squares; the best two maxima of the mixture of
 * error_law.h; that mixture without the far rows; and the line under the bent
 * mean of bent.h. */
#pragma once

#include "mean/regression.h"

typedef struct {
  double *coef;        /* p */
  double *covariance;  /* p x p */
  double *probability; /* n: of a gross error */
  double *rival;       /* p: a quite different fit that is also plausible */
  bool has_rival;
  bool take_rival; /* set by the caller: the two fits change places */
  int misfit;      /* its kind, as in bent.h */
  bool has_errors; /* whether the best fit's law has gross errors */
  double bent;     /* the share of the fits that keep misfit or heaps */
  double sigma, df, loglik;
  int iterations;
  bool converged;
} lw_mixture;

lw_mixture lw_mixture_new(lw_matrix x);

/* Some labels may be censored, as in censored.h. label[n] holds the labels as
 * given, and `columns` the predictors as given. */
void lw_fit_mixture(const lw_regression *problem, const double *label,
                    lw_matrix columns, lw_mixture *fit);
