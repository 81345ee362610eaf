#include "fit/regress.h"
#include "entry/entry.h"

void regress_items(SEXP out, SEXP items, SEXP labels) {
  lw_item_regression problem = {.values = lw_as_regression(items),
                                .labels = lw_as_label_table(labels)};
  const int n = problem.values.x.n, p = problem.values.x.p;
  const int k = problem.labels.n_oracles;
  lw_require(problem.labels.n_items == n, "a row for every item");
  problem.ridge = lw_optional_doubles(items, "ridge", lw_at(0, p, p));
  problem.constant = lw_as_doubles(lw_field(items, "constant"), p);
  problem.sound = lw_as_doubles(lw_field(items, "sound"), n);
  problem.chance = lw_optional_doubles(items, "chance", n);
  if (problem.chance != NULL)
    problem.sway = lw_as_doubles(lw_field(items, "sway"), n);
  problem.var = lw_as_doubles(lw_field(items, "var"), n);
  problem.usual_var = lw_as_doubles(lw_field(items, "usual_var"), n);
  problem.model_var = lw_number(items, "model_var");
  problem.sandwich = lw_number(items, "sandwich") != 0;
  problem.slope = lw_as_doubles(lw_field(labels, "slope"), k);
  problem.unseen = lw_as_doubles(lw_field(labels, "unseen"), k);
  problem.trust = lw_optional_doubles(labels, "trust", k);
  lw_team_covariance biases;
  if (!Rf_isNull(lw_field(labels, "biases"))) {
    biases = lw_as_covariance(lw_field(labels, "biases"), k);
    problem.biases = &biases;
  }
  lw_regressed_items fit = {.weight = lw_put_doubles(out, "weight", n)};
  fit.residual = lw_put_doubles(out, "residual", n);
  fit.worth = lw_put_doubles(out, "worth", k);
  fit.covariance = lw_put_matrix(out, "covariance", p, p);
  fit.doubt = lw_put_matrix(out, "bias_covariance", p, p);
  lw_regress_items(&problem, &fit);
  lw_copy(fit.line.coef, p, lw_put_doubles(out, "coef", p));
  lw_put_number(out, "model_var", fit.model_var);
}
