/* The law of error_law.h for a block of residuals at once, in vectors. */
#ifndef LW_ERROR_BLOCK_H
#define LW_ERROR_BLOCK_H

#include "numeric/tall.h"
#include "robust/error_law.h"

/* The caller fills the first two rows. The others are as in lw_error_split. */
typedef struct {
  double residual[LW_BLOCK], uncertainty[LW_BLOCK];
  double density[LW_BLOCK], clean[LW_BLOCK], wide[LW_BLOCK], guess[LW_BLOCK];
  double wide_precision[LW_BLOCK];
} lw_error_block;

/* For the first `count` residuals, and a law whose rate is above 0. */
void lw_split_errors(const lw_error_law *law, int count, lw_error_block *block);

#endif
