/* The maximum of eq. 12. Setting its gradient to zero gives eq. 14 to 16 and
 * 28, and the paper iterates those, which is the EM algorithm. A quasi-Newton
 * method reaches the same point in far fewer steps. */
#include "fit/engine.h"

/* Slopes within this factor of their median are on the same scale. */
#define SCALE_FACTOR 3.0
/* So are biases within this many of the labels' spreads. */
#define APART 4.0

lw_engine lw_engine_new(const lw_labels *labels, const lw_columns *columns,
                        double most_share, int max_iter) {
  const int n = columns->x.n, p = columns->x.p;
  lw_engine e = {.model = lw_label_model_new(labels),
                 .columns = *columns,
                 .max_iter = max_iter,
                 .most_share = most_share,
                 .origin_share = lw_doubles(labels->table.n_oracles),
                 .unit_share = lw_doubles(labels->table.n_oracles),
                 .mean = lw_doubles(n),
                 .extra_var = lw_doubles(n),
                 .weight = lw_doubles(n),
                 .work = lw_doubles(n),
                 .wls = lw_wls_new(columns->x),
                 .covariance = lw_doubles((ptrdiff_t)p * p),

                 .slope_se = lw_doubles(labels->table.n_oracles)};
  e.size = p + e.model.at.size;
  e.coef = lw_doubles(e.size);
  e.theta = e.coef + p;
  e.wls.ridge = columns->ridge;
  if (labels->shrink && columns->ridge == NULL)
    e.model.restriction = (double)p / n;
  return e;
}

double lw_engine_loss(void *engine, const double *point, double *gradient) {
  lw_engine *e = engine;
  const lw_label_model *m = &e->model;
  const int n = e->columns.x.n, p = e->columns.x.p;
  lw_times(e->columns.x, point, e->mean);
  lw_axpy(1, e->columns.offset, n, e->mean);
  double loss =
      lw_label_loss(&e->model, point + p, e->mean, e->extra_var, gradient + p);
  for (int i = 0; i < n; i++) {
    e->work[i] = m->item[i].d_mean;
    e->weight[i] = 1 / (m->model_var + e->extra_var[i] + 1 / m->precision[i]);
  }
  lw_cross(e->columns.x, e->work, gradient);
  for (int j = 0; j < p && e->columns.ridge != NULL; j++) {
    const double term = lw_dot(e->columns.ridge + lw_at(0, j, p), point, p);
    gradient[j] += term;
    loss += term * point[j] / 2;
  }
  return loss;
}

/* Removes from a step what would change the average bias or slope. */
static void hold_average(const lw_engine *e, int block, const double *share,
                         double *v) {
  const double *information = e->model.information + block;
  const int n = block > 0 ? e->model.labels.table.n_oracles : 0;
  double drift = 0, variance = 0;
  for (int k = 0; k < n; k++) {
    drift += share[k] * v[block + k];
    variance += lw_square(share[k]) / information[k];
  }
  for (int k = 0; k < n; k++)
    v[block + k] -= drift / variance * share[k] / information[k];
}

/* Finishes the solve for a block whose values are tied to their centre, given
 * each divided by its own information. */
static void move_together(const lw_label_model *m, int block, double *v) {
  const int n = m->labels.table.n_oracles;
  const double *information = m->information + block,
               *pooling = m->pooling + block;
  double force = v[block + n] * information[n], left = information[n];
  for (int k = 0; k < n; k++) {
    force += pooling[k] * v[block + k];
    left -= pooling[k] > 0 ? lw_square(pooling[k]) / information[k] : 0;
  }
  /* A logit has no curvature in its tails, and would be sent far into them. */
  v[block + n] = force / lw_max(left, 1);
  for (int k = 0; k < n; k++)
    v[block + k] +=
        pooling[k] > 0 ? pooling[k] / information[k] * v[block + n] : 0;
}

