#include "fit/engine.h"
#include "screen/ties.h"

#define REWEIGHINGS 6

/* Fits the regression to value[n_items], by least squares with e->weight. */
static void fit_values(lw_engine *e, const double *value) {
  const lw_columns *columns = &e->columns;
  const int n = columns->x.n;
  for (int i = 0; i < n; i++)
    e->residual[i] = e->response[i] = value[i] - columns->offset[i];
  if (columns->x.p > 0)
    lw_wls_fit(&e->wls, e->weight, e->response, e->coef, e->residual);
  for (int i = 0; i < n; i++)
    e->mean[i] = columns->offset[i] + (e->response[i] - e->residual[i]);
}

/* Where all of an item's labels are at one end, so is its value. */
static const double *item_sides(const lw_labels *labels) {
  const lw_label_table *table = &labels->table;
  if (labels->code == NULL)
    return NULL;
  double *side = lw_doubles(table->n_items);
  for (int j = 0; j < table->n_labels; j++)
    side[table->item[j]] += labels->code[j];
  for (int i = 0; i < table->n_items; i++)
    side[i] = trunc(side[i] / lw_item_count(table, i));
  return side;
}

/* Sets e->weight to leave out the values that robust_lm() would flag, and
 * kept[i] to the chance that it keeps one only as misfit. Moves each value at
 * an end to where the line puts it. With too many coefficients, or with one and
 * no lone label, the line is the median. */
static void weigh_values(lw_engine *e, double *value, double *kept) {
  const void *mark = lw_mark();
  const lw_label_table *table = &e->model.labels.table;
  const lw_matrix x = e->columns.x;
  double *y = lw_doubles(x.n), *given = lw_doubles(x.n);
  bool lone = false;
  for (int i = 0; i < x.n; i++) {
    y[i] = value[i] - e->columns.offset[i];
    given[i] = lw_median(e->model.labels.given + table->item_start[i],
                         lw_item_count(table, i));
    lone = lone || lw_item_count(table, i) == 1;
  }
  {
    const double median = lw_median(y, x.n);
    for (int i = 0; i < x.n; i++)
      e->weight[i] = 1 / (1 + pow(lw_square(y[i] - median) / 16, 2));
  }
  lw_release(mark);
}

/* From 0 to 1, whether the far residuals lie to one side, as a long tail does
 * and gross errors need not. */
static double tail_chance(const lw_engine *e) {
  const int n = e->columns.x.n;
  const double middle = lw_median(e->residual, n);
  const double reach = 3 * lw_label_spread(e->residual, n);
  double side[2] = {0.25, 0.25};
  for (int i = 0; i < n; i++)
    side[e->residual[i] > middle] += fabs(e->residual[i] - middle) > reach;
  return lw_fade(lw_min(side[0], side[1]) / (side[0] + side[1]), 0.1, 0.3);
}

/* Nothing but the regression can call a lone label gross, and a long tail or a
 * curve is no error. So such a label's likelihood as a gross error all but
 * vanishes, as far as it is kept as misfit. Unless items may lie far out, the
 * noise must hold a long tail: its labels count in the start of that, and their
 * likelihood falls as the noise's own tail does. */
static void vouch_for_labels(lw_engine *e) {
  lw_label_model *m = &e->model;
  const lw_label_table *table = &m->labels.table;
  double *squares = lw_doubles(table->n_labels);
  double *var = lw_doubles(table->n_oracles), *sd = lw_values(m, LW_NOISE);
  const double tail = lw_has_far_items(m) ? 0 : tail_chance(e);
  for (int j = 0; j < table->n_labels; j++) {
    const int i = table->item[j], k = table->oracle[j];
    e->kept[i] *= lw_item_count(table, i) == 1;
    squares[j] = tail * m->labels.weight[j] * e->kept[i] *
                 lw_square(lw_values(m, LW_SLOPE)[k] * e->residual[i]);
    var[k] += squares[j] * (1 - lw_fade(e->kept[i], 0.3, 0.7)) /
              lw_oracle_count(table, k);
  }
  for (int k = 0; k < table->n_oracles; k++)
    sd[k] = lw_max(sd[k], log(var[k]) / 2);
  for (int j = 0; j < table->n_labels; j++)
    m->labels.gross[j] *= pow(lw_max(1 - e->kept[table->item[j]], 0), 16) *
                          exp(-squares[j] / exp(2 * sd[table->oracle[j]]));
}

/* A precise oracle's lone labels would be judged by a line that noisy oracles
 * have blurred, and its gross errors would pass for its noise. So the line is
 * fitted again, with each item's residual measured against its best oracle's
 * median. */
static void weigh_oracles(lw_engine *e, const double *value, double *kept) {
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
      /* What is loose for the panel says nothing of its most precise oracles.
       */
      if (round == REWEIGHINGS - 1)
        kept[i] *= 1 - lw_fade(least / usual, 0.2, 0.5);
    }
    fit_values(e, value);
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

void lw_engine_start(lw_engine *e) {
  const void *mark = lw_mark();
  lw_label_model *m = &e->model;
  const lw_labels *labels = &m->labels;
  const lw_label_table *table = &labels->table;
  const int n = table->n_items;
  double *value = lw_doubles(n), *kept = lw_doubles(n);
  for (int i = 0; i < n; i++)
    value[i] = lw_median(table->value + table->item_start[i],
                         table->item_start[i + 1] - table->item_start[i]);
  lw_fill(e->weight, n, 1);
  if (labels->robust && labels->family->measured)
    weigh_values(e, value, kept);
  fit_values(e, value);
  if (labels->robust && labels->family->measured && table->n_oracles > 1 &&
      e->columns.x.p > 1)
    weigh_oracles(e, value, kept);
  for (int i = 0; i < n; i++)
    e->kept[i] = lw_max(e->kept[i], kept[i]);
  start_priors(m);
  labels->family->start(m, e->mean, value);
  fit_values(e, value);
  lw_copy(e->columns.extra_var, n, e->extra_var);
  const double noise = exp(2 * lw_values(m, LW_NOISE)[table->n_oracles]);
  double squares = 0, total = 1e-300;
  for (int i = 0; i < n; i++) {
    squares += e->weight[i] * lw_square(e->residual[i]);
    total += e->weight[i];
  }
  const double between = squares / total;
  m->theta[LW_MODEL_SD] = log(lw_max(between - noise * n / table->n_labels,
                                     (between + noise) / 10)) /
                          2;
  for (int g = 0; g < labels->n_groups; g++)
    m->theta[LW_SHARED + g] = log(noise) / 2;
  if (labels->vouching)
    vouch_for_labels(e);
  lw_bound_labels(m);
  lw_release(mark);
}
