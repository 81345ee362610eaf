/* Pass or fail as two classes of items, on each of which an oracle has its own
 * rate of passes (Dawid and Skene). */
#pragma once

#include "oracle/table.h"

/* The table's values are 0 or 1. */
typedef struct {
  lw_label_table table;
  const double *weight;  /* n_labels: what it counts for, at most 1 */
  const double *offset;  /* n_items: added to the prior log odds of a pass */
  const double *carries; /* n_oracles: see lw_find_carriers() */
} lw_votes;

typedef struct {
  double *chance;   /* n_items: of a pass; it also gives the start */
  double *evidence; /* n_items: the log likelihood ratio of its labels */
  /* (n_oracles + 1) x 2: the rates of passes on true fails and on true passes.
   * The last row is the panel's. */
  double *rate;
  double log_odds; /* of a pass, at an offset of 0 */
  double loglik;   /* of each item's labels, given the other items */
} lw_classes;

void lw_fit_classes(const lw_votes *votes, lw_classes *fit);
