/* Setting the gradient of eq. 12 to zero gives eq. 14 to 16 and 28, and the
 * paper iterates those, which is the EM algorithm. Accelerated scoring reaches
 * the same point in far fewer steps. */
#include "fit/engine.h"

#include "numeric/fixed_point.h"

/* Labels at an end leave the coefficients open. In proportion to their share,
 * the level of the fitted values, and their spread about it, then have a normal
 * prior of this sd. */
#define OPEN_SD 3.0

/* Oracles that share an item each make up for the same residual, so their own
 * steps are shortened, unless they are taken jointly. */
#define ORACLE_STEP 0.8

lw_engine lw_engine_new(const lw_labels *labels, const lw_columns *columns) {
  const int n = columns->x.n, p = columns->x.p;
  lw_engine e = {.model = lw_label_model_new(labels),
                 .columns = *columns,
                 .coef = lw_doubles(p),
                 .fitted = lw_doubles(n),
                 .response = lw_doubles(n),
                 .noise = lw_doubles(n),
                 .weight = lw_doubles(n),
                 .residual = lw_doubles(n),
                 .left = lw_doubles(n),
                 .wls = lw_wls_new(columns->x)};
  e.size = e.model.size + 2 * n;
  e.model.theta = e.state = lw_doubles(e.size);
  e.mean = e.state + e.model.size;
  e.extra_var = e.mean + n;
  double *ridge = lw_doubles((ptrdiff_t)p * p);
  if (columns->ridge != NULL)
    lw_copy(columns->ridge, (ptrdiff_t)p * p, ridge);
  const double open = labels->shrink * labels->censored / lw_square(OPEN_SD);
  const double level = lw_dot(columns->constant, columns->constant, p) + 1e-9;
  const double slopes = lw_max(p - 1, 1);
  for (int j = 0; j < p; j++) {
    ridge[lw_at(j, j, p)] += open * slopes;
    lw_axpy(open * (1 - slopes) * columns->constant[j] / level,
            columns->constant, p, ridge + lw_at(0, j, p));
  }
  /* Differences say nothing on the mean of all the items, which is held at 0.
   */
  for (int j = 0; j < p && lw_is_coupled(labels); j++)
    lw_axpy(1e4 * n * columns->constant[j], columns->constant, p,
            ridge + lw_at(0, j, p));
  e.wls.ridge = ridge;
  return e;
}

double lw_item_variance(const lw_label_model *m, const double *x,
                        double *mean) {
  double total = 1e-300, sum = 0, squares = 0;
  for (int i = 0; i < m->labels.table.n_items; i++) {
    const double weight = m->heeded != NULL ? m->heeded[i] * m->sound[i] : 1;
    total += weight;
    sum += weight * x[i];
    squares += weight * lw_square(x[i]);
  }
  if (mean != NULL)
    *mean = sum / total;
  return lw_max(squares / total - lw_square(sum / total), 0);
}

void lw_engine_evaluate(lw_engine *e) {
  lw_label_model *m = &e->model;
  const int n = e->columns.x.n;
  lw_set_item_noise(m);
  const double var = lw_model_var(m);
  lw_evaluate_labels(m, e->mean, var, e->extra_var);
  for (int i = 0; i < n; i++) {
    const lw_item *item = m->item + i;
    const double own = 1 / (item->precision +
                            1e-7 / (m->var[m->labels.table.item_start[i]] + 1));
    e->noise[i] = (var + own) / (item->near + 1e-7 * (1 - item->near));
    e->weight[i] = 1 / e->noise[i];
    /* The normal label that would act on the mean as the item's labels do. */
    e->response[i] =
        e->mean[i] + item->by_mean * (e->noise[i] + e->extra_var[i]);
  }
  m->spread = var + lw_item_variance(m, e->mean, NULL);
}

/* Regresses the latest responses, less `shift` if that is not NULL. It then
 * keeps the latest weights. */
