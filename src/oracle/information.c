/* Standard errors of the label model, from its expected information. */
#include "oracle/joint.h"

/* Past this many oracles only the diagonal of the variances' information is
 * used, as any two of them then hardly sway each other. */
#define MOST_ORACLES 60

static double oracle_var(const lw_label_model *m, int k) {
  return exp(2 * lw_values(m, LW_NOISE)[k]);
}

/* Adds an item's terms off the diagonal, (V^-1)_jl^2 / 2 for its labels'
 * covariance V. Row 0 is for model_var. */
static void add_pairs(const lw_label_model *m, double var, int i,
                      double *scaled, double *information) {
  const lw_label_table *table = &m->labels.table;
  const int first = table->item_start[i], n = table->item_start[i + 1] - first;
  const int size = table->n_oracles + 1, *oracle = table->oracle + first;
  const double shrink = 1 / (1 + var * m->item[i].precision);
  for (int j = 0; j < n; j++)
    scaled[j] =
        lw_square(m->precision[first + j] * lw_label_slope(m, first + j)) *
        m->var[first + j] / oracle_var(m, oracle[j]);
  for (int j = 0; j < n; j++) {
    const double own = m->item[i].near * shrink * shrink * scaled[j] / 2;
    information[lw_at(0, oracle[j] + 1, size)] += own;
    for (int l = j + 1; l < n; l++)
      information[lw_at(lw_imin(oracle[j], oracle[l]) + 1,
                        lw_imax(oracle[j], oracle[l]) + 1, size)] +=
          own * scaled[l] * var * var * (1 + (oracle[j] == oracle[l]));
  }
}

/* The precision of a parameter's prior, as its pooling implies. */
static double prior_precision(const lw_label_model *m, int at) {
  return m->doubt[at] > 0 ? lw_max(1 / m->doubt[at] - m->sum.information[at], 0)
                          : 0;
}

/* A variance that is hard to tell from zero is likelier above its estimate than
 * below. This is the mean of a normal law cut at zero, less the estimate. */
static double lift(double var, double se, double log_precision) {
  const double sd = 1 / sqrt(1 / (se * se) + log_precision / (4 * var * var));
  const double z = var / sd;
  return z < 6
             ? sd * exp(-z * z / 2) / sqrt(LW_TWO_PI) / (erfc(-z / sqrt(2)) / 2)
             : 0;
}

void lw_variance_errors(lw_label_model *m, const double *extra_var,
                        double *var_se, double *shrunk_by) {
  const lw_label_table *table = &m->labels.table;
  const int size = table->n_oracles + 1;
  const bool dense = lw_overlap(m) && m->labels.family->measured &&
                     table->n_oracles <= MOST_ORACLES;
  const int stride = dense ? size : 0;
  double *information = lw_doubles(lw_at(size, size, stride));
  double *scaled = lw_doubles(table->most_per_item);
  for (int i = 0; i < table->n_items && dense; i++)
    add_pairs(m, lw_model_var(m) + extra_var[i], i, scaled, information);
  for (int k = 0; k < size; k++) {
    const int at = k > 0 ? lw_place(m, LW_NOISE, k - 1) : LW_MODEL_SD;
    const double var = k > 0 ? oracle_var(m, k - 1) : lw_model_var(m);
    const bool fixed = k > 0 && lw_is_fixed(&m->labels, k - 1);
    const double own =
        (fixed ? 1e30 : m->sum.information[at]) / (4 * var * var) + 1e-300;
    information[lw_at(k, k, stride)] += own * (1 + 1e-9);
    var_se[k] = 1 / sqrt(own);
    /* At the fit, the prior's pull balances the score. */
    shrunk_by[k] =
        k > 0 && m->labels.shrink && var > 1.01 * m->labels.least[k - 1]
            ? -m->sum.score[at] / (2 * var)
            : 0;
  }
  if (dense && lw_cholesky(information, size)) {
    lw_cholesky_solve(information, size, shrunk_by);
    lw_cholesky_inverse(information, size, information);
    for (int k = 0; k < size; k++)
      var_se[k] = sqrt(information[lw_at(k, k, size)]);
  } else {
    for (int k = 0; k < size; k++)
      shrunk_by[k] *= lw_square(var_se[k]);
  }
  if (!m->labels.shrink || !lw_overlap(m))
    return;
  /* No variance is likely to be far above all the labels'. */
  m->lift[0] = lw_min(lift(lw_model_var(m), var_se[0], 0), 1);
  for (int k = 0; k < table->n_oracles && m->labels.family->measured; k++)
    m->lift[k + 1] = lw_min(lift(oracle_var(m, k), var_se[k + 1],
                                 prior_precision(m, lw_place(m, LW_NOISE, k))),
                            1);
}

