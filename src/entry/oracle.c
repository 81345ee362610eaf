#include "entry/entry.h"
#include "fit/gp_fit.h"
#include "numeric/columns.h"

static lw_oracle_data as_oracle_data(SEXP problem) {
  lw_oracle_data data = {.table = lw_as_label_table(problem)};
  const int n = data.table.n_labels;
  data.weight = lw_as_doubles(lw_field(problem, "weight"), n);
  data.log_weight = lw_as_doubles(lw_field(problem, "log_weight"), n);
  data.z = lw_as_matrix(lw_field(problem, "z"));
  data.x = lw_as_matrix(lw_field(problem, "x"));
  data.offset = lw_as_doubles(lw_field(problem, "offset"), data.table.n_items);
  SEXP ridge = lw_field(problem, "ridge");
  if (!Rf_isNull(ridge))
    data.ridge = lw_as_doubles(ridge, (R_xlen_t)data.x.p * data.x.p);
  data.bias = lw_number(problem, "bias") != 0;
  data.slope = lw_number(problem, "slope") != 0;
  data.robust = lw_number(problem, "robust") != 0;
  data.shrink = lw_number(problem, "shrink") != 0;
  data.reference = (int)lw_number(problem, "reference") - 1;
  if (data.robust && data.x.p > 0) {
    const lw_matrix columns = lw_as_matrix(lw_field(problem, "columns"));
    lw_require(columns.n == data.x.n, "the original columns of each item");
    double *distance = lw_doubles(columns.n);
    lw_row_distances(columns, distance);
    data.distance = distance;
  }
  data.resolution = lw_number(problem, "resolution");
  data.tol = lw_number(problem, "tol");
  data.max_iter = (int)lw_number(problem, "max_iter");
  lw_require(data.z.n == n && data.x.n == data.table.n_items &&
                 data.reference < data.table.n_oracles,
             "matrices and a reference that match the labels");
  for (int i = 0; i < data.table.n_items; i++)
    lw_require(data.table.item_start[i + 1] > data.table.item_start[i],
               "a label for every item");
  for (int k = 0; k < data.table.n_oracles; k++)
    lw_require(lw_oracle_count(&data.table, k) > 0,
               "a label from every oracle");
  return data;
}

static void put_copy(SEXP out, const char *name, const double *x, int n) {
  lw_copy(x, n, lw_put_doubles(out, name, n));
}

static void put_oracles(SEXP out, const lw_oracle_model *m) {
  const int n = m->data.table.n_oracles;
  double *var = lw_put_doubles(out, "var", n);
  double *bias = lw_put_doubles(out, "bias", n);
  double *slope = lw_put_doubles(out, "slope", n);
  double *rate = lw_put_doubles(out, "rate", n);
  for (int k = 0; k < n; k++) {
    var[k] = m->law[k].noise_var;
    bias[k] = lw_oracle_bias(m, m->theta, k);
    slope[k] = lw_oracle_slope(m, m->theta, k);
    rate[k] = m->law[k].rate;
  }
  put_copy(out, "gamma", m->theta + m->at.gamma, m->at.rate - m->at.gamma);
  put_copy(out, "root", m->theta + m->at.model_sd, n + 1);
  double *var_se = lw_put_doubles(out, "var_se", n + 1);
  lw_variance_errors(m, var_se, lw_put_doubles(out, "shrunk_by", n + 1));
}

static void put_items(SEXP out, const lw_oracle_model *m) {
  const int n = m->data.table.n_items;
  double *estimate = lw_put_doubles(out, "estimate", n);
  double *estimate_var = lw_put_doubles(out, "estimate_var", n);
  double *posterior = lw_put_doubles(out, "posterior", n);
  double *posterior_var = lw_put_doubles(out, "posterior_var", n);
  for (int i = 0; i < n; i++) {
    estimate[i] = m->item[i].estimate;
    estimate_var[i] = m->item[i].estimate_var;
    posterior[i] = m->item[i].posterior;
    posterior_var[i] = m->item[i].posterior_var;
  }
}

