#include "oracle/joint.h"

#include "numeric/simd.h"
#include "numeric/tiles.h"

#define SPREAD_DOUBT 0.3

static lw_sums sums_new(const lw_label_model *m) {
  const int n = m->labels.table.n_oracles, size = m->hardness;
  return (lw_sums){lw_doubles(size),
                   lw_doubles(size),
                   lw_doubles(size),
                   lw_doubles(n),
                   lw_doubles(n),
                   lw_doubles(n),
                   0};
}

static ptrdiff_t tally_size(const lw_label_model *m) {
  return lw_place(m, 0, 0) + m->labels.n_own +
         lw_at(0, m->labels.table.n_oracles, m->n_blocks + 1);
}

static lw_tally tally_new(const lw_label_model *m) {
  const int most = m->labels.table.most_per_item;
  lw_tally sum = {
      .common = lw_structs(tally_size(m) + LW_CACHE_LINE, sizeof(lw_score))};
  sum.own = sum.common + lw_place(m, 0, 0);
  sum.oracle = sum.own + m->labels.n_own;
  sum.label = lw_scratch(3 * (ptrdiff_t)most + 4, sizeof(lw_item_label));
  sum.group = lw_structs(m->labels.n_groups + 4, sizeof(lw_shared_error));
  sum.work = lw_scratch(lw_at(0, most + 1, LW_ITEM_WORK), sizeof(double));
  return sum;
}

lw_label_model lw_label_model_new(const lw_labels *labels) {
  const lw_label_table *table = &labels->table;
  lw_label_model m = {.labels = *labels,
                      .n_blocks = LW_EFFECT + labels->w.p + labels->z.p +
                                  lw_is_personal(labels)};
  m.own = lw_place(&m, m.n_blocks, 0);
  m.hardness = m.own + labels->n_own;
  m.levels = m.hardness + table->n_items * (1 + lw_is_coupled(labels));
  m.knots = m.levels + table->n_items * labels->levelled;
  m.steps = m.knots + LW_KNOTS;
  m.loads = m.steps + LW_KNOTS;
  m.size = lw_load_place(&m, LW_BIAS + 1);
  if (lw_is_joint(&m, LW_NOISE) || lw_is_joint(&m, LW_BIAS))
    m.joint = lw_joint_new(table, labels->teams);
  if (lw_is_coupled(labels)) {
    m.message = lw_structs(table->n_labels, sizeof(lw_message));
    m.next = lw_structs(table->n_labels, sizeof(lw_message));
  }
  m.doubt = lw_doubles(m.hardness);
  m.lift = lw_doubles((ptrdiff_t)table->n_oracles + 1);
  m.share = lw_doubles(table->n_oracles);
  m.label_share = lw_doubles(table->n_oracles);
  m.origin_share = lw_doubles(table->n_oracles);
  m.item = lw_structs(table->n_items, sizeof(lw_item));
  m.scatter = lw_doubles(table->n_items);
  m.scatter_df = lw_doubles(table->n_items);
  lw_set_load_shares(&m);
  m.unlike_spreads = labels->assigned;
  for (int k = 0; k < table->n_oracles; k++)
    m.unlike_spreads = lw_min(m.unlike_spreads, labels->carries[k]);
  m.noise_load = lw_doubles(table->n_items);
  m.level_noise = lw_doubles(table->n_items);
  m.bias_df = lw_doubles(table->n_oracles);
  m.load = lw_doubles(table->n_items);
  m.prior_var = lw_doubles(table->n_items);
  m.by_level = lw_doubles(table->n_items);
  m.by_hardness = lw_doubles(table->n_items);
  m.on_sd = lw_doubles(table->n_labels);
  m.clean = lw_doubles(table->n_labels);
  m.var = lw_doubles(table->n_labels);
  m.precision = lw_doubles(table->n_labels);
  const double per_chunk =
      lw_max(labels->robust ? 600 : 4000, lw_min(table->n_labels / 8.0, 32768));
  m.chunk = (int)(per_chunk * table->n_items / table->n_labels) + 1;
  m.n_slots = lw_slots(table->n_items, m.chunk);
  for (int slot = 0; slot < m.n_slots; slot++)
    m.slot[slot] = tally_new(&m);
  m.sum = sums_new(&m);
  return m;
}

