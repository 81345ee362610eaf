/* The regression of the items' values (Ristovski et al., eq. 28). An item's
 * weight follows from who labelled it, and never from its own value. */
#pragma once

#include "mean/least_squares.h"
#include "oracle/teams.h"

typedef struct {
  lw_regression values;   /* of the items; x and y carry no weights */
  const double *ridge;    /* p x p, or NULL */
  const double *constant; /* p: the coefficients that give 1, if any do */
  /* n_items: the chance that it is sound; its value's variance; and the part of
   * that which is due to its oracles, wherever it lies. */
  const double *sound, *var, *usual_var;
  const double *chance, *sway; /* n_items, or NULL: the screening's verdict */
  double model_var; /* a first guess; NaN if it is part of `usual_var` */
  bool sandwich;
  /* Its values are the weights with which a label's bias moves its item. */
  lw_label_table labels;
  const double *slope;  /* n_oracles */
  const double *unseen; /* n_oracles: see oracle/models.h */
  const double *trust;  /* n_oracles, or NULL: their shares in the average */
  const lw_team_covariance *biases; /* or NULL */
} lw_item_regression;

typedef struct {
  lw_squares line;
  double model_var;
  double *weight;     /* n_items */
  double *worth;      /* n_oracles: the factor on the weight of its labels */
  double *residual;   /* n_items: the working one, if it is censored */
  double *covariance; /* p x p: that of sampling */
  double *doubt;      /* p x p: what the doubt about the oracles adds */
} lw_regressed_items;

void lw_regress_items(const lw_item_regression *problem,
                      lw_regressed_items *out);
