/* Labels from several oracles, as a list sorted by item. Every routine costs in
 * proportion to the labels, never to items x oracles. */
#pragma once

#include "numeric/order.h"

typedef struct {
  int n_labels, n_items, n_oracles;
  const int *item, *oracle; /* n_labels, counting from 0 */
  const double *value;      /* n_labels */
  const int *item_start;    /* n_items + 1: item i has labels from start[i] */
  const int *oracle_start;  /* n_oracles + 1: the same, within by_oracle */
  const int *by_oracle;     /* n_labels: the labels, sorted by oracle */
  int most_per_item;
} lw_label_table;

/* Indexes labels that are already sorted by item. */
lw_label_table lw_label_table_new(int n_labels, int n_items, int n_oracles,
                                  const int *item, const int *oracle,
                                  const double *value);

static inline int lw_oracle_count(const lw_label_table *table, int k) {
  return table->oracle_start[k + 1] - table->oracle_start[k];
}

static inline int lw_item_count(const lw_label_table *table, int i) {
  return table->item_start[i + 1] - table->item_start[i];
}

/* out[n_labels]: the weighted mean of the labels that other oracles gave the
 * same item; NaN if there are none. */
void lw_others_mean(const lw_label_table *table, const double *weight,
                    double *out);

/* For each group, over its rows where a and b are both known: their number,
 * the means of a and b, and the centred sums of aa, bb and ab. Fills
 * out[LW_N_MOMENTS x n_groups]. */
#define LW_N_MOMENTS 6
void lw_group_moments(const int *group, int n, int n_groups, const double *a,
                      const double *b, double *out);

/* group[n_oracles]: the lowest oracle linked to each by shared items. */
void lw_oracle_groups(const lw_label_table *table, int *group);

/* original[n_oracles]: a lower oracle that each agrees with on every shared
 * item, more often than chance allows; or else the oracle itself. */
void lw_find_copies(const lw_label_table *table, int *original);

/* referrals.c: carries[n_oracles] is 1, or 0 for an oracle who is called in by
 * an item's other labels. The values have a spread of about 1. */
void lw_find_carriers(const lw_label_table *table, double *carries);

/* A counting sort by group[n]: where each of the groups starts, and then where
 * they end; and the places 0 to n - 1 in that order. */
int *lw_group_starts(const int *group, int n, int n_groups);
int *lw_by_group(const int *group, int n, int n_groups, const int *start);
