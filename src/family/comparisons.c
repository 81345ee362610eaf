/* The family of comparisons, which is Thurstone's model. An oracle reads the
 * first item's true value less the second's, and calls a tie if the reading
 * lies within a margin of 0. The margin is the family's own parameter, if any
 * label is a tie, and each oracle has a factor on it. A bias favours a side,
 * and a gross error is a guess.
 *
 * A comparison is a label of each of its two items. Each reads its own item,
 * given the mean and variance that the other has from all else. This is
 * expectation propagation, and it is iterated with the rest of the fit. */
#include "family/family.h"

/* A label's code is the outcome, 0, 1 or 2, plus 3 for the second item's. */
enum { LOST, TIED, WON, OUTCOMES };

static double margin_of(const lw_label_model *m, int j) {
  const int k = m->labels.table.oracle[j];
  return m->labels.n_own > 0
             ? lw_own(m)[0] * exp(lw_values(m, m->n_blocks - 1)[k])
             : 0;
}

static void likelihood(const lw_label_model *m, int j, lw_item_label *label) {
  const int code = (int)m->labels.code[j], outcome = code % OUTCOMES;
  const double margin = margin_of(m, j);
  label->low = outcome == LOST ? -INFINITY : outcome == TIED ? -margin : margin;
  label->high = outcome == WON ? INFINITY : outcome == TIED ? margin : -margin;
  const int partner = m->labels.partner[j];
  /* Partners lie anywhere in memory. */
  const int ahead =
      m->labels.partner[lw_imin(j + 24, m->labels.table.n_labels - 1)];
  __builtin_prefetch(m->message + ahead);
  __builtin_prefetch(m->labels.table.item + ahead);
  const lw_message *other = m->message + partner;
  label->sign = code < OUTCOMES ? 1 : -1;
  label->shift =
      -label->sign *
      (lw_beliefs_of(m)[m->labels.table.item[partner]] + other->shift);
  label->spread = other->var;
}

static void score(const lw_label_model *m, int j, const lw_item_label *label,
                  lw_tally *sum) {
  const int outcome = (int)m->labels.code[j] % OUTCOMES;
  const lw_label_score *s = &label->score;
  const double by_margin = outcome == TIED  ? 2 * s->high + s->bias
                           : outcome == WON ? -s->bias
                                            : s->bias;
  if (m->labels.n_own == 0)
    return;
  const double by_log = by_margin * margin_of(m, j), own = lw_own(m)[0];
  lw_add_score(sum->own, by_log / own, lw_square(by_log / own));
  /* By its squared scores alone, an oracle without a tie would say nothing. */
  const int k = m->labels.table.oracle[j];
  lw_add_score(sum->oracle + lw_at(m->n_blocks - 1, k, m->n_blocks + 1), by_log,
               (by_log * by_log + lw_max(-by_log, 0)) / 2);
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
  /* More guesses would first stand in for careless oracles, and be slow to go.
   */
  lw_fill(lw_values(m, LW_RATE), table->n_oracles + 1,
          m->labels.family->prior[LW_RATE].mean);
}

/* Fills a label's scores, if its item has this mean and variance from all else.
 * Returns its likelihood. */
static double read_label(lw_item_label *label, double mean, double var) {
  const double scale = 1 / sqrt(label->var + lw_square(label->slope) * var);
  double a = (label->low - label->slope * mean) * scale;
  double b = (label->high - label->slope * mean) * scale;
  /* The interval is turned to lie above 0, where erfc() is precise. */
  const double side = a + b > 0 ? 1 : -1, near = side > 0 ? a : -b;
  b = side > 0 ? b : -a;
  a = lw_clamp(near, -30, 30);
  b += a - near;
  const bool closed = b < 37;
  const double at_a = exp(-a * a / 2) / sqrt(LW_TWO_PI);
  const double at_b = closed ? exp(-b * b / 2) / sqrt(LW_TWO_PI) : 0;
  const double inside =
      (erfc(a / sqrt(2)) - (closed ? erfc(b / sqrt(2)) : 0)) / 2 + 1e-250;
  const double chance = (1 - label->rate) * inside + label->gross;
  const double clean = (1 - label->rate) * inside / chance;
  const double pull = (at_a - at_b) / inside;
  const double second = (a * at_a - (closed ? b * at_b : 0)) / inside;
  label->score = (lw_label_score){
      .bias = clean * side * pull * scale,
      .var = clean * second * scale * scale / 2,
      .high = clean * (side > 0 ? at_b : at_a) / inside * scale,
      .clean = clean,
      .precision =
          clean * lw_clamp(pull * pull - second, 0, 1) * scale * scale};
  return chance;
}

