#include "fit/mixture.h"
#include "label/oracle_model.h"

/* Of the labels, or of the noise: variances never fall below this share. */
#define SPREAD_FLOOR 1e-16
#define NOISE_FLOOR 1e-8

static double middle(const lw_oracle_model *m, const double *x, int n) {
  if (m->data.robust)
    return lw_median(x, n);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum / n;
}

/* The variance that squares[n] suggest. */
static double variance(const lw_oracle_model *m, const double *squares, int n) {
  return middle(m, squares, n) /
         (m->data.robust ? lw_square(LW_NORMAL_MAD) : 1);
}

/* Copies the values of oracle k's labels to out, and returns their number. */
static int gather(const lw_label_table *table, const double *value, int k,
                  double *out) {
  const int n = lw_oracle_count(table, k);
  for (int j = 0; j < n; j++)
    out[j] = value[table->by_oracle[table->oracle_start[k] + j]];
  return n;
}

/* Each item's middle label, and each label's deviation from it. An item with
 * one label has only the regression to deviate from. */
static void deviations(const lw_oracle_model *m, double *centre,
                       double *deviation) {
  const lw_label_table *table = &m->data.table;
  for (int i = 0; i < table->n_items; i++) {
    const int first = table->item_start[i],
              n = table->item_start[i + 1] - first;
    double *own = deviation + first;
    for (int j = 0; j < n; j++)
      own[j] = table->value[first + j] - m->data.offset[i] -
               lw_oracle_bias(m, m->theta, table->oracle[first + j]);
    centre[i] = middle(m, own, n);
    for (int j = 0; j < n; j++)
      own[j] -= n > 1 ? centre[i] : m->mean[i];
  }
}

/* Fits the regression to the items' middles. Returns the residual variance. */
static double start_regression(lw_oracle_model *m, const double *centre) {
  const int n = m->data.table.n_items, p = m->data.x.p;
  double *residual = lw_doubles(n);
  lw_wls_fit(&m->wls, lw_filled(n, 1), centre, m->theta, residual);
  if (m->data.robust && p > 0 && n > p && m->data.ridge == NULL) {
    const double step = lw_label_resolution(centre, n);
    const lw_regression problem = {m->data.x, centre,
                                   lw_max(step, m->data.resolution), 1e-2, 50};
    lw_mixture fit = lw_mixture_new(problem.x);
    lw_fit_mixture(&problem, centre, m->data.distance, &fit);
    lw_copy(fit.coef, p, m->theta);
    lw_residuals(m->data.x, centre, m->theta, residual);
  }
  lw_times(m->data.x, m->theta, m->mean);
  for (int i = 0; i < n; i++)
    residual[i] *= residual[i];
  return variance(m, residual, n);
}

static void start_biases(lw_oracle_model *m, double *centre, double *deviation,
                         double *own) {
  const lw_label_table *table = &m->data.table;
  double *bias = m->theta + m->at.bias;
  for (int pass = 0; pass < 3; pass++) {
    double level = 0;
    deviations(m, centre, deviation);
    for (int k = 0; k < table->n_oracles; k++)
      bias[k] += middle(m, own, gather(table, deviation, k, own));
    for (int k = 0; k < table->n_oracles; k++)
      level += lw_oracle_gauge(m, k) * bias[k];
    for (int k = 0; k < table->n_oracles; k++)
      bias[k] -= level;
    for (int i = 0; i < table->n_items; i++)
      m->mean[i] += level;
  }
  m->theta[m->at.centre + 1] = lw_median(bias, table->n_oracles);
}

/* From the squared deviations that lie beyond four typical sds. */
static void start_gross_errors(lw_oracle_model *m, const double *squares,
                               double *far) {
  const lw_label_table *table = &m->data.table;
  int count = 0;
  for (int j = 0; j < table->n_labels; j++)
    if (squares[j] > lw_square(4 * m->typical_sd))
      far[count++] = squares[j];
  const double rate = lw_min((count + 1.0) / (table->n_labels + 10), 0.3);
  lw_fill(m->theta + m->at.rate, table->n_oracles, log(rate / (1 - rate)));
  lw_fill(m->theta + m->at.wide, table->n_oracles,
          count > 0 ? log(lw_median(far, count)) : 0);
}

void lw_oracle_start(lw_oracle_model *m) {
  const void *mark = lw_mark();
  const lw_label_table *table = &m->data.table;
  const int n = table->n_labels;
  double *centre = lw_doubles(table->n_items), *deviation = lw_doubles(n);
  double *own = lw_doubles(n);
  deviations(m, centre, deviation);
  double between = start_regression(m, centre);
  if (m->data.bias) {
    start_biases(m, centre, deviation, own);
    deviations(m, centre, deviation);
    between = start_regression(m, centre);
  }
  deviations(m, centre, deviation);
  int repeated = 0;
  for (int j = 0; j < n; j++) {
    const int i = table->item[j];
    const int count = table->item_start[i + 1] - table->item_start[i];
    deviation[j] *=
        deviation[j] * m->data.weight[j] * count / lw_max(count - 1, 1);
    if (count > 1 || !lw_oracle_overlap(m))
      own[repeated++] = deviation[j];
  }
  const double within = variance(m, own, repeated);
  /* Rounding is noise of variance step^2 / 12. To tell gross errors from ties
   * takes more: a label one step away must look ordinary. */
  const double rounding = m->data.robust   ? 1.0 / 4
                          : m->data.shrink ? 1.0 / 12
                                           : 0;
  m->model_floor = SPREAD_FLOOR + NOISE_FLOOR * within;
  m->noise_floor = m->model_floor + rounding * lw_square(m->data.resolution);
  const double typical = lw_max(within, m->noise_floor);
  m->typical_sd = sqrt(typical);
  /* Or else heavy-tailed noise would pass for gross errors in most labels. */
  m->wide_floor = 9 * typical;
  m->range = lw_label_range(table->value, n, lw_max(m->data.resolution, 0.1));
  m->theta[m->at.centre] = log(typical);
  if (lw_oracle_overlap(m))
    m->theta[m->at.model_sd] = sqrt(lw_max(
        between - typical * table->n_items / n, (between + typical) / 10));
  if (m->data.robust)
    start_gross_errors(m, deviation, own);
  for (int k = 0; k < table->n_oracles; k++) {
    const int count = gather(table, deviation, k, own);
    m->theta[m->at.sd + k] =
        sqrt((count * variance(m, own, count) + 5 * typical) / (count + 5) +
             typical / 10);
  }
  lw_release(mark);
}
