#include "label/model.h"

#include "label/lattice.h"
#include "numeric/threads.h"
#include "numeric/tiles.h"

static int add_blocks(const lw_labels *labels, int count, lw_layout *at) {
  const int start = count > 0 ? at->size : 0;
  at->size += count * (labels->table.n_oracles + 1);
  return start;
}

lw_label_model lw_label_model_new(const lw_labels *labels) {
  const lw_label_table *table = &labels->table;
  lw_label_model m = {.labels = *labels, .at = {.size = 1}, .typical_var = 1};
  m.at.sd = add_blocks(labels, 1, &m.at);
  m.at.bias = add_blocks(labels, labels->bias, &m.at);
  m.at.slope = add_blocks(labels, labels->slope, &m.at);
  m.at.effect = add_blocks(labels, labels->w.p, &m.at);
  m.at.shared = add_blocks(labels, labels->n_groups > 0, &m.at);
  m.at.rate = add_blocks(labels, labels->robust, &m.at);
  m.at.wide = add_blocks(labels, labels->robust, &m.at);
  m.at.guess = add_blocks(labels, labels->robust, &m.at);
  m.at.gamma = add_blocks(labels, labels->z.p, &m.at);
  m.law = lw_structs(table->n_oracles, sizeof(lw_error_law));
  m.item = lw_structs(table->n_items, sizeof(lw_item));
  m.precision = lw_doubles(table->n_items);
  m.clean = lw_doubles(table->n_labels);
  m.label_var = lw_doubles(table->n_labels);
  m.var_gradient = lw_doubles((ptrdiff_t)table->n_oracles + 1);
  m.information = lw_doubles(m.at.size);
  m.pooling = lw_doubles(m.at.size);
  return m;
}

/* One thread's sums. Here the terms of an oracle's sd are by its variance. */
typedef struct {
  double loglik, restriction;
  double *gradient, *information, *work;
  lw_item_label *label;
  lw_group_term *group;
} sums;

typedef struct {
  lw_label_model *m;
  const double *theta, *mean, *extra_var;
  double *log_var; /* n_oracles: for labels of weight 1 */
  int *first;      /* n_kinds: a label of each kind, or -1 */
  lw_lattice lattice;
  sums slot[LW_SLOTS];
} evaluation;

static int gamma_at(const lw_label_model *m, int k, int column) {
  return lw_column_at(m, m->at.gamma, column, k);
}

/* The width of label j's interval, or 0. At an end of the scale, the step. */
static double interval_width(const lw_labels *labels, int j) {
  const double width = labels->low ? labels->high[j] - labels->low[j] : 0;
  return isinf(width) ? labels->step[labels->table.oracle[j]] : width;
}

/* The variance of the rounding that label j's interval accounts for. */
static double interval_var(const lw_labels *labels, int j) {
  return lw_square(interval_width(labels, j)) * (1.0 / 12);
}

/* That of the rest. Blurring an interval's edges bounds the number of nodes. */
static inline double least_var(const lw_labels *labels, int j) {
  const double width = interval_width(labels, j);
  return width > 0 ? lw_square(width / 25) + LW_LEAST_VAR
                   : lw_rounding_var(labels, labels->table.oracle[j]);
}

/* Returns the factor on its oracle's variance. */
static inline double load_label(const evaluation *e, int j,
                                lw_item_label *label) {
  const lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  const int k = labels->table.oracle[j];
  const double bias = lw_label_bias(m, e->theta, j);
  double effect = 0;
  for (int c = 0; c < labels->z.p; c++)
    effect +=
        e->theta[gamma_at(m, k, c)] * labels->z.value[lw_at(j, c, labels->z.n)];
  const double factor = (effect == 0 ? 1 : exp(effect)) / labels->weight[j];
  label->value = labels->table.value[j] - bias;
  label->low = labels->low ? labels->low[j] - bias : label->value;
  label->high = labels->low ? labels->high[j] - bias : label->value;
  label->slope = lw_slope(m, e->theta, k);
  label->interval_var = interval_var(labels, j);
  label->group = labels->group[k];
  label->law = m->law[k];
  label->law.noise_var = factor * m->law[k].noise_var + least_var(labels, j);
  label->log_var = factor == 1 ? e->log_var[k] : log(label->law.noise_var);
  label->law.wide_var +=
      lw_square(LW_GROSS_WIDTH) * (label->law.noise_var + label->interval_var);
  if (labels->robust)
    label->law.range = 1 / labels->habit[j];
  return factor;
}

