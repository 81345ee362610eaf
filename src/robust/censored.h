/* A label at an end of its scale says only that the reading lay beyond a limit.
 * Under normal noise that is Tobin's model.
 *
 * Such labels alone would send a coefficient or the noise to infinity. So each
 * also counts, with weight 1 / n, as a reading at its end whose sd is the range
 * of the labels. That prior counts as at most one vague label, and grows from
 * nothing with the share of labels that are censored. */
#pragma once

#include "robust/error_law.h"
#include "robust/mixture_em.h"

/* log P(the reading lies beyond its limit), for censored row i and normal noise
 * of this sd. */
double lw_censored_loglik(const lw_regression *problem, int i, double residual,
                          double sd);

/* Corrects lw_split_errors() for the censored ones of `count` rows, from row
 * `first`. Their density is a probability, and their residual becomes the one
 * that says as much about the width of the slips. */
void lw_split_censored(const lw_em *em, const lw_error_law *law, int first,
                       int count, lw_error_block *b);

/* The M-step by Newton's method, from fit->coef and fit->law. It leaves the
 * factor of fit->working in em->wls, and its variances in em->variance. */
void lw_censored_refit(lw_em *em, lw_candidate *fit);

/* The coefficients rise and fall with the noise sd. Adds the doubt that this
 * brings to covariance[p x p], given the factor of fit->working. */
void lw_add_scale_doubt(lw_em *em, const lw_candidate *fit, double *covariance);

/* The n residuals, with those of censored labels spread evenly over the
 * quantiles of their law, noise or slip, so that they can be examined as if all
 * were seen. */
const double *lw_completed_residuals(const lw_regression *problem,
                                     const lw_candidate *fit);
