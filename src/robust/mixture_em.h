/* One run of the mixture's EM iteration, from one start. Each label is judged
 * by its leave-one-out residual, so that no row can vouch for itself. */
#pragma once

#include "mean/regression.h"
#include "numeric/wls.h"
#include "robust/error_law.h"

typedef struct {
  const lw_regression *problem;
  const double *label; /* n: as given */
  const int *order;    /* n: of the labels */
  const double *heap;  /* n: the width of each label's heap, or 0 */
  double range;        /* of the flat part */
  double ends[2];      /* the shares of the labels at the two ends */
  double span;         /* from the least label to the greatest */
  double spread;       /* robust variance of the labels */
  lw_wls wls;
  double *variance; /* n: scratch */
} lw_em;

typedef struct {
  lw_error_law law;
  double *coef;          /* p */
  double *residual;      /* n */
  double *clean;         /* n: probability that the label has no gross error */
  double *weight;        /* n: in least squares */
  double *working;       /* n: the same, but less for a censored label */
  double *pull;          /* n: the weight times the expected noise */
  double *leverage;      /* n: under the working weights */
  const double *trusted; /* n, or NULL for all: rows at 0 are held gross */
  double sigma;          /* noise sd, without the floor that law has */
  double df;             /* its degrees of freedom */
  double clipped;        /* the weight of labels whose pull is at its bound */
  double loglik;
  double score; /* log evidence; -Inf for a degenerate fit */
  int iterations;
  bool converged;
} lw_candidate;

/* With so many coefficients, each factorisation costs as much as lm(). The
 * search then has few starts, and factorises seldom. */
static inline bool lw_em_costly(const lw_em *em) {
  const lw_matrix x = em->problem->x;
  return x.p > 100 && (double)x.n * x.p * x.p > 2e8;
}

lw_em *lw_em_new(const lw_regression *problem, const double *label);
lw_candidate lw_candidate_new(const lw_regression *problem);

/* The residual, but 0 for a label whose end the fitted value lies beyond. */
static inline double lw_miss(const lw_regression *problem,
                             const lw_candidate *fit, int i) {
  const bool met =
      problem->side != NULL && problem->side[i] * fit->residual[i] < 0;
  return met ? 0 : fit->residual[i];
}

/* Sets the first weights from fit->coef and fit->law. */
void lw_em_start(lw_em *em, lw_candidate *fit);

/* The M-step for the coefficients and the noise. Unless `afresh`, it may keep
 * the last factorisation and variances. */
void lw_em_refit(lw_em *em, lw_candidate *fit, bool afresh);

/* Iterates until no weight moves by `tol`, or for `steps`; then scores. */
void lw_em_run(lw_em *em, int steps, double tol, lw_candidate *fit);

/* The candidate without gross errors among its trusted rows. Its noise may have
 * light tails, as that of bounded labels has. */
void lw_em_least_squares(lw_em *em, lw_candidate *fit);

/* Log-likelihood of the rows with keep > 0 (NULL: all). */
double lw_em_loglik(const lw_em *em, const lw_candidate *fit,
                    const double *keep);

/* out[p x p]: the sandwich covariance of the coefficients. */
void lw_em_covariance(lw_em *em, const lw_candidate *fit, double *out);
