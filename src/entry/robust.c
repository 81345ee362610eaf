#include "entry/entry.h"
#include "robust/mixture.h"

void fit_mixture(SEXP out, SEXP problem) {
  lw_regression data = lw_as_regression(problem);
  const int n = data.x.n, p = data.x.p;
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
