/* The noise as a function of an item's level. The
 * log of its variance is linear between knots, which lie at evenly spaced
 * normal scores of the items' levels. Its steps from knot to knot are a
 * Gaussian process about 0, so the function is shrunk towards a constant. */
#include "oracle/model.h"

#include "numeric/tall.h"

#include <Rmath.h>

/* The variance of a step is the spread times the sum of these: a part that all
 * steps share, one that fades over REACH knots, and the step's own. */
#define SHARED_STEP 1.0
#define SMOOTH_STEP 1.0
#define OWN_STEP 0.3
#define REACH 2.5

/* The spread is scaled inverse chi-square, with one degree of freedom. */
#define STEP_SCALE 0.1

/* An item's weight is divided by this power of its labels' typical spike. */
#define SPIKE_POWER 3.0

enum { STEPS = LW_KNOTS - 1 };

double lw_level_known(const lw_label_model *m, int i) {
  const lw_label_table *table = &m->labels.table;
  double at_end = 0;
  for (int j = table->item_start[i];
       m->labels.code != NULL && j < table->item_start[i + 1]; j++)
    at_end += fabs(m->labels.code[j]);
  return lw_max(1 - 2 * at_end / lw_item_count(table, i), 0);
}

double lw_way_to_end(const lw_label_model *m, int i, double t) {
  const lw_label_table *table = &m->labels.table;
  double side = 0;
  for (int j = table->item_start[i];
       m->labels.code != NULL && j < table->item_start[i + 1]; j++)
    side += m->labels.code[j];
  return fabs(side) > lw_max(lw_item_count(table, i) / 2.0, 1)
             ? lw_max(copysign(1, side) * (lw_levels(m)[i] - t), 0)
             : 0;
}

double lw_level_weight(const lw_label_model *m, int i) {
  const lw_label_table *table = &m->labels.table;
  double unprompted = 0, spiked = 0;
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    unprompted += m->labels.carries[table->oracle[j]];
    spiked += m->labels.spike != NULL ? m->labels.spike[j] : 0;
  }
  return lw_clamp(unprompted - 1, 0, 1) * lw_level_known(m, i) *
         exp(-SPIKE_POWER * spiked / lw_item_count(table, i));
}

void lw_place_knots(lw_label_model *m, double noise_sd) {
  double *level = lw_doubles(m->labels.table.n_items);
  int n = 0;
  for (int i = 0; i < m->labels.table.n_items; i++)
    if (lw_level_known(m, i) > 0)
      level[n++] = lw_levels(m)[i];
  n = lw_imax(n, 1);
  const double *sorted = lw_take(level, lw_order(level, n), n);
  const double most = qnorm(1 - 0.5 / n, 0, 1, 1, 0);
  for (int k = 0; k < LW_KNOTS; k++) {
    const double z = most * (2.0 * k / STEPS - 1);
    const double at = lw_clamp(n * pnorm(z, 0, 1, 1, 0) - 0.5, 0, n - 1);
    const int below = (int)at, above = lw_imin(below + 1, n - 1);
    /* The last term keeps the knots apart where levels tie. */
    lw_knots(m)[k] = sorted[below] +
                     (at - below) * (sorted[above] - sorted[below]) +
                     noise_sd * (2.0 * k / STEPS - 1);
  }
}

/* The share of step k that lies below item i's level. */
static double climbed(const lw_label_model *m, int i, int k) {
  return lw_clamp((lw_levels(m)[i] - lw_knots(m)[k]) /
                      (lw_knots(m)[k + 1] - lw_knots(m)[k] + 1e-300),
                  0, 1);
}

double lw_level_noise(const lw_label_model *m, double *out) {
  const int n = m->labels.table.n_items;
  double mean = 0;
  for (int i = 0; i < n; i++) {
    out[i] = 0;
    for (int k = 0; k < STEPS && lw_levels(m)[i] > lw_knots(m)[k]; k++)
      out[i] += m->theta[m->steps + k] * climbed(m, i, k);
    mean += out[i] / n;
  }
  return mean;
}

static void step_prior(double *precision) {
  for (int k = 0; k < STEPS; k++)
    for (int l = 0; l < STEPS; l++)
      precision[lw_at(k, l, STEPS)] =
          SHARED_STEP + SMOOTH_STEP * exp(-lw_square((k - l) / REACH) / 2) +
          OWN_STEP * (k == l);
  lw_cholesky(precision, STEPS);
  lw_cholesky_inverse(precision, STEPS, precision);
}

/* The items' scores and information for the steps, net of a common factor. */
static void add_items(const lw_label_model *m, const double *score,
                      const double *information, double *by_step,
                      double *cells) {
  double shared[STEPS] = {0}, x[STEPS], total = 1e-9, common = 0;
  for (int i = 0; i < m->labels.table.n_items; i++) {
    for (int k = 0; k < STEPS && information[i] > 0; k++) {
      if ((x[k] = climbed(m, i, k)) == 0)
        break;
      by_step[k] += x[k] * score[i];
      shared[k] += x[k] * information[i];
      for (int l = 0; l <= k; l++)
        cells[lw_at(l, k, STEPS)] += x[k] * x[l] * information[i];
    }
    total += information[i];
    common += score[i];
  }
  for (int k = 0; k < STEPS; k++) {
    by_step[k] -= shared[k] * common / total;
    for (int l = 0; l <= k; l++)
      cells[lw_at(l, k, STEPS)] -= shared[k] * shared[l] / total;
  }
}