static void regress(lw_engine *e, const double *shift) {
  const void *mark = lw_mark();
  const lw_columns *columns = &e->columns;
  const int n = columns->x.n;
  double *target = lw_doubles(n);
  for (int i = 0; i < n; i++)
    e->residual[i] = target[i] =
        e->response[i] - (shift != NULL ? shift[i] : 0) - columns->offset[i];
  if (columns->x.p > 0 && shift == NULL) {
    lw_wls_factor(&e->wls, e->weight);
    if (e->model.labels.shrink)
      lw_wls_variances(&e->wls, e->left);
  }
  if (columns->x.p > 0) {
    lw_fill(e->coef, columns->x.p, 0);
    lw_wls_step(&e->wls, e->weight, target, e->coef, e->residual);
  }
  for (int i = 0; i < n; i++)
    e->fitted[i] = columns->offset[i] + (target[i] - e->residual[i]);
  lw_release(mark);
}

/* Fills mean[n_items] and extra_var[n_items] with the priors that the latest
 * regression gives. */
static void leave_out(const lw_engine *e, double *mean, double *extra_var) {
  const lw_label_model *m = &e->model;
  for (int i = 0; i < e->columns.x.n; i++) {
    /* An item that alone fixes a coefficient gets a wide, but finite, prior. */
    const double left =
        lw_min(e->left[i] / lw_max(1 - e->weight[i] * e->left[i], 1e-9),
               1e3 * (lw_model_var(m) + m->var[m->labels.table.item_start[i]]));
    mean[i] = e->fitted[i] - left * e->weight[i] * e->residual[i];
    extra_var[i] = e->columns.extra_var[i] + left;
  }
}

/* The lines were moved as if the regression would follow them. */
static void follow_lines(lw_engine *e, const double *step) {
  const lw_label_model *m = &e->model;
  const lw_label_table *table = &m->labels.table;
  const void *mark = lw_mark();
  double *shift = lw_doubles(table->n_items);
  double *weight = lw_scratch(table->n_labels, sizeof(double));
  lw_bias_weights(m, weight);
  for (int j = 0; j < table->n_labels; j++) {
    const int i = table->item[j], k = table->oracle[j];
    shift[i] += weight[j] * (step[lw_place(m, LW_BIAS, k)] +
                             step[lw_place(m, LW_SLOPE, k)] * e->mean[i]);
  }
  regress(e, shift);
  lw_release(mark);
}

/* Sets m->load to the part of each item's load that the regression leaves. */
static void net_loads(lw_engine *e) {
  lw_label_model *m = &e->model;
  const void *mark = lw_mark();
  const int n = e->columns.x.n;
  double *whole = lw_doubles(n);
  lw_item_loads(m, LW_BIAS, m->theta + lw_load_place(m, LW_BIAS), whole);
  lw_copy(whole, n, m->load);
  if (e->columns.x.p > 0)
    lw_wls_step(&e->wls, e->weight, whole, lw_doubles(e->columns.x.p), m->load);
  lw_release(mark);
}

static bool moves_jointly(const lw_label_model *m, int at) {
  const int block = at < lw_place(m, LW_BIAS, 0) ? LW_NOISE : LW_BIAS;
  return at >= lw_place(m, LW_NOISE, 0) && at < lw_place(m, LW_SLOPE, 0) &&
         lw_is_joint(m, block) && m->joint.teams.count == 1;
}

/* The label model's step. Returns its squared length in standard errors. */
static double step_labels(lw_engine *e, double *step, double *scale) {
  lw_label_model *m = &e->model;
  const void *mark = lw_mark();
  const int n = e->columns.x.n;
  double *weight = lw_doubles(n), squares = 0;
  for (int i = 0; i < n; i++)
    weight[i] = 1 / (e->noise[i] + e->columns.extra_var[i]);
  const lw_between between = {e->columns.x, e->wls.inverse, weight, e->residual,
                              lw_item_variance(m, e->fitted, NULL)};
  lw_label_step(m, &between, step, scale);
  for (int at = 0; at < m->size; at++) {
    /* The loads matter only as far as they move the oracles. */
    squares += (at < m->loads) * lw_square(step[at] * scale[at]);
    if (lw_overlap(m) &&
        (at < m->hardness || (at >= m->loads && m->joint.teams.count > 1)) &&
        !moves_jointly(m, at)) {
      step[at] *= ORACLE_STEP;
      scale[at] /= ORACLE_STEP;
    }
  }
  lw_release(mark);
  return squares;
}

