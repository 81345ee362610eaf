/* The maximum of eq. 12. Setting its gradient to zero gives eq. 14 to 16 and
 * 28, and the paper iterates those, which is the EM algorithm. A quasi-Newton
 * method reaches the same point in far fewer steps. */
#include "label/oracle_model.h"

/* Removes from a step what would change the average bias or slope. */
static void hold_average(const lw_oracle_model *m, int first, double *v) {
  const double *information = m->information + first;
  double drift = 0, give = 0;
  for (int k = 0; k < m->data.table.n_oracles; k++) {
    const double share = lw_oracle_gauge(m, k);
    drift += share * v[first + k];
    give += share * share / information[k];
  }
  for (int k = 0; k < m->data.table.n_oracles; k++)
    v[first + k] -= drift / give * lw_oracle_gauge(m, k) / information[k];
}

static void precondition(void *model, double *v) {
  const lw_oracle_model *m = model;
  const lw_oracle_layout at = m->at;
  lw_cholesky_solve(m->wls.factor, m->data.x.p, v);
  for (int j = at.model_sd; j < at.size; j++) {
    double curvature = m->information[j];
    if (j < at.centre) /* a root: the chain rule's two terms */
      curvature = 4 * lw_square(m->theta[j]) * curvature +
                  2 * fabs(m->var_gradient[j - at.model_sd]);
    v[j] = curvature > 0 ? v[j] / curvature : 0;
  }
  if (m->data.bias)
    hold_average(m, at.bias, v);
  if (m->data.slope)
    hold_average(m, at.slope, v);
}

static double prepare(void *model, int iteration) {
  lw_oracle_model *m = model;
  if (iteration == 0 || iteration % 8 == 3)
    lw_wls_factor(&m->wls, m->item_weight);
  /* A root near zero has no gradient even when its variance should rise. */
  double hidden = 0;
  for (int k = 0; k <= m->data.table.n_oracles; k++)
    if (m->var_gradient[k] < 0)
      hidden +=
          lw_square(m->var_gradient[k]) / m->information[m->at.model_sd + k];
  return hidden / 4;
}

/* Lifts roots that an earlier fit left at zero, where they could not move. */
static void lift_roots(lw_oracle_model *m) {
  for (int k = lw_oracle_overlap(m) ? 0 : 1; k <= m->data.table.n_oracles;
       k++) {
    double *root = m->theta + m->at.model_sd + k;
    const double information = m->information[m->at.model_sd + k];
    if (information > 0)
      *root = lw_max(fabs(*root), 0.1 / sqrt(sqrt(information)));
  }
}

static lw_progress maximise(lw_oracle_model *m, double tol) {
  /* With gross errors an item's likelihood and its gradient are separate
   * approximations, and it is the gradient that is brought to zero. */
  const double slack = m->data.robust ? 0.1 + 1e-4 * m->data.table.n_labels : 0;
  const lw_objective objective = {m->at.size,   m,       lw_oracle_evaluate,
                                  precondition, prepare, slack};
  lift_roots(m);
  return lw_minimise(&objective, tol, m->data.max_iter, m->theta);
}

/* Sorts each item's labels from the most precise. */
static void order_labels(lw_oracle_model *m) {
  const lw_label_table *table = &m->data.table;
  const void *mark = lw_mark();
  double *spread = lw_doubles(table->n_labels);
  int *placed = lw_ints(table->n_items);
  lw_oracle_spreads(m, spread);
  const int *order = lw_order(spread, table->n_labels);
  for (int at = 0; at < table->n_labels; at++) {
    const int i = table->item[order[at]];
    m->order[table->item_start[i] + placed[i]++] = order[at];
  }
  lw_release(mark);
}

lw_progress lw_oracle_fit(lw_oracle_model *m, double tol) {
  int rough = 0;
  /* The order is held while the fit converges, or it could flip for ever. */
  if (m->data.robust && !m->ordered) {
    order_labels(m);
    rough = maximise(m, 1).iterations;
    order_labels(m);
    m->ordered = true;
  }
  lw_progress progress = maximise(m, tol);
  progress.iterations += rough;
  return progress;
}
