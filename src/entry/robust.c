#include "entry/entry.h"
#include "papers/suppression.h"
#include "robust/mixture.h"

static lw_regression as_regression(SEXP problem) {
  const lw_matrix x = lw_as_matrix(lw_field(problem, "x"));
  lw_require(x.n > 0 && x.p > 0, "a row and a column");
  return (lw_regression){.x = x,
                         .y = lw_as_doubles(lw_field(problem, "y"), x.n),
                         .resolution = lw_number(problem, "resolution"),
                         .tol = lw_number(problem, "tol"),
                         .max_iter = (int)lw_number(problem, "max_iter")};
}

SEXP fit_suppression(SEXP problem, SEXP method, SEXP settings) {
  void (*const fitters[])(const lw_regression *, lw_suppression_settings *,
                          lw_suppression *) = {lw_fit_screened, lw_fit_l1,
                                               lw_fit_uspacor};
  const lw_regression data = as_regression(problem);
  lw_require(Rf_length(method) == 1, "one method");
  lw_suppression_settings given = {
      {lw_number(settings, "error_rate"), lw_number(settings, "noise_sd"),
       lw_number(settings, "error_mean"), lw_number(settings, "error_sd")},
      lw_number(settings, "lambda"),
      lw_number(settings, "target_rate"),
      lw_number(settings, "threshold"),
      lw_number(settings, "cutoff")};
  const char *names[] = {
      "coef",       "outlier",   "weight", "error_rate",  "noise_sd",
      "error_mean", "error_sd",  "lambda", "target_rate", "threshold",
      "iterations", "converged", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  lw_suppression fit = {.huber = lw_huber_new(data.x)};
  fit.coef = lw_put_doubles(out, "coef", data.x.p);
  fit.outlier = lw_put_doubles(out, "outlier", data.x.n);
  fit.weight = lw_put_doubles(out, "weight", data.x.n);
  fitters[*lw_as_positions(method, 3)](&data, &given, &fit);
  lw_put_number(out, "error_rate", given.errors.rate);
  lw_put_number(out, "noise_sd", given.errors.noise_sd);
  lw_put_number(out, "error_mean", given.errors.error_mean);
  lw_put_number(out, "error_sd", given.errors.error_sd);
  lw_put_number(out, "lambda", given.lambda);
  lw_put_number(out, "target_rate", given.target_rate);
  lw_put_number(out, "threshold", given.threshold);
  lw_put_number(out, "iterations", fit.huber.iterations);
  lw_put_number(out, "converged", fit.huber.converged);
  UNPROTECT(1);
  return out;
}

SEXP fit_mixture(SEXP problem) {
  lw_regression data = as_regression(problem);
  const int n = data.x.n, p = data.x.p;
  if (Rf_length(lw_field(problem, "side")) > 0) {
    data.side = lw_as_doubles(lw_field(problem, "side"), n);
    data.limit = lw_as_doubles(lw_field(problem, "limit"), n);
  }
  const double *label = lw_as_doubles(lw_field(problem, "label"), n);
  const lw_matrix columns = lw_as_matrix(lw_field(problem, "columns"));
  lw_require(columns.n == n, "the original columns of each row");
  const char *names[] = {"coef",      "covariance", "probability", "rival",
                         "has_rival", "is_mixture", "sigma",       "df",
                         "loglik",    "iterations", "converged",   "misfit",
                         ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  lw_mixture fit = {.coef = lw_put_doubles(out, "coef", p)};
  fit.covariance = lw_put_matrix(out, "covariance", p, p);
  fit.probability = lw_put_doubles(out, "probability", n);
  fit.rival = lw_put_doubles(out, "rival", p);
  fit.take_rival = lw_number(problem, "alternative") != 0;
  lw_fit_mixture(&data, label, columns, &fit);
  lw_put_number(out, "misfit", fit.misfit);
  lw_put_number(out, "has_rival", fit.has_rival);

  lw_put_number(out, "is_mixture", fit.has_errors);
  lw_put_number(out, "sigma", fit.sigma);
  lw_put_number(out, "df", fit.df);
  lw_put_number(out, "loglik", fit.loglik);
  lw_put_number(out, "iterations", fit.iterations);
  lw_put_number(out, "converged", fit.converged);
  UNPROTECT(1);
  return out;
}