static double column_sum(const lw_label_model *m, int block, lw_matrix x,
                         int j) {
  const int k = m->labels.table.oracle[j];
  double sum = 0;
  for (int c = 0; c < x.p; c++)
    sum += lw_values(m, block + c)[k] * x.value[lw_at(j, c, x.n)];
  return sum;
}

double lw_label_bias(const lw_label_model *m, int j) {
  return lw_values(m, LW_BIAS)[m->labels.table.oracle[j]] +
         column_sum(m, LW_EFFECT, m->labels.w, j);
}

/* Labels at an end cannot place their item far out. So that several of them are
 * still believed, the prior's normal part reaches to that end. */
lw_item_prior lw_prior_of(const lw_label_model *m, int i, double mean,
                          double var) {
  const bool heavy = lw_has_far_items(m);
  const double hard = m->theta[m->hardness + i] + m->level_noise[i];
  if (heavy && m->labels.levelled)
    var = lw_max(var, lw_square(lw_way_to_end(m, i, mean) / LW_FAR_SCALE));
  return (lw_item_prior){mean, var, heavy ? lw_logistic(m->theta[LW_FAR]) : 0,
                         lw_square(LW_FAR_SCALE) * (hard > 0 ? exp(hard) : 1)};
}

/* What a label needs of its oracle, together in memory. */
typedef struct {
  double noise, rounding, rate, bias, slope, slope_var;
  int group, count;
} oracle;

typedef struct {
  lw_label_model *m;
  const double *mean, *extra_var;
  double var;
  oracle *oracle; /* n_oracles */
  double *shared; /* n_groups */
} evaluation;

/* Returns the factor on its oracle's variance. */
static double load_label(const evaluation *e, int j, double hardness,
                         lw_item_label *label) {
  const lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  const int k = labels->table.oracle[j], i = labels->table.item[j];
  double factor = hardness / labels->weight[j];
  if (labels->z.p > 0)
    factor *= exp(column_sum(m, LW_EFFECT + labels->w.p, labels->z, j));
  label->var = e->oracle[k].rounding + LW_LEAST_VAR +
               factor * lw_max(e->oracle[k].noise - e->oracle[k].rounding, 0);
  if (labels->coarser != NULL)
    label->var += labels->coarser[j];
  /* Repeats average out only the part of their error that they do not share. */
  const double repeats = labels->repeats != NULL ? labels->repeats[j] : 1;
  if (repeats > 1) {
    /* The shared part is never negative. A sharp corner there would keep the
     * iteration from settling. */
    const double shared = label->var - labels->repeat_var[j];
    const double size =
        hypot(shared, 0.5 * labels->repeat_var[j] / repeats) + 1e-300;
    const double left = 1 - 1 / repeats;
    factor *= 1 / repeats + left * (1 + shared / size) / 2;
    label->var = label->var / repeats + left * (shared + size) / 2;
  }
  label->rate = labels->gross[j] > 0 ? e->oracle[k].rate : 0;
  label->gross = label->rate * labels->gross[j];
  label->group = e->oracle[k].group;
  label->slope_var = e->oracle[k].slope_var;
  label->sign = 1;
  label->shift = label->spread = 0;
  m->var[j] = label->var;
  labels->family->likelihood(m, j, label);
  if (m->doubting) {
    const double t = label->sign * m->item[i].posterior + label->shift;
    const double doubt = factor * m->lift[k + 1] +
                         m->doubt[lw_place(m, LW_BIAS, k)] +
                         m->doubt[lw_place(m, LW_SLOPE, k)] * t * t;
    label->var += doubt;
    m->var[j] += doubt;
  }
  const double slope = e->oracle[k].slope;
  const double bias = e->oracle[k].bias +
                      column_sum(m, LW_EFFECT, labels->w, j) +
                      slope * label->shift;
  label->slope = slope * label->sign;
  label->var += slope * slope * label->spread;
  label->low -= bias;
  label->high -= bias;
  return factor;
}

