#include "select/greedy.h"

#include "numeric/tall.h"

typedef struct {
  lw_rule rule;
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

static void add_precision(chooser *c, int i, double precision) {
  c->rule.add(c->rule.state, i, added_weight(c, i, precision));
  c->precision[i] += precision;
}

static void count_label(chooser *c, int i, int oracle) {
  if (c->labels[i]++ == 1)
    c->oracles.to_share[c->last_oracle[i]]--;
  if (c->labels[i] > 1)
    c->oracles.to_share[oracle]--;
  c->last_oracle[i] = oracle;
}

/* Gains that differ by rounding alone are ties, which the first row wins. */
static int best_row(const chooser *c, int request, int oracle) {
  const lw_rule *rule = &c->rule;
  const double precision = c->oracles.precision[oracle];
  const double fresh = row_weight(c, precision);
  const bool sharing = c->oracles.to_share[oracle] > 0;
  int best = -1, best_urgency = -1;
  double most = 0;
  for (int i = 0; i < rule->n_rows; i++) {
    if (c->barred[i] == request + 1)
      continue;
    const int urgency =
        sharing && c->labels[i] == 1 ? 2 : rule->needs(rule->state, i);
    const double gain =
        rule->gain(rule->state, i,
                   c->labels[i] > 0 ? added_weight(c, i, precision) : fresh);
    if (urgency > best_urgency ||
        (urgency == best_urgency && gain > most + 1e-9 * fabs(most))) {
      best = i;
      best_urgency = urgency;
      most = gain;
    }
  }
  return best;
}

void lw_choose_rows(lw_rule rule, lw_oracle_noise oracles,
                    lw_requests *requests) {
  const int n = rule.n_rows;
  int *row = requests->row;
  const int *oracle = requests->oracle;
  chooser c = {rule,       oracles,    lw_doubles(n),
               lw_ints(n), lw_ints(n), lw_ints(n)};
  double *held = lw_doubles(n);
  for (int r = 0; r < requests->n_made; r++)
    if (oracles.made[r] > 0) {
      held[row[r]] += oracles.made[r];
      count_label(&c, row[r], oracle[r]);
    }
  double *weight = lw_doubles(n);
  int *labelled = lw_ints(n), count = 0;
  for (int r = 0; r < requests->n_made; r++)
    if (held[row[r]] > 0 && c.precision[row[r]] == 0) {
      weight[count] = added_weight(&c, row[r], held[row[r]]);
      labelled[count++] = row[r];
      c.precision[row[r]] = held[row[r]];
    }
  rule.start(rule.state, labelled, weight, count);
  for (int r = requests->n_made; r < requests->n; r++) {
    const int binding = oracles.replace ? requests->n_made : r;
    for (int earlier = 0; earlier < binding; earlier++)
      if (oracle[earlier] == oracle[r] && row[earlier] >= 0 &&
          !(oracles.replace && oracles.made[earlier] > 0))
        c.barred[row[earlier]] = r + 1;
    row[r] = best_row(&c, r, oracle[r]);
    if (row[r] >= 0) {
      add_precision(&c, row[r], oracles.precision[oracle[r]]);
      count_label(&c, row[r], oracle[r]);
    }
  }
}
