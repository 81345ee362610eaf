/* A gross error is the last explanation. Large residuals may only show that the
 * mean bends, that the spread varies or that the noise is skewed. This is the
 * candidate that says so: the labels are judged under the law of loose_law.h,
 * and the line is fitted to those that it keeps. */
#pragma once

#include "robust/mixture_em.h"

enum { LW_NO_MISFIT, LW_MISFIT_MEAN, LW_MISFIT_SPREAD, LW_MISFIT_SKEW };

/* Log prior odds against the far rows being wrong together. */
#define LW_FAR_PRICE 6.0

/* The log odds for the loose law against `tight`. On many rows they come from a
 * sample. `columns` are the predictors as given, and core[n] marks the rows
 * that are not far out. */
double lw_bent_odds(lw_em *em, const lw_candidate *tight, lw_matrix columns,
                    const double *core);

/* The line, and the `kind` of misfit that explains most. */
lw_candidate lw_bent_line(lw_em *em, const lw_candidate *tight,
                          lw_matrix columns, int *kind);