void lw_smooth_level(const lw_label_model *m, const double *score,
                     const double *information, double *step,
                     double *precision) {
  const double *now = m->theta + m->steps, spread = exp(2 * now[STEPS]);
  double prior[STEPS * STEPS], cells[STEPS * STEPS] = {0};
  lw_fill(step, LW_KNOTS, 0);
  step_prior(prior);
  add_items(m, score, information, step, cells);
  for (int k = 0; k < STEPS; k++) {
    step[k] -= lw_dot(prior + lw_at(0, k, STEPS), now, STEPS) / spread;
    lw_axpy(1 / spread, prior + lw_at(0, k, STEPS), k + 1,
            cells + lw_at(0, k, STEPS));
  }
  if (!lw_cholesky(cells, STEPS))
    return;
  lw_cholesky_solve(cells, STEPS, step);
  lw_cholesky_inverse(cells, STEPS, cells);
  double squares = lw_square(STEP_SCALE), used = 1 + STEPS;
  for (int k = 0; k < STEPS; k++) {
    precision[k] = 1 / cells[lw_at(k, k, STEPS)] / STEPS;
    for (int l = 0; l < STEPS; l++) {
      const ptrdiff_t at = lw_at(k, l, STEPS);
      squares += prior[at] * (now[k] + step[k]) * (now[l] + step[l]);
      used -= prior[at] * cells[at] / spread;
    }
  }
  step[STEPS] = log(squares / used) / 2 - now[STEPS];
  precision[STEPS] = 1;
}

/* The share of item i's degrees of freedom that the oracles' lines take. */
static double used_share(const lw_label_model *m, int i) {
  const lw_label_table *table = &m->labels.table;
  const double t = m->item[i].posterior;
  double used = 0;
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    const int k = table->oracle[j];
    const double bias = m->doubt[lw_place(m, LW_BIAS, k)];
    const double slope = m->doubt[lw_place(m, LW_SLOPE, k)];
    const double cross = m->sum.cross[k] * bias * slope;
    const double var = (bias - 2 * t * cross + t * t * slope) /
                       lw_max(1 - cross * m->sum.cross[k], 0.01);
    used += lw_clamp(var * m->precision[j], 0, 0.9);
  }
  return used / lw_item_count(table, i);
}

/* The chance that label j is sound together with its item's `best` label, and
 * that it binds its item, which lies `apart` from it. One at an end does so
 * only from one side. */
static double telling(const lw_label_model *m, int j, double best,
                      double apart) {
  const double side = m->labels.code != NULL ? m->labels.code[j] : 0;
  return lw_max(m->clean[j] + best - 1, 0) *
         (side == 0 ? 1 : erfc(-side * apart / sqrt(2 * m->var[j])) / 2);
}

/* How item i's labels scatter about their own mean. The prior takes no part:
 * the level comes from the labels, so a noise that rose with it could pass for
 * the items' own spread. `moved` is the share of noise that is no rounding. */
typedef struct {
  double squares, df, moved;
} disagreement;

static disagreement disagree(const lw_label_model *m, int i) {
  const lw_label_table *table = &m->labels.table;
  const double t = m->item[i].posterior;
  double squares = 0, sum = 0, precision = 1e-300, used = 0, count = 1e-300;
  double rounding = 0, finest = 1, best = 0;
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++)
    best = lw_max(best, m->clean[j]);
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    const double slope = lw_label_slope(m, j);
    const double apart = table->value[j] - lw_label_bias(m, j) - slope * t;
    const double sound = telling(m, j, best, apart), weight = sound / m->var[j];
    squares += weight * apart * apart;
    sum += weight * slope * apart;
    precision += weight * slope * slope;
    used += sound * weight * slope * slope;
    count += sound;
    const double rounded = m->labels.rounding[table->oracle[j]] / m->var[j];
    rounding += sound * rounded;
    finest = lw_min(finest, rounded);
  }
  const double df = lw_max(count - used / precision, 0);
  /* Whether two rounded labels tie also decides their level, so any scatter
   * within the finest step counts as that of a whole step. */
  const double least = 12 * finest * df;
  return (disagreement){exp(m->theta[m->hardness + i]) *
                            lw_max(squares - sum * sum / precision, least),
                        df, lw_max(1 - rounding / count, 0)};
}

/* An item's own hardness is integrated out. Its score is bounded, since scoring
 * overshoots in a log variance. */
void lw_step_level(const lw_label_model *m, double *step, double *precision) {
  const int n = m->labels.table.n_items;
  const double hard = m->theta[LW_HARD];
  double *score = lw_doubles(n), *information = lw_doubles(n), most = 0;
  for (int i = 0; i < n; i++) {
    const disagreement d = disagree(m, i);
    const double df = d.df * (1 - used_share(m, i));
    const double weight = lw_level_weight(m, i) * d.moved;
    score[i] = weight * (d.squares - df) / (2 + 2 * hard * d.squares);
    information[i] = lw_max(weight * df / (2 + 2 * hard * df), score[i] / 4);
  }
  lw_smooth_level(m, score, information, step + m->steps, precision + m->steps);
  for (int k = 0; k < LW_KNOTS; k++)
    most = lw_max(most, fabs(step[m->steps + k]));
  for (int k = 0; k < LW_KNOTS; k++)
    step[m->steps + k] /= 1 + most;
}
