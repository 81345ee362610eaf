#include "fit/engine.h"

/* With labels at the ends of a scale, the coefficients rise and fall with the
 * noise. Adds that, by a difference of gradients along the common log sd. */
static void add_noise_effect(lw_engine *e, double *covariance) {
  const int p = e->columns.x.p, n = e->model.labels.table.n_oracles;
  const double step = 1e-3;
  double *point = lw_doubles(e->size), *cross = lw_doubles(e->size);
  double *gradient = lw_doubles(e->size), *effect = lw_doubles(p);
  lw_copy(e->coef, e->size, point);
  lw_axpy(step, e->theta, n + 1, point + p);
  point[p + n + 1] += 2 * step;
  lw_engine_loss(e, point, cross);
  lw_engine_loss(e, e->coef, gradient);
  for (int j = 0; j < e->size; j++)
    cross[j] = (cross[j] - gradient[j]) / step;
  lw_times((lw_matrix){covariance, p, p}, cross, effect);
  const double left = lw_dot(e->theta, cross + p, n + 1) +
                      2 * cross[p + n + 1] - lw_dot(effect, cross, p);
  for (int j = 0; j < p && left > 0; j++)
    lw_axpy(effect[j] / left, effect, p, covariance + lw_at(0, j, p));
}

void lw_engine_covariance(lw_engine *e) {
  double *covariance = e->covariance;
  const lw_label_model *m = &e->model;
  const int p = e->columns.x.p;
  const double *constant = e->columns.constant;
  /* Not knowing which labels are clean costs information. Without gross errors,
   * each item's curvature is positive, and is its information. */
  double known = 0, actual = 0;
  for (int i = 0; i < e->columns.x.n; i++) {
    const double curvature = lw_item_curvature(m->item + i);
    const bool intervals = !m->labels.robust && m->labels.low != NULL;
    e->work[i] = intervals ? lw_max(curvature, 0) : e->weight[i];
    known += e->work[i];
    actual += m->labels.robust ? curvature : e->work[i];
  }
  lw_wls_factor(&e->wls, e->work);
  lw_cholesky_inverse(e->wls.factor, p, covariance);
  for (ptrdiff_t at = 0; at < (ptrdiff_t)p * p; at++)
    covariance[at] *= known / (actual > 0 ? actual : known);
  if (m->labels.low != NULL && p > 0)
    add_noise_effect(e, covariance);
  const double origin =
      m->labels.bias
          ? lw_average_variance(m, e->theta, e->origin_share, false,
                                lw_doubles(m->labels.table.n_oracles))
          : 0;
  const double scale =
      m->labels.slope
          ? lw_average_variance(m, e->theta, e->unit_share, true, e->slope_se)
          : 0;
  for (int j = 0; j < p; j++) {
    lw_axpy(origin * constant[j], constant, p, covariance + lw_at(0, j, p));
    lw_axpy(scale * e->coef[j], e->coef, p, covariance + lw_at(0, j, p));
  }
}
