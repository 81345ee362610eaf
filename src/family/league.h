/* The joint posterior of compared items, given what the engine found of their
 * oracles. The engine's own beliefs take each item alone, but a weak link moves
 * a whole league. This is Laplace's approximation about the joint mode. The
 * unknowns are the items' values, and last a lean to the first side. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  int n_items, n_games, n_oracles;
  const int *first, *second, *oracle;
  /* n_games each. The oracle reads offset + (slope (first - second) + lean) /
   * sd, in units of its noise, and that lay between `low` and `high`. A guess
   * has the likelihood `guess`, relative to the chance of no guess. */
  const double *offset, *slope, *sd, *low, *high, *guess, *weight;
  const double *slope_var; /* n_games: its doubt; see comparisons.c */
  /* The variances of the normal priors. The items' is `item_var` against their
   * opponents, and `more_var` more in what they share with those. */
  double item_var, more_var, lean_var;
} lw_league;

/* The covariance is root root' + diag(own). Up to this many items that is
 * exact. Beyond, the columns of `root` are draws of each item's mean given the
 * others. */
enum { LW_EXACT_ITEMS = 500, LW_LEAGUE_DRAWS = 32 };

static inline int lw_league_width(int n_items) {
  return n_items <= LW_EXACT_ITEMS ? n_items + 1 : LW_LEAGUE_DRAWS;
}

/* Fills value[n_items + 1], own[n_items + 1], root[(n_items + 1) x width], and
 * score[n_games], each game's pull on its first item. */
void lw_fit_league(const lw_league *league, double *value, double *own,
                   double *root, double *score);
