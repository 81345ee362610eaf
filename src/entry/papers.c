#include "entry/entry.h"
#include "papers/screening.h"
#include "papers/uspacor.h"

static lw_error_moments as_moments(SEXP settings) {
  return (lw_error_moments){.noise_sd = lw_number(settings, "noise_sd"),
                            .rate = lw_number(settings, "error_rate"),
                            .error_mean = lw_number(settings, "error_mean"),
                            .error_sd = lw_number(settings, "error_sd")};
}

static lw_paper_settings as_settings(SEXP settings) {
  return (lw_paper_settings){.errors = as_moments(settings),
                             .lambda = lw_number(settings, "lambda"),
                             .cutoff = lw_number(settings, "cutoff"),
                             .target_rate = lw_number(settings, "target_rate"),
                             .threshold = lw_number(settings, "threshold")};
}

static void put_settings(SEXP out, const lw_paper_settings *settings) {
  lw_put_number(out, "noise_sd", settings->errors.noise_sd);
  lw_put_number(out, "error_rate", settings->errors.rate);
  lw_put_number(out, "error_mean", settings->errors.error_mean);
  lw_put_number(out, "error_sd", settings->errors.error_sd);
  lw_put_number(out, "lambda", settings->lambda);
  lw_put_number(out, "cutoff", settings->cutoff);
  lw_put_number(out, "target_rate", settings->target_rate);
  lw_put_number(out, "threshold", settings->threshold);
}

typedef void paper_method(const lw_regression *problem,
                          lw_paper_settings *settings, lw_suppression *fit);

static void run_method(SEXP out, SEXP problem, SEXP given,
                       paper_method *method) {
  const lw_regression data = lw_as_regression(problem);
  lw_paper_settings settings = as_settings(given);
  lw_suppression fit = {.huber = lw_huber_new(data.x)};
  fit.coef = lw_put_doubles(out, "coef", data.x.p);
  fit.outlier = lw_put_doubles(out, "outlier", data.x.n);
  fit.weight = lw_put_doubles(out, "weight", data.x.n);
  method(&data, &settings, &fit);
  put_settings(out, &settings);
  lw_put_number(out, "iterations", fit.huber.iterations);
  lw_put_number(out, "converged", fit.huber.converged);
}

void suppress_l1(SEXP out, SEXP problem, SEXP settings) {
  run_method(out, problem, settings, lw_fit_l1);
}

void suppress_uspacor(SEXP out, SEXP problem, SEXP settings) {
  run_method(out, problem, settings, lw_fit_uspacor);
}

void screen_and_suppress(SEXP out, SEXP problem, SEXP settings) {
  run_method(out, problem, settings, lw_fit_screened);
}

void screen_labels(SEXP out, SEXP x, SEXP y, SEXP last_coef, SEXP last_outlier,
                   SEXP given) {
  const lw_matrix rows = lw_as_matrix(x);
  lw_require(rows.n > 0 && rows.p > 0, "a row and a column");
  const int n_last = Rf_length(last_outlier);
  const lw_last_round last = {.coef = lw_as_doubles(last_coef, rows.p),
                              .outlier = lw_as_doubles(last_outlier, n_last),
                              .n = n_last};
  lw_paper_settings settings = as_settings(given);
  lw_require(settings.errors.noise_sd > 0, "a noise sd");
  lw_screen_round(rows, lw_as_doubles(y, rows.n), &last, &settings,
                  lw_put_doubles(out, "keep", rows.n));
  put_settings(out, &settings);
}

void screening_threshold(SEXP out, SEXP settings) {
  const R_xlen_t n = Rf_xlength(lw_field(settings, "target_rate"));
  const double *target = lw_as_doubles(lw_field(settings, "target_rate"), n);
  const double *noise_sd = lw_as_doubles(lw_field(settings, "noise_sd"), n);
  const double *rate = lw_as_doubles(lw_field(settings, "error_rate"), n);
  const double *mean = lw_as_doubles(lw_field(settings, "error_mean"), n);
  const double *sd = lw_as_doubles(lw_field(settings, "error_sd"), n);
  double *threshold = lw_put_doubles(out, "", n);
  for (R_xlen_t i = 0; i < n; i++) {
    const lw_error_moments errors = {noise_sd[i], rate[i], mean[i], sd[i]};
    threshold[i] = lw_screening_threshold(&errors, target[i]);
    if (i % 1024 == 1023)
      lw_check_interrupt();
  }
}
