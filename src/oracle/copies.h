/* Finds oracles that copy each other, from the residuals of a fit that took
 * them to be independent. Two oracles' residuals have the covariance
 *
 *   cov(j, k) = slope_j slope_k var(t) + (their group's shared variance)
 *
 * Under normal priors this is a linear model of the sample covariances, in
 * which each set of oracles has a Bayes factor in closed form. */
#pragma once

#include "oracle/table.h"

typedef struct {
  lw_label_table table;
  const double *expected; /* n_labels: its reading, given only the regression */
  const double *clean;    /* n_labels: the chance that it is no gross error */
  const double *hardness; /* n_items: the log of the factor on its noise */
  const double *weight;   /* n_oracles: in all items together; 0: leave out */
} lw_fitted_panel;

/* Disjoint sets of oracles, the likeliest first. */
typedef struct {
  int n_sets;
  int *set;       /* n_oracles: from 1, or 0 for none */
  double *chance; /* n_sets: that its oracles are copies */
  double *shared; /* n_sets: the variance of their shared error, if they are */
  double *own;    /* n_sets: the variance of the mean of their own noises */
} lw_suspects;

lw_suspects lw_suspect_copies(const lw_fitted_panel *panel);
