/* The scale on which the kernels of learner = "gp" see a column:
 * asinh((x - middle) / width). About the median, that only draws in the tails,
 * so that a few far rows do not set the lengths. As the middle moves to the
 * column's crowded end and the width shrinks, it becomes a log. A column goes
 * along that path as far as it spaces its distinct values more evenly. */
#pragma once

#include "numeric/runtime.h"

typedef struct {
  double middle, width;
} lw_spacing;

/* x[n] must be finite, and not all alike. */
lw_spacing lw_column_spacing(const double *x, int n);
