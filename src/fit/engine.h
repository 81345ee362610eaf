/* The engine: the label model, joined to a linear mean offset + x'coef. Another
 * mean model gives its means as the offset, and their variances as extra_var.
 */
#ifndef LW_ENGINE_H
#define LW_ENGINE_H

#include "label/model.h"
#include "numeric/minimise.h"
#include "numeric/wls.h"

typedef struct {
  lw_matrix x;            /* n_items rows, orthogonal columns */
  const double *constant; /* p: the coefficients that give 1, if any do */
  const double *ridge;    /* p x p precision of the prior on coef, or NULL */
  const double *offset;   /* n_items */
  lw_matrix
      given; /* n_items rows, if robust: the columns as the user has them */
} lw_columns;

typedef struct {
  lw_label_model model;
  lw_columns columns;
  int max_iter;
  bool hold_oracles; /* whether only coef and the model's sd may move */
  double most_share; /* no oracle counts for more than this of the busiest */
  int size;          /* of coef and theta together */
  double *coef;      /* p, followed by theta */
  double *theta;     /* model.at.size */
  /* n_oracles: the weights of the average bias, which is 0, and slope, 1. */
  double *origin_share, *unit_share;
  double *mean, *extra_var; /* n_items */
  double *weight;           /* n_items: the latest information on the mean */
  double *work;             /* n_items */
  lw_wls wls;               /* factorises the coefficients' information */
  double *covariance;       /* p x p: of coef */
  double *slope_se;         /* n_oracles */
} lw_engine;

/* engine.c */
lw_engine lw_engine_new(const lw_labels *labels, const lw_columns *columns,
                        double most_share, int max_iter);

/* The negative log-posterior at a point laid out as coef, with its gradient. */
double lw_engine_loss(void *engine, const double *point, double *gradient);

/* Maximises the posterior from the current point, with the current shares. */
lw_progress lw_engine_maximise(lw_engine *e, double tol);

/* The same from a start, settling the shares on the way. */
lw_progress lw_engine_fit(lw_engine *e, double tol);

/* The same from an earlier fit's point, and its shares: origin's, then unit's.
 */
lw_progress lw_engine_resume(lw_engine *e, const double *point,
                             const double *share, double tol);

/* The normal label that would act on the mean as item i's labels do, with the
 * precision e->weight[i]. For normal labels it is their weighted mean, eq. 16.
 */
static inline double lw_working_response(const lw_engine *e, int i) {
  return e->mean[i] - e->model.item[i].d_mean / e->weight[i];
}

/* What item i's own labels say of its true value, and the variance of that. */
void lw_item_estimate(const lw_engine *e, int i, double *value, double *var);

/* start.c: sets the point, and the typical noise, from the labels' moments. */
void lw_engine_start(lw_engine *e);

/* search.c: the best maximum that it can find from that start and others, with
 * its covariance. Given a `point`, it resumes from there. */
lw_progress lw_engine_solve(lw_engine *e, const double *point,
                            const double *share, double tol);

/* covariance.c: fills the covariance and the standard errors. */
void lw_engine_covariance(lw_engine *e);

#endif
