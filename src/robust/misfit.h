/* A gross error is the last explanation. Gross errors strike rows at random,
 * and leave the other labels' noise symmetric. Flags that follow the columns,
 * or that only continue a skewed law, are misfit instead.
 *
 * The labels are then judged under a looser law: a mean that bends, a spread
 * that varies, and skewed Student's t noise, beside gross errors that are wide
 * against the labels themselves. The line is fitted to the labels that this law
 * keeps. */
#pragma once

#include "robust/mixture_em.h"

enum { LW_NO_MISFIT, LW_MISFIT_MEAN, LW_MISFIT_SPREAD, LW_MISFIT_SKEW };

typedef struct {
  int kind;
  double log_odds;  /* against the tight fit; -Inf without a sign of misfit */
  double gain;      /* in log-likelihood; a loss means two modes at one x */
  lw_candidate fit; /* if they are finite */
} lw_misfit;

/* `tight` is the mixture's fit, and `columns` the predictors as given.
 * distance[n] is that of lw_row_distances(), and core[n] marks the rows that
 * are not far out. */
lw_misfit lw_find_misfit(lw_em *em, const lw_candidate *tight,
                         lw_matrix columns, const double *distance,
                         const double *core);
