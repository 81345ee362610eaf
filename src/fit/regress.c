#include "fit/regress.h"

#include "fit/departures.h"
#include "fit/line.h"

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

/* What the doubt about the biases adds to the covariance. */
static void add_biases(const lw_item_regression *problem,
                       lw_regressed_items *out) {
  const int n = problem->labels.n_oracles, p = problem->values.x.p;
  double *pull = lw_doubles(lw_at(0, p, n)),
         *bread = lw_doubles(lw_at(0, p, p));
  double *moves = lw_doubles(lw_at(0, p, n));
  lw_sum_by_oracle(&problem->labels, problem->values.x, out->weight, pull);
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
    const double var = lw_bound_weights(problem, out);
    rows = fit_line(problem, out);
    for (int j = 0; j < p; j++)
      out->doubt[lw_at(j, j, p)] = var;
    lw_add_square(-var, problem->constant, p, out->doubt);
  }
  lw_squares_covariance(&rows, problem->sound, &out->line, problem->sandwich,
                        out->covariance);
  if (problem->chance != NULL)
    lw_add_flag_doubt(problem->chance, problem->sway, &out->line,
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
