/* The rule for a Gaussian process: the fall in the summed variance of the
 * reference rows. Given the candidates' means, it is instead the mean plus one
 * sd, and rows without a label come first. */
#pragma once

#include "mean/views.h"
#include "select/greedy.h"

typedef struct {
  lw_matrix candidates, reference;
  lw_curve_kernel kernel;
  const double *mean; /* NULL, or one for each candidate */
  double noise;       /* the variance of a label of weight 1 */
  bool replace;       /* whether a labelled row competes with the others */
} lw_curve_pool;

/* The rule takes at most `most` additions. After each, it writes the reference
 * rows' mean variance to the next place of `path`. */
lw_rule lw_curve_rule(lw_curve_pool pool, int most, double *path);
