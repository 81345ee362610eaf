/* One item's likelihood, with its true value t integrated out (Ristovski et
 * al., eq. 8). t is N(mean, var), and a label is bias + slope t + error. */
#ifndef LW_ORACLE_ITEM_H
#define LW_ORACLE_ITEM_H

#include "label/gross_error.h"

/* Derivatives of the negative log-likelihood with respect to one label's
 * parameters, and what the label turned out to be. */
typedef struct {
  double bias, slope, noise_var, wide_var;
  double clean, flat; /* probabilities of those parts of the law */
  double weight;      /* precision with which it counts towards the estimate */
} lw_label_score;

typedef struct {
  double value; /* the label, less its oracle's bias */
  double slope;
  double log_var; /* of law.noise_var */
  lw_error_law law;
  lw_label_score score;
  double added_precision, added_pull; /* scratch */
} lw_item_label;

typedef struct {
  double loss;          /* negative log-likelihood */
  double d_mean, d_var; /* its derivatives with respect to t's mean and var */
  double curvature;     /* its second derivative with respect to the mean */
  double information;   /* the same if it were known which labels are clean */
  double posterior, posterior_var;
  double estimate, estimate_var; /* from the labels alone: eq. 16 */
} lw_item;

/* Normal errors only. Fills each label's score. */
lw_item lw_normal_item(double mean, double var, lw_item_label *label, int n);

/* With gross errors. The labels come most precise first; their values are
 * overwritten. */
lw_item lw_robust_item(double mean, double var, lw_item_label *label, int n);

#endif