/* The chain rule, from a label's own parameters to its oracle's. */
static inline void add_score(const lw_label_model *m, int j,
                             const lw_label_score *s, double factor,
                             double *gradient) {
  const lw_labels *labels = &m->labels;
  const int k = labels->table.oracle[j];
  const lw_error_law *law = m->law + k;
  const double by_var =
      factor * (s->noise_var + lw_square(LW_GROSS_WIDTH) * s->wide_var);
  gradient[m->at.sd + k] += by_var;
  for (int c = 0; c < labels->z.p; c++)
    gradient[gamma_at(m, k, c)] +=
        by_var * law->noise_var * labels->z.value[lw_at(j, c, labels->z.n)];
  if (labels->bias)
    gradient[m->at.bias + k] += s->bias;
  for (int c = 0; c < labels->w.p; c++)
    gradient[lw_column_at(m, m->at.effect, c, k)] +=
        s->bias * labels->w.value[lw_at(j, c, labels->w.n)];
  if (labels->slope)
    gradient[m->at.slope + k] += s->slope;
  if (labels->robust) {
    gradient[m->at.rate + k] += law->rate - s->wide - s->guess;
    gradient[m->at.wide + k] += s->wide_var * law->wide_var;
    gradient[m->at.guess + k] += law->guess * (s->wide + s->guess) - s->guess;
  }
}

/* Roughly what the label says on each parameter. Returns its precision for t.
 */
static double add_information(lw_label_model *m, int j,
                              const lw_item_label *label, const lw_item *item,
                              const lw_group_term *group, double factor,
                              double *information) {
  const lw_labels *labels = &m->labels;
  const int k = labels->table.oracle[j];
  const lw_error_law *law = m->law + k;
  const double var = label->law.noise_var + label->interval_var;
  const double clean = lw_min(label->score.clean, 1), gross = 1 - clean;
  const double steep = lw_square(label->slope);
  /* A label at an end of the scale says little once t is well beyond it. */
  const double error = label->value - label->slope * item->posterior;
  const double beyond = isinf(label->low) ? error : -error;
  const double sharp = isinf(label->high - label->low)
                           ? 0.02 + 1 / (1 + exp(beyond / sqrt(var) - 0.5))
                           : 1;
  const double precision = 1 / var;
  const double weight =
      sharp * clean * precision +
      (gross > 0 ? gross * 4 / (3 * label->law.wide_var + error * error) : 0);
  /* The share of the label's variance, given the item's other labels, that is
   * its own noise. Rounding can hide it where it is tiny. */
  const lw_group_term *shared =
      label->group > 0 ? group + label->group - 1 : NULL;
  double own = 1 - weight * steep *
                       (shared ? shared->posterior_var : item->posterior_var);
  if (own < 0.1)
    own = lw_max(own, var / (var + steep * (m->model_var + 1)));
  const double on_var = sharp * clean * lw_square(own * factor * precision) / 2;
  m->clean[j] = clean;
  m->label_var[j] = var;
  information[m->at.sd + k] += on_var;
  for (int c = 0; c < labels->z.p; c++)
    information[gamma_at(m, k, c)] +=
        on_var *
        lw_square(law->noise_var * labels->z.value[lw_at(j, c, labels->z.n)]);
  if (labels->bias)
    information[m->at.bias + k] += weight * own;
  for (int c = 0; c < labels->w.p; c++)
    information[lw_column_at(m, m->at.effect, c, k)] +=
        weight * own * lw_square(labels->w.value[lw_at(j, c, labels->w.n)]);
  if (labels->slope)
    information[m->at.slope + k] +=
        weight * own * (lw_square(item->posterior) + item->posterior_var);
  if (labels->robust) {
    information[m->at.rate + k] += lw_square(gross - law->rate);
    information[m->at.wide + k] +=
        gross * (1 - law->guess) *
        lw_square(law->wide_var / label->law.wide_var) / 4;
    information[m->at.guess + k] += gross * law->guess * (1 - law->guess) / 10;
  }
  return weight * steep * (shared ? shared->shrink : 1);
}

/* Fitting p coefficients uses up a share p / n of each item's information on
 * the variances. Giving it back is the restricted likelihood, exactly so when
 * items are equally precise. Returns the item's term of the loss. */
