/* Loads: what it says of an item that an oracle labels it (Mundlak's device).
 * An item's load is the mean of its oracles'. One kind is added to its labels'
 * log sds. The other is a part of its residual from the regression, which is
 * then no evidence of a bias. The regression and the item's prior leave that
 * kind out, since who labels an item follows from its value, and is no
 * predictor of it.
 *
 * Oracles who label the same items have like loads. So the prior's precision is
 * the Laplacian of the graph of shared items, plus a small ridge. Two teams who
 * share few items can then differ by much, however many oracles each has. */
#include "oracle/joint.h"

#define RIDGE 0.02

/* Each of an oracle's labels counts by one over their number. */
static double label_mass(const lw_label_table *table, int j) {
  return 1.0 / lw_oracle_count(table, table->oracle[j]);
}

static double item_mass(const lw_label_table *table, int i) {
  double mass = 0;
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
    mass += label_mass(table, j);
  return mass;
}

void lw_set_load_prior(const lw_label_table *table, lw_joint *joint) {
  const lw_teams *teams = &joint->teams;
  const int n = table->n_oracles, most = teams->most;
  double *cell = joint->load_cell = lw_doubles(lw_at(0, n, most));
  for (int i = 0; i < table->n_items; i++) {
    const double mass = item_mass(table, i);
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const int k = table->oracle[j];
      const double own = label_mass(table, j);
      cell[lw_at(teams->seat[k], k, most)] += own * (1 - own / mass);
      for (int l = joint->earlier[j]; l >= 0; l = joint->earlier[l]) {
        const int other = table->oracle[l];
        const double tie = own * label_mass(table, l) / mass;
        cell[lw_at(teams->seat[other], k, most)] -= tie;
        cell[lw_at(teams->seat[k], other, most)] -= tie;
      }
    }
  }
  double trace = 0;
  for (int k = 0; k < n; k++)
    trace += cell[lw_at(teams->seat[k], k, most)] += RIDGE;
  joint->load_unit = n / trace;
  for (ptrdiff_t at = 0; at < lw_at(0, n, most); at++)
    cell[at] *= joint->load_unit;
}

void lw_load_pull(const lw_label_table *table, const lw_joint *joint,
                  const double *load, double *out) {
  const void *mark = lw_mark();
  const int n = table->n_oracles;
  double *mass = lw_doubles(n);
  for (int k = 0; k < n; k++) {
    mass[k] = 1.0 / lw_oracle_count(table, k);
    out[k] = RIDGE * load[k];
  }
  for (int i = 0; i < table->n_items; i++) {
    const int *first = table->oracle + table->item_start[i];
    const int *last = table->oracle + table->item_start[i + 1];
    double total = 0, sum = 0;
    for (const int *k = first; k < last; k++) {
      total += mass[*k];
      sum += mass[*k] * load[*k];
    }
    for (const int *k = first; k < last; k++)
      out[*k] += mass[*k] * (load[*k] - sum / total);
  }
  for (int k = 0; k < n; k++)
    out[k] *= joint->load_unit;
  lw_release(mark);
}

void lw_set_load_shares(lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  for (int block = LW_NOISE; block <= LW_BIAS; block++)
    m->load_share[block] = lw_doubles(table->n_labels);
  for (int i = 0; i < table->n_items && m->labels.assigned; i++) {
    double total = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
      total += m->labels.carries[table->oracle[j]];
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const double share =
          m->labels.carries[table->oracle[j]] / lw_max(total, 1);
      m->load_share[LW_BIAS][j] = share;
      /* One label shows no disagreement, and so nothing of its item's hardness.
       */
      m->load_share[LW_NOISE][j] = share * lw_clamp(total - 1, 0, 1) *
                                   m->labels.load_weight[table->oracle[j]];
    }
  }
}

void lw_item_loads(const lw_label_model *m, int block, const double *load,
                   double *out) {
  const lw_label_table *table = &m->labels.table;
  const double *share = m->load_share[block];
  lw_fill(out, table->n_items, 0);
  for (int j = 0; j < table->n_labels && m->labels.assigned; j++)
    out[table->item[j]] += share[j] * load[table->oracle[j]];
}

void lw_centre_noise_loads(const lw_label_model *m, double *load) {
  const lw_label_table *table = &m->labels.table;
  double sum = 0, total = 1e-100;
  for (int j = 0; j < table->n_labels; j++) {
    sum += m->load_share[LW_NOISE][j] * load[table->oracle[j]];
    total += m->load_share[LW_NOISE][j];
  }
  for (int k = 0; k < table->n_oracles; k++)
    load[k] -= sum / total;
}

void lw_set_item_noise(lw_label_model *m) {
  const void *mark = lw_mark();
  const int n = m->labels.table.n_oracles;
  double *centred = lw_doubles(n);
  lw_copy(m->theta + lw_load_place(m, LW_NOISE), n, centred);
  if (!m->frozen)
    lw_centre_noise_loads(m, centred);
  lw_item_loads(m, LW_NOISE, centred, m->noise_load);
  if (m->labels.levelled) {
    const double usual = lw_level_noise(m, m->level_noise);
    m->usual_level_noise = m->frozen ? m->usual_level_noise : usual;
    for (int i = 0; i < m->labels.table.n_items; i++)
      m->level_noise[i] -= m->usual_level_noise;
  }
  lw_release(mark);
}
