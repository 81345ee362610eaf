#include "label/reading.h"

#include "numeric/simd.h"
#include "numeric/tiles.h"

#define ROW(name) (reading + (ptrdiff_t)(name)*count)

static double guess_likelihood(const lw_error_law *law) {
  return law->rate * law->guess / law->range + LW_LEAST_LIKELIHOOD;
}

LW_VECTORISED static void read_point(const lw_item_label *label,
                                     bool with_clean, double origin,
                                     const double *node, int count,
                                     double *reading) {
  const lw_error_law law = label->law;
  const double centre = label->value - label->slope * origin;
  const double slope = label->slope, precision = 1 / law.noise_var;
  const double clean_peak = (1 - law.rate) * sqrt(precision / LW_TWO_PI);
  const double wide_peak = law.rate * (1 - law.guess) * LW_T3_PEAK * 9 / 16 *
                           law.wide_var * sqrt(law.wide_var);
  const double guess = guess_likelihood(&law), by_wide = 0.5 / law.wide_var;
  /* Without gross errors, nothing else explains the far tail. */
  const double least = law.rate > 0 ? -40 : -300;
  const double left = centre - slope * node[0],
               right = centre - slope * node[count - 1];
  const bool in_reach =
      with_clean &&
      (left * right < 0 ||
       -precision / 2 * lw_min(left * left, right * right) > least);
  for (int i = 0; i < count; i += 4) {
    const lw_four r = centre - slope * LW_FOUR(node + i), squared = r * r;
    lw_four clean = {0};
    if (in_reach) {
      clean = -precision / 2 * squared;
      lw_exp_four(&clean, least);
      clean *= clean_peak;
    }
    const lw_four weight = 4 / (3 * law.wide_var + squared);
    const lw_four wide = wide_peak * weight * weight;
    LW_SET_FOUR(ROW(LW_CLEAN) + i) = clean;
    LW_SET_FOUR(ROW(LW_GROSS) + i) = wide + guess;
    LW_SET_FOUR(ROW(LW_WIDE) + i) = wide;
    LW_SET_FOUR(ROW(LW_CLEAN_BY_MEAN) + i) = clean * r * precision;
    LW_SET_FOUR(ROW(LW_WIDE_BY_MEAN) + i) = wide * r * weight;
    LW_SET_FOUR(ROW(LW_CLEAN_BY_VAR) + i) =
        clean * (squared * precision - 1) * (precision / 2);
    LW_SET_FOUR(ROW(LW_WIDE_BY_VAR) + i) =
        wide * (squared * weight - 1) * by_wide;
  }
}

/* A symmetric law at z >= 0: the probability beyond z, and the density. */
typedef struct {
  double beyond, density;
} tail;

static inline tail normal_tail(double z) {
  if (z > 22)
    return (tail){0, 0};
  return (tail){erfc(z / sqrt(2)) / 2, exp(-z * z / 2) / sqrt(LW_TWO_PI)};
}

static inline tail t3_tail(double z) {
  const double x = sqrt(3) / lw_max(z, 1e-50), share = x * x / (1 + x * x);
  const double angle =
      x < 0.01 ? x * x * x * (2.0 / 3 - 0.8 * x * x) : atan(x) - share / x;
  return (tail){x > 0 ? 2 * angle / LW_TWO_PI : 0, LW_T3_PEAK * share * share};
}

/* `share` times the probability from a to b
 * of a law with the scale sd, and its derivatives by the mean and by sd^2. */
static inline void read_part(tail (*law)(double), double share, double sd,
                             double a, double b, double *value, double *by_mean,
                             double *by_var) {
  const double low = lw_max(a / sd, -1e100), high = lw_min(b / sd, 1e100);
  const tail left = law(fabs(low)), right = law(fabs(high));
  *value = share * (low < 0 && high > 0 ? 1 - left.beyond - right.beyond
                                        : fabs(left.beyond - right.beyond));
  *by_mean = share * (left.density - right.density) / sd;
  *by_var = share * (low * left.density - high * right.density) / (2 * sd * sd);
}

static void read_interval(const lw_item_label *label, bool with_clean,
                          double origin, const double *node, int count,
                          double *reading) {
  const lw_error_law *law = &label->law;
  const double sd = sqrt(law->noise_var), wide_sd = sqrt(law->wide_var);
  lw_fill(reading, (ptrdiff_t)LW_READING_ROWS * count, 0);
  for (int i = 0; i < count; i++) {
    const double mean = label->slope * (origin + node[i]);
    const double a = label->low - mean, b = label->high - mean;
    if (with_clean)
      read_part(normal_tail, 1 - law->rate, sd, a, b, ROW(LW_CLEAN) + i,
                ROW(LW_CLEAN_BY_MEAN) + i, ROW(LW_CLEAN_BY_VAR) + i);
    if (law->rate > 0)
      read_part(t3_tail, law->rate * (1 - law->guess), wide_sd, a, b,
                ROW(LW_WIDE) + i, ROW(LW_WIDE_BY_MEAN) + i,
                ROW(LW_WIDE_BY_VAR) + i);
    ROW(LW_GROSS)[i] = ROW(LW_WIDE)[i] + guess_likelihood(law);
  }
}

void lw_read_label(const lw_item_label *label, bool with_clean, double origin,
                   const double *node, int count, double *reading) {
  if (label->low < label->high)
    read_interval(label, with_clean, origin, node, count, reading);
  else
    read_point(label, with_clean, origin, node, count, reading);
}

LW_VECTORISED static void score_label(const double *reading, const double *node,
                                      const double *by_clean,
                                      const double *by_gross, int count,
                                      lw_label_score *score) {
  lw_four bias = {0}, slope = {0}, noise_var = {0}, wide_var = {0};
  lw_four clean = {0}, gross = {0}, wide = {0};
  for (int i = 0; i < count; i += 4) {
    const lw_four c = LW_FOUR(by_clean + i), g = LW_FOUR(by_gross + i);
    const lw_four shift = c * LW_FOUR(ROW(LW_CLEAN_BY_MEAN) + i) +
                          g * LW_FOUR(ROW(LW_WIDE_BY_MEAN) + i);
    bias += shift;
    slope += shift * LW_FOUR(node + i);
    noise_var += c * LW_FOUR(ROW(LW_CLEAN_BY_VAR) + i);
    wide_var += g * LW_FOUR(ROW(LW_WIDE_BY_VAR) + i);
    clean += c * LW_FOUR(ROW(LW_CLEAN) + i);
    gross += g * LW_FOUR(ROW(LW_GROSS) + i);
    wide += g * LW_FOUR(ROW(LW_WIDE) + i);
  }
  score->bias -= LW_SUM_FOUR(bias);
  score->slope -= LW_SUM_FOUR(slope);
  score->noise_var -= LW_SUM_FOUR(noise_var);
  score->wide_var -= LW_SUM_FOUR(wide_var);
  score->clean += LW_SUM_FOUR(clean);
  score->wide += LW_SUM_FOUR(wide);
  score->guess += LW_SUM_FOUR(gross - wide);
}

void lw_score_label(const double *reading, const double *node,
                    const double *by_clean, const double *by_gross, int count,
                    lw_label_score *score) {
  score_label(reading, node, by_clean, by_gross, count, score);
}
