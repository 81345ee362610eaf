/* The model of several oracles (Ristovski et al., eq. 1 to 12, extended).
 *
 *   true value   t = offset + x'coef + N(0, model_var + extra_var)
 *   label        y = bias + slope t + error
 *   noise variance = var exp(z'gamma) / weight
 *
 * Its parameters lie in one vector. Variances are held as their roots, above a
 * floor, so that a variance of zero is an ordinary minimum and not a boundary
 * to crawl towards. */
#ifndef LW_ORACLE_MODEL_H
#define LW_ORACLE_MODEL_H

#include "label/label_table.h"
#include "label/oracle_item.h"
#include "numeric/minimise.h"
#include "numeric/wls.h"

typedef struct {
  lw_label_table table;     /* labels are scaled to a spread of about 1 */
  const double *weight;     /* n_labels */
  const double *log_weight; /* n_labels */
  lw_matrix z;              /* n_labels rows, standardised */
  lw_matrix x;              /* n_items rows, orthogonal columns */
  const double *ridge;      /* p x p precision of the prior on coef, or NULL */
  const double *offset;     /* n_items */
  bool bias, slope, robust, shrink;
  int reference; /* the oracle with bias 0 and slope 1; -1 for the mean */
  const double *distance; /* n_items, if robust: see lw_row_distances() */
  double resolution;      /* step between tied labels; 0 if they are not tied */
  double tol;
  int max_iter;
} lw_oracle_data;

/* Where each block of parameters starts. A block that is off has no entries.
 * `centre` holds the centres of the priors on log var, bias and slope. */
typedef struct {
  int model_sd, sd, centre, bias, slope, gamma, rate, wide, flat, size;
} lw_oracle_layout;

typedef struct {
  lw_oracle_data data;
  lw_oracle_layout at;
  double *theta;                   /* the parameters; coef comes first */
  double *extra_var;               /* n_items */
  double model_floor, noise_floor; /* of the variances */
  double wide_floor;               /* of the gross errors' squared scale */
  double typical_sd;               /* of the noise: the scale of a bias */
  double range;                    /* of the flat gross errors */
  int *order; /* n_labels: within each item, the most precise label first */
  bool ordered;

  /* The latest evaluation. */
  double loglik, model_var;
  lw_error_law *law;    /* n_oracles */
  double *mean;         /* n_items: offset + x'coef */
  lw_item *item;        /* n_items */
  double *item_weight;  /* n_items: information on the mean */
  double *var_gradient; /* 1 + n_oracles: by model_var, then each var */
  double *information;  /* at.size: diagonal; for roots, that of the variance */
  double *label_var;    /* n_labels: noise variance */
  double *label_clean;  /* n_labels: probability of no gross error */
  double *label_weight; /* n_labels: precision in the item's estimate */

  lw_wls wls; /* factorises the coefficients' information */
  lw_item_label *buffer;
  double *work;
} lw_oracle_model;

/* oracle_model.c */
lw_oracle_model lw_oracle_model_new(const lw_oracle_data *data);

/* The negative log-posterior (eq. 12) at theta, with its gradient. */
double lw_oracle_evaluate(void *model, const double *theta, double *gradient);

/* out[n_labels]: each label's noise variance on the true value's scale. */
void lw_oracle_spreads(lw_oracle_model *m, double *out);

static inline double lw_oracle_bias(const lw_oracle_model *m,
                                    const double *theta, int k) {
  return m->data.bias ? theta[m->at.bias + k] : 0;
}

static inline double lw_oracle_slope(const lw_oracle_model *m,
                                     const double *theta, int k) {
  return m->data.slope ? 1 + theta[m->at.slope + k] : 1;
}

/* Oracle k's weight in the average bias and slope, which are held at 0 and 1.
 */
static inline double lw_oracle_gauge(const lw_oracle_model *m, int k) {
  return m->data.reference < 0 ? 1.0 / m->data.table.n_oracles
                               : (double)(k == m->data.reference);
}

/* Without an item that has two labels, the model's noise cannot be told from
 * the oracles'. It is then held at zero, and counted as theirs. */
static inline bool lw_oracle_overlap(const lw_oracle_model *m) {
  return m->data.table.most_per_item > 1;
}

/* oracle_prior.c: adds the priors' terms, and returns their loss. */
double lw_oracle_priors(lw_oracle_model *m, const double *theta,
                        double *gradient);

/* The derivative of that loss by oracle k's variance. */
double lw_shrinkage_pull(const lw_oracle_model *m, int k);

/* oracle_start.c: sets theta and the floors from the labels' moments. */
void lw_oracle_start(lw_oracle_model *m);

/* oracle_fit.c: maximises the posterior from the current theta. */
lw_progress lw_oracle_fit(lw_oracle_model *m, double tol);

/* oracle_restart.c: tries a second start where a robust fit may have missed its
 * best maximum, and keeps the better fit. */
lw_progress lw_oracle_restart(lw_oracle_model *m, lw_progress first);

/* oracle_errors.c: for model_var and each var, the standard error and how far
 * shrinkage has moved it, to first order. Each array has 1 + n_oracles. */
void lw_variance_errors(const lw_oracle_model *m, double *var_se,
                        double *shrunk_by);

/* Each slope's standard error, and the coefficients' covariance. */
void lw_oracle_covariance(lw_oracle_model *m, const double *constant,
                          double *slope_se, double *covariance);

#endif
