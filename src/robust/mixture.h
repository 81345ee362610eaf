/* Regression through gross errors by the mixture of error_law.h: searches
 * from several starts, guards against bad leverage points, and averages the
 * best fit with least squares by their evidence. Where its flags are misfit,
 * the fit of misfit.h takes its place. */
#pragma once

#include "mean/regression.h"

typedef struct {
  double *coef;        /* p */
  double *covariance;  /* p x p */
  double *probability; /* n: of a gross error */
  double *rival;       /* p: a quite different fit that is also plausible */
  bool has_rival;
  bool take_rival; /* set by the caller: the two fits change places */
  int misfit;      /* its kind, as in misfit.h */
  bool has_errors; /* whether the best fit's law has gross errors */
  double sigma, df, loglik;
  int iterations;
  bool converged;
} lw_mixture;

lw_mixture lw_mixture_new(lw_matrix x);

/* Some labels may be censored, as in censored.h. label[n] holds the labels as
 * given, and `columns` the predictors as given. */
void lw_fit_mixture(const lw_regression *problem, const double *label,
                    lw_matrix columns, lw_mixture *fit);
