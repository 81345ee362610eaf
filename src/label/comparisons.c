/* The family of comparisons, which is Thurstone's model. An oracle reads the
 * first item's true value less the second's, and calls a tie if the reading
 * lies within a margin of 0. The margin is the family's own parameter, if any
 * label is a tie. A bias favours a side, and a gross error is a guess.
 *
 * A comparison is a label of each of its two items. Each reads its own item,
 * given the mean and variance that the other has from all else. This is
 * expectation propagation, and it is iterated with the rest of the fit. */
#include "label/model.h"

/* A label's code is the outcome, 0, 1 or 2, plus 3 for the second item's. */
enum { LOST, TIED, WON, OUTCOMES };

static void likelihood(const lw_label_model *m, int j, lw_item_label *label) {
  const int code = (int)m->labels.code[j], outcome = code % OUTCOMES;
  const double margin = m->labels.n_own > 0 ? lw_own(m)[0] : 0;
  label->low = outcome == LOST ? -INFINITY : outcome == TIED ? -margin : margin;
  label->high = outcome == WON ? INFINITY : outcome == TIED ? margin : -margin;
  const int partner = m->labels.partner[j];
  const lw_message *other = m->message + partner;
  label->sign = code < OUTCOMES ? 1 : -1;
  label->shift =
      -label->sign *
      (lw_beliefs_of(m)[m->labels.table.item[partner]] + other->shift);
  label->spread = other->var;
}

static void score(const lw_label_model *m, int j, const lw_item_label *label,
                  lw_sums *sum) {
  const int outcome = (int)m->labels.code[j] % OUTCOMES;
  const lw_label_score *s = &label->score;
  const double by_margin = outcome == TIED  ? 2 * s->high + s->bias
                           : outcome == WON ? -s->bias
                                            : s->bias;
  if (m->labels.n_own > 0)
    lw_add_score(sum, m->own, by_margin, by_margin * by_margin);
}

/* A label's value is 1 for its item's win and -1 for a loss. */
static void start(lw_label_model *m, const double *mean, double *value) {
  const lw_label_table *table = &m->labels.table;
  (void)mean;
  lw_fill(value, table->n_items, 0);
  for (int j = 0; j < table->n_labels; j++) {
    const int i = table->item[j];
    value[i] += 1.5 * table->value[j] / (lw_item_count(table, i) + 1);
  }
  lw_copy(value, table->n_items, lw_beliefs_of(m));
  lw_fill(lw_values(m, LW_RATE), table->n_oracles + 1, -3.5);
}

const lw_family lw_comparisons = {
    .start = start,
    .prior = {[LW_BIAS] = {0.1, 4, 0, 0.25, 0.01, 1},
              [LW_SLOPE] = {0.15, 4, 1, 0.5, 0.01, 1},
              [LW_RATE] = {1, 4, -6, 1, 0, 0},
              [LW_EFFECT] = {0.3, 4, 0, 2, 0, 0},
              [LW_GAMMA] = {0.3, 4, 0, 2, 0, 0}},
    .likelihood = likelihood,
    .score = score};
