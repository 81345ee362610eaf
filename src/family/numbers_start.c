/* Where a fit to numbers starts: medians, which gross errors do not move. */
#include "family/numbers_start.h"

#include "numeric/tiles.h"

#include <Rmath.h>

/* An oracle's start is drawn to the others' as by this many labels. */
#define PRIOR_LABELS 5.0
#define START_ROUNDS 6

/* An item's middle label loses its trust as the chance that most of its labels
 * are gross errors goes from the first to the second of these. */
static const double spoilt_shares[2] = {0.005, 0.02};

typedef struct {
  lw_label_model *m;
  const double *mean;
  double *value;               /* n_items: each item's middle label, as t */
  double *deviation, *own, *t; /* n_labels; the last two are scratch */
} start;

/* The variance that squares[n] suggest. They are overwritten. Ties would make
 * their median zero, so they count only by their share. */
static double robust_variance(double *squares, int n) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (squares[i] > 1e-24)
      squares[count++] = squares[i];
  return count > 0 ? lw_median(squares, count) * lw_square((double)count / n) /
                         lw_square(LW_NORMAL_MAD)
                   : 0;
}

/* Copies the values of oracle k's labels to out, and returns their number. */
static int gather(const lw_label_table *table, const double *value, int k,
                  double *out) {
  const int n = lw_oracle_count(table, k);
  for (int j = 0; j < n; j++)
    out[j] = value[table->by_oracle[table->oracle_start[k] + j]];
  return n;
}

/* What item i's labels are assessed against. */
static double target(const start *s, int i) {
  return lw_item_count(&s->m->labels.table, i) > 1 ? s->value[i] : s->mean[i];
}

static void find_deviations(start *s) {
  const lw_label_table *table = &s->m->labels.table;
  const double *slope = lw_values(s->m, LW_SLOPE);
  for (int j = 0; j < table->n_labels; j++)
    s->own[j] =
        (table->value[j] - lw_label_bias(s->m, j)) / slope[table->oracle[j]];
  for (int i = 0; i < table->n_items; i++)
    s->value[i] =
        lw_median(s->own + table->item_start[i], lw_item_count(table, i));
  for (int j = 0; j < table->n_labels; j++)
    s->deviation[j] =
        (s->own[j] - target(s, table->item[j])) * slope[table->oracle[j]];
}

/* Centres x[n] on its median, and returns the median of what is left. */
static double centre_on_median(double *x, int n, double *median, double *work) {
  *median = lw_median(x, n);
  for (int j = 0; j < n; j++) {
    x[j] -= *median;
    work[j] = fabs(x[j]);
  }
  return lw_median(work, n);
}

/* Copies oracle k's labels that can show its slope to s->own, and their targets
 * to s->t. Returns their number. The regression is narrower than the items, and
 * may be flat, so the two kinds of target are never mixed. */
static int gather_pairs(start *s, int k) {
  const lw_label_table *table = &s->m->labels.table;
  int n = 0;
  for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1]; at++) {
    const int j = table->by_oracle[at], i = table->item[j];
    if (lw_overlap(s->m) && lw_item_count(table, i) == 1)
      continue;
    s->own[n] = table->value[j];
    s->t[n++] = target(s, i);
  }
  return n;
}

/* From a slope of 1, an oracle who is reversed or on another scale would pass
 * for gross errors. Where the signs of its labels clearly follow the items', or
 * they clearly vary less, it starts from the ratio of their spreads. */
static void start_slopes(start *s) {
  const lw_label_table *table = &s->m->labels.table;
  for (int k = 0; k < table->n_oracles; k++) {
    const int n = gather_pairs(s, k);
    if (n == 0)
      continue;
    double label = 0, t = 0, agreeing = 0;
    const double spread = centre_on_median(s->own, n, &label, s->deviation);
    const double of_items = centre_on_median(s->t, n, &t, s->deviation);
    const double ratio =
        lw_square(of_items) > LW_LEAST_VAR ? spread / of_items : 0;
    for (int j = 0; j < n; j++)
      agreeing += (s->own[j] * s->t[j] > 0) - (s->own[j] * s->t[j] < 0);
    const bool follows = fabs(agreeing) > 3 * sqrt(n);
    const double slope = follows ? copysign(ratio, agreeing) : ratio;
    if (ratio > 0 && (follows ? slope < 0 || fabs(log(ratio)) > 0.5
                              : log(ratio) < -0.5 - 6 / sqrt(n))) {
      lw_values(s->m, LW_SLOPE)[k] = slope;
      lw_values(s->m, LW_BIAS)[k] = label - slope * t;
    }
  }
}

