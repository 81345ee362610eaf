#include "entry/entry.h"
#include "fit/engine.h"

static const double *optional_doubles(SEXP list, const char *name, R_xlen_t n) {
  SEXP x = lw_field(list, name);
  return Rf_isNull(x) ? NULL : lw_as_doubles(x, n);
}

static lw_labels as_labels(SEXP given, SEXP settings) {
  lw_labels labels = {.table = lw_as_label_table(given)};
  const int n = labels.table.n_labels;
  labels.low = optional_doubles(given, "low", n);
  labels.high = optional_doubles(given, "high", n);
  labels.weight = lw_as_doubles(lw_field(given, "weight"), n);
  labels.habit = optional_doubles(given, "habit", n);
  labels.z = lw_as_matrix(lw_field(given, "z"));
  labels.w = lw_as_matrix(lw_field(given, "w"));
  labels.of_item = lw_as_doubles(lw_field(given, "of_item"), labels.w.p);
  SEXP group = lw_field(given, "group"); /* 1 stands for none */
  labels.group = lw_as_positions(group, labels.table.n_oracles + 1);
  for (int k = 0; k < Rf_length(group); k++)
    labels.n_groups = lw_imax(labels.n_groups, labels.group[k]);
  labels.step = lw_as_doubles(lw_field(given, "step"), labels.table.n_oracles);
  labels.reference = (int)lw_number(given, "reference") - 1;
  labels.n_kinds = (int)lw_number(given, "n_kinds");
  SEXP kind = lw_field(given, "kind");
  labels.kind =
      labels.n_kinds > 0 ? lw_as_positions(kind, labels.n_kinds) : NULL;
  labels.bias = lw_number(settings, "bias") != 0;
  labels.slope = lw_number(settings, "slope") != 0;
  labels.robust = lw_number(settings, "robust") != 0;
  labels.shrink = lw_number(settings, "shrink") != 0;
  lw_require(
      labels.z.n == n && labels.w.n == n &&
          Rf_length(group) == labels.table.n_oracles &&
          (labels.n_groups == 0 || (!labels.robust && labels.low == NULL)) &&
          labels.reference < labels.table.n_oracles &&
          (labels.kind == NULL || Rf_length(kind) == n) &&
          (labels.low == NULL) == (labels.high == NULL) &&
          (labels.habit != NULL || !labels.robust) &&
          (labels.bias || !labels.slope),
      "settings that match the labels");
  return labels;
}

static lw_engine as_engine(SEXP given, SEXP mean, SEXP settings) {
  const lw_labels labels = as_labels(given, settings);
  const lw_label_table *table = &labels.table;
  lw_columns columns = {.x = lw_as_matrix(lw_field(mean, "x"))};
  const int n = columns.x.n, p = columns.x.p;
  columns.constant = lw_as_doubles(lw_field(mean, "constant"), p);
  columns.ridge = optional_doubles(mean, "ridge", (R_xlen_t)p * p);
  columns.offset = lw_as_doubles(lw_field(mean, "offset"), n);
  lw_require(n == table->n_items, "a row for every item");
  if (labels.robust && p > 0) {
    columns.given = lw_as_matrix(lw_field(mean, "columns"));
    lw_require(columns.given.n == n, "the original columns of each item");
  }
  return lw_engine_new(&labels, &columns, lw_number(settings, "most_share"),
                       (int)lw_number(settings, "max_iter"));
}

static lw_engine started_engine(SEXP given, SEXP mean, SEXP settings) {
  lw_engine e = as_engine(given, mean, settings);
  const lw_label_table *table = &e.model.labels.table;
  for (int i = 0; i < table->n_items; i++)
    lw_require(table->item_start[i + 1] > table->item_start[i],
               "a label for every item");
  for (int k = 0; k < table->n_oracles; k++)
    lw_require(lw_oracle_count(table, k) > 0, "a label from every oracle");
  lw_engine_start(&e);
  return e;
}

static void put_copy(SEXP out, const char *name, const double *x, int n) {
  lw_copy(x, n, lw_put_doubles(out, name, n));
}

static void put_oracles(SEXP out, const lw_engine *e) {
  const lw_label_model *m = &e->model;
  const int n = m->labels.table.n_oracles, q = m->labels.z.p;
  double *var = lw_put_doubles(out, "var", n);
  double *bias = lw_put_doubles(out, "bias", n);
  double *slope = lw_put_doubles(out, "slope", n);
  double *rate = lw_put_doubles(out, "rate", n);
  double *gamma = lw_put_matrix(out, "gamma", n, q);
  for (int k = 0; k < n; k++) {
    var[k] = lw_total_var(m, k);
    bias[k] = lw_bias(m, e->theta, k);
    slope[k] = lw_slope(m, e->theta, k);
    rate[k] = m->law[k].rate;
    for (int c = 0; c < q; c++)
      gamma[lw_at(k, c, n)] = e->theta[m->at.gamma + lw_at(k, c, n + 1)];
  }
  put_copy(out, "share", e->unit_share, n);
  put_copy(out, "origin_share", e->origin_share, n);
  double *var_se = lw_put_doubles(out, "var_se", n + 1);
  lw_variance_errors(m, e->theta, e->extra_var, var_se,
                     lw_put_doubles(out, "shrunk_by", n + 1));
}

