/* An item's weighted mean is precise if the model of the oracles holds, but
 * only the plain mean of its corrected labels needs no model. The two differ by
 * noise, and by the model's misfit. An item's value is their average of least
 * error, so it nears the plain mean as its labels grow in number. */
#include "fit/engine.h"

/* No model of real oracles is exact. */
#define LEAST_MISFIT 0.01

/* In sds of the difference between the two means. */
#define MOST_APART 5.0

/* An item's sound labels, with the weights of the average oracle: by how much
 * they exceed what a true value of t would give, and how fast that rises. */
typedef struct {
  double excess, rise;
} plain_sum;

static double plain_weight(const lw_label_model *m, int j) {
  return m->clean[j] * m->label_share[m->labels.table.oracle[j]];
}

static plain_sum sum_plainly(const lw_label_model *m, int i, double t) {
  const lw_label_table *table = &m->labels.table;
  plain_sum sum = {0, 1e-300};
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    const double slope = lw_label_slope(m, j), sd = sqrt(m->var[j]);
    const double reading = lw_label_bias(m, j) + slope * t;
    double label = table->value[j], expected = reading, inside = 1;
    const bool limited = m->labels.code != NULL && m->labels.limited != NULL &&
                         m->labels.limited[j] > 0;
    if (limited) {
      /* It counts as the reading that is expected beyond its limit. */
      const double z = m->labels.code[j] * (label - reading) / sd;
      const double mills = lw_mills(z);
      label = reading + m->labels.code[j] * sd * mills;
      inside = mills * (mills - z);
    }
    for (int side = -1; side <= 1 && m->labels.code != NULL && !limited;
         side += 2) {
      const double end =
          m->labels.ends[lw_at(table->oracle[j], side > 0, table->n_oracles)];
      const double z = side * (reading - end) / sd;
      label = m->labels.code[j] == side ? end : label;
      /* An end that was only inferred does not hold a label beyond it. */
      if (z < -6 || side * (label - end) > 0)
        continue;
      const double beyond = erfc(-z / sqrt(2)) / 2;
      expected -= side * sd * (z * beyond + exp(-z * z / 2) / sqrt(LW_TWO_PI));
      inside -= beyond;
    }
    sum.excess += plain_weight(m, j) * (label - expected);
    sum.rise += plain_weight(m, j) * fabs(slope) * lw_max(inside, 1e-3);
  }
  return sum;
}

/* `apart` is the plain mean less the weighted one, in sds of the latter. Noise
 * gives that the variance `noise`, and the misfit adds in proportion to `more`,
 * the number of labels beyond the first. `sd` is that of one label. */
typedef struct {
  double apart, noise, more, sd;
} comparison;

/* The sums over an item's labels from the oracles of one group. */
typedef struct {
  double noise, steep, precision, sum, squares;
} group_sums;

static group_sums sum_group(const lw_label_model *m, int i, int group) {
  const lw_label_table *table = &m->labels.table;
  group_sums s = {0};
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    if (m->labels.group[table->oracle[j]] != group)
      continue;
    const double weight = plain_weight(m, j), slope = lw_label_slope(m, j);
    s.noise += weight * weight * m->var[j];
    s.steep += weight * slope;
    s.precision += m->clean[j] * slope * slope / m->var[j];
    s.sum += weight;
    s.squares += weight * weight;
  }
  return s;
}

static comparison compare(const lw_label_model *m, int i, double excess) {
  double noise = 0, steep = 1e-100, sum = 0, squares = 1e-300, precision = 0;
  for (int g = 0; g <= m->labels.n_groups; g++) {
    const group_sums s = sum_group(m, i, g);
    const double shared =
        g > 0 ? exp(2 * m->theta[LW_SHARED + g - 1] + lw_whole_hardness(m, i))
              : 0;
    noise += s.noise + shared * lw_square(s.steep);
    precision += s.precision / (1 + shared * s.precision);
    steep += s.steep;
    sum += s.sum;
    squares += s.squares;
  }
  return (comparison){excess / steep * sqrt(precision),
                      lw_max(noise * precision / (steep * steep) - 1, 0) + 0.01,
                      lw_max(sum * sum / squares - 1, 0),
                      sqrt(noise / squares) * sum / steep};
}

/* An item shows no misfit as far as its labels may be gross errors: its value
 * is then less sure than their precision says, or its two means lie far apart.
 */
double lw_find_misfit(const lw_label_model *m, const double *estimate) {
  double excess = 0, count = 1e-9;
  for (int i = 0; i < m->labels.table.n_items; i++) {
    const comparison c = compare(m, i, sum_plainly(m, i, estimate[i]).excess);
    const double var = c.noise + c.more / 10;
    const double far = lw_square(c.apart) / (MOST_APART * MOST_APART * var);
    const double sure = lw_min(
        1 / (m->item[i].posterior_var * m->item[i].precision + 1e-300), 1);
    const double weight = c.more * lw_square(sure / var) / (1 + far * far);
    excess += weight * (lw_square(c.apart) - c.noise);
    count += weight * c.more;
  }
  return LEAST_MISFIT + lw_max(excess / count, 0);
}

double lw_towards_plain_mean(const lw_label_model *m, int i, double t,
                             double misfit) {
  plain_sum now = sum_plainly(m, i, t);
  const comparison c = compare(m, i, now.excess);
  const double left = now.excess * c.noise / (c.noise + misfit * c.more);
  if (m->labels.code == NULL)
    return t + (now.excess - left) / now.rise;
  /* Near an end the mean label bends, so Newton's steps are kept short. */
  for (int step = 0; step < 8; step++) {
    const double move = (now.excess - left) / now.rise;
    t += lw_clamp(move, -c.sd, c.sd);
    if (fabs(move) <= 0.01 * c.sd)
      break;
    now = sum_plainly(m, i, t);
  }
  return t;
}
