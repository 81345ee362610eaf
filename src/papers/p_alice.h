/* P-ALICE: Sugiyama and Nakajima (2009). */
#pragma once

#include "numeric/tall.h"

typedef struct {
  lw_matrix x, map; /* the pool, and what whitens it */
  const int *labelled;
  int n_labelled;
  const int *closed;           /* per row: whether it may not be drawn */
  bool replace;                /* whether a row may be drawn again */
  double (*exponential)(void); /* a standard exponential random number */
} lw_alice_pool;

/* Draws `count` rows for each power of the leverage on the paper's grid, and
 * keeps the draw of least variance. Fills picks[count], from 0, and
 * weights[count + n_labelled]: their importance weights, then those of the
 * labelled rows. */
void lw_p_alice(const lw_alice_pool *pool, int count, int *picks,
                double *weights);
