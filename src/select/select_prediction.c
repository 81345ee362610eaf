#include "select/select_prediction.h"

typedef struct {
  lw_pool_error error;
  lw_oracle_noise oracles;
  double *precision; /* per row: summed over its labels */
  int *labels;       /* per row: how many */
  int *last_oracle;  /* per row */
  int *barred;       /* per row: the latest request that may not take it */
} chooser;

static double row_weight(const chooser *c, double precision) {
  return precision / (1 + c->oracles.model_var * precision);
}

static double added_weight(const chooser *c, int i, double precision) {
  return lw_max(row_weight(c, c->precision[i] + precision) -
                    row_weight(c, c->precision[i]),
                1e-12);
}

/* pool_error.h counts variances in halves of ours. A label's variance, one over
 * its weight, holds the misfit. */
static double label_noise(const chooser *c, double weight) {
  return lw_max(2 / weight - 2 * c->oracles.misfit, 0.5 / weight);
}

static void add_precision(chooser *c, int i, double precision) {
  const double weight = added_weight(c, i, precision);
  lw_add_label(&c->error, i, weight, label_noise(c, weight));
  c->precision[i] += precision;
}

static void count_label(chooser *c, int i, int oracle) {
  if (c->labels[i]++ == 1)
    c->oracles.to_share[c->last_oracle[i]]--;
  if (c->labels[i] > 1)
    c->oracles.to_share[oracle]--;
  c->last_oracle[i] = oracle;
}

static int best_row(const chooser *c, int request, int oracle) {
  const double precision = c->oracles.precision[oracle];
  const double fresh = row_weight(c, precision),
               fresh_noise = label_noise(c, fresh);
  const bool sharing = c->oracles.to_share[oracle] > 0;
  int best = -1, best_urgency = -1;
  double most = 0;
  for (int i = 0; i < c->error.rows.w.n; i++) {
    if (c->barred[i] == request + 1)
      continue;
    const int urgency =
        sharing && c->labels[i] == 1 ? 2 : lw_raises_rank(&c->error, i);
    const double weight =
        c->labels[i] > 0 ? added_weight(c, i, precision) : fresh;
    const double gain =
        lw_error_gain(&c->error, i, weight,
                      c->labels[i] > 0 ? label_noise(c, weight) : fresh_noise);
    if (urgency > best_urgency || (urgency == best_urgency && gain > most)) {
      best = i;
      best_urgency = urgency;
      most = gain;
    }
  }
  return best;
}

void lw_select_prediction(lw_shortlist rows, lw_oracle_noise oracles,
                          const double *precision, lw_requests *requests) {
  const int n = rows.w.n;
  int *row = requests->row;
  const int *oracle = requests->oracle;
  rows.amplitude *= 2 * oracles.misfit;
  chooser c = {lw_pool_error_new(rows),
               oracles,
               lw_doubles(n),
               lw_ints(n),
               lw_ints(n),
               lw_ints(n)};
  double *held = lw_doubles(n);
  for (int r = 0; r < requests->n_made; r++)
    if (precision[r] > 0) {
      held[row[r]] += precision[r];
      count_label(&c, row[r], oracle[r]);
    }
  for (int r = 0; r < requests->n_made; r++)
    if (held[row[r]] > 0 && c.precision[row[r]] == 0)
      add_precision(&c, row[r], held[row[r]]);
  for (int r = requests->n_made; r < requests->n; r++) {
    for (int earlier = 0; earlier < r; earlier++)
      if (oracle[earlier] == oracle[r] && row[earlier] >= 0)
        c.barred[row[earlier]] = r + 1;
    row[r] = best_row(&c, r, oracle[r]);
    if (row[r] >= 0) {
      add_precision(&c, row[r], oracles.precision[oracle[r]]);
      count_label(&c, row[r], oracle[r]);
    }
  }
}
