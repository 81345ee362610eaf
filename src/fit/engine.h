/* The engine: the label model, joined to a linear mean offset + x'coef. Another
 * mean model gives its means as the offset, and their variances as extra_var.
 *
 * The label model passes each item's working response and its precision to the
 * regression, and gets back the item's prediction from all the others, with its
 * variance. So no label predicts itself, and for normal labels the fixed
 * point is that of the restricted likelihood. Without `shrink` it gets the
 * fitted value, which gives the paper's maximum likelihood. */
#pragma once

#include "numeric/wls.h"
#include "oracle/joint.h"
#include "screen/screen.h"

typedef struct {
  int iterations;
  bool converged;
} lw_progress;

typedef struct {
  lw_matrix x;            /* n_items rows, orthogonal columns */
  const double *constant; /* p: the coefficients that give 1, if any do */
  const double *ridge;    /* p x p precision of the prior on coef, or NULL */
  const double *offset, *extra_var; /* n_items */
  lw_matrix given; /* n_items rows: the columns as the user has them */
} lw_columns;

typedef struct {
  lw_label_model model;
  lw_columns columns;
  /* What is iterated: theta, then each item's prior mean, and then the variance
   * that its prior has beyond the model's. */
  int size;
  double *state, *mean, *extra_var;
  double *coef;                      /* p */
  double *fitted, *response, *noise; /* n_items */
  double *weight, *residual;         /* n_items: 1 / noise, and of response */
  double *left;                      /* n_items: x' (X'WX)^-1 x */
  lw_wls wls;
} lw_engine;

/* engine.c */
lw_engine lw_engine_new(const lw_labels *labels, const lw_columns *columns);

/* The variance of x[n_items] over the sound items. Sets their `mean`, unless
 * that is NULL. */
double lw_item_variance(const lw_label_model *m, const double *x, double *mean);

/* Evaluates the label model under the items' current priors. */
void lw_engine_evaluate(lw_engine *e);

/* Iterates until the step is under `tol` standard errors. The last evaluation
 * is at the state that it leaves. */
lw_progress lw_engine_fit(lw_engine *e, double tol, int max_iter, bool warm);

/* By how much the log-likelihood about the fitted values exceeds that of the
 * latest evaluation, in which each item was left out of the regression. */
double lw_engine_restriction(const lw_engine *e);

/* What the log-likelihood would gain if the items' priors had their loads. */
double lw_engine_load_gain(const lw_engine *e);

/* start.c: sets the state from medians and a robust line. */
void lw_engine_start(lw_engine *e);

/* Fits the regression to value[n_items] with e->weight, and sets e->mean. */
void lw_engine_regress(lw_engine *e, const double *value);

/* A start for the log of the model's sd, from the residuals of that. */
double lw_start_model_sd(const lw_engine *e);

/* screened.c: screens the items, by what the latest evaluation says of their
 * oracles. The engine holds to the verdict from then on. Returns whether it has
 * to be fitted again for that. */
bool lw_screen_items(lw_engine *e, lw_verdict *verdict);

/* covariance.c: fills out[p x p]. `origin` and `scale` are the variances of
 * t's origin and unit. */
void lw_engine_covariance(lw_engine *e, double origin, double scale,
                          double *out);

/* Fills out[p x p] with what the doubt about the biases adds to that. */
void lw_engine_bias_covariance(lw_engine *e, double *out);

/* items.c: what is known of each item, with the doubt about its oracles. Each
 * array has n_items. `estimate` rests on the item's own labels alone. */
typedef struct {
  double *estimate, *estimate_var, *posterior, *posterior_var;
  double misfit; /* see plain.c; given for a frozen model */
} lw_beliefs;
void lw_engine_beliefs(lw_engine *e, const double *marginal, lw_beliefs *out);

/* plain.c: the variance of the model's misfit, over that of a label, from the
 * items' weighted means. */
double lw_find_misfit(const lw_label_model *m, const double *estimate);

/* Item i's value, from its weighted mean t. */
double lw_towards_plain_mean(const lw_label_model *m, int i, double t,
                             double misfit);

/* Grades cannot show how far out an item lies, so the fit has no far items.
 * After lw_engine_beliefs(), this gives each item's chance of being one all the
 * same, and its mean and sd if it is. */
void lw_far_beliefs(lw_engine *e, const double *marginal, double *chance,
                    double *mean, double *sd);

/* out[2]: the mean and variance of an item whose predictors are not known. */
void lw_marginal_prior(const lw_engine *e, double *out);

/* Finds each item's hardness, and holds all other parameters. */
void lw_settle_items(lw_engine *e, double ease);

/* The part of item i's log-likelihood that is due to its prior. The rest says
 * how likely its labels are, wherever its true value lies. */
double lw_item_shape(const lw_engine *e, int i);
