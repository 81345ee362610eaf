/* Sugiyama and Nakajima, "Pool-based active learning in approximate linear
 * regression". */
#ifndef LW_P_ALICE_H
#define LW_P_ALICE_H

#include "numeric/tall.h"

/* tr(L L') with L = (X'WX)^-1 X'W: the variance of importance-weighted least
 * squares on the whitened rows x, averaged over the pool. */
double lw_p_alice_variance(lw_matrix x, const double *weight);

#endif
