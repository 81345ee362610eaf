/* The kernel model of several oracles. It alternates two steps: smooth the
 * items' estimates, then refit the oracles about the result.
 *
 * With the bandwidth and amplitude both fixed, the oracles are refitted about
 * the fitted values: the paper's iteration, a joint maximum. Otherwise they are
 * refitted about each item's prediction from the other items, with its
 * variance. That fixed point maximises the marginal likelihood, and cannot
 * shrink the model's noise by overfitting. */
#ifndef LW_GP_FIT_H
#define LW_GP_FIT_H

#include "fit/engine.h"
#include "mean/gp_smoother.h"
#include "mean/gp_tune.h"

typedef struct {
  lw_kernel_settings kernel;
  lw_smoother smoother;
  double centre; /* of the estimates: eq. 25 has no intercept */
  double tol, loglik;
  lw_progress progress;
} lw_gp;

/* `engine` has no columns, and has been fitted. */
void lw_fit_gp(lw_engine *engine, lw_matrix points, int rank, lw_gp *gp);

#endif