/* The columns of `effect_se` are for the bias, the slope, and each column of w.
 */
static void put_effects(SEXP out, const lw_engine *e) {
  const lw_label_model *m = &e->model;
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles, count = labels->table.n_labels;
  double *effect = lw_put_matrix(out, "effect", n, labels->w.p);
  double *se = lw_put_matrix(out, "effect_se", n, 2 + labels->w.p);
  if (labels->bias)
    lw_effect_errors(m, e->theta, NULL, e->origin_share, se);
  if (labels->slope) {
    double *truth = lw_doubles(count);
    for (int j = 0; j < count; j++)
      truth[j] = m->item[labels->table.item[j]].posterior;
    lw_effect_errors(m, e->theta, truth, e->unit_share, se + n);
  }
  for (int c = 0; c < labels->w.p; c++) {
    lw_copy(e->theta + lw_column_at(m, m->at.effect, c, 0), n,
            effect + lw_at(0, c, n));
    lw_effect_errors(m, e->theta, labels->w.value + lw_at(0, c, count),
                     labels->of_item[c] > 0 ? e->origin_share : NULL,
                     se + lw_at(0, 2 + c, n));
  }
  double *shared = lw_put_doubles(out, "shared", labels->n_groups);
  double *shared_se = lw_put_doubles(out, "shared_se", labels->n_groups);
  for (int g = 0; g < labels->n_groups; g++) {
    shared[g] = exp(e->theta[m->at.shared + g]);
    shared_se[g] = shared[g] / sqrt(m->information[m->at.shared + g]);
  }
}

static void put_items(SEXP out, const lw_engine *e) {
  const lw_label_model *m = &e->model;
  const int n = m->labels.table.n_items;
  double *response = lw_put_doubles(out, "response", n);
  double *response_var = lw_put_doubles(out, "response_var", n);
  double *posterior = lw_put_doubles(out, "posterior", n);
  double *posterior_var = lw_put_doubles(out, "posterior_var", n);
  for (int i = 0; i < n; i++) {
    lw_item_estimate(e, i, response + i, response_var + i);
    posterior[i] = m->item[i].posterior;
    posterior_var[i] = m->item[i].posterior_var;
  }
  put_copy(out, "clean", m->clean, m->labels.table.n_labels);
  put_copy(out, "label_var", m->label_var, m->labels.table.n_labels);
  lw_put_number(out, "loglik", m->loglik);
}

#define ITEM_NAMES                                                             \
  "response", "response_var", "posterior", "posterior_var", "clean",           \
      "label_var", "loglik"

/* Not protected. Its `kernel` slot is left empty. */
static SEXP fit_result(lw_engine *e, lw_progress progress) {
  const char *names[] = {
      ITEM_NAMES,  "coef",         "theta",     "covariance", "model_var",
      "var",       "var_se",       "shrunk_by", "share",      "bias",
      "slope",     "slope_se",     "effect",    "effect_se",  "shared",
      "shared_se", "origin_share", "evidence",  "rate",       "gamma",
      "mean",      "iterations",   "converged", "kernel",     ""};
  const int p = e->columns.x.p;
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  put_copy(out, "coef", e->coef, p);
  put_copy(out, "theta", e->theta, e->model.at.size);
  put_copy(out, "mean", e->mean, e->columns.x.n);
  put_oracles(out, e);
  put_items(out, e);
  put_copy(out, "slope_se", e->slope_se, e->model.labels.table.n_oracles);
  put_effects(out, e);
  lw_copy(e->covariance, (ptrdiff_t)p * p,
          lw_put_matrix(out, "covariance", p, p));
  lw_put_number(out, "evidence",
                e->model.loglik + e->model.log_prior +
                    lw_occam_factor(&e->model));
  lw_put_number(out, "model_var", e->model.model_var);
  lw_put_number(out, "iterations", progress.iterations);
  lw_put_number(out, "converged", progress.converged);
  UNPROTECT(1);
  return out;
}

SEXP fit_linear(SEXP labels, SEXP columns, SEXP settings) {
  const double tol = lw_number(settings, "tol");
  lw_engine e = started_engine(labels, columns, settings);
  const double *extra_var =
      optional_doubles(columns, "extra_var", e.columns.x.n);
  if (extra_var != NULL)
    lw_copy(extra_var, e.columns.x.n, e.extra_var);
  const double *point = optional_doubles(settings, "point", e.size);
  const double *share = optional_doubles(
      settings, "share", 2 * (R_xlen_t)e.model.labels.table.n_oracles);
  lw_require((point == NULL) == (share == NULL), "a point with its shares");
  return fit_result(&e, lw_engine_solve(&e, point, share, tol));
}

/* The engine at a given point, which is the coefficients and then theta. */
SEXP evaluate_labels(SEXP labels, SEXP columns, SEXP settings, SEXP point,
                     SEXP extra_var) {
  lw_engine e = as_engine(labels, columns, settings);
  const int n = e.columns.x.n;
  lw_copy(lw_as_doubles(extra_var, n), n, e.extra_var);
  const char *names[] = {ITEM_NAMES, "loss", "gradient", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  double *gradient = lw_put_doubles(out, "gradient", e.size);
  lw_put_number(out, "loss",
                lw_engine_loss(&e, lw_as_doubles(point, e.size), gradient));
  put_items(out, &e);
  UNPROTECT(1);
  return out;
}
