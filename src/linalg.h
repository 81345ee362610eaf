/* Dense linear algebra: the only caller of BLAS and LAPACK.
 * Matrices are column-major. A "factor" is upper triangular, p x p. */
#ifndef LW_LINALG_H
#define LW_LINALG_H

#include "runtime.h"

typedef struct {
  const double *value;
  int n, p;
} lw_matrix;

/* Tall matrices are processed this many rows at a time, to stay in cache. */
#define LW_BLOCK 256

double lw_dot(const double *a, const double *b, int n);

/* y += alpha x */
void lw_axpy(double alpha, const double *x, int n, double *y);

/* out[n] = X v */
void lw_times(lw_matrix x, const double *v, double *out);

/* out[p] = X'v */
void lw_cross(lw_matrix x, const double *v, double *out);

/* out[a.n x b.p] = A B */
void lw_product(lw_matrix a, lw_matrix b, double *out);

/* out[p] = row i of X */
void lw_row(lw_matrix x, int i, double *out);

/* A copy of the given rows, in workspace. */
lw_matrix lw_rows(lw_matrix x, const int *rows, int count);

/* Copies up to LW_BLOCK rows, from `first` on, to block. Now and then it lets
 * the user interrupt. */
lw_matrix lw_load_block(lw_matrix x, int first, double *block);

/* out[n] = |x_i|^2 */
void lw_row_norms(lw_matrix x, double *out);

/* Upper triangle of out[p x p] = X' diag(w) X, for w >= 0.
 * block holds LW_BLOCK x p. */
void lw_gram(lw_matrix x, const double *w, double *block, double *out);

/* Overwrites the upper triangle of A by R, where A = R'R.
 * False if A is not positive definite. */
bool lw_cholesky(double *a, int p);

/* b[p] = (R'R)^-1 b */
void lw_cholesky_solve(const double *factor, int p, double *b);

/* out[p x p] = (R'R)^-1, both triangles. */
void lw_cholesky_inverse(const double *factor, int p, double *out);

/* B[n x p] = B R^-1 */
void lw_right_solve(const double *factor, int p, double *b, int n);

/* B[p x count] = R^-1 B */
void lw_left_solve(const double *factor, int p, double *b, int count);

/* Factorises the rows pivot[rank] of a semidefinite A, leaving out those with
 * less than `tol` unexplained. Returns the rank; R is rank x rank, at `a`. */
int lw_pivoted_cholesky(double *a, int p, double tol, int *pivot);

/* A = Q T Q', from the upper triangle of A, which is destroyed. Fills T's two
 * diagonals, and overwrites v[p] by Q'v. */
void lw_tridiagonalise(double *a, int p, double *v, double *diagonal,
                       double *off_diagonal);

/* log det(R'R) */
double lw_log_determinant(const double *factor, int p);

/* out[n] = x_i' (R'R)^-1 x_i. block holds LW_BLOCK x p. */
void lw_inverse_norms(lw_matrix x, const double *factor, double *block,
                      double *out);

/* out[n] = |x_i' T|^2, without forming X T. */
void lw_mapped_norms(lw_matrix x, lw_matrix map, double *out);

/* out[p x p] = R of X = QR, by Householder steps on blocks of rows. */
void lw_triangular_factor(lw_matrix x, double *out);

#endif
