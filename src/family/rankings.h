/* An oracle may keep one view of an item through all its comparisons, as when
 * they are the pairs of a ranking. Its readings then share that view's error.
 */
#pragma once

#include "family/league.h"

/* Divides weight[n_games] by each game's design effect. The variance of the
 * views is estimated from the products of an oracle's scores on one item.
 * `pull` and `information`, n_games each, are by the game's reading. */
void lw_discount_views(const lw_league *league, const double *pull,
                       const double *information, double *weight);
