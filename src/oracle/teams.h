/* Teams: the oracles, cut into sets that share many items. Oracles that label
 * the same items are in doubt together. Their joint covariance is exact within
 * a team, and is taken to be zero between teams, so that its cost grows in
 * proportion to the oracles. A panel that fits into one team loses nothing. */
#pragma once

#include "oracle/table.h"

typedef struct {
  int count, most; /* of teams, and of oracles in one */
  const int *team; /* n_oracles */
  int *seat;       /* n_oracles: its place in its team */
  int *start;      /* count + 1: team g has the members from start[g] */
  int *member;     /* n_oracles */
} lw_teams;

/* A panel of this many oracles is one team: in a fit's steps, and in what is
 * reported of it. */
#define LW_STEP_PANEL 32
#define LW_LAST_PANEL 128

/* The size of team at which factorising them all costs as much as one of
 * `panel` oracles, or as a pass over the labels. */
int lw_team_limit(const lw_label_table *table, int panel);

/* Each oracle's team, of at most `most`. */
const int *lw_find_teams(const lw_label_table *table, int most);
lw_teams lw_seat_teams(const int *team, int n_oracles);

static inline int lw_team_size(const lw_teams *teams, int g) {
  return teams->start[g + 1] - teams->start[g];
}

/* For each label, the one before it that has the same item and an oracle of the
 * same team; -1 if there is none. */
const int *lw_earlier_of_team(const lw_label_table *table, const int *team,
                              int count);

/* A covariance of the oracles' biases, each as a difference from the average
 * oracle's. */
typedef struct {
  int n_oracles, n_teams, most;
  const int *team, *seat;
  const double *cell;  /* most x n_oracles: with the seats of its team */
  const double *share; /* n_oracles: the weights of that average */
} lw_team_covariance;

/* `sets` is a table whose items are weighted sums of biases, and whose values
 * are the weights. Fills out[n_items] with their variances. */
void lw_set_variances(const lw_team_covariance *c, const lw_label_table *sets,
                      double *out);

/* The same for dense weights[n_oracles x p], with all the covariances. Adds
 * them to out[p x p]. */
void lw_add_set_covariance(const lw_team_covariance *c, const double *weights,
                           int p, double *out);
