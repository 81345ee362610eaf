#include "fit/engine.h"
#include "mean/sandwich.h"

/* Adds by * v v' to out[p x p]. */
static void add_square(double by, const double *v, int p, double *out) {
  for (int j = 0; j < p; j++)
    lw_axpy(by * v[j], v, p, out + lw_at(0, j, p));
}

/* Fills out[p] with the coefficients' score, and returns that of a common
 * factor on all the sds. */
static double scores(lw_engine *e, double *out) {
  const lw_label_model *m = &e->model;
  double by_sd = lw_overlap(m) ? m->sum.score[LW_MODEL_SD] : 0;
  for (int i = 0; i < e->columns.x.n; i++)
    e->residual[i] = m->item[i].by_mean;
  lw_cross(e->columns.x, e->residual, out);
  for (int k = 0; k < m->labels.table.n_oracles; k++)
    by_sd += m->sum.score[lw_place(m, LW_NOISE, k)];
  return by_sd;
}

static void scale_sds(lw_engine *e, double by) {
  e->model.theta[LW_MODEL_SD] += by;
  for (int k = 0; k < e->model.labels.table.n_oracles; k++)
    lw_values(&e->model, LW_NOISE)[k] += by;
}

/* With labels at the ends of a scale, the coefficients rise and fall with the
 * noise. Adds that, by a difference of scores along the common log sd. */
static void add_noise_effect(lw_engine *e, const double *bread, double *out) {
  const int p = e->columns.x.p;
  const double step = 1e-3;
  double *cross = lw_doubles(p), *moved = lw_doubles(p),
         *effect = lw_doubles(p);
  double curvature = scores(e, cross) / step;
  scale_sds(e, step);
  lw_engine_evaluate(e);
  curvature -= scores(e, moved) / step;
  scale_sds(e, -step);
  for (int j = 0; j < p; j++)
    cross[j] = (cross[j] - moved[j]) / step;
  lw_times((lw_matrix){bread, p, p}, cross, effect);
  add_square(1 / lw_max(curvature - lw_dot(effect, cross, p), 1), effect, p,
             out);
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
  if (m->labels.censored > 0 && m->labels.noise)
    add_noise_effect(e, bread, out);
  add_square(origin, e->columns.constant, p, out);
  add_square(scale, e->coef, p, out);
}
