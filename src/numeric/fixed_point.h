/* Anderson's acceleration of an iteration x <- x + step(x). It knows no
 * statistical method. */
#pragma once

#include "numeric/runtime.h"

#define LW_HISTORY 8

typedef struct {
  int size, count, newest;
  int plain;        /* how many steps are still to be taken as they are */
  bool accelerated; /* whether the latest step was */
  double norm;      /* of the latest step */
  double *x, *step; /* size: the latest */
  double *gain;     /* size: the share of its step that each coordinate takes */
  /* size x LW_HISTORY: the changes in x and step. They need few digits. */
  float *moves, *changes;
} lw_fixed_point;

lw_fixed_point lw_fixed_point_new(int size, int plain);

/* Moves x[size], given its step and the scale on which that is to be small. */
void lw_advance(lw_fixed_point *f, const double *step, const double *scale,
                double *x);