/* Oracles may be given items of unlike spread. So how widely an oracle's labels
 * vary says nothing of its slope, and shows its noise only as far as their
 * items' log sd is known, which is within SPREAD_DOUBT. That part of a label's
 * scores is its share of the item's own for its prior variance. */
typedef struct {
  double slope, noise; /* what comes off the scores by the slope and variance */
  double own_spread, kept; /* the shares that are left of its information */
} spread_part;

/* `levers` is the sum of the item's labels' precisions, on t's scale. */
static spread_part of_spread(const evaluation *e, int j,
                             const lw_item_label *label, double levers) {
  const lw_label_model *m = e->m;
  const lw_label_table *table = &m->labels.table;
  const int i = table->item[j];
  const double count = e->oracle[table->oracle[j]].count,
               seen = count / table->n_items;
  /* An oracle who labels nearly all the items has their spread. Two grades can
   * show their oracles' slopes only by how often they agree. */
  const double unlike =
      lw_fade(seen, 0.8, 1) * m->unlike_spreads *
      (m->labels.family->measured || lw_item_count(table, i) == 1);
  if (unlike == 0)
    return (spread_part){0, 0, 1, 1};
  const double lever = label->score.precision * label->slope / levers;
  const double by_var = unlike * m->item[i].by_var;
  const double doubt = SPREAD_DOUBT * e->var / (e->var + 1 / levers);
  const double lost = 1 - 1 / (1 + 2 * count * doubt * doubt);
  const double of_load =
      unlike * m->item[i].near * m->load[i] / (m->prior_var[i] + 1 / levers);
  return (spread_part){
      lever * (2 * m->prior_var[i] * by_var + e->mean[i] * of_load),
      lost * lever * lever * by_var,
      1 - unlike * m->item[i].near * lever * label->slope, 1 - unlike * lost};
}

/* The chain rule, from a label's parameters to its oracle's. The information is
 * that of predicting the label from the item's others, of which `others` is the
 * variance. Returns the precision of that prediction. */
