/* Shares out a marking job, in which every item needs several oracles. Loads
 * follow the quotas, and pairs of oracles are mixed so that all can be
 * compared. */
#pragma once

#include "numeric/runtime.h"
#include "select/requests.h"

/* Chooses an oracle for each request after the first n_made; -1 if there is
 * none. A row's new requests are adjacent. Oracle k should get quota[k] of
 * them, and may get room[k]. Made requests with live[r] = 0 were cancelled:
 * they only bar their oracle from their row. */
void lw_assign_markers(int n_rows, const double *live, const double *quota,
                       const double *room, lw_requests *requests);