/* With gross errors, one or two labels do not show a bias. */
static void start_biases(start *s) {
  const lw_label_table *table = &s->m->labels.table;
  for (int pass = 0; pass < 2; pass++) {
    find_deviations(s);
    for (int k = 0; k < table->n_oracles; k++) {
      const int n = gather(table, s->deviation, k, s->own);
      if (n > 2)
        lw_values(s->m, LW_BIAS)[k] += lw_median(s->own, n);
    }
  }
}

/* Gives t the origin and unit of the average oracle. */
static void move_to_average(start *s) {
  lw_label_model *m = s->m;
  const int n = m->labels.table.n_oracles;
  double *bias = lw_values(m, LW_BIAS), *slope = lw_values(m, LW_SLOPE);
  double origin = 0, unit = 0;
  for (int k = 0; k < n; k++) {
    s->own[k] = lw_oracle_count(&m->labels.table, k);
    lw_values(m, LW_NOISE)[k] = -20;
  }
  lw_set_shares(m, s->own);
  for (int k = 0; k < n; k++) {
    origin += m->origin_share[k] * bias[k];
    unit += m->share[k] * slope[k];
  }
  for (int k = 0; k < n; k++) {
    slope[k] /= unit;
    bias[k] -= slope[k] * origin;
  }
  double *mean = lw_doubles(m->labels.table.n_items);
  for (int i = 0; i < m->labels.table.n_items; i++)
    mean[i] = origin + unit * s->mean[i];
  s->mean = mean;
}

/* Squares the deviations. Returns the typical variance, on t's scale. */
static double typical_noise(start *s) {
  const lw_labels *labels = &s->m->labels;
  const lw_label_table *table = &labels->table;
  double rounding = LW_LEAST_VAR;
  int count = 0;
  for (int j = 0; j < table->n_labels; j++) {
    const int n = lw_item_count(table, table->item[j]), k = table->oracle[j];
    const double steep = lw_square(lw_values(s->m, LW_SLOPE)[k]);
    s->deviation[j] *=
        s->deviation[j] * labels->weight[j] * n / lw_max(n - 1, 1) / steep;
    if (n > 1 || !lw_overlap(s->m))
      s->own[count++] = s->deviation[j];
    rounding += labels->rounding[k] / table->n_labels;
  }
  return lw_max(robust_variance(s->own, count), rounding);
}

/* An item's level is its middle label. Of two middle labels either may be a
 * gross error, so it is the point between them that is nearest to the mean.
 * Where most of an item's labels may well be gross, it is one label nearer. */
void lw_find_levels(lw_label_model *m, const double *mean) {
  const lw_label_table *table = &m->labels.table;
  const double rate = lw_logistic(lw_values(m, LW_RATE)[table->n_oracles]);
  double *own = lw_doubles(table->most_per_item + 3);
  for (int i = 0; i < table->n_items; i++) {
    int n = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
      own[n++] = (table->value[j] - lw_label_bias(m, j)) /
                 (lw_values(m, LW_SLOPE)[table->oracle[j]] + 1e-100);
    const double spoilt =
        n > 2 && m->labels.robust ? pbinom(floor(n / 2.0), n, rate, 0, 0) : 0;
    const double trust = lw_fade(spoilt, spoilt_shares[0], spoilt_shares[1]);
    lw_fill(own + n, 3, mean[i]);
    lw_levels(m)[i] = trust * lw_median(own, n + (n % 2 == 0));
    if (trust < 1)
      lw_levels(m)[i] += (1 - trust) * lw_median(own, n + (n % 2 == 0) + 2);
  }
}

/* A first rate of gross errors. A label is wild if it lies far from its item,
 * and further than that lies from the middle. */
static double wild_share(const start *s, double typical) {
  const lw_label_table *table = &s->m->labels.table;
  double wild = 1;
  for (int j = 0; j < table->n_labels; j++)
    wild += lw_item_count(table, table->item[j]) > 1 &&
            s->deviation[j] >
                16 * typical + 9 + lw_square(s->value[table->item[j]]);
  return wild / (table->n_labels + 100);
}

