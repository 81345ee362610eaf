/* Fisher's scoring on the label model, with each parameter's own information.
 */
#include "oracle/joint.h"

#include "numeric/tiles.h"

/* Labels at an end leave the true values open. In proportion to their share,
 * sds then have a half-normal prior of this scale. */
#define OPEN_SCALE 3.0

/* The logit of the share of far items has this prior sd. */
#define FAR_SD 1.5

/* The spread of the loads is half-t, with these degrees of freedom and, for the
 * log sds, this scale. */
#define LOAD_DF 4.0
#define HARD_LOAD_SCALE 0.1

/* An oracle's bias and slope can stand in for each other, and so move as one.
 * alone[n_oracles] is the step that each bias would take by itself. */
static void couple_lines(const lw_label_model *m, double *precision,
                         const double *alone, double *step) {
  const int n = m->labels.table.n_oracles;
  double *to_bias = lw_doubles(n);
  for (int k = 0; k < n && m->labels.bias; k++) {
    const int b = lw_place(m, LW_BIAS, k), a = lw_place(m, LW_SLOPE, k);
    const double own[2] = {m->sum.information[b], m->sum.information[a]};
    const double cross = 0.98 * m->sum.cross[k] *
                         sqrt(lw_min(precision[b] / (own[0] + 1e-300), 1) *
                              lw_min(precision[a] / (own[1] + 1e-300), 1));
    const double to_slope = cross / precision[a];
    to_bias[k] = cross / precision[b];
    step[a] = (step[a] - to_slope * alone[k]) / (1 - to_bias[k] * to_slope);
  }
  lw_hold_average(m, LW_SLOPE, precision, step);
  for (int k = 0; k < n; k++)
    step[lw_place(m, LW_BIAS, k)] -=
        to_bias[k] * step[lw_place(m, LW_SLOPE, k)];
}

/* The log of the unit in which oracle k's noise is like the others'. That is
 * its slope, as far as it follows the items. */
static double noise_unit(const lw_label_model *m, int k) {
  const double follows =
      lw_reliability(m, k) /
      (lw_reliability(m, m->labels.table.n_oracles) + 1e-300);
  return lw_min(follows, 1) * log(fabs(lw_values(m, LW_SLOPE)[k]) + 1e-300);
}

/* Residuals are small by the doubt about the oracles' lines. The restricted
 * likelihood gives that back, as extra[n_oracles] to the scores. What a line
 * uses comes from its oracle's residuals as far as the others fix its items,
 * and else from theirs.
 *
 * With loads the prior is also flat in the panel's sd, and not in its log. A
 * few labels that happen to agree would otherwise make all the oracles exact.
 */
static void restrict_noise(lw_label_model *m, double *extra) {
  const int n = m->labels.table.n_oracles;
  double *information = m->sum.information + lw_place(m, LW_NOISE, 0);
  double shared = lw_is_joint(m, LW_NOISE), all = 0.2;
  m->used_df = 0;
  for (int k = 0; k < n; k++) {
    const int slope = lw_place(m, LW_SLOPE, k);
    const double on_bias = m->sum.information[lw_place(m, LW_BIAS, k)] + 1e-300;
    const double var = exp(2 * lw_values(m, LW_NOISE)[k]);
    /* The rest of a line's information comes from the regression. */
    const double within =
        lw_overlap(m) ? lw_min(m->sum.within[k] / on_bias, 1) : 1;
    const double df =
        within * (m->bias_df[k] +
                  (1 - m->share[k]) *
                      lw_min(m->doubt[slope] * m->sum.information[slope], 1));
    const double own = df * lw_min(information[k] / (2 * var * on_bias), 1);
    extra[k] = own - m->labels.censored * var / lw_square(OPEN_SCALE);
    m->used_df += df;
    shared += df - own;
    all += information[k];
  }
  for (int k = 0; k < n; k++) {
    extra[k] += shared * information[k] / all;
    information[k] =
        lw_max(information[k] - 2 * lw_max(extra[k], 0), information[k] / 4);
  }
}

