/* Screening of labels: Li and Zheng, eq. 15 to 17. */
#pragma once

#include "papers/suppression.h"

/* What one round of the paper's loop leaves to the next. */
typedef struct {
  const double *coef;    /* p: theta(j - 1) */
  const double *outlier; /* n: v(j - 1), before eq. 11 */
  int n;                 /* the labels that it had; 0 before the first round */
} lw_last_round;

/* Step 2b as printed: the threshold comes from the last round's errors, and
 * the residuals from its coefficients. `x` and y[n] are the labelled rows in
 * the user's units, and the noise sd must be given. Sets keep[n] to 1 or 0.
 *
 * The paper does not say how to start. All labels pass, and the threshold is
 * infinite, while the last round had under three labels per coefficient, while
 * nothing sets a threshold, and if no row that says anything would pass.
 * Settings that the last round cannot supply stay NaN. */
void lw_screen_round(lw_matrix x, const double *y, const lw_last_round *last,
                     lw_paper_settings *settings, double *keep);

/* Screening, then suppression, without an earlier estimate: the paper's loop
 * locks onto one that is wrong. Here the estimate comes from tightening the
 * threshold by degrees, with every label reconsidered at each step. */
void lw_fit_screened(const lw_regression *problem, lw_paper_settings *settings,
                     lw_suppression *fit);
