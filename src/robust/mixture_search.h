/* The search for the mixture's best local maxima. */
#pragma once

#include "robust/mixture_em.h"

/* Fits differ if their fitted values are this many noise sds apart. */
#define LW_RIVAL_GAP 0.5

/* Fills found[0] with the best candidate on the trusted rows (NULL: all), and
 * found[1] with the best one that differs from it. Neither is fully converged.
 * A score of -Inf means there is none, and +Inf that it is alone and unscored.
 */
void lw_mixture_search(lw_em *em, const double *distance, const double *trusted,
                       lw_candidate found[2]);

/* Root mean square difference of two fits' fitted values, in noise sds of the
 * first. */
double lw_candidate_gap(const lw_candidate *a, const lw_candidate *b, int p);
