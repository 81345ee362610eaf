/* An oracle that is itself a model of the predictors lies close to the
 * regression, and would pass for exact. But it cannot see what the predictors
 * leave of an item, and the other oracles show that by agreeing on it. */
#pragma once

#include "oracle/table.h"

/* The table's values are the labels' held-out residuals on the scale of the
 * true values. clean[n_labels] weighs them, and oracles of one group[n_oracles]
 * above 0 share an error. Fills out[n_oracles] with the variance that each
 * oracle cannot have seen, which is 0 for an ordinary one. */
void lw_unseen_variances(const lw_label_table *table, const double *clean,
                         const int *group, double *out);
