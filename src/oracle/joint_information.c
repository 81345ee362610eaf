/* The information that each item gives on its labels' parameters and its load.
 * It is that of normal labels with the same precisions, and has the form
 *
 *   labels j and l:    own_j [j = l] + by_within within_j within_l
 *                                    + by_cross cross_j cross_l
 *   label j, the load: cross_j
 *   the load:          on_load
 */
#include "oracle/joint.h"

#include "numeric/tall.h"

/* `common` is how far the block's common level moves the label's parameter. */
typedef struct {
  double own, within, cross, common, score;
  double share, mates; /* in its item's load: its own, and its team's */
  int place;           /* in its team's square */
} label_terms;

typedef struct {
  double by_within, by_cross, on_load, score;
} item_terms;

static lw_joint_information information_new(const lw_label_model *m, int p) {
  const ptrdiff_t n = 2 * (ptrdiff_t)m->labels.table.n_oracles;
  return (lw_joint_information){.score = lw_doubles(n),
                                .cells =
                                    lw_doubles(2 * n * m->joint.teams.most),
                                .common = lw_doubles(n),
                                .outside = lw_doubles(n / 2),
                                .absorbed = lw_doubles(n * p),
                                .p = p};
}

/* Adds the pairs of label t with the earlier ones of its team, on one side of
 * the diagonal only. `column` is its own two, of this size. */
static void add_pairs(const lw_label_model *m, int j, const item_terms *item,
                      label_terms *t, double *column, int size) {
  const double a = item->by_within * t->within, b = item->by_cross * t->cross;
  const double cross = t->cross, share = t->share, load = share * item->on_load;
  double mates = share;
  for (int l = m->joint.earlier[j]; l >= 0; l = m->joint.earlier[l]) {
    label_terms *other = t + (l - j);
    double *cell = column + other->place;
    cell[0] += a * other->within + b * other->cross;
    cell[1] += other->share * cross;
    cell[size] += share * other->cross;
    cell[size + 1] += other->share * load;
    other->mates += share;
    mates += other->share;
  }
  t->mates = mates;
  double *cell = column + t->place;
  cell[0] += (t->own + a * t->within + b * cross) / 2;
  cell[size] += share * cross;
  cell[size + 1] += share * load / 2;
}

/* Returns the sum of its labels' shares. */
static double add_item(const lw_label_model *m, int block, int i,
                       const item_terms *item, label_terms *terms,
                       lw_joint_information *out) {
  const lw_label_table *table = &m->labels.table;
  const lw_teams *teams = &m->joint.teams;
  const int first = table->item_start[i], n = lw_item_count(table, i);
  double within = 0, cross = 0, shares = 0;
  for (int j = first; j < first + n; j++) {
    label_terms *t = terms + (j - first);
    const int k = table->oracle[j], g = teams->team[k];
    const int size = 2 * lw_team_size(teams, g);
    t->place = 2 * teams->seat[k];
    shares += t->share = m->load_share[block][j];
    within += t->within * t->common;
    cross += t->cross * t->common;
    add_pairs(m, j, item, t,
              out->cells + lw_team_cells(teams, g) + lw_at(0, t->place, size),
              size);
  }
  for (int j = first; j < first + n; j++) {
    const label_terms *t = terms + (j - first);
    const int k = table->oracle[j];
    const double common = t->own * t->common +
                          item->by_within * t->within * within +
                          item->by_cross * t->cross * cross;
    out->score[lw_at(0, k, 2)] += t->score;
    out->score[lw_at(1, k, 2)] += t->share * item->score;
    out->common[lw_at(0, k, 2)] += common;
    out->common[lw_at(1, k, 2)] += t->share * cross;
    out->common_score += t->common * t->score;
    out->common_information += t->common * common;
    out->outside[k] += t->share * item->on_load * (shares - t->mates);
  }
  return shares;
}

/* The precision with which item i's labels fix t, if they share no error. */
static double total_precision(const lw_label_model *m, int i) {
  const lw_label_table *table = &m->labels.table;
  double total = 1e-7 / (m->var[table->item_start[i]] + 1);
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
    total += m->precision[j] * lw_square(lw_label_slope(m, j));
  return total;
}

void lw_bias_weights(const lw_label_model *m, double *out) {
  const lw_label_table *table = &m->labels.table;
  for (int i = 0; i < table->n_items; i++) {
    const double total = total_precision(m, i);
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
      out[j] = m->precision[j] * lw_label_slope(m, j) / total;
  }
}

/* The coefficients follow the biases and the loads, and so take away part of
 * their information. `cross` is each label's. */
static void absorb_columns(const lw_label_model *m, const lw_between *between,
                           const double *cross, lw_joint_information *out) {
  const lw_label_table *table = &m->labels.table;
  const lw_matrix x = between->x;
  const int size = 2 * table->n_oracles;
  double *shared = lw_doubles(lw_at(0, x.p, size));
  for (int c = 0; c < x.p; c++) {
    const double *column = x.value + lw_at(0, c, x.n);
    for (int j = 0; j < table->n_labels; j++) {
      const int i = table->item[j];
      double *own = shared + lw_at(2 * table->oracle[j], c, size);
      own[0] += cross[j] * column[i];
      own[1] += between->weight[i] * m->load_share[LW_BIAS][j] * column[i];
    }
  }
  lw_product((lw_matrix){shared, size, x.p},
             (lw_matrix){between->root, x.p, x.p}, out->absorbed);
  for (int c = 0; c < x.p; c++) {
    const double *column = out->absorbed + lw_at(0, c, size);
    double along = 0;
    for (int k = 0; k < table->n_oracles; k++)
      along += lw_values(m, LW_SLOPE)[k] * column[lw_at(0, k, 2)];
    lw_axpy(-along, column, size, out->common);
    out->common_information -= along * along;
  }
}

