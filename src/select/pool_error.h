/* The expected error, over the pool, of least squares on the rows chosen so
 * far, when the truth is not quite linear. The bend g is a Gaussian process
 * with its linear part projected out.
 *
 * With whitened rows w, that error is E|e|^2 for the coefficient error e.
 * Adding a row changes e by b r, where r is the new label's residual and
 * b = M^-1 w / (1 / weight + w'M^-1 w), M being the weighted Gram matrix. So
 * the error changes by 2 b'cov(e, r) + |b|^2 var(r). Each candidate keeps those
 * terms, and a pick updates them all at a cost of rows x columns. */
#pragma once

#include "numeric/tall.h"

typedef struct {
  lw_matrix w;         /* n x p: whitened rows */
  lw_matrix points;    /* n x d: where the kernel sees them */
  lw_matrix linear;    /* n x p: h; cov(g) = amplitude (K - w h' - h w') */
  const double *noise; /* n: by how much a row's noise is inflated */
  double bandwidth, amplitude;
} lw_shortlist;

typedef struct {
  lw_shortlist rows;
  double *solved;   /* n x p: M^-1 w */
  double *cross;    /* n x p: cov(e, g_i - w_i'e) */
  double *variance; /* n: var(g_i - w_i'e) */
  double *error;    /* p x p: cov(e) */
  double *leverage, *length,
      *overlap;    /* n: w'M^-1 w, |M^-1 w|^2, solved'cross */
  double *span;    /* p x rank: an orthonormal basis of the chosen rows */
  double *outside; /* n: share of |w|^2 outside that span */
  double *norm;    /* n: |w|^2 */
  int rank;
  double *work;
} lw_pool_error;

/* Variances are in units of a label's noise, and weights are its inverse. */
lw_pool_error lw_pool_error_new(lw_shortlist rows);

/* Works out those terms for the rows that are `labelled` already, all at once.
 * It comes first, even if there are none. */
void lw_start_labels(lw_pool_error *s, const int *labelled,
                     const double *weight, const double *noise, int count);

/* By how much a label on row i lowers the error. It has the given weight in
 * least squares, and noise of the given variance besides the bend. */
static inline double lw_error_gain(const lw_pool_error *s, int i, double weight,
                                   double noise) {
  const double step = weight / (1 + weight * s->leverage[i]);
  return -step *
         (2 * s->overlap[i] +
          step * s->length[i] * (s->variance[i] + noise * s->rows.noise[i]));
}

void lw_add_label(lw_pool_error *s, int i, double weight, double noise);

/* Whether row i would raise the rank of the chosen rows. */
static inline bool lw_raises_rank(const lw_pool_error *s, int i) {
  return s->rank < s->rows.w.p && s->outside[i] > 1e-9;
}