static void set_rates(lw_label_model *m, double rate) {
  lw_fill(lw_values(m, LW_RATE), m->labels.table.n_oracles + 1,
          log(rate / (1 - rate)));
}

/* The noise starts from Huber's smooth of the items' log deviations. Those then
 * lose their level's part. */
static void start_level(start *s, double typical) {
  lw_label_model *m = s->m;
  const lw_label_table *table = &m->labels.table;
  const int n = table->n_items;
  double *size = lw_doubles(n), *score = lw_doubles(n), *weight = lw_doubles(n);
  double step[LW_KNOTS], precision[LW_KNOTS], middle = 0;
  set_rates(m, wild_share(s, typical));
  lw_find_levels(m, s->mean);
  lw_place_knots(m, sqrt(typical));
  for (int i = 0; i < n; i++) {
    const int first = table->item_start[i], count = lw_item_count(table, i);
    size[i] = log(lw_median(s->deviation + first, count) / typical +
                  m->labels.rounding[table->oracle[first]] / typical + 1e-4);
  }
  for (int round = 0; round < START_ROUNDS; round++) {
    double sum = 0, total = 1e-9;
    for (int i = 0; i < n; i++) {
      const double apart = size[i] - m->level_noise[i] - middle;
      weight[i] = lw_level_weight(m, i) * (lw_item_count(table, i) - 1) / 8.0 /
                  (1 + fabs(apart) / 4);
      sum += score[i] = weight[i] * apart;
      total += weight[i];
    }
    middle += sum / total;
    lw_smooth_level(m, score, weight, step, precision);
    lw_axpy(1, step, LW_KNOTS, m->theta + m->steps);
    lw_set_item_noise(m);
  }
  for (int j = 0; j < table->n_labels; j++)
    s->deviation[j] *= exp(-m->level_noise[table->item[j]]);
}

/* A few labels that disagree may be spoilt. The more there are, the harder
 * their item may start, and so too if they can hardly be gross errors. */
static void start_hardness(start *s, double typical) {
  const lw_label_table *table = &s->m->labels.table;
  s->m->theta[LW_HARD] = 0.05;
  for (int i = 0; i < table->n_items; i++) {
    const int n = lw_item_count(table, i);
    const double own = lw_median(s->deviation + table->item_start[i], n) /
                       lw_square(LW_NORMAL_MAD) / typical;
    double trust = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
      trust = lw_max(trust, -log(s->m->labels.gross[j]) - 5);
    s->m->theta[s->m->hardness + i] =
        lw_max(lw_min(log(own / 3 + 1e-9), n - 3 + trust), 0);
  }
}

void lw_start_numbers(lw_label_model *m, const double *mean, double *value) {
  const void *mark = lw_mark();
  const lw_labels *labels = &m->labels;
  const lw_label_table *table = &labels->table;
  const int n = table->n_labels, n_oracles = table->n_oracles;
  start s = {m, mean, NULL, lw_doubles(n), lw_doubles(n), lw_doubles(n)};
  s.value = value;
  if (labels->slope) {
    find_deviations(&s);
    start_slopes(&s);
  }
  if (labels->bias) {
    start_biases(&s);
    move_to_average(&s);
  }
  find_deviations(&s);
  const double typical = typical_noise(&s);
  if (labels->levelled)
    start_level(&s, typical);
  if (labels->shrink)
    start_hardness(&s, typical);
  double *sd = lw_values(m, LW_NOISE), wild = 1;
  sd[n_oracles] = log(typical) / 2;
  for (int k = 0; k < n_oracles; k++) {
    const int count = gather(table, s.deviation, k, s.own);
    const double own = count > 2 ? robust_variance(s.own, count) : typical;
    const double share = count / (count + PRIOR_LABELS);
    sd[k] = log(lw_square(lw_values(m, LW_SLOPE)[k]) * typical *
                pow(own / typical + lw_square(1 - share), share)) /
            2;
  }
  /* Nothing but the regression checks an item's only label. */
  for (int j = 0; j < n; j++)
    wild += lw_item_count(table, table->item[j]) > 1
                ? s.deviation[j] > 16 * typical + 9
                : 0.3;
  set_rates(m, lw_min(wild / (n + 100), 0.3));
  lw_release(mark);
}
