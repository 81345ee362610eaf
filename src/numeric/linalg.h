/* Dense linear algebra: the only caller of BLAS and LAPACK.
 * Matrices are column-major. A "factor" is upper triangular, p x p. */
#pragma once

#include "numeric/runtime.h"

typedef struct {
  const double *value;
  int n, p;
} lw_matrix;

/* Overwrites the upper triangle of A by R, where A = R'R.
 * False if A is not positive definite. */
bool lw_cholesky(double *a, int p);

/* b[p] = (R'R)^-1 b */
void lw_cholesky_solve(const double *factor, int p, double *b);

/* out[p x p] = (R'R)^-1, both triangles. */
void lw_cholesky_inverse(const double *factor, int p, double *out);

/* out[p x p] = R^-1, with zeros below the diagonal. */
void lw_triangular_inverse(const double *factor, int p, double *out);

/* log det(R'R) */
double lw_log_determinant(const double *factor, int p);
