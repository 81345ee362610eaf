/* The label model: what oracles say, given each item's true value t (Ristovski
 * et al., eq. 1 to 12, extended). It knows t only by its prior mean and
 * variance.
 *
 *   t              = mean + N(0, model_var + extra_var)
 *   reading        = bias + w'effect + slope (t + its group's error) + error
 *   error          = by the law of error_law.h
 *   noise variance = var exp(z'gamma) / weight
 *   label          = an interval that holds the reading; or the reading, whose
 *                    rounding then adds step^2 / 12 to the variance
 *
 * The parameters lie in one vector, theta. Variances are held as their roots,
 * so that a variance of zero is an ordinary minimum and not a boundary. */
#ifndef LW_LABEL_MODEL_H
#define LW_LABEL_MODEL_H

#include "label/item.h"
#include "label/table.h"
#include "numeric/linalg.h"

typedef struct {
  /* Labels are scaled to a spread of about 1. */
  lw_label_table table;
  const double *low, *high; /* n_labels; NULL if all labels are readings */
  const double *weight;     /* n_labels */
  const double *habit;      /* n_labels, if robust: likelihood as a guess */
  const double *step;       /* n_oracles: between its values; 0 if none */
  const int *kind;          /* n_labels, or NULL: see lattice.h */
  int n_kinds;
  lw_matrix z, w; /* n_labels rows, standardised */
  const double
      *of_item; /* w.p: 1 for a column that never varies within an item */
  /* n_oracles: each one's group, from 1, or 0 for none. With any group, all
   * labels are readings, and the fit is not robust. */
  const int *group;
  int n_groups;
  bool bias, slope, robust, shrink;
  int reference; /* the oracle with bias 0 and slope 1; -1 for their average */
} lw_labels;

/* theta[0] is the model's sd. Then come blocks, which start at these places, or
 * are absent at 0. Each has a value for every oracle, and then the centre of
 * their prior. Slopes are held less 1; `rate` and `guess` as logits; `wide` as
 * the log of the excess over the least squared scale. effect and gamma have a
 * block per column. `shared` holds the groups' log variances. */
typedef struct {
  int sd, bias, slope, effect, shared, rate, wide, guess, gamma, size;
} lw_layout;

typedef struct {
  lw_labels labels;
  lw_layout at;
  double restriction; /* the share p / n of an item that the mean model uses */
  double
      typical_var; /* of the noise, roughly: the scale of the biases' prior */

  /* The latest evaluation. */
  double loglik, log_prior, model_var;
  lw_error_law *law;    /* n_oracles: without rounding, weights and z */
  lw_item *item;        /* n_items */
  double *precision;    /* n_items: of its labels, as far as they are clean */
  double *clean;        /* n_labels: probability of no gross error */
  double *label_var;    /* n_labels: noise variance, with all the rounding */
  double *var_gradient; /* 1 + n_oracles: by model_var, then each var */
  double *information;  /* at.size: diagonal; for roots, that of the variance */
  double *pooling; /* at.size: the part of that which ties it to its centre */
} lw_label_model;

/* Variances are never below what double precision can tell apart. */
#define LW_LEAST_VAR 1e-16

/* model.c */
lw_label_model lw_label_model_new(const lw_labels *labels);

/* The negative log-posterior (eq. 12), with its gradient by theta. Its gradient
 * by the means is in m->item. */
double lw_label_loss(lw_label_model *m, const double *theta, const double *mean,
                     const double *extra_var, double *gradient);

/* Where oracle k's value is, in the block of this column. */
static inline int lw_column_at(const lw_label_model *m, int block, int column,
                               int k) {
  return block + column * (m->labels.table.n_oracles + 1) + k;
}

static inline double lw_bias(const lw_label_model *m, const double *theta,
                             int k) {
  return m->at.bias > 0 ? theta[m->at.bias + k] : 0;
}

/* The bias of label j, with the effects of its columns. */
static inline double lw_label_bias(const lw_label_model *m, const double *theta,
                                   int j) {
  const lw_matrix w = m->labels.w;
  const int k = m->labels.table.oracle[j];
  double bias = lw_bias(m, theta, k);
  for (int c = 0; c < w.p; c++)
    bias +=
        theta[lw_column_at(m, m->at.effect, c, k)] * w.value[lw_at(j, c, w.n)];
  return bias;
}

static inline double lw_slope(const lw_label_model *m, const double *theta,
                              int k) {
  return m->at.slope > 0 ? 1 + theta[m->at.slope + k] : 1;
}

static inline double lw_rounding_var(const lw_labels *labels, int k) {
  return lw_square(labels->step[k]) * (1.0 / 12) + LW_LEAST_VAR;
}

/* Oracle k's noise variance, with its rounding. */
static inline double lw_total_var(const lw_label_model *m, int k) {
  return m->law[k].noise_var + lw_rounding_var(&m->labels, k);
}

/* Without an item that has two labels, the model's noise cannot be told from
 * the oracles'. It is then held at zero, and counted as theirs. */
static inline bool lw_overlap(const lw_label_model *m) {
  return m->labels.table.most_per_item > 1;
}

/* prior.c: adds the priors' terms, and returns their loss. */
double lw_label_priors(lw_label_model *m, const double *theta,
                       double *gradient);

/* The log of the share of their prior's volume that the labels leave to the
 * biases, slopes, groups and gross errors. Less the loss, it is Laplace's log
 * evidence.
 */
double lw_occam_factor(const lw_label_model *m);

/* The derivative of that loss by oracle k's variance. */
double lw_prior_by_var(const lw_label_model *m, const double *theta, int k);

/* information.c: for model_var and each var, the standard error and how far
 * shrinkage has moved it, to first order. Each array has 1 + n_oracles. */
void lw_variance_errors(const lw_label_model *m, const double *theta,
                        const double *extra_var, double *var_se,
                        double *shrunk_by);

/* The true value's origin and scale are set by an average of the oracles, with
 * the weights share[n_oracles]. That is known less well than the average by
 * precision, which least squares assumes. Returns the excess variance of the
 * origin, or of the scale, and fills each oracle's own standard error. */
double lw_average_variance(const lw_label_model *m, const double *theta,
                           const double *share, bool scale, double *se);

/* se[n_oracles]: the standard error of each oracle's own effect of
 * covariate[n_labels] (NULL: of 1), less the average effect if `share` is
 * given. */
void lw_effect_errors(const lw_label_model *m, const double *theta,
                      const double *covariate, const double *share, double *se);

#endif
