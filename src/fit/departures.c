#include "fit/departures.h"

#include "oracle/model.h"

/* Each oracle has its own relation to the predictors. The root mean square of
 * its departure from the others' is half-t. */
static const lw_prior departure = {
    .scale = 0.1, .df = 4, .sd = LW_FIXED_CENTRE};

void lw_sum_by_oracle(const lw_label_table *labels, lw_matrix x,
                      const double *by, double *out) {
  for (int c = 0; c < x.p; c++)
    for (int j = 0; j < labels->n_labels; j++)
      out[lw_at(labels->oracle[j], c, labels->n_oracles)] +=
          labels->value[j] * by[labels->item[j]] *
          x.value[lw_at(labels->item[j], c, x.n)];
}

/* Each oracle's precision in the regression. Returns their sum. */
static double oracle_precisions(const lw_item_regression *problem,
                                const double *weight, double *out) {
  const lw_label_table *labels = &problem->labels;
  double total = 1e-300;
  for (int j = 0; j < labels->n_labels; j++) {
    const int i = labels->item[j], k = labels->oracle[j];
    const double own = lw_max(labels->value[j] * problem->slope[k], 0) *
                           problem->sound[i] * weight[i] +
                       1e-100;
    out[k] += own;
    total += own;
  }
  return total;
}

/* The variance of an oracle's own coefficient, from how each oracle's residuals
 * follow the columns, set against the other oracles'. */
static double departure_variance(const lw_item_regression *problem,
                                 const lw_regressed_items *fit,
                                 const double *precision, double total) {
  const lw_matrix x = problem->values.x;
  const int n = problem->labels.n_oracles, size = n * x.p;
  double *score = lw_doubles(x.n), centre = 0, spread = departure.scale;
  lw_estimates e = {size, lw_doubles(size), lw_doubles(size), lw_doubles(size)};
  for (int i = 0; i < x.n; i++)
    score[i] = fit->line.score[i] * sqrt(fit->weight[i]);
  lw_sum_by_oracle(&problem->labels, x, score, e.estimate);
  for (int at = 0; at < size; at++) {
    const int k = at % n;
    const double own = precision[k] * (1 - precision[k] / total) + 1e-9;
    e.estimate[at] *= problem->slope[k] * sqrt(x.p / 2.0) / own;
    e.var[at] = x.p / 2.0 / own;
    /* The level is the biases' business. */
    e.usual[at] =
        (1 - 1.0 / n) * lw_max(1 - lw_square(problem->constant[at / n]), 0);
  }
  lw_learn_prior(&e, &departure, &centre, &spread);
  return spread * spread / x.p;
}

/* An item's weight is multiplied by the mean worth of its labels. */
static void weigh_by_worth(const lw_item_regression *problem,
                           lw_regressed_items *out) {
  const lw_label_table *labels = &problem->labels;
  for (int i = 0; i < labels->n_items; i++) {
    double sum = 1e-300, shares = 1e-300;
    for (int j = labels->item_start[i]; j < labels->item_start[i + 1]; j++) {
      const int k = labels->oracle[j];
      const double share = lw_max(labels->value[j] * problem->slope[k], 0);
      sum += share * out->worth[k];
      shares += share;
    }
    out->weight[i] *= sum / shares;
  }
}

double lw_bound_weights(const lw_item_regression *problem,
                        lw_regressed_items *out) {
  const int n = problem->labels.n_oracles;
  double *precision = lw_doubles(n), left = 1, reach = 0, added = 0;
  const double total = oracle_precisions(problem, out->weight, precision);
  double *var =
      lw_filled(n, departure_variance(problem, out, precision, total));
  for (int k = 0; k < n; k++) {
    /* What a model has not seen may be a part of the regression. */
    var[k] += problem->unseen[k] / problem->values.x.p;
    left -= problem->trust[k] * var[k] / (var[k] + 1 / precision[k]);
    reach += 1 / (var[k] + 1 / precision[k]);
  }
  for (int k = 0; k < n; k++)
    out->worth[k] = total * (problem->trust[k] * var[k] + left / reach) /
                    (1 + var[k] * precision[k]);
  weigh_by_worth(problem, out);
  double *taken = lw_doubles(n);
  const double all = oracle_precisions(problem, out->weight, taken);
  for (int k = 0; k < n; k++)
    added += var[k] * lw_square(taken[k] / all - problem->trust[k]);
  return added;
}
