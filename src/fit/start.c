#include "fit/engine.h"

#define REWEIGHINGS 6

/* The first line leaves out values this many spreads from their median. */
#define START_REACH 10

void lw_engine_regress(lw_engine *e, const double *value) {
  const lw_columns *columns = &e->columns;
  const int n = columns->x.n;
  for (int i = 0; i < n; i++)
    e->residual[i] = e->response[i] = value[i] - columns->offset[i];
  if (columns->x.p > 0)
    lw_wls_fit(&e->wls, e->weight, e->response, e->coef, e->residual);
  for (int i = 0; i < n; i++)
    e->mean[i] = columns->offset[i] + (e->response[i] - e->residual[i]);
}

/* A precise oracle's lone labels would be assessed by a line that noisy oracles
 * have blurred, and its gross errors would pass for its noise. So the line is
 * fitted again, with each item's residual measured against its best oracle's
 * median. */
static void weigh_oracles(lw_engine *e, const double *value) {
  const void *mark = lw_mark();
  const lw_label_table *table = &e->model.labels.table;
  const int n = table->n_items;
  double *scale = lw_doubles(table->n_oracles),
         *own = lw_doubles(table->n_labels);
  double *squares = lw_doubles(n), *sound = lw_doubles(n);
  lw_copy(e->weight, n, sound);
  for (int round = 0; round < REWEIGHINGS; round++) {
    lw_wls_variances(&e->wls, squares);
    for (int i = 0; i < n; i++)
      squares[i] = lw_square(e->residual[i] /
                             lw_max(1 - e->weight[i] * squares[i], 0.1));
    const double usual = lw_median(squares, n) + 1e-12;
    for (int k = 0; k < table->n_oracles; k++) {
      const int count = lw_oracle_count(table, k);
      for (int j = 0; j < count; j++)
        own[j] =
            squares[table->item[table->by_oracle[table->oracle_start[k] + j]]];
      scale[k] = usual * pow(lw_median(own, count) / usual + 1e-3,
                             count / (count + 5.0));
    }
    for (int i = 0; i < n; i++) {
      double least = INFINITY;
      for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
        least = lw_min(least, scale[table->oracle[j]]);
      e->weight[i] =
          sound[i] * usual / least / lw_square(1 + squares[i] / (25 * least));
    }
    lw_engine_regress(e, value);
  }
  lw_release(mark);
}

static void start_priors(lw_label_model *m) {
  const int n = m->labels.table.n_oracles;
  lw_fill(m->theta, m->size, 0);
  lw_fill(lw_values(m, LW_SLOPE), n + 1, 1);
  for (int block = 0; block < m->n_blocks; block++)
    lw_values(m, block)[n + 1] = log(block == LW_SLOPE  ? 0.3
                                     : block == LW_RATE ? 2
                                                        : 0.7);
  lw_copy(m->labels.own, m->labels.n_own, lw_own(m));
  for (int block = LW_NOISE; block <= LW_BIAS; block++)
    m->theta[lw_load_place(m, block) + n] = log(0.3);
  m->theta[LW_FAR] = -4;
  m->spread = 1;
}

double lw_start_model_sd(const lw_engine *e) {
  const lw_label_table *table = &e->model.labels.table;
  const double noise =
      exp(2 * lw_values(&e->model, LW_NOISE)[table->n_oracles]);
  double squares = 0, total = 1e-300;
  for (int i = 0; i < table->n_items; i++) {
    squares += e->weight[i] * lw_square(e->residual[i]);
    total += e->weight[i];
  }
  const double between = squares / total;
  return log(lw_max(between - noise * table->n_items / table->n_labels,
                    (between + noise) / 10)) /
         2;
}

void lw_engine_start(lw_engine *e) {
  const void *mark = lw_mark();
  lw_label_model *m = &e->model;
  const lw_labels *labels = &m->labels;
  const lw_label_table *table = &labels->table;
  const int n = table->n_items;
  double *value = lw_doubles(n);
  for (int i = 0; i < n; i++)
    value[i] = lw_median(table->value + table->item_start[i],
                         table->item_start[i + 1] - table->item_start[i]);
  const bool robust = labels->robust && labels->family->measured;
  for (int i = 0; i < n; i++)
    e->residual[i] = value[i] - e->columns.offset[i];
  const double median = lw_median(e->residual, n);
  for (int i = 0; i < n; i++)
    e->weight[i] =
        robust ? 1 / (1 + pow((e->residual[i] - median) / START_REACH, 4)) : 1;
  lw_engine_regress(e, value);
  if (robust && e->columns.x.p > 1)
    weigh_oracles(e, value);
  start_priors(m);
  labels->family->start(m, e->mean, value);
  lw_engine_regress(e, value);
  lw_copy(e->columns.extra_var, n, e->extra_var);
  const double noise = exp(2 * lw_values(m, LW_NOISE)[table->n_oracles]);
  m->theta[LW_MODEL_SD] = lw_start_model_sd(e);
  for (int g = 0; g < labels->n_groups; g++)
    m->theta[LW_SHARED + g] = log(noise) / 2;
  lw_bound_labels(m);
  lw_release(mark);
}
