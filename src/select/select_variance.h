/* Greedy picks for a Gaussian process: each is the candidate whose label most
 * lowers the summed variance of the reference rows. */
#pragma once

#include "mean/matern.h"

/* The first n_made candidates have their labels, with noise[n_made]; each later
 * label has noise[n_made]. Fills picks[count], and path[n_made + count] with
 * the references' mean variance after each label. There must be `count` other
 * candidates. */
void lw_select_variance(lw_matrix candidates, lw_matrix reference,
                        const double *logs, const double *noise, int n_made,
                        int count, int *picks, double *path);
