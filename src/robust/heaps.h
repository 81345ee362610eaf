/* People favour some values: 0, 50, a multiple of ten. Such a heap says only
 * that the reading lay near it, and must not pass for precision. */
#ifndef LW_ROBUST_HEAPS_H
#define LW_ROBUST_HEAPS_H

#include "numeric/runtime.h"

/* A robust sd, to which ties at the median count only by their share. */
double lw_label_spread(const double *value, int n);

/* width[n]: for each value, the length of scale that would hold its ties, at
 * the density of the values within `reach` of it. Ties count by (sqrt(count) -
 * 1)^2, which leaves out those of chance. kind[n] numbers the distinct values,
 * and their count is returned. */
int lw_heap_widths(const double *value, int n, double reach, double *width,
                   int *kind);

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

#endif
