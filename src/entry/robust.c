#include "entry/entry.h"
#include "mean/huber.h"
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

void solve_huber(SEXP out, SEXP problem, SEXP penalty, SEXP width) {
  const lw_regression data = as_regression(problem);
  lw_huber fit = {.coef = lw_put_doubles(out, "coef", data.x.p)};
  fit.residual = lw_put_doubles(out, "residual", data.x.n);
  fit.dual = lw_put_doubles(out, "dual", data.x.n);
  lw_huber_solve(&data, lw_as_doubles(penalty, data.x.n), Rf_asReal(width),
                 &fit);
  lw_put_number(out, "iterations", fit.iterations);
  lw_put_number(out, "converged", fit.converged);
}

void fit_mixture(SEXP out, SEXP problem) {
  lw_regression data = as_regression(problem);
  const int n = data.x.n, p = data.x.p;
  if (Rf_length(lw_field(problem, "side")) > 0) {
    data.side = lw_as_doubles(lw_field(problem, "side"), n);
    data.limit = lw_as_doubles(lw_field(problem, "limit"), n);
  }
  const double *label = lw_as_doubles(lw_field(problem, "label"), n);
  const lw_matrix columns = lw_as_matrix(lw_field(problem, "columns"));
  lw_require(columns.n == n, "the original columns of each row");
  lw_mixture fit = {.coef = lw_put_doubles(out, "coef", p)};
  fit.covariance = lw_put_matrix(out, "covariance", p, p);
  lw_fill(fit.covariance, lw_at(0, p, p), 0);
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
}