double lw_complexity(const lw_label_model *m) {
  double cost = 0;
  for (int at = lw_place(m, 0, 0); at < m->own; at++) {
    const double used = lw_min(m->doubt[at] * m->sum.information[at], 0.99);
    cost += (used - log1p(-used)) / 2;
  }
  return cost;
}

/* The degrees of freedom on which the panel's noise rests: the sound labels
 * that repeat another of their item, less those that went into the oracles'
 * lines. */
static double noise_df(const lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  double df = 0;
  for (int i = 0; i < table->n_items; i++) {
    double most = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const double sound = lw_min(m->precision[j] * m->var[j], 1);
      df += sound;
      most = lw_max(most, sound);
    }
    df -= most;
  }
  return lw_max(df - m->used_df, 0);
}

/* The log of the noise variance has the posterior of a chi-square, cut off
 * where the noise would leave nothing to the items. Its mean and variance are
 * matched. */
void lw_average_noise(const lw_label_model *m, double *out) {
  out[0] = 1;
  out[1] = INFINITY;
  if (!m->labels.assigned || !m->labels.family->measured || !lw_overlap(m))
    return;
  const double df = noise_df(m), sharpness = (df * df + 0.5) / (df + 1);
  const double noise = lw_median(m->var, m->labels.table.n_labels);
  const double room = lw_model_var(m) / noise + 0.5;
  double total = 0, first = 0, second = 0;
  for (int g = -40; g <= 80; g++) {
    const double u = 0.2 * g / sqrt(sharpness);
    const double mass = exp(-sharpness * (u + expm1(-u)) / 2 -
                            lw_square(lw_max(expm1(u), 0) / room));
    total += mass;
    first += mass * u;
    second += mass * u * u;
  }
  out[1] = 1 + 2 / (second / total - lw_square(first / total));
  out[0] = exp(first / total - (1 + 1 / (3 * out[1])) / out[1]);
}

/* What oracle k's labels say on its value of a block. An item's error cancels
 * between oracles as far as they label the same items. */
static double own_information(const lw_label_model *m, int block, int k) {
  const lw_label_table *table = &m->labels.table;
  const lw_matrix w = m->labels.w;
  const double unseen =
      lw_max(1 - (double)lw_oracle_count(table, k) / table->n_items, 0);
  double information = 1e-9;
  for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1]; at++) {
    const int j = table->by_oracle[at];
    const lw_item *item = m->item + table->item[j];
    const double p = m->precision[j];
    const double seen = lw_min(
        p * lw_square(lw_label_slope(m, j)) * item->posterior_var, 1 - 1e-8);
    const double x = block == LW_BIAS ? 1
                     : block == LW_SLOPE
                         ? item->posterior
                         : w.value[lw_at(j, block - LW_EFFECT, w.n)];
    information += x * x * p / (1 + unseen * seen / (1 - seen));
  }
  return information;
}

static void widen_to_joint(const lw_label_model *m, double *se) {
  const int n = m->labels.table.n_oracles;
  const lw_team_covariance covariance = lw_bias_covariance(m);
  int *each = lw_ints(n);
  double *var = lw_doubles(n);
  for (int k = 0; k < n; k++)
    each[k] = k;
  const lw_label_table sets =
      lw_label_table_new(n, n, n, each, each, lw_filled(n, 1));
  lw_set_variances(&covariance, &sets, var);
  for (int k = 0; k < n; k++)
    se[k] = lw_max(se[k], sqrt(lw_max(var[k], 0)));
}

double lw_effect_errors(const lw_label_model *m, int block, bool centred,
                        double *se) {
  const int n = m->labels.table.n_oracles, first = lw_place(m, block, 0);
  const double *share = lw_shares(m, block);
  double total = 0, average = 0, *own = lw_doubles(n), spread = 0;
  /* Part of each score is the force that holds the average in place. */
  double held = 0;
  for (int k = 0; k < n && centred; k++)
    held += m->sum.score[first + k];
  for (int k = 0; k < n; k++) {
    own[k] =
        1 / (lw_is_coupled(&m->labels) ? m->sum.information[first + k] + 1e-9
                                       : own_information(m, block, k));
    const double pooled = 1 / (1 / own[k] + prior_precision(m, first + k));
    total += 1 / pooled;
    average += lw_square(share[k]) * pooled;
    /* The prior may be wrong about this oracle, so what it moved is in doubt.
     */
    const double moved = (m->sum.score[first + k] - held * share[k]) /
                         (m->sum.information[first + k] + 1e-300);
    se[k] = lw_min(pooled + 4 * moved * moved, own[k] + moved * moved);
    spread += lw_square(share[k]) * se[k];
  }
  for (int k = 0; k < n; k++)
    se[k] =
        sqrt(centred ? lw_max(se[k] * (1 - 2 * share[k]) + spread, 0) : se[k]);
  if (block != LW_BIAS || !lw_is_joint(m, LW_BIAS))
    return lw_max(average - 1 / total, 0);
  widen_to_joint(m, se);
  return 0;
}
