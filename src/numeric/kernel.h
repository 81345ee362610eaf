/* The Gaussian kernel, exp(-|a - b|^2 / (2 bandwidth^2)): Ristovski et al.,
 * eq. 26. Points are the rows of a matrix, and should be centred. */
#ifndef LW_KERNEL_H
#define LW_KERNEL_H

#include "numeric/tall.h"

/* out[a.n x b.n] = K(a, b) */
void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth, double *out);

/* out[a.n x right.p] = K(a, b) right, without holding K(a, b). */
void lw_kernel_times(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix right, double *out);

/* out[a.n] = k' middle k, for each row k of K(a, b). */
void lw_kernel_forms(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix middle, double *out);

/* A low-rank kernel (Nystrom's): features F = K(points, anchors) R^-1, where
 * R'R = K(anchors, anchors), so that F F' is close to K(points, points). */
typedef struct {
  lw_matrix anchors, features;
  const double *factor; /* R */
} lw_kernel_basis;

/* Uses at most `rank` anchors, spread over the points. */
lw_kernel_basis lw_kernel_basis_new(lw_matrix points, double bandwidth,
                                    int rank);

/* `count` of the rows, evenly spaced by their distance from the origin, which
 * does not depend on their order. */
int *lw_spread_rows(lw_matrix points, int count);

#endif
