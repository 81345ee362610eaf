/* The law of a label's error: normal noise or, with
 * probability `rate`, a gross error. That is a slip, which is Student's t with
 * 3 degrees of freedom about the reading, or a guess, which has nothing to do
 * with the item. */
#ifndef LW_ROBUST_ERROR_LAW_H
#define LW_ROBUST_ERROR_LAW_H

#include "numeric/runtime.h"

/* The t part is at least this many noise sds wide. */
#define LW_GROSS_WIDTH 5.0
/* A priori, the rate is Beta with these shapes. */
#define LW_RATE_SHAPE_1 0.5
#define LW_RATE_SHAPE_2 4.0
#define LW_T3_PEAK 0.3675525969478614

typedef struct {
  double noise_var;
  double rate;
  double wide_var; /* squared scale of the t part */
  double guess;    /* the guesses' share of the gross errors */
  double range;    /* one over the label's likelihood as a guess */
} lw_error_law;

/* How the law explains one residual. */
typedef struct {
  double density;
  double clean, wide, guess;  /* posterior shares; they sum to 1 */
  double clean_var, wide_var; /* each part's squared scale, widened */
  double wide_precision;      /* the t part's weight, 4 / (3 s^2 + r^2) */
  double score, curvature;    /* derivatives of -log density */
} lw_error_split;

/* `uncertainty` is the variance of the value the residual is measured from. It
 * widens all three parts, so a label that nothing can check keeps the prior. */
static inline lw_error_split
lw_split_error(const lw_error_law *law, double residual, double uncertainty) {
  const double squared = residual * residual;
  lw_error_split s;
  s.clean_var = law->noise_var + uncertainty;
  s.wide_var = law->wide_var + uncertainty * (4.0 / 3);
  s.wide_precision = 4 / (3 * s.wide_var + squared);
  const double precision = 1 / s.clean_var, z2 = squared * precision;
  s.clean = z2 > 1000 ? 0
                      : (1 - law->rate) * exp(-z2 / 2) *
                            sqrt(precision * (1 / LW_TWO_PI));
  s.wide = law->rate * (1 - law->guess) * LW_T3_PEAK / sqrt(s.wide_var) *
           lw_square(0.75 * s.wide_var * s.wide_precision);
  s.guess = law->rate * law->guess /
            sqrt(lw_square(law->range) + LW_TWO_PI * uncertainty);
  s.density = s.clean + s.wide + s.guess;
  const double normaliser = 1 / s.density;
  s.clean *= normaliser;
  s.wide *= normaliser;
  s.guess *= normaliser;
  s.score = residual * (s.clean * precision + s.wide * s.wide_precision);
  s.curvature =
      s.clean * precision * (1 - z2) +
      s.wide * s.wide_precision * (1 - 1.5 * squared * s.wide_precision) +
      s.score * s.score;
  return s;
}

/* The log-likelihood of residual[n], with uncertainty[n], if the gross errors
 * are slips whose squared scale exceeds the least by `wide_var`. */
static inline double lw_noise_loglik(double noise_var, double rate,
                                     double wide_var, const double *residual,
                                     const double *uncertainty, int n) {
  const lw_error_law law = {
      noise_var, rate, wide_var + lw_square(LW_GROSS_WIDTH) * noise_var, 0, 1};
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += log(lw_split_error(&law, residual[i], uncertainty[i]).density);
  return sum;
}

#endif