static const double *block_offsets(const lw_label_model *m, int kind) {
  double *offset = lw_doubles(m->labels.table.n_oracles);
  for (int k = 0; k < m->labels.table.n_oracles && kind == LW_NOISE; k++)
    offset[k] = noise_unit(m, k);
  return offset;
}

static void step_block(lw_label_model *m, int block, int kind, double *step,
                       double *precision) {
  const void *mark = lw_mark();
  const int n = m->labels.table.n_oracles, first = lw_place(m, block, 0);
  double *information = m->sum.information + first;
  /* A rate's curvature vanishes where its labels are doubtful or surprising. */
  for (int k = 0; k < n && kind == LW_RATE; k++) {
    const double rate = lw_logistic(m->theta[first + k]);
    const double most =
        rate * (1 - rate) * lw_oracle_count(&m->labels.table, k);
    information[k] =
        lw_max(lw_max(information[k], most / 4), m->sum.squares[first + k]);
  }
  /* A known noise identifies the slope between two oracles, as in Deming's
   * regression, so that is left to their labels. */
  const bool deming = kind == LW_SLOPE && n == 2 && m->labels.fixed != NULL;
  if (deming)
    for (int at = first; at < first + n; at++)
      m->doubt[at] = 1 / (m->sum.information[at] + 1e-9);
  if ((m->labels.shrink && !deming) || kind == LW_RATE) {
    lw_pool(m, block, m->labels.family->prior + kind, block_offsets(m, kind),
            step, precision);
  } else {
    for (int at = first; at < first + n; at++) {
      precision[at] = m->sum.information[at] + 1e-300;
      step[at] = m->sum.score[at] / precision[at];
    }
  }
  lw_release(mark);
}

/* Scoring is exact for a variance, and not for its log sd, so the step is taken
 * in the variance. One that is held back at zero counts by what is left. */
static void step_variance(double floor, double sd, double *step,
                          double *precision) {
  const double least = lw_max(log(floor + LW_LEAST_VAR) / 2 - sd, -1);
  const double taken = lw_max(log(lw_max(1 + 2 * *step, 1e-9)) / 2, least);
  if (taken > 1e-3)
    *precision *= lw_square(*step / taken);
  *step = taken;
}

static void step_item_sds(const lw_label_model *m, double *step,
                          double *precision) {
  const lw_labels *labels = &m->labels;
  for (int g = -1; g < labels->n_groups; g++) {
    const int at = g < 0 ? LW_MODEL_SD : LW_SHARED + g;
    if (g < 0 ? !lw_overlap(m) : !isnan(labels->shared[g]))
      continue;
    const double pull = labels->shrink * m->labels.censored *
                        exp(2 * m->theta[at]) / lw_square(OPEN_SCALE);
    precision[at] = m->sum.information[at] + 2 * pull + 1e-300;
    step[at] = (m->sum.score[at] - pull) / precision[at];
    step_variance(g < 0 ? labels->least_model_var : 0, m->theta[at], step + at,
                  precision + at);
  }
}

static void step_far(const lw_label_model *m, double *step, double *precision) {
  const double share = lw_logistic(m->theta[LW_FAR]);
  const double most = share * (1 - share) * m->labels.table.n_items;
  precision[LW_FAR] =
      lw_max(m->sum.information[LW_FAR], most / 4) + 1 / lw_square(FAR_SD);
  step[LW_FAR] =
      lw_clamp((m->sum.score[LW_FAR] -
                (m->theta[LW_FAR] - LW_FAR_LOGIT) / lw_square(FAR_SD)) /
                   precision[LW_FAR],
               -1, 1);
}

static lw_prior load_prior(double scale) {
  return (lw_prior){.scale = scale, .df = LOAD_DF, .sd = LW_FIXED_CENTRE};
}

/* Scoring overshoots in a log sd, so the noises' loads move by less than 1. */
static void shorten_loads(const lw_label_model *m, double *step) {
  double *own = step + lw_load_place(m, LW_NOISE), most = 0;
  for (int k = 0; k < m->labels.table.n_oracles; k++)
    most = lw_max(most, fabs(own[k]));
  for (int k = 0; k < m->labels.table.n_oracles; k++)
    own[k] /= 1 + most;
}

