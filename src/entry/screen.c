#include "screen/screen.h"
#include "entry/entry.h"
#include "fit/line.h"

void screen_line(SEXP out, SEXP given) {
  lw_screening problem = {.x = lw_as_matrix(lw_field(given, "x")),
                          .columns = lw_as_matrix(lw_field(given, "columns")),
                          .resolution = lw_number(given, "resolution")};
  const int n = problem.x.n;
  lw_require(n > 0 && problem.x.p > 0 && problem.columns.n == n,
             "the original columns of each row");
  problem.y = lw_as_doubles(lw_field(given, "y"), n);
  problem.label = lw_as_doubles(lw_field(given, "label"), n);
  problem.precision = lw_as_doubles(lw_field(given, "precision"), n);
  problem.side = lw_optional_doubles(given, "side", n);
  problem.prone = problem.movable = lw_as_doubles(lw_field(given, "prone"), n);
  const lw_verdict verdict = lw_screen(&problem);
  lw_copy(verdict.sound, n, lw_put_doubles(out, "sound", n));
  lw_copy(verdict.weight, n, lw_put_doubles(out, "weight", n));
  lw_copy(verdict.sway, n, lw_put_doubles(out, "sway", n));
  if (verdict.other != NULL) {
    lw_verdict other = {.sound = verdict.other};
    lw_weigh_labels(&problem, &other);
    lw_copy(other.sound, n, lw_put_doubles(out, "other", n));
    lw_copy(other.weight, n, lw_put_doubles(out, "other_weight", n));
  }
  lw_put_number(out, "foretold", verdict.foretold);
  lw_put_number(out, "misfit", verdict.misfit);
  lw_put_number(out, "rounds", verdict.rounds);
}

/* Least squares with a verdict's weights. Without its `sway`, only the
 * coefficients are wanted. */
void fit_line(SEXP out, SEXP problem, SEXP verdict) {
  const lw_regression data = lw_as_regression(problem);
  const int n = data.x.n, p = data.x.p;
  const double *weight = lw_as_doubles(lw_field(verdict, "weight"), n);
  const double *sway = lw_optional_doubles(verdict, "sway", n);
  lw_squares fit = lw_squares_new(data.x);
  lw_least_squares(&data, weight, &fit);
  lw_copy(fit.coef, p, lw_put_doubles(out, "coef", p));
  if (sway == NULL)
    return;
  const double *sound = lw_as_doubles(lw_field(verdict, "sound"), n);
  double *covariance = lw_put_matrix(out, "covariance", p, p);
  lw_squares_covariance(&data, weight, &fit, true, covariance);
  lw_add_flag_doubt(sound, sway, &fit, covariance);
  lw_put_number(out, "sigma", fit.sigma);
  lw_put_number(out, "df", fit.df);
  lw_put_number(out, "loglik", lw_line_loglik(&data, sound, weight, &fit));
}
