#include "entry/entry.h"
#include "family/family.h"
#include "fit/engine.h"

static lw_labels as_labels(SEXP given, SEXP spec) {
  static const lw_family *const families[] = {&lw_numbers, &lw_grades,
                                              &lw_comparisons};
  lw_labels labels = {.table = lw_as_label_table(given)};
  const lw_label_table *table = &labels.table;
  const int n = table->n_labels;
  const int known = sizeof families / sizeof families[0];
  labels.family = families[*lw_as_positions(lw_field(given, "family"), known)];
  labels.code = lw_optional_doubles(given, "code", n);
  const bool coupled = lw_is_coupled(&labels);
  if (coupled) {
    SEXP partner = lw_field(given, "partner");
    lw_require(Rf_length(partner) == n, "a partner for every label");
    labels.partner = lw_as_positions(partner, n);
  }
  SEXP own = lw_field(given, "own");
  labels.n_own = Rf_length(own);
  labels.own = lw_as_doubles(own, labels.n_own);
  labels.censored = lw_number(given, "censored");
  labels.overlap = lw_number(given, "overlap") != 0;
  labels.noise = lw_number(given, "noise") != 0;
  labels.weight = lw_as_doubles(lw_field(given, "weight"), n);
  labels.gross = lw_as_doubles(lw_field(given, "gross"), n);
  if (labels.family->measured) {
    labels.resolution = lw_number(given, "resolution");
    labels.given = lw_as_doubles(lw_field(given, "given"), n);
    labels.ends =
        lw_as_doubles(lw_field(given, "ends"), lw_at(0, 2, table->n_oracles));
  }
  labels.stuck = lw_optional_doubles(given, "stuck", n);
  labels.coarser = lw_optional_doubles(given, "coarser", n);
  labels.limited = lw_optional_doubles(given, "limited", n);
  labels.fixed = lw_optional_doubles(given, "fixed", table->n_oracles);
  labels.spike = lw_optional_doubles(given, "spike", n);
  labels.rounding =
      lw_as_doubles(lw_field(given, "rounding"), table->n_oracles);
  labels.least = lw_as_doubles(lw_field(given, "least"), table->n_oracles);
  const double *unseen =
      lw_as_doubles(lw_field(given, "unseen"), table->n_oracles);
  for (int k = 0; k < table->n_oracles; k++)
    labels.least_model_var = lw_max(labels.least_model_var, unseen[k]);
  labels.modelled = lw_optional_doubles(given, "modelled", table->n_oracles);
  labels.carries = lw_as_doubles(lw_field(given, "carries"), table->n_oracles);
  SEXP team = lw_field(given, "team");
  lw_require(Rf_length(team) == table->n_oracles, "a team for every oracle");
  labels.teams =
      lw_seat_teams(lw_as_positions(team, table->n_oracles), table->n_oracles);
  labels.load_weight =
      lw_as_doubles(lw_field(given, "load_weight"), table->n_oracles);
  labels.z = lw_as_matrix(lw_field(given, "z"));
  labels.w = lw_as_matrix(lw_field(given, "w"));
  labels.of_item = lw_as_doubles(lw_field(given, "of_item"), labels.w.p);
  SEXP group = lw_field(given, "group"), shared = lw_field(given, "shared");
  labels.n_groups = Rf_length(shared);
  labels.shared = lw_as_doubles(shared, labels.n_groups);
  labels.group = lw_as_positions(group, labels.n_groups + 1); /* 1: none */
  labels.reference = (int)lw_number(given, "reference") - 1;
  labels.bias = lw_number(spec, "bias") != 0;
  labels.slope = lw_number(spec, "slope") != 0;
  labels.robust = lw_number(spec, "robust") != 0;
  labels.shrink = lw_number(spec, "shrink") != 0;
  labels.assigned = lw_number(spec, "assigned") != 0 && labels.shrink &&
                    !coupled && table->n_oracles > 1;
  labels.trust = lw_optional_doubles(given, "trust", table->n_oracles);
  labels.levelled = lw_number(spec, "levelled") != 0 &&
                    labels.family->measured && labels.overlap;
  labels.repeats = lw_optional_doubles(given, "repeats", n);
  if (labels.repeats != NULL)
    labels.repeat_var = lw_as_doubles(lw_field(given, "repeat_var"), n);
  lw_require(labels.z.n == n && labels.w.n == n &&
                 Rf_length(group) == table->n_oracles &&
                 labels.reference < table->n_oracles &&
                 (labels.bias || !labels.slope || coupled) &&
                 (labels.limited == NULL || labels.code != NULL) &&
                 (labels.family->measured ? labels.stuck : labels.code) != NULL,
             "a spec that matches the labels");
  for (int i = 0; i < table->n_items; i++)
    lw_require(table->item_start[i + 1] > table->item_start[i],
               "a label for every item");
  for (int k = 0; k < table->n_oracles; k++)
    lw_require(lw_oracle_count(table, k) > 0, "a label from every oracle");
  return labels;
}

