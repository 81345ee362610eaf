#include "fit/regress.h"

#include "oracle/model.h"

/* Each oracle has its own relation to the predictors. The root mean square of
 * its departure from the others' is half-t. */
static const lw_prior departure = {
    .scale = 0.1, .df = 4, .sd = LW_FIXED_CENTRE};

/* Least squares with the precisions `weight`, times the chances of being sound.
 * The problem is returned with its rows weighted. */
static lw_regression fit_line(const lw_item_regression *problem,
                              lw_regressed_items *out) {
  lw_regression rows = problem->values;
  const int n = rows.x.n, p = rows.x.p;
  double *root = lw_doubles(n), *x = lw_doubles(lw_at(0, p, n));
  double *y = lw_doubles(n), *limit = lw_doubles(n);
  for (int i = 0; i < n; i++)
    root[i] = sqrt(out->weight[i]);
  for (int j = 0; j < p; j++)
    lw_multiply(root, rows.x.value + lw_at(0, j, n), n, x + lw_at(0, j, n));
  lw_multiply(root, rows.y, n, y);
  if (rows.side != NULL)
    lw_multiply(root, rows.limit, n, limit);
  rows.x.value = x;
  rows.y = y;
  rows.limit = limit;
  out->line = lw_squares_new(rows.x);
  out->line.wls.ridge = problem->ridge;
  lw_least_squares(&rows, problem->sound, &out->line);
  return rows;
}

/* The variance about the line, less that of the items' values. */
static double model_variance(const lw_item_regression *problem,
                             const lw_regressed_items *out) {
  double total = 1e-300, count = 0, noise = 0;
  for (int i = 0; i < problem->values.x.n; i++) {
    count += problem->sound[i];
    total += problem->sound[i] * out->weight[i];
    noise += problem->sound[i] * out->weight[i] * problem->var[i];
  }
  return lw_max((count * lw_square(out->line.sigma) - noise) / total, 0);
}

/* out[n_oracles x p]: for each oracle, the columns summed over its labels, with
 * their weights in their items and by[n_items]. */
static void sum_by_oracle(const lw_label_table *labels, lw_matrix x,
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
  sum_by_oracle(&problem->labels, x, score, e.estimate);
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

/* The regression is the trusted oracles' average. More labels from one oracle
 * cannot remove its own departure from that, so its weight is bounded. Sets the
 * weights of least error, and returns the variance that departures then add to
 * each coefficient. */
static double bound_weights(const lw_item_regression *problem,
                            lw_regressed_items *out) {
  const lw_label_table *labels = &problem->labels;
  const int n = labels->n_oracles;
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
  double *taken = lw_doubles(n);
  const double all = oracle_precisions(problem, out->weight, taken);
  for (int k = 0; k < n; k++)
    added += var[k] * lw_square(taken[k] / all - problem->trust[k]);
  return added;
}

/* What the doubt about the biases adds to the covariance. */
static void add_biases(const lw_item_regression *problem,
                       lw_regressed_items *out) {
  const int n = problem->labels.n_oracles, p = problem->values.x.p;
  double *pull = lw_doubles(lw_at(0, p, n)),
         *bread = lw_doubles(lw_at(0, p, p));
  double *moves = lw_doubles(lw_at(0, p, n));
  sum_by_oracle(&problem->labels, problem->values.x, out->weight, pull);
  for (double *own = pull; own < pull + lw_at(0, p, n); own += n)
    lw_axpy(-lw_dot(own, problem->slope, n), problem->biases->share, n, own);
  lw_cholesky_inverse(out->line.wls.factor, p, bread);
  lw_product((lw_matrix){pull, n, p}, (lw_matrix){bread, p, p}, moves);
  lw_add_set_covariance(problem->biases, moves, p, out->doubt);
}

void lw_regress_items(const lw_item_regression *problem,
                      lw_regressed_items *out) {
  const int n = problem->values.x.n, p = problem->values.x.p;
  const bool apart = !isnan(problem->model_var);
  lw_regression rows = problem->values;
  out->model_var = apart ? problem->model_var : 0;
  for (int round = 0; round <= apart; round++) {
    for (int i = 0; i < n; i++)
      out->weight[i] = 1 / (out->model_var + problem->usual_var[i]);
    rows = fit_line(problem, out);
    out->model_var = apart ? model_variance(problem, out) : 0;
  }
  lw_fill(out->worth, problem->labels.n_oracles, 1);
  lw_fill(out->doubt, lw_at(0, p, p), 0);
  if (problem->trust != NULL && problem->labels.n_oracles > 1) {
    const double var = bound_weights(problem, out);
    rows = fit_line(problem, out);
    for (int j = 0; j < p; j++)
      out->doubt[lw_at(j, j, p)] = var;
    lw_add_square(-var, problem->constant, p, out->doubt);
  }
  lw_squares_covariance(&rows, problem->sound, &out->line, problem->sandwich,
                        out->covariance);
  for (int i = 0; i < n; i++) {
    const double working = out->line.working[i];
    out->residual[i] =
        (lw_is_censored(&rows, i) ? out->line.score[i] / (working + 1e-300)
                                  : out->line.residual[i]) /
        sqrt(out->weight[i] + 1e-300);
    out->weight[i] *= working;
  }
  if (problem->biases != NULL)
    add_biases(problem, out);
}
