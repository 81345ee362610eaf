/* A regression that can bend: ridge regression on smooth functions of the
 * columns' ranks and of a first fit's values. Each row is predicted from the
 * others. */
#pragma once

#include "numeric/wls.h"

typedef struct {
  lw_wls wls;
  double *coef, *variance;
  double *prior; /* the wls's ridge */
  int first;     /* of the columns that are shrunk */
} lw_flexible;

/* In workspace: a constant, six functions of index[n] and, unless
 * the columns are too many, each one's rank and its square. */
lw_matrix lw_rank_features(lw_matrix columns, const double *index);

/* The columns of `free` are not shrunk; those of `features` are, by `ridge`,
 * but for their constant. */
lw_flexible lw_flexible_new(lw_matrix free, lw_matrix features, double ridge);

/* residual[n]: each row's, when it is left out. */
void lw_flexible_fit(lw_flexible *f, const double *weight, const double *y,
                     double *residual);

/* Moves the ridge towards the likeliest for the latest fit, whose labels of
 * weight 1 have this variance (MacKay's rule). */
void lw_flexible_tune(lw_flexible *f, double var);
