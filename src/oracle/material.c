#include "oracle/material.h"

#include "oracle/model.h"

#define MOST_STEPS 2000

/* Weighted sums over the results. A censored one counts by its expected
 * residual, and lacks part of its information. */
typedef struct {
  double count, precision, information, residual, squares;
  double on_between, excess; /* the information and score of that variance */
} sums;

static sums add_up(const lw_results *r, const lw_material *fit, double *share) {
  sums s = {0};
  for (int k = 0; k < r->n; k++) {
    const double var = (fit->between + r->var[k]) / r->weight[k];
    double z = (r->y[k] - fit->value) / sqrt(var), seen = 1;
    if (r->side[k] != 0) {
      const double mills = lw_mills(r->side[k] * z);
      seen = lw_clamp(mills * (mills - r->side[k] * z), 0, 1);
      z = r->side[k] * mills;
    }
    const double rise = 1 / (fit->between + r->var[k]);
    share[k] = r->sound[k] / var;
    s.count += r->sound[k] * seen;
    s.precision += share[k];
    s.information += share[k] * seen;
    s.residual += share[k] * z * sqrt(var);
    s.squares += r->sound[k] * z * z;
    s.on_between += r->sound[k] * rise * rise;
    s.excess += r->sound[k] * rise * (z * z - seen);
  }
  for (int k = 0; k < r->n; k++) {
    share[k] /= s.precision;
    s.excess += share[k] / (fit->between + r->var[k]);
  }
  return s;
}

lw_material lw_fit_material(const lw_results *results, double *share) {
  lw_material fit = {.between = 1};
  sums s = add_up(results, &fit, share);
  for (int step = 0; step < MOST_STEPS; step++) {
    const lw_material before = fit;
    fit.value += s.residual / s.precision;
    fit.between =
        lw_max(fit.between + s.excess / s.on_between / 2, LW_LEAST_VAR);
    s = add_up(results, &fit, share);
    if (fabs(fit.value - before.value) * sqrt(s.precision) < 1e-9 &&
        fabs(fit.between - before.between) * sqrt(s.on_between) < 1e-9)
      break;
  }
  /* Hartung and Knapp's factor, where the results scatter more than the model
   * says. */
  fit.df = lw_max(s.count - 1, 1);
  fit.var = lw_max(s.squares / fit.df, 1) / s.information;
  /* A result that is half believed may belong in the value, or may not. */
  for (int k = 0; k < results->n; k++) {
    const double sound = results->sound[k], apart = results->y[k] - fit.value;
    if (sound > 0 && results->side[k] * apart >= 0)
      fit.var += (1 - sound) / sound * lw_square(share[k] * apart);
  }
  return fit;
}
