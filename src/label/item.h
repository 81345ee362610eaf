/* One item's likelihood, with its true value t integrated out (Ristovski et
 * al., eq. 8). t is N(mean, var). An oracle reads bias + slope t + error. */
#ifndef LW_ITEM_H
#define LW_ITEM_H

#include "label/error_law.h"

/* Derivatives of the negative log-likelihood with respect to one label's
 * parameters, and the probabilities of the three parts of its law. */
typedef struct {
  double bias, slope, noise_var, wide_var;
  double clean, wide, guess;
} lw_label_score;

/* The reading lay between `low` and `high`. If those are equal, the label is
 * the reading itself. All three values are less the oracle's bias. */
typedef struct {
  double value, low, high;
  double slope;
  int group;           /* from 1; 0 for none */
  double log_var;      /* of law.noise_var, for a reading */
  double interval_var; /* of the rounding that the interval stands for */
  lw_error_law law;
  lw_label_score score;
  int part;                  /* scratch */
  double from, to, surprise; /* scratch */
} lw_item_label;

typedef struct {
  double loss;          /* negative log-likelihood */
  double d_mean, d_var; /* its derivatives with respect to t's mean and var */
  double posterior, posterior_var;
} lw_item;

/* The loss's second derivative with respect to the mean. */
static inline double lw_item_curvature(const lw_item *item) {
  return 2 * item->d_var + lw_square(item->d_mean);
}

/* The closed form, for exact readings with normal errors. Fills the scores. */
lw_item lw_normal_item(double mean, double var, lw_item_label *label, int n);

/* One group's shared error, which has variance `var`, on one item. */
typedef struct {
  double var;
  double precision, sum; /* of its labels, about the prior mean */
  double shrink;         /* the share of that precision which is left for t */
  double posterior, posterior_var; /* of t plus the error */
  double d_log_var, information;
} lw_group_term;

/* The same closed form, where a group's oracles all read t plus its error. */
lw_item lw_grouped_item(double mean, double var, lw_item_label *label, int n,
                        lw_group_term *group, int n_groups);

/* Any other item, by the trapezoid rule. Its nodes lie LW_STEP of the least
 * possible posterior sd apart and reach LW_REACH sds, for an error near 1e-7.
 * `work` holds LW_READING_ROWS x LW_NODES doubles for each label. */
#define LW_STEP 1.1
#define LW_REACH 6.0
#define LW_NODES 48
lw_item lw_quadrature_item(double mean, double var, lw_item_label *label, int n,
                           double *work);

/* One over the least variance that t can have, given these labels. */
static inline double lw_most_precision(double var, const lw_item_label *label,
                                       int n) {
  double precision = 1 / var;
  for (int j = 0; j < n; j++)
    precision += lw_square(label[j].slope) / label[j].law.noise_var;
  return precision;
}

#endif
