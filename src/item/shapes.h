/* How far a group's true values depart from a normal law, as with two humps.
 * Their law is a mixture on a grid, fitted by EM from the normal one. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  int n, n_groups, n_nodes;
  const int *group;          /* n, ascending */
  const double *value, *var; /* n: each item's estimate, in its grid's units */
  const double *node;        /* n_nodes, evenly spaced */
  const double *spread;      /* n_groups: the variance of the normal law */
} lw_shapes;

/* Fills moved[n_groups x n_nodes]: the share of a group's items that lie at a
 * node under the fitted law, less that under the normal one; and
 * gain[n_groups], by how much the former has the higher log-likelihood. */
void lw_fit_shapes(const lw_shapes *s, double *moved, double *gain);
