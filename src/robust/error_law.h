/* The law of a label's error: normal noise or, with
 * probability `rate`, a gross error. That is a slip, which is Student's t with
 * 3 degrees of freedom about the reading, or a guess, which has nothing to do
 * with the item. */
#pragma once

#include "numeric/tall.h"

/* The t part is at least this many noise sds wide. */
#define LW_GROSS_WIDTH 5.0
/* A priori, the rate is Beta with these shapes. */
#define LW_RATE_SHAPE_1 0.5
#define LW_RATE_SHAPE_2 4.0
#define LW_T3_PEAK 0.3675525969478614

typedef struct {
  double noise_var;
  double rate;
  double wide_var; /* squared scale of the t part */
  double guess;    /* the guesses' share of the gross errors */
  double range;    /* one over the label's likelihood as a guess */
} lw_error_law;

/* How the law explains a block of residuals. The caller fills the first two
 * rows. `uncertainty` is the variance of the value that a residual is measured
 * from. It widens all three parts, so a label that nothing can check keeps the
 * prior. */
typedef struct {
  double residual[LW_BLOCK], uncertainty[LW_BLOCK];
  double density[LW_BLOCK];
  double clean[LW_BLOCK], wide[LW_BLOCK], guess[LW_BLOCK]; /* they sum to 1 */
  double wide_precision[LW_BLOCK]; /* the t part's, 4 / (3 s^2 + r^2) */
} lw_error_block;

/* For the first `count` residuals. */
void lw_split_errors(const lw_error_law *law, int count, lw_error_block *block);

/* One residual's density, and the probability that it has no gross error. */
typedef struct {
  double density, clean;
} lw_verdict;

lw_verdict lw_judge_residual(const lw_error_law *law, double residual,
                             double uncertainty);