static double add_label(const evaluation *e, int j, const lw_item_label *label,
                        double factor, double others, const spread_part *part,
                        lw_tally *sum) {
  const lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  const lw_label_score *s = &label->score;
  const lw_item *item = m->item + labels->table.item[j];
  const int k = labels->table.oracle[j];
  const double steep = lw_square(label->slope), clean = s->clean + 1e-300;
  const double own = s->precision / (clean + s->precision * steep * others);
  const double w = clean * own, by_sd = 2 * factor * e->oracle[k].noise;
  /* The label's own error has moved the posterior, and is taken out again. */
  const double moved = label->slope * others * s->bias;
  if (lw_is_coupled(labels))
    labels->family->coupling->send(m, j, label, -moved, others, sum);
  /* A label of two items counts once for its oracle. */
  if (label->sign < 0)
    return w;
  lw_score *of = sum->oracle + lw_at(0, k, m->n_blocks + 1);
  /* An interval says most on the noise when it surprises. */
  const double on_sd =
      lw_max(w * own / 2, label->low < label->high ? s->var * s->var : 0) *
      by_sd * by_sd;
  m->on_sd[j] = lw_item_count(&labels->table, labels->table.item[j]) > 1
                    ? on_sd
                    : part->kept * on_sd;
  lw_add_score(of + LW_NOISE, (s->var - part->noise) * by_sd, m->on_sd[j]);
  lw_add_score(of + LW_BIAS, s->bias, w);
  double t = item->posterior - moved + label->shift;
  double on_spread = 2 * own * steep * lw_square(others + label->spread);
  /* A label with one edge shows only how far off that lies, in sds, so its
   * slope acts as a bias does. Half the rest is kept, to damp the step. */
  if (isinf(label->high - label->low)) {
    const double edge = isinf(label->low) ? label->high : label->low;
    t -= label->slope * (others + label->spread) *
         (label->slope * (item->posterior - moved) - edge) /
         (label->var + steep * others);
    on_spread /= 2;
  }
  lw_add_score(of + LW_SLOPE,
               s->slope + 2 * label->slope * label->spread * s->var +
                   label->shift * s->bias - part->slope,
               w * (t * t + part->own_spread * on_spread));
  if (labels->family->score != NULL)
    labels->family->score(m, j, label, sum);
  of[m->n_blocks].score += w * t;
  of[m->n_blocks].squares +=
      s->precision *
      lw_max(1 - steep * s->precision / (item->precision + 1e-300), 0);
  of[m->n_blocks].information += s->clean;
  const double usual = label->rate * (1 - label->rate);
  lw_add_score(of + LW_RATE, 1 - s->clean - label->rate,
               usual - s->clean * (1 - s->clean));
  for (int c = 0; c < labels->w.p; c++) {
    const double x = labels->w.value[lw_at(j, c, labels->w.n)];
    lw_add_score(of + LW_EFFECT + c, s->bias * x, w * x * x);
  }
  for (int c = 0; c < labels->z.p; c++) {
    const double excess = 1 - e->oracle[k].rounding / e->oracle[k].noise;
    const double x = labels->z.value[lw_at(j, c, labels->z.n)] * excess / 2;
    lw_add_score(of + LW_EFFECT + labels->w.p + c, s->var * by_sd * x,
                 on_sd * x * x);
  }
  return w;
}

/* The variance of what a label reads, given the item's other labels. `total` is
 * the precision of the prior and all the labels. */
static double others_var(const lw_item_label *label, double total, double prior,
                         const lw_shared_error *group) {
  const int g = label->group;
  const double own = lw_square(label->slope) * label->score.precision;
  if (g == 0)
    return 1 / lw_max(total - own, prior);
  const double inside = group[g - 1].inside;
  const double shared = group[g - 1].var;
  const double outside = lw_max(total - inside / (1 + inside * shared), prior);
  return 1 / (lw_max(inside - own, 0) + 1 / (1 / outside + shared));
}

/* With many oracles, waiting for their memory would take most of the time. */
LW_INLINE void fetch_ahead(const evaluation *e, int j, const lw_tally *sum) {
  const lw_label_table *table = &e->m->labels.table;
  const int k = table->oracle[lw_imin(j + 12, table->n_labels - 1)];
  __builtin_prefetch(e->oracle + k);
  __builtin_prefetch(&e->oracle[k].count);
  for (int block = 0; sum != NULL && block <= LW_EFFECT; block += 2)
    __builtin_prefetch(sum->oracle + lw_at(block, k, e->m->n_blocks + 1), 1);
}

/* The screening alone tests a lone label, so that is integrated as if it were
 * sound. An oracle who is stuck still says nothing. */
static lw_item integrate(const lw_label_model *m, int i,
                         const lw_item_prior *prior, lw_tally *sum) {
  const lw_labels *labels = &m->labels;
  const int n = lw_item_count(&labels->table, i);
  lw_item_label *label = sum->label;
  const double rate = label->rate, gross = label->gross;
  const bool lone = m->sound != NULL && n == 1;
  if (lone) {
    label->gross = labels->stuck[labels->table.item_start[i]];
    label->rate = label->gross > 1e-12 ? 1e-12 : 0;
  }
  lw_item item = labels->n_groups > 0
                     ? lw_grouped_item(prior, label, n, sum->group,
                                       labels->n_groups, label + n, sum->work)
                 : lw_is_coupled(labels)
                     ? labels->family->coupling->integrate(m, i, prior, label)
                     : lw_integrate_item(prior, label, n, sum->work);
  label->rate = rate;
  item.loglik += lone ? log1p(-rate) : 0;
  if (m->sound != NULL && m->sound[i] < 1) {
    lw_doubt_item(prior, m->sound[i], m->heeded[i], gross, label, n, &item);
    for (int g = 0; g < labels->n_groups; g++) {
      sum->group[g].by_var *= m->heeded[i];
      sum->group[g].precision *= m->heeded[i];
    }
  }
  return item;
}

