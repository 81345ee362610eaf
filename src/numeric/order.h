/* Order statistics. */
#pragma once

#include "numeric/runtime.h"

/* The k-th smallest of x[n], counting from 0. */
double lw_kth(const double *x, int n, int k);
double lw_median(const double *x, int n);

/* The positions of x[n] in ascending order of value. */
int *lw_order(const double *x, int n);

/* `count` positions, evenly spaced in such an order: a sample that needs
 * no random numbers and does not depend on the order of the rows. */
int *lw_spaced_positions(const int *order, int n, int count);