/* Each label becomes the normal one that acts as it does, given its last
 * message. So an item takes time in proportion to its labels.
 *
 * A slope that rests on few votes has followed them, and would drive their
 * items apart. Averaging over its doubt, as EM does, adds a bond between them.
 */
static lw_item integrate(const lw_label_model *m, int i,
                         const lw_item_prior *prior, lw_item_label *label) {
  const lw_message *message = m->message + m->labels.table.item_start[i];
  const int n = lw_item_count(&m->labels.table, i);
  const double belief = lw_beliefs_of(m)[i];
  /* The labels' normal likelihood is exp(pull u - precision u^2 / 2), for
   * u = t - belief. */
  double pull = 0, precision = 0, loglik = 0, product = 1;
  for (int j = 0; j < n; j++) {
    lw_label_score *s = &label[j].score;
    const double slope = label[j].slope, shift = message[j].shift,
                 var = message[j].var;
    label[j].from = read_label(label + j, belief + shift, var);
    const double bond = label[j].slope_var * s->precision;
    pull -= bond * (belief + label[j].sign * label[j].shift);
    precision += bond;
    const double wider = 1 / (1 - s->precision * slope * slope * var);
    s->precision *= wider;
    s->bias = s->bias * wider + s->precision * slope * shift;
    const double own = slope * s->bias, steep = slope * slope * s->precision;
    pull += own;
    precision += steep;
    loglik -=
        (own * shift + (own * own * var - steep * shift * shift) / 2) / wider;
    product *= wider;
    if (product > 1e100) {
      loglik += log(product) / 2;
      product = 1;
    }
  }
  const double apart = prior->mean - belief, wider = 1 + precision * prior->var;
  const double by_mean = (pull - precision * apart) / wider;
  const double moved = apart + prior->var * by_mean;
  for (int j = 0; j < n; j++) {
    lw_label_score *s = &label[j].score;
    s->bias -= s->precision * label[j].slope * moved;
    s->slope =
        (belief + moved) * s->bias +
        label[j].slope * message[j].var * (2 * s->var - s->bias * s->bias);
  }
  loglik += log(product / wider) / 2 +
            (pull * apart +
             (pull * pull * prior->var - precision * apart * apart) / 2) /
                wider;
  return (lw_item){.loglik = loglik,
                   .by_mean = by_mean,
                   .by_var = (by_mean * by_mean - precision / wider) / 2,
                   .posterior = belief + moved,
                   .posterior_var = prior->var / wider,
                   .precision = precision,
                   .near = 1};
}

/* A label's own likelihood counts half for each of its items, which is Bethe's
 * approximation. integrate() leaves it out, and a grouped item has it whole. */
static void send(const lw_label_model *m, int j, const lw_item_label *label,
                 double shift, double var, lw_tally *sum) {
  m->next[j] = (lw_message){(float)shift, (float)var};
  if (m->labels.n_groups == 0) {
    sum->loglik += log(label->from) / 2;
  } else {
    lw_item_label own = *label;
    const double mean = m->item[m->labels.table.item[j]].posterior + shift;
    sum->loglik -= log(read_label(&own, mean, var)) / 2;
  }
}

static void end_sweep(lw_label_model *m) {
  lw_message *const passed = m->next;
  m->next = m->message;
  m->message = passed;
}

/* Only their prior holds the values' common level, so that is set directly. */
static void step_beliefs(const lw_label_model *m, double *step,
                         double *precision) {
  const int n = m->labels.table.n_items;
  double drift = 0;
  for (int i = 0; i < n; i++)
    drift += lw_model_var(m) * m->item[i].by_mean / n;
  for (int i = 0, at = m->hardness + n; i < n; i++, at++) {
    step[at] = 0.8 * (m->item[i].posterior - drift - m->theta[at]);
    /* Like the oracles, the items count by their average. */
    precision[at] = lw_min(30.0 * m->labels.table.n_oracles / n, 1) /
                    m->item[i].posterior_var;
  }
}

static const lw_coupling coupling = {integrate, send, end_sweep, step_beliefs};

const lw_family lw_comparisons = {
    .start = start,
    .prior = {[LW_BIAS] = {0.1, 4, 0, 0.25, 0.01, 1},
              [LW_SLOPE] = {0.15, 4, 1, 0.5, 0.01, 1},
              [LW_RATE] = {1, 4, -6, 1, 0, 0},
              [LW_EFFECT] = {0.3, 4, 0, 2, 0, 0},
              [LW_GAMMA] = {0.3, 4, 0, 2, 0.01, 1}},
    .likelihood = likelihood,
    .score = score,
    .personal = true,
    .coupling = &coupling};