static void add_item(const evaluation *e, int i, lw_tally *sum) {
  lw_label_model *m = e->m;
  const lw_labels *labels = &m->labels;
  const int first = labels->table.item_start[i];
  const int n = labels->table.item_start[i + 1] - first;
  const double hard = m->theta[m->hardness + i];
  const double hardness = hard == 0 ? 1 : exp(hard);
  const double whole = lw_whole_hardness(m, i);
  const double loaded = whole == hard ? hardness : exp(whole);
  m->prior_var[i] = e->var + e->extra_var[i];
  /* Labels are noisy at a far level only if their item lies there. Its prior
   * reaches so far, or that distance would pass for noise too. */
  if (m->level_noise[i] > 0)
    m->prior_var[i] +=
        lw_square(lw_square(lw_square(expm1(-m->level_noise[i])))) *
        lw_square(lw_levels(m)[i] - e->mean[i]);
  const lw_item_prior prior = lw_prior_of(m, i, e->mean[i], m->prior_var[i]);
  lw_item_label *label = sum->label;
  /* `precision` holds the factors until the labels are scored. */
  double *factor = m->precision + first;
  for (int j = 0; j < n; j++) {
    fetch_ahead(e, first + j, NULL);
    factor[j] = load_label(e, first + j, loaded, label + j);
  }
  for (int g = 0; g < labels->n_groups; g++)
    sum->group[g] = (lw_shared_error){.var = loaded * e->shared[g]};
  const lw_item item = m->item[i] = integrate(m, i, &prior, sum);
  const double held = item.near / prior.var + (1 - item.near) / prior.far_var;
  double levers = 1e-7 * held;
  for (const lw_item_label *l = label; l < label + n; l++) {
    const double lever = l->score.precision * lw_square(l->slope);
    levers += lever;
    if (l->group > 0)
      sum->group[l->group - 1].inside += lever;
  }
  double score = 0, df = 0, by_level = 0, by_hardness = 0;
  for (int j = 0; j < n; j++) {
    fetch_ahead(e, first + j, sum);
    const double others =
        others_var(label + j, held + item.precision, held, sum->group);
    const spread_part part = of_spread(e, first + j, label + j, levers);
    const double w =
        add_label(e, first + j, label + j, factor[j], others, &part, sum);
    const int k = labels->table.oracle[first + j];
    const double excess =
        factor[j] * lw_max(e->oracle[k].noise - e->oracle[k].rounding, 0);
    score += excess * label[j].score.var;
    by_hardness += 2 * excess * (label[j].score.var - part.noise);
    df += excess * w;
    by_level += label[j].slope * label[j].score.bias;
    m->clean[first + j] = label[j].score.clean;
    m->precision[first + j] = label[j].score.precision;
  }
  m->by_level[i] = by_level;
  m->by_hardness[i] = by_hardness;
  const double weight = item.precision / (1 + prior.var * item.precision);
  lw_add_score(sum->common + LW_MODEL_SD, 2 * e->var * item.by_var,
               2 * item.near * lw_square(e->var * weight));
  lw_add_score(sum->common + LW_FAR, 1 - item.near - prior.far,
               prior.far * (1 - prior.far) - item.near * (1 - item.near));
  for (int g = 0; g < labels->n_groups; g++) {
    const lw_shared_error *shared = sum->group + g;
    lw_add_score(sum->common + LW_SHARED + g, 2 * shared->var * shared->by_var,
                 2 * lw_square(shared->var * shared->precision));
    score += shared->var * shared->by_var;
    m->by_hardness[i] += 2 * shared->var * shared->by_var;
    df += shared->var * shared->precision;
  }
  /* One label shows no disagreement. */
  m->scatter_df[i] = n > 1 ? df : 0;
  m->scatter[i] = n > 1 ? hardness * lw_max(df + 2 * score, 0) : 0;
  sum->loglik += item.loglik;
}

