/* Rows that were entered more than once would vouch for each other. */
#ifndef LW_REPEATS_H
#define LW_REPEATS_H

#include "numeric/tall.h"

/* Fills first[] with the first row of each set of equal rows, and copy_of[n]
 * with each row's place in it. Returns the number of sets. That is n if repeats
 * are few, or if labels tie anyway, so that rows may be equal by chance. */
int lw_distinct_rows(lw_matrix x, const double *label, int *first,
                     int *copy_of);

#endif
