/* The family of numbers. A label is the reading, and its rounding is part of
 * the noise. One at an end of the scale says that the reading lay there or
 * beyond, as in censored regression. */
#include "family/family.h"

#include "family/numbers_start.h"

/* Real noise has tails, and often a long one, which must not be cut off as
 * gross errors. So where other labels fix its item's level, a label within so
 * many sds of that has only this share of its likelihood as one. The share
 * rises to 1 as its oracle's gross errors become common. */
#define TAIL_SDS 5.0
#define WITHIN_TAIL 0.1
#define COMMON_RATE 0.08

static double beyond_tail(const lw_label_model *m, int j,
                          const lw_item_label *label) {
  const lw_label_table *table = &m->labels.table;
  const int i = table->item[j];
  if (!m->labels.levelled || lw_item_count(table, i) < 3)
    return 1;
  const double apart = table->value[j] - lw_label_bias(m, j) -
                       lw_label_slope(m, j) * lw_levels(m)[i];
  const double far =
      lw_square(lw_square(lw_square(apart / TAIL_SDS) / label->var));
  const double common = lw_min(lw_square(label->rate / COMMON_RATE), 1);
  return 1 - (1 - WITHIN_TAIL) * (1 - common) / (1 + far);
}

/* The code of a label is -1 or 1 at an end. Its value is then its interval's
 * edge, which accounts for most of its rounding. The rest keeps that edge soft.
 *
 * A gross error is Cauchy about the middle label. Its width is the family's own
 * parameter, since a law that was narrower than the errors would claim a noisy
 * oracle's tails. An oracle who is stuck on one value makes a gross error
 * there, whatever its rate. */
static void likelihood(const lw_label_model *m, int j, lw_item_label *label) {
  const lw_labels *labels = &m->labels;
  const double side = labels->code != NULL ? labels->code[j] : 0;
  label->low = side < 0 ? -INFINITY : labels->table.value[j];
  label->high = side > 0 ? INFINITY : labels->table.value[j];
  if (side != 0 && !lw_is_fixed(labels, labels->table.oracle[j]))
    label->var -= 0.75 * labels->rounding[labels->table.oracle[j]];
  const double width = lw_own(m)[0];
  label->gross *= 2 * width / LW_TWO_PI /
                  (lw_square(width) + lw_square(labels->table.value[j]));
  label->gross *= beyond_tail(m, j, label);
  label->gross += labels->stuck[j];
}

static void score(const lw_label_model *m, int j, const lw_item_label *label,
                  lw_tally *sum) {
  const double width = lw_own(m)[0];
  const double near = 1 / (1 + lw_square(m->labels.table.value[j] / width));
  const double gross =
      (1 - label->score.clean) / (1 + 1e4 * m->labels.stuck[j]);
  lw_add_score(sum->own, gross * (1 - 2 * near) / width,
               gross / (2 * width * width));
}

/* Copies and ties look like precision, so slopes and noises must show clearly
 * that they differ. Real errors are never quite Cauchy, so their width is held
 * partly at its start. */
const lw_family lw_numbers = {
    .start = lw_start_numbers,
    .find_levels = lw_find_levels,
    .prior = {[LW_NOISE] = {0.1, 2, -0.7, 1000, 0.003, 1},
              [LW_BIAS] = {0.3, 4, 0, 10, 0.001, 3},
              [LW_SLOPE] = {0.1, 4, 1, 0.5, 0.01, 1},
              [LW_RATE] = {2, 4, -5, 2, 0, 0},
              [LW_EFFECT] = {0.3, 4, 0, 2, 0.01, 1},
              [LW_GAMMA] = {0.3, 4, 0, 2, 0, 0}},
    .likelihood = likelihood,
    .score = score,
    .pull = 0.5,
    .measured = true};