static lw_engine as_engine(SEXP given, SEXP mean, SEXP spec) {
  const lw_labels labels = as_labels(given, spec);
  lw_columns columns = {.x = lw_as_matrix(lw_field(mean, "x")),
                        .given = lw_as_matrix(lw_field(mean, "columns"))};
  const int n = columns.x.n, p = columns.x.p;
  columns.constant = lw_as_doubles(lw_field(mean, "constant"), p);
  columns.ridge = lw_optional_doubles(mean, "ridge", (R_xlen_t)p * p);
  columns.offset = lw_as_doubles(lw_field(mean, "offset"), n);
  columns.extra_var = lw_as_doubles(lw_field(mean, "extra_var"), n);
  lw_require(n == labels.table.n_items && columns.given.n == n,
             "a row for every item");
  return lw_engine_new(&labels, &columns);
}

static void take(SEXP list, const char *name, int n, double *out) {
  lw_copy(lw_as_doubles(lw_field(list, name), n), n, out);
}

/* Columns without coefficients give the items' priors as they are. */
static void resume(lw_engine *e, SEXP found) {
  lw_label_model *m = &e->model;
  const int n = e->columns.x.n;
  take(found, "state", e->size, e->state);
  if (m->labels.robust && m->labels.family->measured)
    m->sound = lw_optional_doubles(found, "sound", n);
  if (m->sound != NULL)
    m->heeded = lw_as_doubles(lw_field(found, "heeded"), n);
  if (e->columns.x.p == 0) {
    lw_copy(e->columns.offset, n, e->mean);
    lw_copy(e->columns.extra_var, n, e->extra_var);
  }
}

static void put_copy(SEXP out, const char *name, const double *x, int n) {
  lw_copy(x, n, lw_put_doubles(out, name, n));
}

static void put_hardness(SEXP out, const lw_label_model *m) {
  double *hardness = lw_put_doubles(out, "hardness", m->labels.table.n_items);
  for (int i = 0; i < m->labels.table.n_items; i++)
    hardness[i] = lw_whole_hardness(m, i);
}

/* The iteration, from `start` if that is an earlier result. */
void fit_labels(SEXP out, SEXP labels, SEXP columns, SEXP spec, SEXP start) {
  lw_engine e = as_engine(labels, columns, spec);
  lw_label_model *m = &e.model;
  const int n = e.columns.x.n;
  if (Rf_isNull(start))
    lw_engine_start(&e);
  else
    resume(&e, start);
  for (int g = 0; g < m->labels.n_groups; g++)
    if (!isnan(m->labels.shared[g]))
      m->theta[LW_SHARED + g] = log(m->labels.shared[g]) / 2;
  const double tol = lw_number(spec, "tol");
  const int max_iter = (int)lw_number(spec, "max_iter");
  lw_progress progress = lw_engine_fit(&e, tol, max_iter, !Rf_isNull(start));
  if (m->labels.robust && m->labels.family->measured &&
      lw_number(spec, "screened") != 0 && isfinite(m->sum.loglik)) {
    lw_verdict verdict;
    if (lw_screen_items(&e, &verdict)) {
      const int before = progress.iterations;
      progress = lw_engine_fit(&e, tol, max_iter, false);
      progress.iterations += before;
    }
    put_copy(out, "sound", verdict.sound, n);
    put_copy(out, "heeded", verdict.weight, n);
    put_copy(out, "sway", verdict.sway, n);
    if (verdict.other != NULL)
      put_copy(out, "other", verdict.other, n);
  }
  put_copy(out, "state", e.state, e.size);
  put_copy(out, "coef", e.coef, e.columns.x.p);
  put_copy(out, "mean", e.fitted, n);
  put_copy(out, "prior_mean", e.mean, n);
  put_copy(out, "extra_var", e.extra_var, n);
  put_copy(out, "response", e.response, n);
  put_copy(out, "noise", e.noise, n);
  lw_put_number(out, "model_var", lw_overlap(m) ? lw_model_var(m) : 0);
  put_copy(out, "own", lw_own(m), m->labels.n_own);
  put_copy(out, "scatter", m->scatter, n);
  put_copy(out, "scatter_df", m->scatter_df, n);
  put_copy(out, "clean", m->clean, m->labels.table.n_labels);
  put_copy(out, "precision", m->precision, m->labels.table.n_labels);
  put_copy(out, "label_var", m->var, m->labels.table.n_labels);
  put_copy(out, "share", m->share, m->labels.table.n_oracles);
  put_copy(out, "slope", lw_values(m, LW_SLOPE), m->labels.table.n_oracles);
  double *bias = lw_put_doubles(out, "label_bias", m->labels.table.n_labels);
  for (int j = 0; j < m->labels.table.n_labels; j++)
    bias[j] = lw_label_bias(m, j);
  put_hardness(out, m);
  double *agreement = lw_put_doubles(out, "agreement", n);
  double *shape = lw_put_doubles(out, "shape", n), loglik = m->sum.loglik;
  for (int i = 0; i < n; i++) {
    const double hardness = lw_hardness_loglik(m, i);
    shape[i] = lw_item_shape(&e, i);
    agreement[i] = m->item[i].loglik + hardness - shape[i];
    loglik += hardness;
  }
  lw_put_number(out, "loglik", loglik);
  lw_put_number(out, "complexity", lw_complexity(m));
  lw_put_number(out, "iterations", progress.iterations);
  lw_put_number(out, "converged", progress.converged);
}

