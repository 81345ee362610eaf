/* A kernel whose parameters do not grow with the columns. A point is four views
 * of one row, side by side: two of p columns each, and two of `components`
 * principal components each (R/mean-views.R). The kernel is 1 plus a weighted
 * sum of seven parts: the product of each view, and Matern's function of order
 * 3/2 at two lengths of the second view and one of the third. */
#pragma once

#include "numeric/tall.h"

/* The logs of the parameters are the parts' weights, with the noise inserted at
 * the place that it has in matern.h. */
enum { LW_VIEW_PARTS = 7 };

/* out[a.n x b.n x LW_VIEW_PARTS] */
void lw_view_parts(lw_matrix a, lw_matrix b, int components, double *out);

/* Either kernel of learner = "gp": this one, or with no `components` Matern's.
 */
typedef struct {
  const double *logs;
  int components;
} lw_curve_kernel;

/* out[a.n x b.n] */
void lw_curve_covariance(lw_curve_kernel k, lw_matrix a, lw_matrix b,
                         double *out);

/* out[a.n] = k(a_i, a_i) */
void lw_curve_variance(lw_curve_kernel k, lw_matrix a, double *out);
