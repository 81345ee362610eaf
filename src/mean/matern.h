/* The kernel of learner = "gp", on standardised columns and labels:
 *
 *   k(a, b) = 1 + linear a'b / p + joint m(|(a - b) / length|)
 *               + sum over columns j of own_j m(|a_j - b_j| / own_length_j)
 *
 * where m is Matern's function of order 5/2. A long length switches a column
 * off. */
#pragma once

#include "numeric/tall.h"

/* The logs of the parameters lie in one vector: these three, then p each of
 * length, own and own_length. */
enum { LW_LINEAR, LW_JOINT, LW_NOISE, LW_PER_COLUMN };

static inline int lw_matern_size(int p) { return LW_PER_COLUMN + 3 * p; }

/* out[a.n x b.n] */
void lw_matern(lw_matrix a, lw_matrix b, const double *logs, double *out);

/* out[a.n] = k(a_i, a_i) */
void lw_matern_diagonal(lw_matrix a, const double *logs, double *out);

/* Labels y, whose noise variances are known + noise. */
typedef struct {
  lw_matrix points;
  const double *y, *known;
} lw_noisy_points;

/* matern_tune.c: the negative log of the marginal likelihood, with its
 * gradient. */
double lw_matern_loss(const lw_noisy_points *data, const double *logs,
                      double *gradient);
