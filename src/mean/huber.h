/* Huber and least absolute deviations (LAD) regression, by an interior-point
 * method. For a width d >= 0 and row penalties c it solves
 *
 *   minimise |y - X b - v|^2 / (2 d) + sum(c |v|)   over b and v
 *
 * through its dual: maximise y'u - d |u|^2 / 2 with X'u = 0 and |u| <= c.
 * Width 0 is LAD. Rows with c = 0 take no part. */
#pragma once

#include "mean/regression.h"

typedef struct {
  double *coef;     /* p */
  double *residual; /* n: y - X b, for every row */
  double *dual;     /* n: u */
  int iterations;   /* summed over the solves made with this struct */
  bool converged;   /* whether the latest solve did */
} lw_huber;

lw_huber lw_huber_new(lw_matrix x);

void lw_huber_solve(const lw_regression *problem, const double *penalty,
                    double width, lw_huber *fit);
