/* Greedy picks for a Gaussian process. Each is the candidate whose label most
 * lowers the summed variance of the reference rows; or, given the candidates'
 * means, the one with the greatest mean plus one sd. */
#pragma once

#include "mean/views.h"

/* The first n_made candidates have their labels, with noise[n_made]; each later
 * label has noise[n_made]. `mean` is NULL or has a value for each candidate.
 * Fills picks[count], and path[n_made + count] with the references' mean
 * variance after each label. There must be `count` other candidates. */
void lw_select_variance(lw_matrix candidates, lw_matrix reference,
                        lw_curve_kernel kernel, const double *mean,
                        const double *noise, int n_made, int count, int *picks,
                        double *path);
