#include "item/reading.h"

#include "numeric/normal.h"

/* An interval's reading has four more rows: the derivatives of its likelihood
 * by the mean, the variance and the upper edge, and the likelihood times its
 * log's curvature. */
enum {
  BY_MEAN = LW_NODES,
  BY_VAR = 2 * LW_NODES,
  BY_HIGH = 3 * LW_NODES,
  CURVATURE = 4 * LW_NODES
};

LW_VECTORISED static void read_point(const lw_item_label *label, double origin,
                                     const double *node, int count,
                                     double *reading) {
  const double centre = label->low - label->slope * origin;
  const double slope = label->slope, rate = -0.5 * label->precision;
  const double peak = (1 - label->rate) * label->peak;
  for (int i = 0; i < count; i += 4) {
    const lw_four r = centre - slope * LW_FOUR(node + i);
    lw_four clean = rate * r * r;
    lw_exp_four(&clean, LW_LEAST_EXPONENT);
    LW_SET_FOUR(reading + i) = peak * clean;
  }
}

LW_VECTORISED static void read_interval(const lw_item_label *label,
                                        double origin, const double *node,
                                        int count, double *reading) {
  const double scale = sqrt(label->precision), share = 1 - label->rate;
  const double centre = label->slope * origin;
  /* Without gross errors, nothing else explains the far tail. */
  const double reach = label->rate > 0 ? 6.5 : 22;
  const bool has_low = isfinite(label->low), has_high = isfinite(label->high);
  for (int i = 0; i < count; i += 4) {
    const lw_four mean = label->slope * LW_FOUR(node + i);
    lw_edge low = {.step = {0, 0, 0, 0}}, high = {.step = {1, 1, 1, 1}};
    if (has_low) {
      const lw_four z = scale * (label->low - centre - mean);
      lw_read_edge(&z, reach, &low);
    }
    if (has_high) {
      const lw_four z = scale * (label->high - centre - mean);
      lw_read_edge(&z, reach, &high);
    }
    const lw_four clean =
        share * ((high.step - low.step) + (low.tail - high.tail));
    const lw_four by_mean = share * scale * (low.density - high.density);
    const lw_four second = share * scale * scale * (low.moment - high.moment);
    LW_SET_FOUR(reading + i) = clean;
    LW_SET_FOUR(reading + BY_MEAN + i) = by_mean;
    LW_SET_FOUR(reading + BY_VAR + i) = 0.5 * second;
    LW_SET_FOUR(reading + BY_HIGH + i) = share * scale * high.density;
    LW_SET_FOUR(reading + CURVATURE + i) =
        by_mean * by_mean / (clean + 1e-120) - second;
  }
}

void lw_read_label(const lw_item_label *label, double origin,
                   const double *node, int count, double *reading) {
  if (label->low < label->high)
    read_interval(label, origin, node, count, reading);
  else
    read_point(label, origin, node, count, reading);
}

LW_VECTORISED static void score_point(lw_item_label *label, double origin,
                                      const double *node, int count,
                                      const double *reading,
                                      const double *weight) {
  const double centre = label->low - label->slope * origin;
  const double slope = label->slope, precision = label->precision;
  lw_four clean = {0}, first = {0}, second = {0}, along = {0};
  for (int i = 0; i < count; i += 4) {
    const lw_four r = centre - slope * LW_FOUR(node + i);
    const lw_four mass = LW_FOUR(weight + i) * LW_FOUR(reading + i);
    const lw_four pull = mass * r;
    clean += mass;
    first += pull;
    second += pull * r;
    along += pull * LW_FOUR(node + i);
  }
  const double mass = LW_SUM_FOUR(clean), pull = LW_SUM_FOUR(first);
  lw_label_score *score = &label->score;
  score->bias += precision * pull;
  score->slope += precision * (LW_SUM_FOUR(along) + origin * pull);
  score->var += precision * (precision * LW_SUM_FOUR(second) - mass) / 2;
  score->clean += mass;
  score->precision += precision * mass;
}

LW_VECTORISED static void score_interval(lw_label_score *score, double origin,
                                         const double *node, int count,
                                         const double *reading,
                                         const double *weight) {
  lw_four clean = {0}, bias = {0}, slope = {0}, var = {0}, precision = {0};
  lw_four high = {0};
  for (int i = 0; i < count; i += 4) {
    const lw_four w = LW_FOUR(weight + i);
    const lw_four pull = w * LW_FOUR(reading + BY_MEAN + i);
    clean += w * LW_FOUR(reading + i);
    bias += pull;
    slope += pull * (origin + LW_FOUR(node + i));
    var += w * LW_FOUR(reading + BY_VAR + i);
    high += w * LW_FOUR(reading + BY_HIGH + i);
    precision += w * LW_FOUR(reading + CURVATURE + i);
  }
  score->bias += LW_SUM_FOUR(bias);
  score->slope += LW_SUM_FOUR(slope);
  score->var += LW_SUM_FOUR(var);
  score->high += LW_SUM_FOUR(high);
  score->clean += LW_SUM_FOUR(clean);
  score->precision += LW_SUM_FOUR(precision);
}

void lw_score_label(lw_item_label *label, double origin, const double *node,
                    int count, const double *reading, const double *weight) {
  if (label->low < label->high)
    score_interval(&label->score, origin, node, count, reading, weight);
  else
    score_point(label, origin, node, count, reading, weight);
}
