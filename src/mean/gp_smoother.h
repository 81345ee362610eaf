/* Kernel regression of centred targets t, each with its own noise variance:
 * Ristovski et al., eq. 23 to 25, with L = noise / amplitude on the diagonal.
 * The amplitude, the prior variance of the regression, is their 1 / lambda. */
#ifndef LW_GP_SMOOTHER_H
#define LW_GP_SMOOTHER_H

#include "numeric/kernel.h"
#include "numeric/wls.h"

typedef struct {
  lw_matrix points;
  double bandwidth;
  bool exact;
  lw_kernel_basis basis; /* when exact, only its anchors: all the points */
  lw_wls wls;
  double *matrix; /* anchors x anchors */

  /* The latest solution. */
  double *coef;                 /* of the anchors, or of the features */
  double *fitted;               /* n */
  double *left_mean, *left_var; /* n: each item's prediction from the others */
  double norm;                  /* |w|^2 of eq. 12 */
  double df;                    /* effective number of coefficients */
  double loglik;                /* marginal, of the targets */
} lw_smoother;

/* A rank of at least points.n gives the exact kernel. */
lw_smoother lw_smoother_new(lw_matrix points, double bandwidth, int rank);

void lw_smooth(lw_smoother *s, const double *target, const double *noise,
               double amplitude);

/* With k = K(x, anchors), the prediction at x is k'weights, and its variance
 * amplitude - k' reduction k. */
void lw_smoother_export(const lw_smoother *s, double amplitude, double *weights,
                        double *reduction);

#endif
