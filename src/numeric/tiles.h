/* The inner loops of linear algebra on tall, narrow matrices. On these shapes
 * they are several times faster than the reference BLAS, and unlike BLAS they
 * may be called from a thread. Columns lie `stride` apart. */
#pragma once

#include "numeric/runtime.h"

typedef struct {
  const double *value;
  int n, p, stride;
} lw_panel;

double lw_dot(const double *a, const double *b, int n);

/* y += alpha x */
void lw_axpy(double alpha, const double *x, int n, double *y);

/* out[i] += a[i] b[i] */
void lw_add_products(const double *a, const double *b, int n, double *out);

/* out[i] = a[i] b[i] */
void lw_multiply(const double *a, const double *b, int n, double *out);

/* out[i] += (x[i] - from)^2 */
void lw_add_squares(const double *x, double from, int n, double *out);

/* x[i] = exp(rate x[i]), for exponents of at most 0. Below -40 the result is 0,
 * since products of tiny numbers are very slow. */
void lw_decay(double rate, int n, double *x);

/* The sum of log(x[i]), from few logarithms. */
double lw_sum_logs(const double *x, int n);

/* out[a.n x count] = A B, for B[a.p x count]. Rows of zeros at the foot of B,
 * as in a triangle, cost nothing. */
void lw_panel_product(lw_panel a, const double *b, int count, double *out,
                      int out_stride);

/* Adds A'B, which is symmetric, to the upper triangle of out[p x p]. */
void lw_panel_gram(lw_panel a, lw_panel b, double *out);
