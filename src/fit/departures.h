/* What each oracle's own relation to the predictors does to the regression. */
#pragma once

#include "fit/regress.h"

/* out[n_oracles x p]: for each oracle, the columns summed over its labels, with
 * their weights in their items and by[n_items]. */
void lw_sum_by_oracle(const lw_label_table *labels, lw_matrix x,
                      const double *by, double *out);

/* The regression is the trusted oracles' average. More labels from one oracle
 * cannot remove its own departure from that, so its weight is bounded. Sets the
 * weights of least error, and returns the variance that departures then add to
 * each coefficient. */
double lw_bound_weights(const lw_item_regression *problem,
                        lw_regressed_items *out);
