/* The family of grades, which is an ordered probit. A label says between which
 * two cut points the reading fell. The cut points are the family's own
 * parameters, and the one that starts at 0 stays there. A gross error is a
 * guess from the panel's frequencies. */
#include "family/family.h"

static void likelihood(const lw_label_model *m, int j, lw_item_label *label) {
  const int grade = (int)m->labels.code[j];
  label->low = grade > 0 ? lw_own(m)[grade - 1] : -INFINITY;
  label->high = grade < m->labels.n_own ? lw_own(m)[grade] : INFINITY;
}

/* Raising both edges acts as lowering the bias. */
static void score(const lw_label_model *m, int j, const lw_item_label *label,
                  lw_tally *sum) {
  const int grade = (int)m->labels.code[j];
  const double by_high = label->score.high,
               by_low = -label->score.bias - by_high;
  if (grade > 0)
    lw_add_score(sum->own + grade - 1, by_low, by_low * by_low);
  if (grade < m->labels.n_own)
    lw_add_score(sum->own + grade, by_high, by_high * by_high);
}

/* An oracle starts reversed if its agreement with the others is this many
 * standard errors below zero. At most so many are looked for. */
#define REVERSED 2.0
#define MOST_REVERSED 20

/* The oracle who most clearly opposes the rest; -1 if none does. */
static int most_opposed(const lw_label_model *m, const double *centred) {
  const void *mark = lw_mark();
  const lw_label_table *table = &m->labels.table;
  const double *sign = lw_values(m, LW_SLOPE);
  double *total = lw_doubles(table->n_items);
  double *sum = lw_doubles(table->n_oracles);
  double *squares = lw_filled(table->n_oracles, 1e-12), least = -REVERSED;
  for (int j = 0; j < table->n_labels; j++)
    total[table->item[j]] += sign[table->oracle[j]] * centred[j];
  for (int j = 0; j < table->n_labels; j++) {
    const int k = table->oracle[j];
    const double own = sign[k] * centred[j];
    sum[k] += own * (total[table->item[j]] - own);
    squares[k] += lw_square(own * (total[table->item[j]] - own));
  }
  int found = -1;
  for (int k = 0; k < table->n_oracles; k++)
    if (sum[k] / sqrt(squares[k]) < least + 1e-9) {
      least = sum[k] / sqrt(squares[k]);
      found = k;
    }
  lw_release(mark);
  return found;
}

/* From a slope of 1, a reversed oracle would cancel the others, and the items
 * would seem all alike. The side with the more labels is the right way up. */
static void start_signs(lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  double *sign = lw_values(m, LW_SLOPE), *mean = lw_doubles(table->n_oracles);
  double *centred = lw_doubles(table->n_labels), balance = 0;
  for (int j = 0; j < table->n_labels; j++)
    mean[table->oracle[j]] +=
        table->value[j] / lw_oracle_count(table, table->oracle[j]);
  for (int j = 0; j < table->n_labels; j++)
    centred[j] = table->value[j] - mean[table->oracle[j]];
  for (int turn = 0, k = 0;
       turn < MOST_REVERSED && (k = most_opposed(m, centred)) >= 0; turn++)
    sign[k] = -sign[k];
  for (int k = 0; k < table->n_oracles; k++)
    balance += sign[k] * lw_oracle_count(table, k);
  for (int k = 0; k < table->n_oracles && balance < 0; k++)
    sign[k] = -sign[k];
}

/* A label's value is its normal score, whose mean over an item is a guess at t.
 */
static void start(lw_label_model *m, const double *mean, double *value) {
  const lw_label_table *table = &m->labels.table;
  const double *slope = lw_values(m, LW_SLOPE);
  double *bias = lw_values(m, LW_BIAS), average = 0;
  if (m->labels.slope)
    start_signs(m);
  lw_fill(value, table->n_items, 0);
  for (int j = 0; j < table->n_labels; j++)
    value[table->item[j]] += slope[table->oracle[j]] * table->value[j] /
                             lw_item_count(table, table->item[j]);
  for (int j = 0; j < table->n_labels && m->labels.bias; j++) {
    const int i = table->item[j], k = table->oracle[j];
    const double target = lw_item_count(table, i) > 1 ? value[i] : mean[i];
    const double apart =
        (table->value[j] - slope[k] * target) / (lw_oracle_count(table, k) + 5);
    bias[k] += apart;
    average += apart * lw_oracle_count(table, k) / table->n_labels;
  }
  for (int k = 0; k < table->n_oracles; k++)
    bias[k] -= average;
  lw_fill(lw_values(m, LW_RATE), table->n_oracles + 1, -3.5);
}

const lw_family lw_grades = {.start = start,
                             .prior = {[LW_NOISE] = {0.15, 4, 0, 1, 0, 0},
                                       [LW_BIAS] = {0.5, 4, 0, 10, 0, 0},
                                       [LW_SLOPE] = {0.2, 4, 1, 0.5, 0.01, 1},
                                       [LW_RATE] = {1, 4, -6, 1, 0, 0},
                                       [LW_EFFECT] = {0.3, 4, 0, 2, 0.01, 1},
                                       [LW_GAMMA] = {0.3, 4, 0, 2, 0, 0}},
                             .likelihood = likelihood,
                             .score = score};
