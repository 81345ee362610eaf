/* Standard errors of the label model, from its expected information. */
#include "label/model.h"

/* Past this many oracles only the diagonal of the variances' information is
 * used, as any two of them then hardly sway each other. */
#define MOST_ORACLES 60

static double slope_of(const lw_label_model *m, int j) {
  return lw_values(m, LW_SLOPE)[m->labels.table.oracle[j]];
}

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
    scaled[j] = lw_square(m->precision[first + j] * slope_of(m, first + j)) *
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

void lw_variance_errors(const lw_label_model *m, const double *extra_var,
                        double *var_se, double *shrunk_by) {
  const lw_label_table *table = &m->labels.table;
  const int size = table->n_oracles + 1;
  const bool dense = lw_overlap(m) && table->n_oracles <= MOST_ORACLES;
  const int stride = dense ? size : 0;
  double *information = lw_doubles(lw_at(size, size, stride));
  double *scaled = lw_doubles(table->most_per_item);
  for (int i = 0; i < table->n_items && dense; i++)
    add_pairs(m, lw_model_var(m) + extra_var[i], i, scaled, information);
  for (int k = 0; k < size; k++) {
    const int at = k > 0 ? lw_place(m, LW_NOISE, k - 1) : LW_MODEL_SD;
    const double var = k > 0 ? oracle_var(m, k - 1) : lw_model_var(m);
    const double own = m->sum.information[at] / (4 * var * var) + 1e-300;
    information[lw_at(k, k, stride)] += own * (1 + 1e-9);
    var_se[k] = 1 / sqrt(own);
    /* At the fit, the prior's pull balances the score. */
    shrunk_by[k] =
        k > 0 && m->labels.shrink && var > 1.01 * m->labels.rounding[k - 1]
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
    const double seen =
        lw_min(p * lw_square(slope_of(m, j)) * item->posterior_var, 1 - 1e-8);
    const double x = block == LW_BIAS ? 1
                     : block == LW_SLOPE
                         ? item->posterior
                         : w.value[lw_at(j, block - LW_EFFECT, w.n)];
    information += x * x * p / (1 + unseen * seen / (1 - seen));
  }
  return information;
}

double lw_effect_errors(const lw_label_model *m, int block, bool centred,
                        double *se) {
  const int n = m->labels.table.n_oracles, first = lw_place(m, block, 0);
  double total = 0, average = 0;
  for (int k = 0; k < n; k++) {
    const double doubt = m->doubt[first + k];
    const double prior =
        doubt > 0 ? 1 / doubt - m->sum.information[first + k] : 0;
    const double own = own_information(m, block, k);
    /* Only the differences between oracles are pooled. */
    se[k] = 1 / (own + lw_max(prior, 0));
    total += 1 / se[k];
    average += lw_square(m->share[k]) * se[k];
  }
  for (int k = 0; k < n; k++)
    se[k] = sqrt(centred ? lw_max(se[k] * (1 - 2 * m->share[k]) + average, 0)
                         : se[k]);
  return lw_max(average - 1 / total, 0);
}
