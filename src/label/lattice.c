#include "label/lattice.h"

#include "numeric/simd.h"
#include "numeric/tiles.h"

/* Work is counted in readings of a label at a node. A label costs about this
 * much on its item's own nodes, and this much for each node of a lattice. */
#define OWN_WORK 24.0
#define NODE_WORK 0.02

int lw_lattice_best(const int *needing, int n_kinds) {
  double suited = 0, most_saved = 0;
  int best = 0;
  for (int nodes = 1; nodes <= LW_MOST_LATTICE_NODES; nodes++) {
    suited += needing[nodes];
    const double saved =
        suited * (OWN_WORK - NODE_WORK * nodes) - (double)nodes * n_kinds;
    if (saved > most_saved) {
      most_saved = saved;
      best = nodes;
    }
  }
  return best;
}

lw_lattice lw_lattice_new(double from, double to, double step, int n_kinds,
                          int n_slots) {
  const int count = 4 * (int)((to - from) / step / 4 + 2);
  const ptrdiff_t size = lw_at(0, n_kinds, count);
  const lw_lattice lattice = {count,
                              n_kinds,
                              n_slots,
                              step,
                              lw_doubles(count),
                              lw_doubles(LW_READING_ROWS * size),
                              lw_doubles(2 * size),
                              lw_doubles(n_slots * size)};
  for (int i = 0; i < count; i++)
    lattice.node[i] = (floor(from / step) + i) * step;
  return lattice;
}

static double *reading_of(const lw_lattice *g, int kind) {
  return g->reading + lw_at(0, kind, LW_READING_ROWS * g->count);
}

static double *likelihood_of(const lw_lattice *g, int kind) {
  return g->likelihood + lw_at(0, kind, 2 * g->count);
}

static double *posterior_of(const lw_lattice *g, int kind, int slot) {
  return g->posterior + lw_at(0, slot * g->n_kinds + kind, g->count);
}

void lw_lattice_read(lw_lattice *g, int kind, const lw_item_label *label) {
  double *reading = reading_of(g, kind), *likelihood = likelihood_of(g, kind);
  lw_read_label(label, true, 0, g->node, g->count, reading);
  for (int i = 0; i < g->count; i++) {
    likelihood[i] = reading[i] + reading[g->count + i];
    likelihood[g->count + i] = reading[i] / likelihood[i];
  }
}

/* weight[count] *= factor[count]. Returns the sum. */
LW_VECTORISED static double multiply(const double *factor, int count,
                                     double *weight) {
  lw_four sum = {0};
  for (int i = 0; i < count; i += 4)
    sum += LW_SET_FOUR(weight + i) *= LW_FOUR(factor + i);
  return LW_SUM_FOUR(sum);
}

static void divide(double by, int count, double *weight) {
  const double factor = 1 / by;
  for (int i = 0; i < count; i++)
    weight[i] *= factor;
}

bool lw_lattice_item(lw_lattice *g, int slot, double mean, double var,
                     lw_item_label *label, const int *kind, int n,
                     lw_item *item) {
  if (g->count == 0 || n == 0 ||
      lw_most_precision(var, label, n) > 1.001 * lw_square(LW_STEP / g->step))
    return false;
  const double reach = (LW_REACH + 1) * sqrt(var), start = g->node[0];
  const int first = (int)lw_max((mean - reach - start) / g->step, 0);
  const int count =
      4 * lw_imin((int)(reach / g->step / 2) + 1, (g->count - first) / 4);
  const double *node = g->node + first;
  double weight[LW_MOST_LATTICE_NODES + 12], total = 1;
  double log_unit = log(g->step * g->step / (LW_TWO_PI * var)) / 2;
  lw_fill(weight, count, 0);
  lw_add_squares(node, mean, count, weight);
  lw_decay(-0.5 / var, count, weight);
  for (int j = 0; j < n; j++) {
    if (total < 1e-80 || total > 1e80) {
      log_unit += log(total);
      divide(total, count, weight);
    }
    total = multiply(likelihood_of(g, kind[j]) + first, count, weight);
  }
  /* The labels must not reach past the nodes, nor be all but impossible there.
   */
  if (weight[0] + weight[count - 1] > 1e-7 * total ||
      log_unit + log(total) < -200.0 - 3 * n)
    return false;
  divide(total, count, weight);
  for (int j = 0; j < n; j++) {
    const double *clean = likelihood_of(g, kind[j]) + g->count + first;
    label[j].score = (lw_label_score){
        .clean = label[j].law.rate > 0 ? lw_dot(weight, clean, count) : 1};
    lw_axpy(1, weight, count, posterior_of(g, kind[j], slot) + first);
  }
  const double posterior = lw_dot(weight, node, count);
  double spread = 0;
  for (int i = 0; i < count; i++)
    spread += weight[i] * lw_square(node[i] - posterior);
  const double shift = posterior - mean;
  *item = (lw_item){-log_unit - log(total), -shift / var,
                    (1 - (spread + shift * shift) / var) / (2 * var), posterior,
                    spread};
  return true;
}

lw_label_score lw_lattice_score(lw_lattice *g, int kind) {
  double *weight = posterior_of(g, kind, 0);
  for (int slot = 1; slot < g->n_slots; slot++)
    lw_axpy(1, posterior_of(g, kind, slot), g->count, weight);
  for (int i = 0; i < g->count; i++)
    weight[i] /= likelihood_of(g, kind)[i];
  lw_label_score score = {0};
  lw_score_label(reading_of(g, kind), g->node, weight, weight, g->count,
                 &score);
  return score;
}
