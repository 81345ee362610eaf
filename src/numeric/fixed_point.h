/* Anderson's acceleration of an iteration x <- x + step(x). It knows no
 * statistical method. */
#ifndef LW_FIXED_POINT_H
#define LW_FIXED_POINT_H

#include "numeric/runtime.h"

#define LW_HISTORY 8

typedef struct {
  int size, count, newest;
  int plain;        /* how many steps are still to be taken as they are */
  bool accelerated; /* whether the latest step was */
  double damping, norm;
  double *target, *residual; /* size: x + step, and step * scale, last time */
  /* size x LW_HISTORY: the changes in those two. Differences need few digits.
   */
  float *moves, *changes;
  double gram[LW_HISTORY * LW_HISTORY];
} lw_fixed_point;

lw_fixed_point lw_fixed_point_new(int size, int plain);

/* Moves x[size], given its step and the scale on which that is to be small. */
void lw_advance(lw_fixed_point *f, const double *step, const double *scale,
                double *x);

#endif
