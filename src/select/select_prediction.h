/* Greedy picks by the expected error of pool_error.h, for oracles of unequal
 * noise. A row whose labels have summed precision P has the weight
 * 1 / (model_var + 1 / P), so a further label on it adds less. Variances are
 * scaled to make model_var plus the main oracle's noise 1. */
#pragma once

#include "select/pool_error.h"
#include "select/requests.h"

typedef struct {
  double model_var, misfit; /* the second is the first's smooth part */
  const double *precision;  /* n_oracles: of one label */
  int *to_share; /* n_oracles: labels still wanted on another oracle's rows */
} lw_oracle_noise;

/* The first n_made requests are made already, and their labels have the given
 * precision, 0 if lost. Chooses a row for each later one, never the same twice
 * for one oracle; -1 if none is left. Rows that raise the rank come first. */
void lw_select_prediction(lw_shortlist rows, lw_oracle_noise oracles,
                          const double *precision, lw_requests *requests);