static void precondition(void *engine, double *v) {
  const lw_engine *e = engine;
  const lw_label_model *m = &e->model;
  lw_cholesky_solve(e->wls.factor, e->columns.x.p, v);
  v += e->columns.x.p;
  for (int j = 0; j < m->at.size; j++) {
    double curvature = m->information[j];
    if (j <= m->labels.table.n_oracles) /* a root: the chain rule's two terms */
      curvature =
          4 * lw_square(e->theta[j]) * curvature + 2 * fabs(m->var_gradient[j]);
    v[j] = curvature > 0 && !(e->hold_oracles && j > 0) ? v[j] / curvature : 0;
  }
  const int first = m->at.rate > 0 ? m->at.rate : m->at.gamma;
  for (int block = first; block > 0 && block < m->at.size;
       block += m->labels.table.n_oracles + 1)
    move_together(m, block, v);
  hold_average(e, m->at.bias, e->origin_share, v);
  /* What all oracles make of an item's column cannot be told from its true
   * value. */
  for (int c = 0; c < m->labels.w.p; c++)
    if (m->labels.of_item[c] > 0)
      hold_average(e, lw_column_at(m, m->at.effect, c, 0), e->origin_share, v);
  hold_average(e, m->at.slope, e->unit_share, v);
}

static int free_roots(const lw_engine *e) {
  return e->hold_oracles ? 0 : e->model.labels.table.n_oracles;
}

static double prepare(void *engine, int iteration) {
  lw_engine *e = engine;
  const lw_label_model *m = &e->model;
  if (iteration == 0 || iteration % 8 == 3)
    lw_wls_factor(&e->wls, e->weight);
  /* A root near zero has no gradient even when its variance should rise. */
  double hidden = 0;
  for (int k = 0; k <= free_roots(e); k++)
    if (m->var_gradient[k] < 0)
      hidden += lw_square(m->var_gradient[k]) / m->information[k];
  return hidden / 4;
}

lw_progress lw_engine_maximise(lw_engine *e, double tol) {
  const lw_label_model *m = &e->model;
  const bool exact = !m->labels.robust && m->labels.low == NULL;
  const lw_objective objective = {
      e->size,      e,       lw_engine_loss,
      precondition, prepare, exact ? 0 : 1e-5 * sqrt(e->columns.x.n)};
  /* Lifts roots that an earlier fit left at zero, where they could not move. */
  for (int k = lw_overlap(m) ? 0 : 1; k <= free_roots(e); k++)
    if (m->information[k] > 0)
      e->theta[k] =
          lw_max(fabs(e->theta[k]), 0.1 / sqrt(sqrt(m->information[k])));
  return lw_minimise(&objective, tol, e->max_iter, e->coef);
}

static void normalise_shares(const lw_engine *e, double *share) {
  const lw_labels *labels = &e->model.labels;
  double most = 0, total = 0;
  for (int k = 0; k < labels->table.n_oracles; k++)
    most = lw_max(most, share[k]);
  for (int k = 0; k < labels->table.n_oracles; k++) {
    share[k] = labels->reference < 0 ? lw_min(share[k], e->most_share * most)
                                     : k == labels->reference;
    total += share[k];
  }
  for (int k = 0; k < labels->table.n_oracles; k++)
    share[k] /= total;
}

/* Each oracle counts by its sound labels; `clean` is NULL at the start. One
 * whose slope is far from the median says nothing of t's unit. If it follows
 * the items all the same, or its labels lie apart from the rest, it uses
 * another scale, and says nothing of t's origin either. Nor does one who lies
 * apart with few labels. */
