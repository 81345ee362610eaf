/* Checks and robust summaries of the columns of a model matrix. */
#pragma once

#include "numeric/tall.h"

/* Sets incomplete[n] to 1 for rows with a NaN. Returns the first column,
 * counting from 1, with a value beyond +-limit; 0 if there is none. */
int lw_scan_columns(lw_matrix x, double limit, int *incomplete);

/* Finds up to `most` outliers at each end of each column: values that lie `gap`
 * ranges of the rest beyond it. Sets column_of[n], which comes zeroed, to the
 * column of a row's outlier, counting from 1. NaNs are skipped. */
void lw_find_strays(lw_matrix x, int most, double gap, int *column_of);
