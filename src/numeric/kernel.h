/* The Gaussian kernel, exp(-|a - b|^2 / (2 bandwidth^2)): Ristovski et al.,
 * eq. 26. Points are the rows of a matrix, and should be centred. */
#pragma once

#include "numeric/tall.h"

/* out[a.n x b.n] = K(a, b) */
void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth, double *out);

/* out[a.n x right.p] = K(a, b) right, without holding K(a, b). */
void lw_kernel_times(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix right, double *out);
