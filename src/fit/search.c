/* The search for the best of a robust fit's maxima.
 *
 * When most items have one label, a precise oracle among noisy ones can look as
 * noisy as they: the first regression is theirs, and its own gross errors hide
 * in that regression's error. A robust fit to its labels alone exposes that,
 * and gives a second start. */
#include "fit/engine.h"
#include "robust/mixture.h"

#define MOST_ORACLES 8
#define MOST_LABELS_PER_COEFFICIENT 30

/* Oracle k's labels on the scale of the regression, for out[count]. */
static void own_labels(const lw_engine *e, int k, int *item, double *out) {
  const lw_label_table *table = &e->model.labels.table;
  for (int at = 0; at < lw_oracle_count(table, k); at++) {
    const int j = table->by_oracle[table->oracle_start[k] + at];
    item[at] = table->item[j];
    out[at] = (table->value[j] - lw_bias(&e->model, e->theta, k)) /
                  lw_slope(&e->model, e->theta, k) -
              e->columns.offset[item[at]];
  }
}

static lw_mixture fit_alone(const lw_engine *e, int k) {
  const int n = lw_oracle_count(&e->model.labels.table, k);
  int *item = lw_ints(n);
  double *y = lw_doubles(n);
  own_labels(e, k, item, y);
  const lw_regression problem = {lw_rows(e->columns.x, item, n),
                                 y,
                                 lw_label_resolution(y, n),
                                 1e-2,
                                 50,
                                 NULL,
                                 NULL};
  lw_mixture fit = lw_mixture_new(problem.x);
  lw_fit_mixture(&problem, y, lw_rows(e->columns.given, item, n), &fit);
  return fit;
}

/* Takes the coefficients of `alone`, and each oracle's scatter about them. */
static void start_from(lw_engine *e, const lw_mixture *alone) {
  const lw_label_table *table = &e->model.labels.table;
  const double half = lw_square(alone->sigma) / 2 + LW_LEAST_VAR;
  int *item = lw_ints(table->n_labels);
  double *residual = lw_doubles(table->n_labels);
  lw_copy(alone->coef, e->columns.x.p, e->coef);
  lw_times(e->columns.x, e->coef, e->mean);
  if (lw_overlap(&e->model))
    e->theta[0] = sqrt(half);
  for (int k = 0; k < table->n_oracles; k++) {
    const int n = lw_oracle_count(table, k);
    own_labels(e, k, item, residual);
    for (int at = 0; at < n; at++)
      residual[at] = fabs(residual[at] - e->mean[item[at]]);
    e->theta[e->model.at.sd + k] = sqrt(
        lw_max(lw_square(lw_median(residual, n) / LW_NORMAL_MAD) - half, half));
    e->theta[e->model.at.rate + k] = -2;
  }
}

/* The lone fit of least noise, among those well below what the model says. */
static bool find_start(const lw_engine *e, lw_mixture *best) {
  const int p = e->columns.x.p;
  for (int k = 0; k < e->model.labels.table.n_oracles; k++) {
    const int n = lw_oracle_count(&e->model.labels.table, k);
    if (n < p + 5 || n > MOST_LABELS_PER_COEFFICIENT * p ||
        fabs(lw_slope(&e->model, e->theta, k)) < 0.1)
      continue;
    const lw_mixture alone = fit_alone(e, k);
    if (alone.sigma < best->sigma &&
        1.5 * lw_square(alone.sigma) <
            e->model.model_var + e->model.law[k].noise_var)
      *best = alone;
  }
  return isfinite(best->sigma);
}

static lw_progress restart(lw_engine *e, lw_progress first, double tol) {
  const lw_label_table *table = &e->model.labels.table;
  lw_mixture alone = {.sigma = INFINITY};
  if (!e->model.labels.robust || e->columns.x.p <= 1 ||
      e->columns.ridge != NULL || table->n_oracles == 1 ||
      table->n_oracles > MOST_ORACLES || table->n_labels / 2 > table->n_items ||
      !find_start(e, &alone))
    return first;
  double *gradient = lw_doubles(e->size);
  lw_engine other =
      lw_engine_new(&e->model.labels, &e->columns, e->most_share, e->max_iter);
  other.model.typical_var = e->model.typical_var;
  lw_copy(e->coef, e->size, other.coef);
  start_from(&other, &alone);
  const lw_progress second = lw_engine_fit(&other, tol);
  if (lw_engine_loss(&other, other.coef, gradient) >=
      lw_engine_loss(e, e->coef, gradient))
    return first;
  *e = other;
  return second;
}

