/* When most items have one label, a precise oracle among noisy ones can look as
 * noisy as they: the first regression is theirs, and its own gross errors hide
 * in that regression's error. A robust fit to its labels alone exposes that,
 * and gives a second start. */
#include "fit/mixture.h"
#include "label/oracle_model.h"

#define MOST_ORACLES 8
#define MOST_LABELS_PER_COEFFICIENT 30

/* Oracle k's labels on the scale of the regression, for out[count]. */
static void own_labels(const lw_oracle_model *m, int k, int *item,
                       double *out) {
  const lw_label_table *table = &m->data.table;
  for (int at = 0; at < lw_oracle_count(table, k); at++) {
    const int j = table->by_oracle[table->oracle_start[k] + at];
    item[at] = table->item[j];
    out[at] = (table->value[j] - lw_oracle_bias(m, m->theta, k)) /
                  lw_oracle_slope(m, m->theta, k) -
              m->data.offset[item[at]];
  }
}

static lw_mixture fit_alone(const lw_oracle_model *m, int k) {
  const int n = lw_oracle_count(&m->data.table, k);
  int *item = lw_ints(n);
  double *y = lw_doubles(n);
  own_labels(m, k, item, y);
  const lw_regression problem = {
      lw_rows(m->data.x, item, n), y,
      lw_max(lw_label_resolution(y, n), m->data.resolution), 1e-2, 50};
  lw_mixture fit = lw_mixture_new(problem.x);
  lw_fit_mixture(&problem, y, lw_take(m->data.distance, item, n), &fit);
  return fit;
}

/* Takes the coefficients of `alone`, and each oracle's scatter about them. */
static void start_from(lw_oracle_model *m, const lw_mixture *alone) {
  const lw_label_table *table = &m->data.table;
  const double half = lw_square(alone->sigma) / 2 + m->model_floor;
  int *item = lw_ints(table->n_labels);
  double *residual = lw_doubles(table->n_labels);
  lw_copy(alone->coef, m->data.x.p, m->theta);
  lw_times(m->data.x, m->theta, m->mean);
  if (lw_oracle_overlap(m))
    m->theta[m->at.model_sd] = sqrt(half);
  for (int k = 0; k < table->n_oracles; k++) {
    const int n = lw_oracle_count(table, k);
    own_labels(m, k, item, residual);
    for (int at = 0; at < n; at++)
      residual[at] = fabs(residual[at] - m->mean[item[at]]);
    m->theta[m->at.sd + k] = sqrt(
        lw_max(lw_square(lw_median(residual, n) / LW_NORMAL_MAD) - half, half));
    m->theta[m->at.rate + k] = -2;
  }
  lw_fill(m->information, m->at.size, 0);
  m->ordered = false;
}

/* The lone fit of least noise, among those well below what the model says. */
static bool find_start(const lw_oracle_model *m, lw_mixture *best) {
  const int p = m->data.x.p;
  for (int k = 0; k < m->data.table.n_oracles; k++) {
    const int n = lw_oracle_count(&m->data.table, k);
    if (n < p + 5 || n > MOST_LABELS_PER_COEFFICIENT * p ||
        fabs(lw_oracle_slope(m, m->theta, k)) < 0.1)
      continue;
    const lw_mixture alone = fit_alone(m, k);
    if (alone.sigma < best->sigma &&
        1.5 * lw_square(alone.sigma) < m->model_var + m->law[k].noise_var)
      *best = alone;
  }
  return isfinite(best->sigma);
}

lw_progress lw_oracle_restart(lw_oracle_model *m, lw_progress first) {
  const lw_label_table *table = &m->data.table;
  lw_mixture alone = {.sigma = INFINITY};
  if (!m->data.robust || m->data.x.p == 0 || m->data.ridge != NULL ||
      table->n_oracles == 1 || table->n_oracles > MOST_ORACLES ||
      table->n_labels / 2 > table->n_items || !find_start(m, &alone))
    return first;
  double *theta = lw_doubles(m->at.size), *gradient = lw_doubles(m->at.size);
  int *order = m->order;
  const double loss = lw_oracle_evaluate(m, m->theta, gradient);
  lw_copy(m->theta, m->at.size, theta);
  m->order = lw_ints(table->n_labels);
  start_from(m, &alone);
  const lw_progress second = lw_oracle_fit(m, m->data.tol);
  if (lw_oracle_evaluate(m, m->theta, gradient) < loss)
    return second;
  m->theta = theta;
  m->order = order;
  lw_oracle_evaluate(m, m->theta, gradient);
  return first;
}