/* A priori the loads are as wide as the biases, as far as the regression leaves
 * the items unexplained. */
static void step_biases(lw_label_model *m, const lw_between *between,
                        double *alone, double *step, double *precision) {
  const lw_prior *prior = m->labels.family->prior + LW_BIAS;
  const int n = m->labels.table.n_items;
  double weight = 0;
  for (int i = 0; i < n; i++)
    weight += between->weight[i] / n;
  const lw_joint_information information = lw_bias_information(m, between);
  lw_joint_block block = {
      LW_BIAS, prior,
      load_prior(prior->scale / sqrt(1 + weight * between->explained)),
      block_offsets(m, LW_BIAS), NULL};
  block.alone = alone;
  lw_pool_jointly(m, &block, &information, step, precision);
}

/* Nothing bounds the slope of an oracle who only gives the ends of the scale.
 * So its sd is a priori OPEN_SCALE over the share of its labels at an end. */
static void hold_open_slopes(lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  double *share = lw_doubles(table->n_oracles);
  for (int j = 0; j < table->n_labels; j++)
    share[table->oracle[j]] += fabs(m->labels.code[j]);
  for (int k = 0; k < table->n_oracles; k++) {
    const int at = lw_place(m, LW_SLOPE, k);
    const double pull = lw_square(
        share[k] / lw_imax(lw_oracle_count(table, k), 1) / OPEN_SCALE);
    m->sum.score[at] -= pull * (m->theta[at] - 1);
    m->sum.information[at] += pull;
  }
}

static void step_lines(lw_label_model *m, const lw_between *between,
                       double *step, double *precision) {
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles;
  double *alone = lw_doubles(n);
  if (lw_is_joint(m, LW_BIAS)) {
    step_biases(m, between, alone, step, precision);
  } else if (labels->bias) {
    step_block(m, LW_BIAS, LW_BIAS, step, precision);
    lw_copy(step + lw_place(m, LW_BIAS, 0), n, alone);
  }
  if (labels->slope) {
    if (labels->shrink && labels->family->measured && labels->censored > 0)
      hold_open_slopes(m);
    step_block(m, LW_SLOPE, LW_SLOPE, step, precision);
    couple_lines(m, precision, alone, step);
  }
  /* Where labels read differences, all oracles can be seen to favour a side. */
  if (labels->bias && !lw_is_coupled(labels) && !lw_is_joint(m, LW_BIAS))
    lw_hold_average(m, LW_BIAS, precision, step);
}

static void step_noise(lw_label_model *m, double *step, double *precision) {
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles, first = lw_place(m, LW_NOISE, 0);
  double *extra = lw_doubles(n);
  if (labels->shrink)
    restrict_noise(m, extra);
  /* Known sds say nothing of the others, and take no step. */
  for (int k = 0; k < n; k++)
    if (lw_is_fixed(labels, k)) {
      m->sum.score[first + k] = extra[k] = 0;
      m->sum.information[first + k] = 1e-9;
    }
  const bool jointly =
      lw_is_joint(m, LW_NOISE) && !m->joint.describing && labels->fixed == NULL;
  if (jointly) {
    const lw_joint_information information = lw_noise_information(m, extra);
    const lw_joint_block block = {LW_NOISE, labels->family->prior + LW_NOISE,
                                  load_prior(HARD_LOAD_SCALE),
                                  block_offsets(m, LW_NOISE), lw_doubles(n)};
    const double common =
        lw_pool_jointly(m, &block, &information, step, precision);
    for (int k = 0; k <= n; k++)
      step[first + k] += lw_clamp(common, -1, 1);
    shorten_loads(m, step);
  }
  lw_axpy(1, extra, n, m->sum.score + first);
  if (!jointly)
    step_block(m, LW_NOISE, LW_NOISE, step, precision);
  for (int k = 0, at = lw_place(m, LW_NOISE, 0); k < labels->table.n_oracles;
       k++, at++) {
    step_variance(labels->least[k], m->theta[at], step + at, precision + at);
    step[at] *= !lw_is_fixed(labels, k);
  }
  if (!labels->family->measured)
    lw_hold_average(m, LW_NOISE, precision, step);
}