/* Fills the step of the whole state, and returns its length in standard errors:
 * that of the regression, or of an average oracle. */
static double find_step(lw_engine *e, double *step, double *scale) {
  const int n = e->columns.x.n, first = e->model.size;
  regress(e, NULL);
  if (e->model.labels.assigned)
    net_loads(e);
  double all = step_labels(e, step, scale), squares = 0;
  if (lw_is_joint(&e->model, LW_BIAS) && e->columns.x.p > 0)
    follow_lines(e, step);
  leave_out(e, step + first, step + first + n);
  for (int i = 0; i < n; i++) {
    const double precision = 1 / (e->noise[i] + e->extra_var[i]);
    step[first + i] -= e->mean[i];
    step[first + n + i] -= e->extra_var[i];
    scale[first + i] = sqrt(precision);
    scale[first + n + i] = precision / sqrt(n);
    squares += lw_square(step[first + i]) * precision;
    all += lw_square(step[first + n + i] * scale[first + n + i]);
  }
  return sqrt(
      lw_max(squares, (all + squares) / e->model.labels.table.n_oracles));
}

lw_progress lw_engine_fit(lw_engine *e, double tol, int max_iter, bool warm) {
  const void *mark = lw_mark();
  const lw_label_model *m = &e->model;
  const int n = e->columns.x.n;
  /* The quadrature's own error is the least that can be told from zero. */
  if (m->labels.robust || m->labels.censored > 0 || lw_has_far_items(m))
    tol = lw_max(tol, 1e-6 * sqrt(n));
  lw_fixed_point iteration = lw_fixed_point_new(e->size, warm ? 1 : 3);
  double *step = lw_doubles(e->size), *scale = lw_doubles(e->size);
  lw_progress progress = {0, false};
  /* Messages and doubts are not part of the state; a few sweeps give them back.
   */
  for (int sweep = 0; sweep < 3 && warm && lw_is_coupled(&m->labels); sweep++) {
    lw_engine_evaluate(e);
    if (sweep == 1)
      find_step(e, step, scale);
  }
  for (;; progress.iterations++) {
    lw_engine_evaluate(e);
    const double length = isnan(lw_dot(e->weight, e->response, n))
                              ? NAN
                              : find_step(e, step, scale);
    progress.converged = length < tol;
    if (progress.converged || progress.iterations == max_iter || isnan(length))
      break;
    lw_advance(&iteration, step, scale, e->state);
    lw_bound_labels(&e->model);
    const double risen =
        lw_is_joint(m, LW_BIAS) ? lw_hold_origin(&e->model) : 0;
    for (int i = 0; i < n; i++) {
      e->mean[i] += (e->columns.x.p > 0) * risen;
      e->extra_var[i] = lw_max(e->extra_var[i], e->columns.extra_var[i]);
    }
    lw_check_interrupt();
  }
  if (lw_is_joint(m, LW_BIAS))
    regress(e, lw_doubles(n));
  lw_release(mark);
  return progress;
}

double lw_engine_restriction(const lw_engine *e) {
  double gain = 0;
  for (int i = 0; i < e->columns.x.n; i++) {
    const double left = e->extra_var[i] - e->columns.extra_var[i];
    const double var = e->noise[i] + e->columns.extra_var[i];
    gain +=
        (log1p(left / var) + left * lw_square(e->model.item[i].by_mean)) / 2;
  }
  return gain;
}

double lw_engine_load_gain(const lw_engine *e) {
  double gain = 0;
  for (int i = 0; i < e->columns.x.n; i++)
    gain += e->weight[i] * e->model.load[i] *
            (e->residual[i] - e->model.load[i] / 2);
  return gain;
}