/* The log-likelihood at a state, with its scores by theta and by the means. */
void evaluate_labels(SEXP out, SEXP labels, SEXP columns, SEXP spec,
                     SEXP found) {
  lw_engine e = as_engine(labels, columns, spec);
  const lw_label_model *m = &e.model;
  const int n = e.columns.x.n;
  resume(&e, found);
  lw_engine_evaluate(&e);
  lw_put_number(out, "loglik", m->sum.loglik);
  put_copy(out, "score", m->sum.score, m->hardness);
  double *by_mean = lw_put_doubles(out, "by_mean", n);
  double *posterior = lw_put_doubles(out, "posterior", n);
  for (int i = 0; i < n; i++) {
    by_mean[i] = m->item[i].by_mean;
    posterior[i] = m->item[i].posterior;
  }
}

/* Matrices with a row for each oracle, and a column for each block. Returns the
 * variance of t's origin, and sets that of its unit. */
static double put_oracles(SEXP out, const lw_label_model *m, double *scale) {
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles;
  double *value = lw_put_matrix(out, "oracles", n, m->n_blocks);
  double *se = lw_put_matrix(out, "oracle_se", n, m->n_blocks);
  lw_fill(se, lw_at(0, m->n_blocks, n), 0);
  double *used = lw_put_doubles(out, "used", m->n_blocks);
  for (int block = 0; block < m->n_blocks; block++) {
    const int first = lw_place(m, block, 0);
    lw_copy(m->theta + first, n, value + lw_at(0, block, n));
    for (int at = first; at < first + n; at++)
      used[block] += lw_min(m->doubt[at] * m->sum.information[at], 1);
  }
  for (int c = 0; c < labels->w.p; c++)
    lw_effect_errors(m, LW_EFFECT + c, labels->of_item[c] > 0,
                     se + lw_at(0, LW_EFFECT + c, n));
  double *shared = lw_put_doubles(out, "shared", labels->n_groups);
  double *shared_se = lw_put_doubles(out, "shared_se", labels->n_groups);
  for (int g = 0; g < labels->n_groups; g++) {
    shared[g] = exp(2 * m->theta[LW_SHARED + g]);
    shared_se[g] = 2 * shared[g] / sqrt(m->sum.information[LW_SHARED + g]);
  }
  *scale = labels->slope
               ? lw_effect_errors(m, LW_SLOPE, true, se + lw_at(0, LW_SLOPE, n))
               : 0;
  return labels->bias ? lw_effect_errors(m, LW_BIAS, !lw_is_coupled(labels),
                                         se + lw_at(0, LW_BIAS, n))
                      : 0;
}

static void put_beliefs(SEXP out, lw_engine *e, const double *marginal,
                        double misfit) {
  const int n = e->columns.x.n;
  lw_beliefs beliefs = {lw_put_doubles(out, "estimate", n),
                        lw_put_doubles(out, "estimate_var", n),
                        lw_put_doubles(out, "posterior", n),
                        lw_put_doubles(out, "posterior_var", n), misfit};
  lw_engine_beliefs(e, marginal, &beliefs);
  lw_put_number(out, "misfit", beliefs.misfit);
  lw_bias_weights(&e->model, lw_put_doubles(out, "bias_weight",
                                            e->model.labels.table.n_labels));
  if (e->model.labels.family != &lw_grades || !e->model.labels.overlap ||
      !e->model.labels.assigned)
    return;
  double *chance = lw_put_doubles(out, "far", n);
  double *mean = lw_put_doubles(out, "far_mean", n);
  lw_far_beliefs(e, marginal, chance, mean, lw_put_doubles(out, "far_sd", n));
}

