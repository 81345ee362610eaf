/* The screening of the items: of a lone label, which only the regression can
 * test; and at long odds of several that share a code or a wrong predictor. */
#include "fit/engine.h"

#define LONG_ODDS 0.01

/* A shared code lies this many of the labels' spreads from their middle. */
static const double code_distance[2] = {4, 8};

typedef struct {
  double *value, *var, *label, *side, *prone, *movable; /* n_items */
} items;

/* Item i's value is the mean of its corrected labels, as far as its other
 * labels believe each. Its variance includes what they still dispute. */
static void read_item(const lw_label_model *m, int i, items *out) {
  const lw_labels *labels = &m->labels;
  const int first = labels->table.item_start[i],
            n = lw_item_count(&labels->table, i);
  double total = 1e-300, squares = 0, most = 1e-300, side = 0, middle = 0;
  bool verified = false;
  int ties = 0;
  for (int j = first; j < first + n; j++)
    most = lw_max(most, m->clean[j] + 1e-200);
  out->label[i] = lw_median(labels->given + first, n);
  for (int j = first; j < first + n; j++) {
    const double slope = lw_label_slope(m, j) + 1e-100;
    const double weight =
        (m->clean[j] + 1e-200) / most * slope * slope / m->var[j];
    const double value = (labels->table.value[j] - lw_label_bias(m, j)) / slope;
    const double step = value - out->value[i];
    total += weight;
    out->value[i] += weight / total * step;
    squares += weight * step * (value - out->value[i]);
    side += labels->code != NULL ? labels->code[j] : 0;
    verified = verified || labels->gross[j] == 0;
    ties += labels->given[j] == out->label[i];
    middle =
        labels->given[j] == out->label[i] ? labels->table.value[j] : middle;
  }
  const double far =
      1 - lw_fade(fabs(middle), code_distance[0], code_distance[1]);
  out->var[i] = lw_model_var(m) + lw_max(1, squares / n) / total;
  /* Several labels that are all gross errors say nothing of how far items lie.
   */
  const double believed = most / (m->sound != NULL ? m->sound[i] + 1e-200 : 1);
  out->var[i] +=
      (n > 1) * lw_max(1 - believed, 0) * 4 * lw_square(out->value[i]);
  out->side[i] = trunc(side / n);
  out->prone[i] = verified ? 0 : n == 1 ? 1 : LONG_ODDS * far * (ties > 1);
  out->movable[i] = verified ? 0 : n == 1 ? 1 : LONG_ODDS;
}

bool lw_screen_items(lw_engine *e, lw_verdict *verdict) {
  lw_label_model *m = &e->model;
  const lw_columns *columns = &e->columns;
  const int n = columns->x.n;
  items own = {lw_doubles(n), lw_doubles(n), lw_doubles(n),
               lw_doubles(n), lw_doubles(n), lw_doubles(n)};
  double *y = lw_doubles(n), *precision = lw_doubles(n), total = 0;
  bool lone = false;
  for (int i = 0; i < n; i++) {
    read_item(m, i, &own);
    total += precision[i] = 1 / own.var[i];
    lone = lone || lw_item_count(&m->labels.table, i) == 1;
  }
  /* Columns that only a prior tames cannot be searched. */
  const bool line =
      columns->x.p > 0 && columns->ridge == NULL && n > columns->x.p;
  for (int i = 0; i < n; i++) {
    y[i] = own.value[i] - (line ? columns->offset[i] : 0);
    precision[i] *= n / total;
    own.var[i] += e->extra_var[i];
  }
  const lw_screening problem = {.x = columns->x,
                                .columns = columns->given,
                                .y = y,
                                .label = own.label,
                                .precision = precision,
                                .side =
                                    m->labels.code != NULL ? own.side : NULL,
                                .curved = !line,
                                .prone = own.prone,
                                .movable = own.movable,
                                .resolution = m->labels.resolution};
  const bool first = m->sound == NULL;
  *verdict =
      line ? lw_screen(&problem) : lw_screen_about(problem, e->mean, own.var);
  double moved = first && lone;
  for (int i = 0; i < n; i++)
    moved =
        lw_max(moved, fabs(verdict->weight[i] - (first ? 1 : m->heeded[i])));
  m->sound = verdict->sound;
  m->heeded = verdict->weight;
  /* The fit so far may have rested on labels that are now flagged, or on a
   * spike. */
  if (first && moved > 0.5 && (line || columns->x.p == 0)) {
    lw_multiply(precision, verdict->weight, n, e->weight);
    lw_engine_regress(e, own.value);
    m->theta[LW_MODEL_SD] =
        lw_max(m->theta[LW_MODEL_SD], lw_start_model_sd(e) - 1);
  }
  return moved > 0;
}
