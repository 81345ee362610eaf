/* One material, measured by several laboratories. Each one's result is the
 * material's value, plus an error of known variance, plus the laboratory's own
 * bias: the random-effects model of a meta-analysis. */
#pragma once

typedef struct {
  int n;
  const double *y;      /* n: each result, scaled to a spread of about 1 */
  const double *var;    /* n: the known part of its variance */
  const double *weight; /* n: divides its whole variance */
  const double *sound;  /* n: its chance of being no gross error */
  const double *side;   /* n: -1 or 1 if the result lies below or above y */
} lw_results;

typedef struct {
  double value, var, df;
  double between; /* the variance of the laboratories' biases */
} lw_material;

/* By restricted maximum likelihood. Fills share[n] with the results' weights.
 */
lw_material lw_fit_material(const lw_results *results, double *share);
