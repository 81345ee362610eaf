/* The screening: each label's chance of being sound, where only a regression
 * can test it. model.h has the likelihood. That has several maxima on each of
 * several scales, and the chances are averaged over them by their evidence. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  lw_matrix x;       /* the line's columns, orthogonal or nearly so */
  lw_matrix columns; /* the predictors as the user has them */
  const double *y;   /* n: the labels, less anything that x need not explain */
  const double *label;     /* n: as given, for their ties */
  const double *precision; /* n: relative, if the label is sound */
  /* n, or NULL. It is -1 or 1 where the reading lay below or above the label.
   */
  const double *side;
  /* n: the factor on the rate of gross errors, which is 0 for a verified label;
   * and that on the odds that a row far out in a column is misplaced. */
  const double *prone, *movable;
  double resolution; /* the step between labels */
  bool curved; /* whether the regression could follow any feature of the columns
                */
} lw_screening;

/* What explains the labels that a straight line with even noise would flag. */
enum { LW_NO_MISFIT, LW_BEND, LW_UNEVEN, LW_SKEW };

typedef struct {
  double *sound;  /* n */
  double *weight; /* n: see lw_weigh_labels() */
  double *sway;   /* n: its sd between the maxima */
  double *other;  /* n: the chances under a second reading, or NULL */
  bool foretold;  /* whether that is because flags follow the predictors */
  int misfit, rounds;
} lw_verdict;

lw_verdict lw_screen(const lw_screening *problem);

/* The same about held-out means, in place of the columns of x. var[n] is
 * proportional to the variance of a sound label about its mean. */
lw_verdict lw_screen_about(lw_screening problem, const double *mean,
                           const double *var);

/* Replaces the verdict's chances by those to act on, and gives it its weights
 * for least squares, beside the precisions. */
void lw_weigh_labels(const lw_screening *problem, lw_verdict *verdict);