static void put_bias_covariance(SEXP out, const lw_label_model *m) {
  const lw_team_covariance c = lw_bias_covariance(m);
  lw_put_positions(out, "team", c.team, c.n_oracles);
  lw_put_positions(out, "seat", c.seat, c.n_oracles);
  lw_copy(c.cell, lw_at(0, c.n_oracles, c.most),
          lw_put_matrix(out, "cell", c.most, c.n_oracles));
  put_copy(out, "origin", c.share, c.n_oracles);
}

/* All that is reported of a fitted state. */
void describe_labels(SEXP out, SEXP labels, SEXP columns, SEXP spec,
                     SEXP found) {
  lw_engine e = as_engine(labels, columns, spec);
  lw_label_model *m = &e.model;
  const lw_label_table *table = &m->labels.table;
  const int p = e.columns.x.p;
  resume(&e, found);
  lw_describe_jointly(m);
  lw_engine_fit(&e, 0, 0, true);
  if (lw_is_joint(m, LW_BIAS))
    put_bias_covariance(out, m);
  lw_average_noise(m, lw_put_doubles(out, "averaged", 2));
  double *noise_load = lw_put_doubles(out, "noise_load", table->n_oracles);
  lw_copy(m->theta + lw_load_place(m, LW_NOISE), table->n_oracles, noise_load);
  lw_centre_noise_loads(m, noise_load);
  double *gauge = lw_put_doubles(out, "gauge_var", 2);
  gauge[0] = put_oracles(out, m, gauge + 1) * !lw_is_coupled(&m->labels);
  double *var_se = lw_put_doubles(out, "var_se", table->n_oracles + 1);
  lw_variance_errors(m, e.extra_var, var_se,
                     lw_put_doubles(out, "shrunk_by", table->n_oracles + 1));
  put_copy(out, "lift", m->lift, table->n_oracles + 1);
  put_copy(out, "doubt", m->doubt, m->hardness);
  lw_put_number(out, "ease", lw_hardness_ease(m, m->theta[LW_HARD]));
  double *marginal = lw_put_doubles(out, "marginal", 2);
  lw_marginal_prior(&e, marginal);
  put_copy(out, "label_var", m->var, table->n_labels);
  put_copy(out, "label_share", m->label_share, table->n_oracles);
  put_copy(out, "level_noise", m->level_noise, table->n_items);
  put_copy(out, "knots", lw_knots(m), LW_KNOTS);
  put_copy(out, "steps", m->theta + m->steps, LW_KNOTS - 1);
  lw_put_number(out, "usual_level_noise", m->usual_level_noise);
  lw_put_number(out, "hard_df", 1 / m->theta[LW_HARD]);
  lw_put_number(out, "load_gain", lw_engine_load_gain(&e));
  lw_put_number(out, "restriction", lw_engine_restriction(&e));
  if (p > 0) {
    lw_engine_bias_covariance(&e, lw_put_matrix(out, "bias_covariance", p, p));
    lw_engine_covariance(&e, gauge[0], gauge[1],
                         lw_put_matrix(out, "covariance", p, p));
  }
  put_beliefs(out, &e, marginal, 0);
}

/* The beliefs about new items, under the parameters of an earlier fit. */
void score_labels(SEXP out, SEXP labels, SEXP columns, SEXP spec, SEXP frozen) {
  lw_engine e = as_engine(labels, columns, spec);
  lw_label_model *m = &e.model;
  const int n = e.columns.x.n, k = m->labels.table.n_oracles;
  lw_require(e.columns.x.p == 0, "the items' prior means as an offset");
  lw_engine_start(&e);
  take(frozen, "theta", m->hardness, m->theta);
  take(frozen, "doubt", m->hardness, m->doubt);
  take(frozen, "lift", k + 1, m->lift);
  take(frozen, "noise_load", k, m->theta + lw_load_place(m, LW_NOISE));
  take(frozen, "label_share", k, m->label_share);
  if (m->labels.levelled) {
    take(frozen, "knots", LW_KNOTS, lw_knots(m));
    take(frozen, "steps", LW_KNOTS - 1, m->theta + m->steps);
    m->usual_level_noise = lw_number(frozen, "usual_level_noise");
    m->labels.family->find_levels(m, e.columns.offset);
  }
  m->frozen = true;
  lw_settle_items(&e, lw_number(frozen, "ease"));
  put_copy(out, "clean", m->clean, m->labels.table.n_labels);
  put_hardness(out, m);
  put_copy(out, "scatter_df", m->scatter_df, n);
  put_beliefs(out, &e, lw_as_doubles(lw_field(frozen, "marginal"), 2),
              lw_number(frozen, "misfit"));
}
