/* What a fitted engine believes of each item. */
#include "fit/engine.h"

/* An item whose labels say next to nothing counts as if they had this share of
 * the precision that they seem to, or of the prior's if that is less. */
#define LEAST_SHARE 0.25

double lw_item_shape(const lw_engine *e, int i) {
  const lw_label_model *m = &e->model;
  const lw_item *item = m->item + i;
  const lw_item_prior prior = lw_prior_of(m, i, e->mean[i], m->prior_var[i]);
  const double noise = m->var[m->labels.table.item_start[i]];
  const double own = 1 / (item->precision + 0.01 / (prior.var + noise));
  const double value = item->posterior + item->by_mean * own;
  return log(lw_prior_density(&prior, value, own));
}

/* Whether all of item i's labels state a limit on the same side. */
static bool only_limits(const lw_label_model *m, int i) {
  const lw_labels *labels = &m->labels;
  const int first = labels->table.item_start[i],
            n = lw_item_count(&labels->table, i);
  double sides = 0;
  for (int j = first; j < first + n && labels->limited != NULL; j++)
    sides += labels->limited[j] * labels->code[j];
  return fabs(sides) == n;
}

/* Takes the prior's pull out of item i's posterior. For normal labels that
 * leaves their weighted mean, eq. 16. One label is its own estimate. Labels
 * that only order or bound the items keep the pull. */
static void own_estimate(const lw_label_model *m, int i, double mean,
                         double var, lw_beliefs *out) {
  const lw_label_table *table = &m->labels.table;
  const lw_item *item = m->item + i;
  const int first = table->item_start[i], last = table->item_start[i + 1];
  double seeming = 0;
  for (int j = first; j < last; j++)
    seeming += 1 / m->var[j];
  const double precision =
      lw_max(item->precision, LEAST_SHARE * lw_min(seeming, 1 / var));
  const double kept =
      !m->labels.family->measured || only_limits(m, i)
          ? 1
          : (1 - item->near + var * precision) / (1 + var * precision);
  out->estimate[i] = mean + (item->posterior - mean) / kept;
  out->estimate_var[i] = item->posterior_var / kept;
  /* Labels at an end say how far inside it their item can lie. */
  if (m->labels.levelled && lw_level_known(m, i) == 0 && !only_limits(m, i))
    out->estimate_var[i] =
        lw_min(out->estimate_var[i],
               lw_square(fabs(out->estimate[i] - lw_levels(m)[i]) / 2 +
                         sqrt(4 / seeming)));
  if (last - first > 1)
    return;
  lw_item_label label = {.var = m->var[first]};
  m->labels.family->likelihood(m, first, &label);
  const double slope = lw_values(m, LW_SLOPE)[table->oracle[first]];
  if (label.low == label.high)
    out->estimate[i] =
        mean +
        (label.low - lw_label_bias(m, first) - slope * mean) * slope /
            lw_max(slope * slope, LEAST_SHARE * lw_min(1, label.var / var));
}

void lw_marginal_prior(const lw_engine *e, double *out) {
  const lw_label_model *m = &e->model;
  const double spread =
      lw_model_var(m) + m->lift[0] + lw_item_variance(m, e->fitted, out);
  out[1] = lw_max(spread, 1e-6 * lw_median(m->var, m->labels.table.n_labels));
}

void lw_settle_items(lw_engine *e, double ease) {
  lw_label_model *m = &e->model;
  double moved = 1;
  for (int step = 0; step < 100 && moved > 1e-4; step++) {
    lw_engine_evaluate(e);
    moved = 0;
    for (int i = 0, at = m->hardness; i < e->columns.x.n; i++, at++) {
      const double hardness = lw_log_hardness(m, i, m->theta[LW_HARD], ease);
      moved = lw_max(moved, fabs(hardness - m->theta[at]));
      m->theta[at] = hardness;
    }
  }
}

void lw_engine_beliefs(lw_engine *e, const double *marginal, lw_beliefs *out) {
  lw_label_model *m = &e->model;
  const int n = e->columns.x.n;
  m->doubting = true;
  /* The regression says nothing of a flagged row that lies beyond all the rest.
   */
  double *mean = lw_doubles(n), *sound = lw_filled(n, 1);
  lw_copy(e->mean, n, mean);
  for (int i = 0; i < n && m->sound != NULL; i++) {
    const double astray =
        1 - lw_fade(m->sound[i] / (m->heeded[i] + 1e-300), 2, 5);
    mean[i] += astray * (marginal[0] - mean[i]);
    m->item[i].posterior += astray * (marginal[0] - m->item[i].posterior);
    sound[i] = lw_item_count(&m->labels.table, i) > 1 && astray > 0.5
                   ? 1
                   : m->sound[i];
  }
  m->sound = m->sound != NULL ? sound : NULL;
  lw_evaluate_labels(m, mean, lw_model_var(m) + m->lift[0], e->extra_var);
  for (int i = 0; i < n; i++) {
    out->posterior[i] = m->item[i].posterior;
    out->posterior_var[i] = m->item[i].posterior_var;
  }
  /* The prior reaches to the level of an item's several labels, as far as they
   * are believed. */
  double *reach = lw_doubles(n);
  for (int i = 0; i < n; i++)
    if (m->labels.levelled && lw_item_count(&m->labels.table, i) > 1)
      reach[i] =
          lw_min(lw_square(lw_levels(m)[i]), lw_square(out->posterior[i]));
  /* Several labels give their own value, even if their item is wrong as a
   * whole. */
  for (int i = 0; i < n; i++)
    if (lw_item_count(&m->labels.table, i) > 1)
      sound[i] = 1;
  lw_evaluate_labels(m, lw_filled(n, marginal[0]), marginal[1], reach);
  for (int i = 0; i < n; i++)
    own_estimate(m, i, marginal[0], m->prior_var[i], out);
  if (!m->frozen && m->labels.levelled)
    out->misfit = lw_find_misfit(m, out->estimate);
  for (int i = 0; i < n && out->misfit > 0; i++)
    if (!only_limits(m, i))
      out->estimate[i] =
          lw_towards_plain_mean(m, i, out->estimate[i], out->misfit);
}

void lw_far_beliefs(lw_engine *e, const double *marginal, double *chance,
                    double *mean, double *sd) {
  lw_label_model *m = &e->model;
  const int n = e->columns.x.n;
  for (int i = 0; i < n; i++)
    chance[i] = m->item[i].loglik;
  /* The readings' spread is that of the items, and a noise of 1. */
  lw_evaluate_labels(m, lw_filled(n, marginal[0]),
                     lw_square(LW_FAR_SCALE) * (marginal[1] + 1),
                     lw_doubles(n));
  for (int i = 0; i < n; i++) {
    chance[i] = lw_logistic(LW_FAR_LOGIT + m->item[i].loglik - chance[i]);
    mean[i] = m->item[i].posterior;
    /* Only the side is in doubt that lies towards the labels' cut. */
    sd[i] = lw_min(sqrt(m->item[i].posterior_var), 1);
  }
}