static double restrict_item(const lw_label_model *m, double var,
                            lw_item_label *label, int n, double *d_var) {
  double precision = 1e-300;
  for (int j = 0; j < n; j++) {
    label[j].from =
        label[j].slope / (label[j].law.noise_var + label[j].interval_var);
    precision += label[j].slope * label[j].from;
  }
  const double own_var = 1 / precision, total = var + own_var,
               rate = -m->restriction / (2 * total);
  *d_var += rate;
  for (int j = 0; j < n; j++) {
    const double part = label[j].from * own_var;
    label[j].score.noise_var += rate * part * part;
    label[j].score.slope -= 2 * rate * part * own_var;
  }
  return -m->restriction * log(total) / 2;
}

static void add_items(void *data, int slot, int from, int to) {
  evaluation *e = data;
  lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  sums sum = e->slot[slot];
  for (int i = from; i < to; i++) {
    const int first = labels->table.item_start[i];
    const int n = labels->table.item_start[i + 1] - first;
    const double mean = e->mean[i], var = m->model_var + e->extra_var[i];
    /* label_var holds the factors until add_information() fills it. */
    double *factor = m->label_var + first;
    lw_item *item = m->item + i;
    for (int j = 0; j < n; j++)
      factor[j] = load_label(e, first + j, sum.label + j);
    if (labels->n_groups > 0)
      *item =
          lw_grouped_item(mean, var, sum.label, n, sum.group, labels->n_groups);
    else if (!labels->robust && labels->low == NULL)
      *item = lw_normal_item(mean, var, sum.label, n);
    else if (labels->kind == NULL ||
             !lw_lattice_item(&e->lattice, slot, mean, var, sum.label,
                              labels->kind + first, n, item))
      *item = lw_quadrature_item(mean, var, sum.label, n, sum.work);
    for (int g = 0; g < labels->n_groups; g++) {
      sum.gradient[m->at.shared + g] += sum.group[g].d_log_var;
      sum.information[m->at.shared + g] += sum.group[g].information;
    }
    sum.loglik -= item->loss;
    sum.gradient[0] += item->d_var;
    if (m->restriction > 0)
      sum.restriction += restrict_item(m, var, sum.label, n, sum.gradient);
    double precision = 1e-300;
    for (int j = 0; j < n; j++) {
      add_score(m, first + j, &sum.label[j].score, factor[j], sum.gradient);
      precision += add_information(m, first + j, sum.label + j, item, sum.group,
                                   factor[j], sum.information);
    }
    m->precision[i] = precision;
    sum.information[0] += lw_square(precision / (1 + var * precision)) / 2;
  }
  e->slot[slot] = sum;
}

static void read_kinds(void *data, int slot, int from, int to) {
  evaluation *e = data;
  for (int kind = from; kind < to; kind++)
    if (e->first[kind] >= 0) {
      load_label(e, e->first[kind], e->slot[slot].label);
      lw_lattice_read(&e->lattice, kind, e->slot[slot].label);
    }
}

/* The most that item i's labels and prior can say on its true value. */
static double most_precision(const evaluation *e, int i) {
  const lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  const lw_label_table *table = &labels->table;
  double precision = 1 / (m->model_var + e->extra_var[i]);
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    const int k = table->oracle[j];
    precision +=
        lw_square(lw_slope(m, e->theta, k)) /
        (m->law[k].noise_var / labels->weight[j] + least_var(labels, j));
  }
  return precision;
}

/* Lays the lattice that is least work, which may be none. Items that need a
 * finer one get their own nodes. */
static void lay_lattice(evaluation *e, int n_slots) {
  const lw_labels *labels = &e->m->labels;
  const lw_label_table *table = &labels->table;
  double from = INFINITY, to = -INFINITY;
  for (int i = 0; i < table->n_items; i++) {
    const double sd = sqrt(e->m->model_var + e->extra_var[i]);
    from = lw_min(from, e->mean[i] - (LW_REACH + 1) * sd);
    to = lw_max(to, e->mean[i] + (LW_REACH + 1) * sd);
  }
  int *needing = lw_ints(LW_MOST_LATTICE_NODES + 1);
  for (int i = 0; i < table->n_items; i++) {
    const double nodes = (to - from) * sqrt(most_precision(e, i)) / LW_STEP;
    if (nodes < LW_MOST_LATTICE_NODES)
      needing[(int)nodes + 1] +=
          table->item_start[i + 1] - table->item_start[i];
  }
  const int nodes = lw_lattice_best(needing, labels->n_kinds);
  if (nodes == 0)
    return;
  e->first = lw_ints(labels->n_kinds);
  for (int kind = 0; kind < labels->n_kinds; kind++)
    e->first[kind] = -1;
  for (int j = 0; j < table->n_labels; j++)
    e->first[labels->kind[j]] = j;
  e->lattice =
      lw_lattice_new(from, to, (to - from) / nodes, labels->n_kinds, n_slots);
  lw_for_chunks(labels->n_kinds, lw_imax(labels->n_kinds / n_slots + 1, 64),
                read_kinds, e);
}

