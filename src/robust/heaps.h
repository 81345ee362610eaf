/* People favour some values: 0, 50, a multiple of ten. Such a heap says only
 * that the reading lay near it, and must not pass for precision. */
#pragma once

#include "numeric/runtime.h"

/* A robust sd, to which ties at the median count only by their share. */
double lw_label_spread(const double *value, int n);

/* width[n]: for each value, the length of scale around it that holds as many
 * other values as it has ties, or half of the others if those are fewer. */
void lw_heap_widths(const double *value, const int *order, int n,
                    double *width);

/* The noise sd against which labels are judged, if their own is `sd` > 0. No
 * label vouches for less noise than the width of its heap. This is the
 * geometric mean of what they vouch for, with weights clean[n]. */
double lw_heaped_sd(double sd, const double *width, const double *clean, int n);

/* The log density of a label in a heap of this width. It is at best that of an
 * even spread over the heap, however sharp the law. */
static inline double lw_heaped(double log_density, double width) {
  return width > 0 ? log_density - log1p(width * exp(log_density))
                   : log_density;
}

/* The same without logs. */
static inline double lw_heaped_density(double density, double width) {
  return width > 0 ? density / (1 + width * density) : density;
}
