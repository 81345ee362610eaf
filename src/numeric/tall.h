/* Products with a tall matrix, a block of rows at a time and on threads. */
#pragma once

#include "numeric/linalg.h"
#include "numeric/order.h"
#include "numeric/threads.h"
#include "numeric/tiles.h"

/* This many rows stay in cache together. */
#define LW_BLOCK 256

/* Rows per chunk, when each costs about `work` multiplications. */
static inline int lw_chunk_rows(double work) {
  return LW_BLOCK * (int)lw_max(1, lw_min(4e5 / (work * LW_BLOCK), 64));
}

/* Up to LW_BLOCK rows of X, from `first` to before `last`. */
static inline lw_panel lw_block(lw_matrix x, int first, int last) {
  return (lw_panel){x.value + first, lw_imin(LW_BLOCK, last - first), x.p, x.n};
}

/* out[p] = row i of X */
void lw_row(lw_matrix x, int i, double *out);

/* A copy of the given rows, in workspace. */
lw_matrix lw_rows(lw_matrix x, const int *rows, int count);

/* The same for a vector; NULL gives NULL. */
const double *lw_take(const double *x, const int *rows, int count);

void lw_copy_matrix(lw_matrix x, double *out);

/* out[n] = |x_i|^2 */
void lw_row_norms(lw_matrix x, double *out);

/* out[a.n x b.p] = A B */
void lw_product(lw_matrix a, lw_matrix b, double *out);

/* out[p x p] += by v v' */
static inline void lw_add_square(double by, const double *v, int p,
                                 double *out) {
  for (int j = 0; j < p; j++)
    lw_axpy(by * v[j], v, p, out + lw_at(0, j, p));
}

/* out[n] = X v */
void lw_times(lw_matrix x, const double *v, double *out);

/* out[p] = X'v */
void lw_cross(lw_matrix x, const double *v, double *out);

/* The workspace of the next two routines, for one X. They are called in loops.
 */
double *lw_tall_workspace(lw_matrix x);

/* Upper triangle of out[p x p] = X' diag(w) X */
void lw_gram(lw_matrix x, const double *w, double *workspace, double *out);

/* out[n] += |x_i' T|^2, without forming X T. */
void lw_add_mapped_norms(lw_matrix x, lw_matrix map, double *workspace,
                         double *out);

/* out[p x p] = R of X = QR, by Householder steps on blocks of rows. */
void lw_triangular_factor(lw_matrix x, double *out);