static void set_shares(lw_engine *e, const double *clean) {
  const void *mark = lw_mark();
  const lw_label_model *m = &e->model;
  const lw_label_table *table = &m->labels.table;
  const int n = table->n_oracles, p = e->columns.x.p, count = table->n_labels;
  double *slope = lw_doubles(count), *bias = lw_doubles(count);
  lw_fill(e->origin_share, n, 0);
  for (int j = 0; j < count; j++) {
    slope[j] = lw_slope(m, e->theta, table->oracle[j]);
    bias[j] = lw_bias(m, e->theta, table->oracle[j]);
    e->origin_share[table->oracle[j]] +=
        (clean == NULL || clean[j] > 0.5) + 1e-9;
  }
  const double usual = lw_kth(slope, count, count / 2),
               level = lw_median(bias, count);
  const double t_var = lw_square(e->theta[0]) + lw_dot(e->coef, e->coef, p) -
                       lw_square(lw_dot(e->coef, e->columns.constant, p));
  double left = 0;
  for (int k = 0; k < n; k++) {
    const double own = lw_slope(m, e->theta, k), ratio = own / usual;
    const bool far = !(ratio > 1 / SCALE_FACTOR && ratio < SCALE_FACTOR);
    const bool follows = own * own * t_var > lw_square(e->theta[m->at.sd + k]);
    const bool apart = fabs(lw_bias(m, e->theta, k) - level) > APART;
    const bool passing = apart && lw_oracle_count(table, k) < count / 10;
    e->unit_share[k] = far || passing ? 0 : e->origin_share[k];
    if (passing || (far && (apart || fabs(ratio) > 1 || follows)))
      e->origin_share[k] = 0;
    left += e->unit_share[k];
  }
  if (!(left > 0)) { /* the median slope is 0 */
    lw_fill(e->origin_share, n, 1);
    lw_fill(e->unit_share, n, 1);
  }
  normalise_shares(e, e->origin_share);
  normalise_shares(e, e->unit_share);
  lw_release(mark);
}

/* Gives t the origin and unit of the average oracle. */
static void move_to_average(lw_engine *e) {
  const lw_label_model *m = &e->model;
  const int n = m->labels.table.n_oracles;
  double bias = 0, slope = 0, unit = 0;
  for (int k = 0; k < n; k++) {
    bias += e->origin_share[k] * lw_bias(m, e->theta, k);
    slope += e->origin_share[k] * lw_slope(m, e->theta, k);
    unit += e->unit_share[k] * lw_slope(m, e->theta, k);
  }
  const double origin = bias / slope;
  for (int k = 0; k <= n && m->labels.bias; k++) {
    e->theta[m->at.bias + k] -= lw_slope(m, e->theta, k) * origin;
    if (m->labels.slope)
      e->theta[m->at.slope + k] = lw_slope(m, e->theta, k) / unit - 1;
  }
  e->theta[0] *= unit;
  for (int j = 0; j < e->columns.x.p; j++)
    e->coef[j] = unit * (e->coef[j] + origin * e->columns.constant[j]);
}

lw_progress lw_engine_fit(lw_engine *e, double tol) {
  const lw_labels *labels = &e->model.labels;
  int rough = 0;
  set_shares(e, NULL);
  move_to_average(e);
  if (labels->reference < 0 &&
      (labels->slope || (labels->bias && labels->robust))) {
    rough = lw_engine_maximise(e, lw_max(tol, 0.5)).iterations;
    set_shares(e, e->model.clean);
    move_to_average(e);
  }
  lw_progress progress = lw_engine_maximise(e, tol);
  progress.iterations += rough;
  return progress;
}

lw_progress lw_engine_resume(lw_engine *e, const double *point,
                             const double *share, double tol) {
  const int n = e->model.labels.table.n_oracles;
  lw_copy(point, e->size, e->coef);
  lw_copy(share, n, e->origin_share);
  lw_copy(share + n, n, e->unit_share);
  return lw_engine_maximise(e, tol);
}

void lw_item_estimate(const lw_engine *e, int i, double *value, double *var) {
  const lw_label_model *m = &e->model;
  const lw_labels *labels = &m->labels;
  const int j = labels->table.item_start[i];
  /* The information that doubt about gross errors takes away. */
  const double lost = 1 - lw_item_curvature(m->item + i) / e->weight[i];
  *value = lw_working_response(e, i);
  *var = 1 / m->precision[i] +
         (labels->robust ? lw_max(lost, 0) / e->weight[i] : 0);
  if (labels->table.item_start[i + 1] == j + 1 &&
      (labels->low == NULL || isfinite(labels->high[j] - labels->low[j]))) {
    const int k = labels->table.oracle[j];
    const double slope = lw_slope(m, e->theta, k);
    if (slope != 0)
      *value = (labels->table.value[j] - lw_label_bias(m, e->theta, j)) / slope;
  }
}