/* A label's score is its contrast with its item's others, plus its share of the
 * item's residual. */
lw_joint_information lw_bias_information(const lw_label_model *m,
                                         const lw_between *between) {
  const lw_label_table *table = &m->labels.table;
  lw_joint_information out = information_new(m, between->x.p);
  const void *mark = lw_mark();
  label_terms *terms = lw_structs(table->most_per_item, sizeof(label_terms));
  double *cross = lw_scratch(table->n_labels, sizeof(double)), all = 0;
  for (int i = 0; i < table->n_items; i++) {
    const double total = total_precision(m, i), weight = between->weight[i];
    const item_terms item = {-1 / total, 1 / weight, weight,
                             weight * (between->residual[i] - m->load[i])};
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const double slope = lw_label_slope(m, j),
                   within = m->precision[j] * slope;
      cross[j] = weight * within / total;
      terms[j - table->item_start[i]] = (label_terms){
          .own = m->precision[j],
          .within = within,
          .cross = cross[j],
          .common = slope,
          .score = within / total * (item.score - m->by_level[i])};
    }
    add_item(m, LW_BIAS, i, &item, terms, &out);
    all += weight;
  }
  for (int k = 0; k < table->n_oracles; k++) {
    const double score = m->sum.score[lw_place(m, LW_BIAS, k)];
    out.score[lw_at(0, k, 2)] += score;
    out.common_score += lw_values(m, LW_SLOPE)[k] * score;
  }
  if (out.p > 0)
    absorb_columns(m, between, cross, &out);
  /* Columns that hold a constant leave nothing but rounding error. */
  out.common_information = lw_max(out.common_information, 0) + 1e-6 * all;
  lw_release(mark);
  return out;
}

/* A label's leverage is its share in the precision of its item's posterior. */
static item_terms noise_terms(const lw_label_model *m, int i,
                              const double *extra, const double *lever,
                              label_terms *terms) {
  const lw_label_table *table = &m->labels.table;
  const int first = table->item_start[i], n = lw_item_count(table, i);
  const double total = total_precision(m, i) + 1 / m->prior_var[i];
  double within = 0, on_load = 1e-300, score = m->by_hardness[i];
  for (int j = first; j < first + n; j++) {
    const int k = table->oracle[j];
    const double leverage =
        m->precision[j] * lw_square(lw_label_slope(m, j)) / total;
    const double size = sqrt(m->on_sd[j] / 2) / lw_max(1 - leverage, 1e-8);
    const double part = lw_min(size, 2) * leverage;
    terms[j - first] = (label_terms){.own = m->on_sd[j] - 2 * part * part,
                                     .within = part,
                                     .common = 1,
                                     .score = extra[k] * m->on_sd[j]};
    within += part * lever[k];
    score += lever[k] * terms[j - first].score;
  }
  for (int j = first; j < first + n; j++) {
    label_terms *t = terms + (j - first);
    t->cross = t->own * lever[table->oracle[j]] + 2 * t->within * within;
    on_load += t->cross * lever[table->oracle[j]];
  }
  return (item_terms){2, 0, on_load, score};
}

lw_joint_information lw_noise_information(const lw_label_model *m,
                                          const double *extra) {
  const lw_label_table *table = &m->labels.table;
  const int n = table->n_oracles;
  lw_joint_information out = information_new(m, 0);
  out.all_items = lw_doubles(lw_at(0, n, 2));
  const void *mark = lw_mark();
  label_terms *terms = lw_structs(table->most_per_item, sizeof(label_terms));
  double *spread = lw_doubles(n), *lever = lw_doubles(n);
  for (int j = 0; j < table->n_labels; j++)
    spread[table->oracle[j]] += m->on_sd[j];
  for (int k = 0; k < n; k++) {
    const double score = m->sum.score[lw_place(m, LW_NOISE, k)];
    out.score[lw_at(0, k, 2)] = score;
    out.common_score += score;
    spread[k] = extra[k] / (spread[k] + 1e-9);
    /* Hardness leaves the rounding alone. */
    lever[k] = lw_max(
        1 - m->labels.rounding[k] * exp(-2 * lw_values(m, LW_NOISE)[k]), 0);
  }
  double information = 1e-100, score = 0, common = 0;
  for (int i = 0; i < table->n_items; i++) {
    const item_terms item = noise_terms(m, i, spread, lever, terms);
    const double whole = add_item(m, LW_NOISE, i, &item, terms, &out);
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      double *own = out.all_items + lw_at(0, table->oracle[j], 2);
      const double cross = whole * terms[j - table->item_start[i]].cross;
      own[0] += cross;
      own[1] += whole * item.on_load * m->load_share[LW_NOISE][j];
      common += cross;
    }
    information += whole * whole * item.on_load;
    score += whole * item.score;
  }
  for (int k = 0; k < n; k++) {
    double *own = out.all_items + lw_at(0, k, 2);
    out.score[lw_at(1, k, 2)] -= own[1] / information * score;
    out.common[lw_at(1, k, 2)] -= own[1] / information * common;
    own[0] /= sqrt(information);
    own[1] /= sqrt(information);
  }
  out.common_information = lw_max(out.common_information, 0) + 1e-9;
  lw_release(mark);
  return out;
}