static void add_items(void *data, int slot, int from, int to) {
  const evaluation *e = data;
  lw_tally sum = e->m->slot[slot];
  for (int i = from; i < to; i++)
    add_item(e, i, &sum);
  e->m->slot[slot] = sum;
}

static void put_score(const lw_sums *sum, int at, lw_score value) {
  sum->score[at] = value.score;
  sum->information[at] = value.information;
  sum->squares[at] = value.squares;
}

/* Adds up the threads' tallies in a fixed order, and clears them. */
static void gather(lw_label_model *m) {
  lw_sums *sum = &m->sum;
  lw_tally *all = m->slot;
  const ptrdiff_t size = tally_size(m);
  for (lw_tally *part = all + 1; part < all + m->n_slots; part++) {
    for (ptrdiff_t at = 0; at < size; at++) {
      all->common[at].score += part->common[at].score;
      all->common[at].information += part->common[at].information;
      all->common[at].squares += part->common[at].squares;
      part->common[at] = (lw_score){0};
    }
    all->loglik += part->loglik;
    part->loglik = 0;
  }
  for (int at = 0; at < lw_place(m, 0, 0); at++)
    put_score(sum, at, all->common[at]);
  for (int c = 0; c < m->labels.n_own; c++)
    put_score(sum, m->own + c, all->own[c]);
  for (int k = 0; k < m->labels.table.n_oracles; k++) {
    const lw_score *of = all->oracle + lw_at(0, k, m->n_blocks + 1);
    for (int block = 0; block < m->n_blocks; block++)
      put_score(sum, lw_place(m, block, k), of[block]);
    sum->cross[k] = of[m->n_blocks].score;
    sum->sound[k] = of[m->n_blocks].information;
    sum->within[k] = of[m->n_blocks].squares;
  }
  sum->loglik = all->loglik;
  all->loglik = 0;
  for (ptrdiff_t at = 0; at < size; at++)
    all->common[at] = (lw_score){0};
}

void lw_evaluate_labels(lw_label_model *m, const double *mean, double var,
                        const double *extra_var) {
  const void *mark = lw_mark();
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles;
  evaluation e = {m,
                  mean,
                  extra_var,
                  var,
                  lw_scratch(n, sizeof(oracle)),
                  lw_doubles(labels->n_groups)};
  for (int g = 0; g < labels->n_groups; g++)
    e.shared[g] = exp(2 * m->theta[LW_SHARED + g]);
  for (int k = 0; k < n; k++)
    e.oracle[k] = (oracle){
        .noise = exp(2 * lw_values(m, LW_NOISE)[k]),
        .rounding = labels->rounding[k],
        .rate = labels->robust ? lw_logistic(lw_values(m, LW_RATE)[k]) : 0,
        .bias = lw_values(m, LW_BIAS)[k],
        .slope = lw_values(m, LW_SLOPE)[k],
        .slope_var = m->doubt[lw_place(m, LW_SLOPE, k)] * (1 - m->share[k]),
        .group = labels->group[k],
        .count = lw_oracle_count(&labels->table, k)};
  lw_for_chunks(labels->table.n_items, m->chunk, add_items, &e);
  gather(m);
  if (lw_is_coupled(&m->labels))
    m->labels.family->coupling->end_sweep(m);
  lw_release(mark);
}
