/* A minimiser that knows no statistical method. */
#ifndef LW_MINIMISE_H
#define LW_MINIMISE_H

#include "numeric/runtime.h"

typedef struct {
  int size;
  void *data;
  /* Returns the objective at x, and fills its gradient. */
  double (*evaluate)(void *data, const double *x, double *gradient);
  /* v = H^-1 v, for a cheap approximation H to the Hessian at the point last
   * evaluated. It may also project v onto linear constraints. */
  void (*precondition)(void *data, double *v);
  /* Called once per iteration, at the current point. Returns a squared distance
   * from the minimum that the gradient does not show; usually 0. */
  double (*prepare)(void *data, int iteration);
  /* Error in the objective, within which steps are judged by their slope. */
  double slack;
} lw_objective;

typedef struct {
  int iterations;
  bool converged;
} lw_progress;

/* Preconditioned limited-memory BFGS from x, until sqrt(g'H^-1 g) < tol. For a
 * log-likelihood that is a distance in standard errors. The last evaluation is
 * at the x returned. */
lw_progress lw_minimise(const lw_objective *f, double tol, int max_iter,
                        double *x);

#endif