static void score_kinds(evaluation *e, double *gradient) {
  const lw_label_model *m = e->m;
  for (int kind = 0; kind < e->lattice.n_kinds; kind++) {
    const int j = e->first[kind];
    if (j < 0)
      continue;
    const lw_label_score score = lw_lattice_score(&e->lattice, kind);
    add_score(m, j, &score, 1 / m->labels.weight[j], gradient);
    if (m->labels.robust) { /* each label has brought its own share of this */
      const int k = m->labels.table.oracle[j];
      gradient[m->at.rate + k] -= m->law[k].rate;
    }
  }
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static void set_laws(lw_label_model *m, const double *theta, double *log_var) {
  m->model_var = LW_LEAST_VAR + lw_square(theta[0]);
  for (int k = 0; k < m->labels.table.n_oracles; k++) {
    m->law[k] =
        (lw_error_law){.noise_var = lw_square(theta[m->at.sd + k]), .range = 1};
    log_var[k] = log(m->law[k].noise_var + lw_rounding_var(&m->labels, k));
    if (m->labels.robust) {
      m->law[k].rate = logistic(theta[m->at.rate + k]);
      m->law[k].wide_var = exp(theta[m->at.wide + k]);
      m->law[k].guess = logistic(theta[m->at.guess + k]);
    }
  }
}

double lw_label_loss(lw_label_model *m, const double *theta, const double *mean,
                     const double *extra_var, double *gradient) {
  const void *mark = lw_mark();
  const lw_label_table *table = &m->labels.table;
  const int size = m->at.size, most = lw_imax(table->most_per_item, 1);
  const bool exact = !m->labels.robust && m->labels.low == NULL;
  const double labels_per_chunk = exact ? 65536 : m->labels.kind ? 8192 : 2048;
  const int chunk =
      (int)(labels_per_chunk * table->n_items / table->n_labels) + 1;
  const int n_slots = lw_slots(table->n_items, chunk);
  evaluation e = {.m = m, .theta = theta, .mean = mean, .extra_var = extra_var};
  e.log_var = lw_doubles(table->n_oracles);
  for (sums *sum = e.slot; sum < e.slot + n_slots; sum++) {
    sum->gradient = lw_doubles(size + LW_CACHE_LINE);
    sum->information = lw_doubles(size + LW_CACHE_LINE);
    sum->label = lw_structs(most + 1, sizeof(lw_item_label));
    sum->group = lw_structs(m->labels.n_groups + 1, sizeof(lw_group_term));
    for (int g = 0; g < m->labels.n_groups; g++)
      sum->group[g].var = exp(theta[m->at.shared + g]);
    sum->work =
        lw_doubles(exact ? 0 : lw_at(0, most, LW_READING_ROWS * LW_NODES));
  }
  set_laws(m, theta, e.log_var);
  if (!exact && m->labels.kind != NULL)
    lay_lattice(&e, n_slots);
  lw_for_chunks(table->n_items, chunk, add_items, &e);

  double loss = 0;
  m->loglik = 0;
  lw_fill(gradient, size, 0);
  lw_fill(m->information, size, 0);
  for (const sums *sum = e.slot; sum < e.slot + n_slots; sum++) {
    m->loglik += sum->loglik;
    loss += sum->restriction;
    lw_axpy(1, sum->gradient, size, gradient);
    lw_axpy(1, sum->information, size, m->information);
  }
  score_kinds(&e, gradient);
  m->log_prior = -lw_label_priors(m, theta, gradient);
  loss -= m->log_prior + m->loglik;
  if (!lw_overlap(m))
    gradient[0] = 0;
  for (int k = 0; k <= table->n_oracles; k++) {
    m->var_gradient[k] = gradient[k];
    gradient[k] *= 2 * theta[k];
  }
  lw_release(mark);
  return loss;
}