/* The gap from the family's own parameter c to the one below. */
static double gap_below(const lw_label_model *m, int c) {
  if (c == 0)
    return m->labels.own[0] > 0 ? lw_own(m)[0] : INFINITY;
  return c < m->labels.n_own ? lw_own(m)[c] - lw_own(m)[c - 1] : INFINITY;
}

/* Half a label in each gap keeps it open. */
static void step_own(const lw_label_model *m, double *step, double *precision) {
  for (int c = 0, at = m->own; c < m->labels.n_own; c++, at++) {
    const double below = gap_below(m, c), above = gap_below(m, c + 1);
    if (m->labels.own[c] == 0)
      continue;
    const double pull = m->labels.family->pull * (m->sum.information[at] + 0.2);
    const double score = m->sum.score[at] + 0.5 / below - 0.5 / above +
                         pull * (m->labels.own[c] - lw_own(m)[c]);
    precision[at] =
        m->sum.information[at] + pull + 0.5 / lw_square(lw_min(below, above));
    step[at] = lw_clamp(score / precision[at], -lw_min(0.4 * below, 1),
                        lw_min(0.4 * above, 1));
  }
}

void lw_label_step(lw_label_model *m, const lw_between *between, double *step,
                   double *scale) {
  const void *mark = lw_mark();
  const lw_labels *labels = &m->labels;
  const int effects = LW_EFFECT + labels->w.p;
  double *precision = scale;
  lw_fill(step, m->size, 0);
  lw_fill(precision, m->size, 0);
  lw_set_shares(m, m->sum.sound);
  step_lines(m, between, step, precision);
  for (int block = LW_EFFECT; block < m->n_blocks; block++) {
    step_block(m, block, block < effects ? LW_EFFECT : LW_GAMMA, step,
               precision);
    /* What all oracles make of an item's column is part of its true value.
     * Personal factors are relative to the average oracle's. */
    if (block < effects ? labels->of_item[block - LW_EFFECT] > 0
                        : block == effects + labels->z.p)
      lw_hold_average(m, block, precision, step);
  }
  if (labels->levelled)
    lw_step_level(m, step, precision);
  if (labels->noise)
    step_noise(m, step, precision);
  step_item_sds(m, step, precision);
  if (labels->robust)
    step_block(m, LW_RATE, LW_RATE, step, precision);
  if (lw_has_far_items(m))
    step_far(m, step, precision);
  if (labels->shrink && labels->family->measured)
    lw_step_hardness(m, step, precision);
  step_own(m, step, precision);
  if (lw_is_coupled(labels))
    labels->family->coupling->step(m, step, precision);
  /* A logit or a log has little curvature in its tails. */
  for (int at = lw_place(m, LW_RATE, 0); at < m->own; at++)
    if (at < lw_place(m, LW_EFFECT, 0) || at >= lw_place(m, effects, 0))
      step[at] = lw_clamp(step[at], -1.5, 1.5);
  for (int at = 0; at < m->size; at++)
    scale[at] = sqrt(precision[at]);
  lw_release(mark);
}

void lw_bound_labels(lw_label_model *m) {
  double *sd = lw_values(m, LW_NOISE), *rate = lw_values(m, LW_RATE);
  for (int k = 0; k < m->labels.table.n_oracles; k++) {
    const double least = log(m->labels.least[k] + LW_LEAST_VAR) / 2;
    sd[k] = lw_is_fixed(&m->labels, k) ? least : lw_max(sd[k], least);
    rate[k] = lw_clamp(rate[k], -20, 20);
  }
  for (int c = 0; c < m->labels.n_own; c++)
    if (gap_below(m, c) < 1e-3)
      lw_own(m)[m->labels.own[c] > 0 ? c : c - 1] +=
          (m->labels.own[c] > 0 ? 1 : -1) * (1e-3 - gap_below(m, c));
  m->theta[LW_MODEL_SD] = lw_max(m->theta[LW_MODEL_SD],
                                 log(m->labels.least_model_var + 1e-300) / 2);
  m->theta[LW_HARD] = lw_clamp(m->theta[LW_HARD], 0, 1 / LW_LEAST_HARD_DF);
}
