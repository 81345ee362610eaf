/* The average oracle, which gives t its origin and its unit. */
#include "oracle/model.h"

#include "numeric/tiles.h"

/* An oracle leaves the average slope as its own goes from the first to the
 * second of these multiples of the median one. It leaves the average bias as
 * the spread of its labels does so, or as its bias goes between these distances
 * from the median, or as its slope is reversed by one over those multiples. It
 * then uses another scale, or does not follow the items. */
static const double scale_factors[2] = {2.5, 4}, bias_distances[2] = {4, 8};

static double weighted_median(const double *x, const double *weight, int n) {
  const int *order = lw_order(x, n);
  double left = 0;
  for (int k = 0; k < n; k++)
    left += weight[k] / 2;
  int at = n - 1;
  while (at > 0 && (left -= weight[order[at]]) > 0)
    at--;
  return x[order[at]];
}

static void normalise_shares(const lw_labels *labels, double *share) {
  double total = 0;
  for (int k = 0; k < labels->table.n_oracles; k++)
    total += share[k] =
        labels->reference < 0 ? share[k] + 1e-100 : k == labels->reference;
  for (int k = 0; k < labels->table.n_oracles; k++)
    share[k] /= total;
}

double lw_reliability(const lw_label_model *m, int k) {
  const double signal = lw_square(lw_values(m, LW_SLOPE)[k]) * m->spread;
  return signal / (signal + exp(2 * lw_values(m, LW_NOISE)[k]));
}

static double on_same_scale(double ratio) {
  return lw_fade(fabs(log(lw_max(ratio, 1e-9))), log(scale_factors[0]),
                 log(scale_factors[1]));
}

void lw_set_shares(lw_label_model *m, const double *sound) {
  const void *mark = lw_mark();
  const int n = m->labels.table.n_oracles;
  const double *bias = lw_values(m, LW_BIAS), *slope = lw_values(m, LW_SLOPE);
  double *following = lw_doubles(n), *spread = lw_doubles(n);
  double *count = lw_doubles(n);
  for (int k = 0; k < n; k++) {
    count[k] = m->labels.trust == NULL
                   ? sound[k]
                   : m->labels.trust[k] * sound[k] / (sound[k] + 1);
    following[k] = count[k] * lw_min(10 * lw_reliability(m, k), 1);
    spread[k] = sqrt(lw_square(slope[k]) * m->spread +
                     m->labels.slope * exp(2 * lw_values(m, LW_NOISE)[k]));
  }
  const double usual_slope = weighted_median(slope, following, n);
  const double usual_spread = weighted_median(spread, following, n);
  const double level = weighted_median(bias, following, n);
  for (int k = 0; k < n; k++) {
    /* A model's slope is low for want of what it cannot see, and its bias makes
     * up for that. It sets neither unit nor origin. */
    const double seeing =
        m->labels.modelled != NULL ? 1.001 - m->labels.modelled[k] : 1;
    const double near =
        count[k] * seeing *
        lw_fade(fabs(bias[k] - level), bias_distances[0], bias_distances[1]);
    const double alike = on_same_scale(slope[k] / usual_slope);
    m->share[k] = near * alike;
    m->origin_share[k] =
        near * lw_max(alike, on_same_scale(spread[k] / usual_spread)) *
        lw_fade(-slope[k] / usual_slope, 1 / scale_factors[1],
                1 / scale_factors[0]);
  }
  normalise_shares(&m->labels, m->share);
  normalise_shares(&m->labels, m->origin_share);
  for (int k = 0; k < n; k++)
    m->label_share[k] = m->share[k] / (count[k] + 1e-9) *
                        (m->labels.trust != NULL ? m->labels.trust[k] : 1);
  lw_release(mark);
}

double lw_origin_slope(const lw_label_model *m) {
  return lw_max(lw_dot(m->origin_share, lw_values(m, LW_SLOPE),
                       m->labels.table.n_oracles),
                0.05);
}

void lw_hold_average(const lw_label_model *m, int block, double *precision,
                     double *step) {
  const int n = m->labels.table.n_oracles, first = lw_place(m, block, 0);
  const double *share = lw_shares(m, block);
  double drift = block == LW_SLOPE ? -1 : 0, variance = 0;
  for (int k = 0; k < n; k++) {
    drift += share[k] * (m->theta[first + k] + step[first + k]);
    variance += lw_square(share[k]) / precision[first + k];
  }
  for (int k = 0; k < n; k++) {
    step[first + k] -= drift / variance * share[k] / precision[first + k];
    precision[first + k] /= 1 + variance * precision[first + k];
  }
}

double lw_hold_origin(lw_label_model *m) {
  const int n = m->labels.table.n_oracles;
  double *bias = lw_values(m, LW_BIAS);
  const double drift = lw_dot(m->origin_share, bias, n) / lw_origin_slope(m);
  lw_axpy(-drift, lw_values(m, LW_SLOPE), n, bias);
  bias[n] -= drift;
  return drift;
}
