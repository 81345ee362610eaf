/* Giannakis et al., "USPACOR: universal sparsity-controlling outlier
 * rejection", which is Li and Zheng's ref. 13. */
#pragma once

#include "papers/suppression.h"

/* Minimises |y - X b - v|^2 + lambda |v|_1, whose Huber width is lambda / 2,
 * and reweights the penalty once. Each row's weight is 1 or 0. */
void lw_fit_uspacor(const lw_regression *problem, lw_paper_settings *settings,
                    lw_suppression *fit);
