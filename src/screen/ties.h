/* People favour some values: 0, 50, a multiple of ten. Labels that tie there
 * say only that the reading lay near it, and must not pass for precision. */
#pragma once

#include "numeric/tall.h"

#include "numeric/runtime.h"

/* A robust sd, to which ties at the median count only by their share. */
double lw_label_spread(const double *value, int n);

/* For each of value[n]: a `width`, which is the spread of as many of the
 * nearest other values as it has ties, and at least the rounding `step`. An
 * untied value that lies nearer to another was not rounded so. And a number
 * `tie` below n, which it shares with its equals. */
void lw_find_ties(const double *value, int n, double step, double *width,
                  int *tie);

/* Rows that share their columns are copies, and no replicates, if they all
 * share their label too. Fills first[n] with the row of which each is a copy.
 */
void lw_find_copied_rows(lw_matrix columns, const double *label, int *first);
