/* One item's likelihood, with its true value t integrated out (Ristovski et
 * al., eq. 8). An oracle reads slope t plus normal noise, or else makes a gross
 * error, which says nothing of t. */
#pragma once

#include "numeric/runtime.h"

/* The derivatives of the item's log-likelihood by one label's parameters, the
 * probability that the label is no gross error, and the precision with which it
 * fixes its reading. */
typedef struct {
  double bias, slope, var, high, clean, precision;
} lw_label_score;

/* The reading lay between `low` and `high`, which are less the oracle's bias.
 * If they are equal, the label is the reading itself. */
typedef struct {
  double low, high, slope, var;
  double rate;  /* of gross errors */
  double gross; /* the rate, times the label's likelihood as a gross error */
  int group;    /* from 1; 0 for none */
  /* The oracle reads sign t + shift + N(0, spread). model.c folds these three
   * into the above. */
  double sign, shift, spread;
  double slope_var; /* of its oracle's slope, about the average one */
  lw_label_score score;
  /* The quadrature's scratch: 1 / var, that on t's scale, and the greatest
   * likelihood. */
  double precision, sharpness, peak;
  double from, to;
  int part;
} lw_item_label;

/* t is N(mean, var) or, with probability `far`, Student's t about 0 with 5
 * degrees of freedom and the squared scale `far_var`. Labels that agree with
 * each other are thus believed, however far out they lie. */
typedef struct {
  double mean, var, far, far_var;
} lw_item_prior;

typedef struct {
  double loglik;
  double by_mean, by_var; /* its derivatives by the prior's */
  double posterior, posterior_var;
  double precision; /* with which the labels fix t */
  double near;      /* the probability that t is from the normal part */
} lw_item;

/* No label is less likely than this, so that products stay positive. */
#define LW_LEAST_LIKELIHOOD 1e-100

static inline double lw_far_density(const lw_item_prior *prior, double t) {
  const double base = 1 + t * t / (5 * prior->far_var);
  return prior->far * 0.3796066898224944 /
         (sqrt(prior->far_var) * base * base * base);
}

/* The density under the prior of t plus noise of variance `var`. */
static inline double lw_prior_density(const lw_item_prior *prior, double value,
                                      double var) {
  const double total = prior->var + var, distance = value - prior->mean;
  return (1 - prior->far) * exp(-distance * distance / (2 * total)) /
             sqrt(LW_TWO_PI * total) +
         lw_far_density(prior, value) + 1e-300;
}

/* The closed form, for exact readings without gross errors. Each of these
 * routines fills the labels' scores. */
lw_item lw_normal_item(const lw_item_prior *prior, lw_item_label *label, int n);

/* Any item without groups. `label` has room for one more, and `work` holds
 * LW_ITEM_WORK doubles for each of those. */
#define LW_NODES 64
#define LW_ITEM_WORK (5 * LW_NODES)
lw_item lw_integrate_item(const lw_item_prior *prior, lw_item_label *label,
                          int n, double *work);

/* The error that a group's oracles share on one item. It has variance `var`. */
typedef struct {
  double var;
  double by_var, precision; /* as for a label */
  double inside; /* scratch: with which its labels fix what they read */
} lw_shared_error;

/* An item on which a group's oracles all read t plus their shared error.
 * `spare` has room for 2 n + 2 labels. */
lw_item lw_grouped_item(const lw_item_prior *prior, lw_item_label *label, int n,
                        lw_shared_error *group, int n_groups,
                        lw_item_label *spare, double *work);

/* Turns the result for a sound item into that for one which is `sound` only
 * with this chance, and otherwise has the likelihood `gross`. What its labels
 * say is `heeded` by this factor. The log-likelihood becomes its variational
 * bound. */
void lw_doubt_item(const lw_item_prior *prior, double sound, double heeded,
                   double gross, lw_item_label *label, int n, lw_item *item);
