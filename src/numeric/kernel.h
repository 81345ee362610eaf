/* The Gaussian kernel, exp(-|a - b|^2 / (2 bandwidth^2)): Ristovski et al.,
 * eq. 26. Points are the rows of a matrix, and should be centred. */
#pragma once

#include "numeric/tall.h"

/* out[a.n x b.n] = K(a, b). Unless `right` is NULL, out is K(a, b) right, and
 * K(a, b) is never held. */
void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth,
               const lw_matrix *right, double *out);