/* Whether each item has one reading, from the same oracle. The integral over t
 * is then the error law itself, and mixture.h iterates on it directly. */
static bool has_closed_form(const lw_engine *e) {
  const lw_labels *labels = &e->model.labels;
  return labels->robust && labels->table.n_oracles == 1 &&
         !lw_overlap(&e->model) && labels->low == NULL &&
         labels->z.p + labels->w.p == 0 && e->columns.x.p > 0 &&
         e->columns.ridge == NULL;
}

static lw_progress solve_closed_form(lw_engine *e, double tol) {
  lw_label_model *m = &e->model;
  const lw_matrix x = e->columns.x;
  const double *label = m->labels.table.value;
  double *weighted = lw_doubles((ptrdiff_t)x.n * x.p), *y = lw_doubles(x.n),
         log_roots = 0;
  for (int i = 0; i < x.n; i++) {
    const double root = sqrt(m->labels.weight[i]);
    y[i] = root * (label[i] - e->columns.offset[i]);
    log_roots += log(root);
    for (int j = 0; j < x.p; j++)
      weighted[lw_at(i, j, x.n)] = root * x.value[lw_at(i, j, x.n)];
  }
  const lw_regression problem = {{weighted, x.n, x.p},
                                 y,
                                 lw_label_resolution(label, x.n),
                                 lw_max(tol, 1e-4),
                                 e->max_iter,
                                 NULL,
                                 NULL};
  lw_mixture fit = lw_mixture_new(x);
  lw_fit_mixture(&problem, label, e->columns.given, &fit);
  double errors = 1e-9;
  for (int i = 0; i < x.n; i++)
    errors += fit.probability[i];
  lw_copy(fit.coef, x.p, e->coef);
  e->theta[m->at.sd] =
      sqrt(lw_max(lw_square(fit.sigma) - lw_rounding_var(&m->labels, 0), 0));
  e->theta[m->at.rate] = log(errors / (x.n - errors));
  e->origin_share[0] = e->unit_share[0] = 1;
  lw_engine_loss(e, e->coef, lw_doubles(e->size));
  for (int i = 0; i < x.n; i++)
    m->clean[i] = 1 - fit.probability[i];
  m->loglik = fit.loglik + log_roots;
  e->covariance = fit.covariance;
  return (lw_progress){fit.iterations, fit.converged};
}

/* Skewed true values leave some items far from the regression, in all their
 * labels. Noise that varies with z would be bent to explain them. So the
 * oracles are fitted under a prior that is widened to reach such items, and are
 * then held while the regression is fitted under the usual one. */
static lw_progress fit_varying_noise(lw_engine *e, double tol) {
  const lw_label_model *m = &e->model;
  const lw_label_table *table = &m->labels.table;
  const int n = table->n_items;
  double *given = lw_doubles(n);
  lw_copy(e->extra_var, n, given);
  lw_engine_loss(e, e->coef, lw_doubles(e->size));
  for (int i = 0; i < n; i++) {
    double low = INFINITY, high = -INFINITY;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const int k = table->oracle[j];
      const double t = (table->value[j] - lw_bias(m, e->theta, k)) /
                       lw_slope(m, e->theta, k);
      low = lw_min(low, t - e->mean[i]);
      high = lw_max(high, t - e->mean[i]);
    }
    const double nearest = low < high ? lw_max(lw_max(low, -high), 0) : 0;
    e->extra_var[i] += lw_max(lw_square(nearest) - 4 * m->model_var, 0);
  }
  const lw_progress first = lw_engine_fit(e, tol);
  lw_copy(given, n, e->extra_var);
  e->hold_oracles = true;
  const lw_progress second = lw_engine_maximise(e, tol);
  return (lw_progress){first.iterations + second.iterations,
                       first.converged && second.converged};
}

lw_progress lw_engine_solve(lw_engine *e, const double *point,
                            const double *share, double tol) {
  if (has_closed_form(e))
    return solve_closed_form(e, tol);
  const lw_labels *labels = &e->model.labels;
  lw_progress progress;
  if (labels->z.p > 0 && labels->shrink && lw_overlap(&e->model))
    progress = fit_varying_noise(e, tol);
  else if (point != NULL)
    progress = lw_engine_resume(e, point, share, tol);
  else
    progress = restart(e, lw_engine_fit(e, tol), tol);
  lw_engine_covariance(e);
  return progress;
}
