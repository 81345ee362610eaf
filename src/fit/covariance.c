#include "fit/engine.h"
#include "mean/sandwich.h"

/* The directions in theta along which the coefficients are in doubt, because a
 * label only bounds its reading. With numbers they rise and fall with a common
 * factor on all the sds. With grades they do so with the model's sd, with a
 * common factor on the cut points, and with the oracles' rate of guesses. Fills
 * out[hardness x DIRECTIONS], and returns how many there are. */
enum { DIRECTIONS = 3 };
static int directions(const lw_label_model *m, double *out) {
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles;
  out[LW_MODEL_SD] = lw_overlap(m);
  if (labels->family->measured) {
    lw_fill(out + lw_place(m, LW_NOISE, 0), n, 1);
    return 1;
  }
  lw_copy(lw_own(m), labels->n_own, out + lw_at(m->own, 1, m->hardness));
  lw_fill(out + lw_at(lw_place(m, LW_RATE, 0), 2, m->hardness), n,
          labels->robust);
  return DIRECTIONS;
}

/* Fills out[p + count] with the scores of the coefficients and directions. */
static void scores(lw_engine *e, lw_matrix along, double *out) {
  for (int i = 0; i < e->columns.x.n; i++)
    e->residual[i] = e->model.item[i].by_mean;
  lw_cross(e->columns.x, e->residual, out);
  lw_cross(along, e->model.sum.score, out + e->columns.x.p);
}

/* Adds that doubt, from differences of the scores. Each direction is taken in
 * turn, net of the coefficients and of the earlier ones, and has a prior
 * precision of 1. */
static void add_nuisance(lw_engine *e, const double *bread, double *out) {
  lw_label_model *m = &e->model;
  const int p = e->columns.x.p, size = m->hardness;
  const double step = 1e-3;
  double *along = lw_doubles(lw_at(0, DIRECTIONS, size));
  const int q = directions(m, along);
  double *base = lw_doubles(p + q), *cross = lw_doubles(lw_at(0, q, p + q));
  double *effect = lw_doubles(lw_at(0, q, p)), left[DIRECTIONS][DIRECTIONS];
  scores(e, (lw_matrix){along, size, q}, base);
  for (int d = 0; d < q; d++) {
    double *own = cross + lw_at(0, d, p + q), *moves = effect + lw_at(0, d, p);
    lw_axpy(step, along + lw_at(0, d, size), size, m->theta);
    lw_engine_evaluate(e);
    scores(e, (lw_matrix){along, size, q}, own);
    lw_axpy(-step, along + lw_at(0, d, size), size, m->theta);
    for (int j = 0; j < p + q; j++)
      own[j] = (base[j] - own[j]) / step;
    lw_times((lw_matrix){bread, p, p}, own, moves);
    for (int c = 0; c <= d; c++)
      left[d][c] = own[p + c] - lw_dot(moves, cross + lw_at(0, c, p + q), p);
    for (int c = 0; c < d; c++) {
      const double share = left[d][c] / left[c][c];
      lw_axpy(-share, effect + lw_at(0, c, p), p, moves);
      for (int b = c + 1; b <= d; b++)
        left[d][b] -= share * left[b][c];
    }
    left[d][d] = lw_max(left[d][d], 0) + 1;
    lw_add_square(1 / left[d][d], moves, p, out);
  }
}

void lw_engine_covariance(lw_engine *e, double origin, double scale,
                          double *out) {
  const lw_label_model *m = &e->model;
  const int n = e->columns.x.n, p = e->columns.x.p;
  double *weight = lw_doubles(n), *score = lw_doubles(n);
  double *bread = lw_doubles((ptrdiff_t)p * p), known = 0, actual = 0;
  for (int i = 0; i < n; i++) {
    const lw_item *item = m->item + i;
    /* The score and curvature are those about the fitted value. */
    const double widening =
        1 + e->weight[i] * (e->extra_var[i] - e->columns.extra_var[i]);
    const double curvature =
        widening * (lw_square(item->by_mean) - 2 * item->by_var);
    weight[i] = 1 / (e->noise[i] + e->columns.extra_var[i]);
    score[i] = item->by_mean;
    known += weight[i];
    actual += curvature;
  }
  lw_wls_factor(&e->wls, weight);
  lw_cholesky_inverse(e->wls.factor, p, bread);
  /* A fit without gross errors takes the model at its word, as lm() does. */
  if (m->labels.robust)
    lw_sandwich(&e->wls, weight, score, weight, actual / known, out);
  else
    lw_copy(bread, (ptrdiff_t)p * p, out);
  if (m->labels.censored > 0 && !lw_is_coupled(&m->labels))
    add_nuisance(e, bread, out);
  lw_add_square(origin, e->columns.constant, p, out);
  lw_add_square(scale, e->coef, p, out);
}

void lw_engine_bias_covariance(lw_engine *e, double *out) {
  const lw_label_model *m = &e->model;
  const lw_label_table *table = &m->labels.table;
  const lw_matrix x = e->columns.x;
  const int n = table->n_oracles, p = x.p;
  lw_fill(out, (ptrdiff_t)p * p, 0);
  if (!lw_is_joint(m, LW_BIAS))
    return;
  const lw_team_covariance covariance = lw_bias_covariance(m);
  double *weight = lw_doubles(table->n_labels);
  double *bread = lw_doubles((ptrdiff_t)p * p);
  double *pull = lw_doubles(lw_at(0, p, n)),
         *moves = lw_doubles(lw_at(0, p, n));
  lw_bias_weights(m, weight);
  for (int c = 0; c < p; c++) {
    double *own = pull + lw_at(0, c, n);
    for (int j = 0; j < table->n_labels; j++)
      own[table->oracle[j]] += weight[j] * e->weight[table->item[j]] *
                               x.value[lw_at(table->item[j], c, x.n)];
    lw_axpy(-lw_dot(own, lw_values(m, LW_SLOPE), n), covariance.share, n, own);
  }
  lw_wls_factor(&e->wls, e->weight);
  lw_cholesky_inverse(e->wls.factor, p, bread);
  lw_product((lw_matrix){pull, n, p}, (lw_matrix){bread, p, p}, moves);
  lw_add_set_covariance(&covariance, moves, p, out);
}