/* Not protected. Its `kernel` slot is left empty. */
static SEXP model_result(lw_oracle_model *m, SEXP problem,
                         lw_progress progress) {
  const char *names[] = {
      "coef",       "covariance",   "model_var",    "var",
      "var_se",     "shrunk_by",    "root",         "bias",
      "slope",      "slope_se",     "rate",         "gamma",
      "estimate",   "estimate_var", "posterior",    "posterior_var",
      "clean",      "label_var",    "label_weight", "loglik",
      "iterations", "converged",    "kernel",       ""};
  const int p = m->data.x.p, n = m->data.table.n_labels;
  const double *constant = lw_as_doubles(lw_field(problem, "constant"), p);
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  put_copy(out, "coef", m->theta, p);
  double *slope_se = lw_put_doubles(out, "slope_se", m->data.table.n_oracles);
  lw_oracle_covariance(m, constant, slope_se,
                       lw_put_matrix(out, "covariance", p, p));
  put_oracles(out, m);
  put_items(out, m);
  put_copy(out, "clean", m->label_clean, n);
  put_copy(out, "label_var", m->label_var, n);
  put_copy(out, "label_weight", m->label_weight, n);
  lw_put_number(out, "model_var", m->model_var);
  lw_put_number(out, "loglik", m->loglik);
  lw_put_number(out, "iterations", progress.iterations);
  lw_put_number(out, "converged", progress.converged);
  UNPROTECT(1);
  return out;
}

SEXP fit_oracle_lm(SEXP problem) {
  const lw_oracle_data data = as_oracle_data(problem);
  lw_oracle_model model = lw_oracle_model_new(&data);
  lw_oracle_start(&model);
  const lw_progress progress =
      lw_oracle_restart(&model, lw_oracle_fit(&model, data.tol));
  return model_result(&model, problem, progress);
}

static SEXP kernel_result(const lw_gp *gp) {
  const char *names[] = {"anchors",   "weights", "reduction", "bandwidth",
                         "amplitude", "centre",  "df",        ""};
  const lw_smoother *s = &gp->smoother;
  const lw_matrix anchors = s->basis.anchors;
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  lw_copy(anchors.value, (ptrdiff_t)anchors.n * anchors.p,
          lw_put_matrix(out, "anchors", anchors.n, anchors.p));
  double *weights = lw_put_matrix(out, "weights", anchors.n, 1);
  lw_smoother_export(s, gp->kernel.amplitude, weights,
                     lw_put_matrix(out, "reduction", anchors.n, anchors.n));

  lw_put_number(out, "bandwidth", gp->kernel.bandwidth);
  lw_put_number(out, "amplitude", gp->kernel.amplitude);
  lw_put_number(out, "centre", gp->centre);
  lw_put_number(out, "df", s->df);
  UNPROTECT(1);
  return out;
}

SEXP fit_oracle_gp(SEXP problem, SEXP kernel) {
  const lw_oracle_data data = as_oracle_data(problem);
  const lw_matrix points = lw_as_matrix(lw_field(kernel, "points"));
  const double bandwidth = lw_number(kernel, "bandwidth");
  const double amplitude = lw_number(kernel, "amplitude");
  const int rank = (int)lw_number(kernel, "rank");
  lw_require(data.x.p == 0 && points.n == data.x.n && points.p > 0 && rank > 0,
             "one point per item, and no linear columns");
  lw_gp gp = {.kernel = {bandwidth, isnan(amplitude) ? 1 : amplitude, 1,
                         !isnan(bandwidth), !isnan(amplitude)}};
  lw_oracle_model model = lw_oracle_model_new(&data);
  lw_oracle_start(&model);
  lw_oracle_fit(&model, 1e-2);
  lw_fit_gp(&model, points, rank, &gp);
  model.loglik = gp.loglik;
  SEXP out = PROTECT(model_result(&model, problem, gp.progress));
  SET_VECTOR_ELT(out, Rf_xlength(out) - 1, kernel_result(&gp));
  UNPROTECT(1);
  return out;
}

SEXP kernel_values(SEXP points, SEXP kernel, SEXP with_variance) {
  const lw_matrix x = lw_as_matrix(points);
  const lw_matrix anchors = lw_as_matrix(lw_field(kernel, "anchors"));
  const lw_matrix weights = lw_as_matrix(lw_field(kernel, "weights"));
  const lw_matrix reduction = lw_as_matrix(lw_field(kernel, "reduction"));
  const double bandwidth = lw_number(kernel, "bandwidth");
  lw_require(x.p == anchors.p && weights.n == anchors.n && weights.p == 1 &&
                 reduction.n == anchors.n && reduction.p == anchors.n,
             "a kernel fit that matches the points");
  const char *names[] = {"value", "reduction", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  lw_kernel_times(x, anchors, bandwidth, weights,
                  lw_put_doubles(out, "value", x.n));
  if (Rf_asLogical(with_variance) == 1)
    lw_kernel_forms(x, anchors, bandwidth, reduction,
                    lw_put_doubles(out, "reduction", x.n));
  UNPROTECT(1);
  return out;
}
