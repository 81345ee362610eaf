/* Correlation matching: Li and Zheng, eq. 4. */
#pragma once

#include "numeric/tall.h"

/* Applies eq. 4 to the rows z = T'x. `root` (p columns) has root'root equal to
 * the pool's X'X / n. The `labelled` rows count as already chosen; rows with
 * closed[i] set are not offered, and picks are marked there unless `replace`.
 * Fills picks[count]; rows count from 0. */
void lw_select_correlation(lw_matrix x, lw_matrix map, lw_matrix root,
                           const int *labelled, int n_labelled, int *closed,
                           bool replace, int count, int *picks);
