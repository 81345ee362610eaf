/* People favour some values: 0, 50, a multiple of ten. Such a heap says only
 * that the reading lay near it, and must not pass for precision. */
#ifndef LW_HEAPS_H
#define LW_HEAPS_H

#include "label/table.h"

/* A robust sd, to which ties at the median count only by their share. */
double lw_label_spread(const double *value, int n);

/* The width of each label's heap, within its oracle's labels. */
int lw_oracle_heaps(const lw_label_table *table, double reach, double *width,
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
