#include "fit/engine.h"
#include "robust/mixture.h"

/* An oracle's start is drawn to the others' as by this many labels. */
#define PRIOR_LABELS 5.0

typedef struct {
  lw_engine *e;
  const lw_labels *labels;
  double *centre;              /* n_items: each item's middle label, as t */
  double *deviation, *own, *t; /* n_labels; the last two are scratch */
} start;

static double middle(const start *s, const double *x, int n) {
  if (s->labels->robust)
    return lw_median(x, n);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum / n;
}

/* The variance that squares[n] suggest. They are overwritten. Ties would make
 * their median zero, so they count only by their share. */
static double variance(const start *s, double *squares, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (squares[i] > 1e-24)
      squares[count++] = squares[i];
  if (count <= (s->labels->robust ? n / 8 : 0))
    return 0;
  return middle(s, squares, count) * count / n /
         (s->labels->robust ? lw_square(LW_NORMAL_MAD) : 1);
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
static void find_deviations(start *s) {
  const lw_engine *e = s->e;
  const lw_label_table *table = &s->labels->table;
  for (int i = 0; i < table->n_items; i++) {
    const int first = table->item_start[i],
              n = table->item_start[i + 1] - first;
    double *own = s->deviation + first;
    for (int j = 0; j < n; j++) {
      const int k = table->oracle[first + j];
      own[j] = (table->value[first + j] - lw_bias(&e->model, e->theta, k)) /
                   lw_slope(&e->model, e->theta, k) -
               e->columns.offset[i];
    }
    s->centre[i] = middle(s, own, n);
    for (int j = 0; j < n; j++)
      own[j] = (own[j] - (n > 1 ? s->centre[i] : e->mean[i])) *
               lw_slope(&e->model, e->theta, table->oracle[first + j]);
  }
}

/* Fits the regression to the items' middles. Returns the residual variance. */
static double start_regression(start *s) {
  lw_engine *e = s->e;
  const lw_matrix x = e->columns.x;
  double *residual = s->own;
  find_deviations(s);
  lw_wls_fit(&e->wls, lw_filled(x.n, 1), s->centre, e->coef, residual);
  if (s->labels->robust && x.p > 0 && x.n > x.p && e->columns.ridge == NULL) {
    const lw_regression problem = {
        x,    s->centre, lw_label_resolution(s->centre, x.n), 1e-2, 50,
        NULL, NULL};
    lw_mixture fit = lw_mixture_new(x);
    lw_fit_mixture(&problem, s->centre, e->columns.given, &fit);
    lw_copy(fit.coef, x.p, e->coef);
    lw_residuals(x, s->centre, e->coef, residual);
  }
  lw_times(x, e->coef, e->mean);
  for (int i = 0; i < x.n; i++)
    residual[i] *= residual[i];
  return variance(s, residual, x.n);
}

/* Centres x[n] on its median, and returns the median of what is left. */
static double centre_on_median(double *x, int n, double *median, double *work) {
  *median = lw_median(x, n);
  for (int j = 0; j < n; j++) {
    x[j] -= *median;
    work[j] = fabs(x[j]);
  }
  return lw_median(work, n);
}

/* From a slope of 1, an oracle who is reversed or on another scale would pass
 * for gross errors. Where the signs of its labels follow the items', plainly,
 * it starts from the ratio of their spreads. */
static void start_slopes(start *s) {
  lw_engine *e = s->e;
  const lw_label_table *table = &s->labels->table;
  for (int k = 0; k < table->n_oracles; k++) {
    const int n = gather(table, table->value, k, s->own);
    for (int j = 0; j < n; j++) {
      const int i = table->item[table->by_oracle[table->oracle_start[k] + j]];
      const bool alone = table->item_start[i + 1] - table->item_start[i] == 1;
      s->t[j] = e->columns.offset[i] + (alone ? e->mean[i] : s->centre[i]);
    }
    double label = 0, t = 0, agreeing = 0;
    const double spread = centre_on_median(s->own, n, &label, s->deviation);
    const double ratio = spread / centre_on_median(s->t, n, &t, s->deviation);
    for (int j = 0; j < n; j++)
      agreeing += (s->own[j] * s->t[j] > 0) - (s->own[j] * s->t[j] < 0);
    if (fabs(agreeing) > 3 * sqrt(n) && ratio > 0 && isfinite(ratio) &&
        (agreeing < 0 || fabs(log(ratio)) > 0.7)) {
      e->theta[e->model.at.slope + k] = copysign(ratio, agreeing) - 1;
      e->theta[e->model.at.bias + k] = label - copysign(ratio, agreeing) * t;
    }
  }
}

/* With gross errors, one or two labels do not show a bias. */
static void start_biases(start *s) {
  const lw_label_table *table = &s->labels->table;
  double *bias = s->e->theta + s->e->model.at.bias;
  for (int pass = 0; pass < 3; pass++) {
    find_deviations(s);
    for (int k = 0; k < table->n_oracles; k++)
      if (lw_oracle_count(table, k) > (s->labels->robust ? 2 : 0))
        bias[k] += middle(s, s->own, gather(table, s->deviation, k, s->own));
  }
  bias[table->n_oracles] = lw_median(bias, table->n_oracles);
}

/* Regresses the log squared deviations on each column of z, and divides them by
 * the result. */
static void start_noise_effects(start *s) {
  const lw_matrix z = s->labels->z;
  const int block = s->labels->table.n_oracles + 1;
  for (int c = 0; c < z.p; c++) {
    const double *column = z.value + lw_at(0, c, z.n);
    const double usual = lw_median(s->deviation, z.n) + LW_LEAST_VAR;
    double effect = 0;
    for (int j = 0; j < z.n; j++)
      if (s->deviation[j] > 1e-24)
        effect += column[j] * log(s->deviation[j] / usual) / z.n;
    lw_fill(s->e->theta + s->e->model.at.gamma + lw_at(0, c, block), block,
            effect);
    for (int j = 0; j < z.n; j++)
      s->deviation[j] *= exp(-effect * column[j]);
  }
}

/* From the squared deviations that lie beyond four typical sds. */
static void start_gross_errors(start *s) {
  const lw_label_table *table = &s->labels->table;
  const lw_layout at = s->e->model.at;
  int count = 0;
  for (int j = 0; j < table->n_labels; j++)
    if (s->deviation[j] > 16 * s->e->model.typical_var)
      s->own[count++] = s->deviation[j];
  const double rate = lw_min((count + 1.0) / (table->n_labels + 10), 0.3);
  lw_fill(s->e->theta + at.rate, table->n_oracles + 1, log(rate / (1 - rate)));
  lw_fill(s->e->theta + at.wide, table->n_oracles + 1,
          count > 0 ? log(lw_median(s->own, count)) : 0);
}

void lw_engine_start(lw_engine *e) {
  const void *mark = lw_mark();
  const lw_labels *labels = &e->model.labels;
  const lw_label_table *table = &labels->table;
  const int n = table->n_labels;
  start s = {e,
             labels,
             lw_doubles(table->n_items),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(labels->slope ? n : 0)};
  double between = start_regression(&s);
  if (labels->slope) {
    /* The mean of the labels would have the scale of the widest. */
    lw_labels by_medians = *labels;
    by_medians.robust = true;
    s.labels = &by_medians;
    find_deviations(&s);
    start_slopes(&s);
    s.labels = labels;
  }
  if (labels->bias) {
    start_biases(&s);
    between = start_regression(&s);
  }
  find_deviations(&s);
  for (int j = 0; j < n; j++) {
    const int i = table->item[j];
    const int count = table->item_start[i + 1] - table->item_start[i];
    s.deviation[j] *=
        s.deviation[j] * labels->weight[j] * count / lw_max(count - 1, 1);
  }
  start_noise_effects(&s);
  int repeated = 0;
  for (int j = 0; j < n; j++) {
    const int *item = table->item_start + table->item[j];
    if (item[1] - item[0] > 1 || !lw_overlap(&e->model))
      s.own[repeated++] = s.deviation[j];
  }
  double rounding = 0;
  for (int j = 0; j < n; j++)
    rounding += lw_rounding_var(labels, table->oracle[j]) / n;
  const double typical = lw_max(variance(&s, s.own, repeated), rounding);
  e->model.typical_var = typical;
  e->theta[e->model.at.sd + table->n_oracles] = log(typical);
  if (lw_overlap(&e->model))
    e->theta[0] = sqrt(lw_max(between - typical * table->n_items / n,
                              (between + typical) / 10));
  lw_fill(e->theta + e->model.at.shared, labels->n_groups, log(typical));
  if (labels->robust)
    start_gross_errors(&s);
  for (int k = 0; k < table->n_oracles; k++) {
    const int count = gather(table, s.deviation, k, s.own);
    const double own =
        count > 2 || !labels->robust ? variance(&s, s.own, count) : typical;
    e->theta[e->model.at.sd + k] =
        sqrt((count * own + PRIOR_LABELS * typical) / (count + PRIOR_LABELS) +
             typical / 10);
  }
  lw_release(mark);
}
