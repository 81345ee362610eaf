/* Weighted least squares by the normal equations. Every caller passes columns
 * that are already orthogonal, which keeps them well conditioned. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  lw_matrix x;
  double *factor;                 /* p x p: R'R = X'WX for the latest weights */
  double *block, *work, *inverse; /* scratch */
  const double *ridge;            /* p x p, added to X'WX; NULL for none */
} lw_wls;

lw_wls lw_wls_new(lw_matrix x);

/* Factorises X'WX. A trace of ridge makes the coefficient of a direction with
 * no weight zero rather than undefined. */
void lw_wls_factor(lw_wls *wls, const double *w);

/* Factorises, then fills coef[p] and residual[n]. */
void lw_wls_fit(lw_wls *wls, const double *w, const double *y, double *coef,
                double *residual);

/* Improves a fit without a ridge, by the factor of the latest weights. If `w`
 * is close to those, the result is close to that of lw_wls_fit(). */
void lw_wls_step(lw_wls *wls, const double *w, const double *y, double *coef,
                 double *residual);

/* out[n] = x_i' (X'WX)^-1 x_i: the leverage of row i divided by its weight. */
void lw_wls_variances(lw_wls *wls, double *out);

/* out[n] = y - X coef */
void lw_residuals(lw_matrix x, const double *y, const double *coef,
                  double *out);
