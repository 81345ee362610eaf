/* Greedy picks by any rule, for oracles of unequal noise. A row whose labels
 * have summed precision P has the weight 1 / (model_var + 1 / P), so a further
 * label on it adds less. Variances are scaled to make model_var plus the main
 * oracle's noise 1, and so its label on a fresh row has a weight of 1. */
#pragma once

#include "numeric/runtime.h"
#include "select/requests.h"

/* A rule is what it would gain if a row got more weight, and its update when
 * one does. It must `start` from the rows that have a weight already. The rows
 * that it `needs` come before all others. */
typedef struct {
  void *state;
  int n_rows;
  void (*start)(void *state, const int *row, const double *weight, int count);
  double (*gain)(const void *state, int row, double weight);
  void (*add)(void *state, int row, double weight);
  bool (*needs)(const void *state, int row);
} lw_rule;

typedef struct {
  double model_var;
  const double *precision; /* n_oracles: of one label */
  int *to_share; /* n_oracles: labels still wanted on another oracle's rows */
  const double *made; /* n_made: the precision of each request; 0 if lost */
  bool replace; /* whether an oracle may be asked again, unless it lost the row
                 */
} lw_oracle_noise;

/* Starts from each row of the requests that are made, once and in their order.
 * Then chooses a row for each later request, by default never the same twice
 * for one oracle; -1 if none is left. */
void lw_choose_rows(lw_rule rule, lw_oracle_noise oracles,
                    lw_requests *requests);
