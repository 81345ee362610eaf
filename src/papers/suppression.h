/* The papers' ways to fit through gross errors: Li and Zheng's suppression
 * ("l1") and screening ("screened"), and USPACOR, their ref. 13. */
#ifndef LW_SUPPRESSION_H
#define LW_SUPPRESSION_H

#include "mean/huber.h"
#include "papers/error_model.h"

/* What the papers take as known. A NaN is replaced by its estimate. */
typedef struct {
  lw_error_moments errors;
  double lambda;      /* the penalty on |v| */
  double target_rate; /* eta times the error rate, in eq. 15 */
  double threshold;   /* gamma */
  double cutoff;      /* a, in eq. 11; never estimated */
} lw_suppression_settings;

typedef struct {
  lw_huber huber;
  double *coef;    /* p: the final estimate */
  double *outlier; /* n: the penalised problem's v, before eq. 11 */
  double *weight;  /* n: each row's weight in the final estimate */
} lw_suppression;

/* Eq. 7 to 9, 11, 12 and 18 on every row. */
void lw_fit_l1(const lw_regression *problem, lw_suppression_settings *settings,
               lw_suppression *fit);

/* The same on the rows that pass eq. 15 to 17. */
void lw_fit_screened(const lw_regression *problem,
                     lw_suppression_settings *settings, lw_suppression *fit);

/* Minimises |y - X b - v|^2 + lambda |v|_1, then reweights the penalty once. */
void lw_fit_uspacor(const lw_regression *problem,
                    lw_suppression_settings *settings, lw_suppression *fit);

/* Fills in the unknown moments from the residuals of a LAD fit. Residuals
 * beyond three noise sds are taken as the gross errors. */
void lw_estimate_errors(const lw_regression *problem, const double *residual,
                        lw_error_moments *errors);

/* Eq. 18, 9, 11 and 12 on the rows with keep = 1, of which a share `rate` is
 * expected to be wrong. */
void lw_suppress(const lw_regression *problem, const double *keep, double rate,
                 lw_suppression_settings *settings, lw_suppression *fit);

#endif
