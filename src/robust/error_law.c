#include "robust/error_law.h"

#include "numeric/simd.h"

LW_VECTORISED static void split_errors(lw_error_law law, int count,
                                       lw_error_block *b) {
  const double clean_peak = (1 - law.rate) / sqrt(LW_TWO_PI);
  const double wide_peak = law.rate * (1 - law.guess) * LW_T3_PEAK;
  for (int i = 0; i < count; i += 4) {
    const lw_four squared = LW_FOUR(b->residual + i) * LW_FOUR(b->residual + i);
    const lw_four uncertainty = LW_FOUR(b->uncertainty + i);
    const lw_four wide_var = law.wide_var + uncertainty * (4.0 / 3);
    const lw_four precision = 4 / (3 * wide_var + squared);
    const lw_four fall = 0.75 * wide_var * precision;
    lw_four clean = law.noise_var + uncertainty, wide = wide_var;
    lw_four guess = lw_square(law.range) + LW_TWO_PI * uncertainty;
    lw_inverse_root_four(&clean);
    lw_inverse_root_four(&wide);
    lw_inverse_root_four(&guess);
    LW_SET_FOUR(b->density + i) = -0.5 * squared * (clean * clean);
    LW_SET_FOUR(b->clean + i) = clean_peak * clean;
    LW_SET_FOUR(b->wide + i) = wide_peak * wide * (fall * fall);
    LW_SET_FOUR(b->guess + i) = law.rate * law.guess * guess;
    LW_SET_FOUR(b->wide_precision + i) = precision;
  }
  for (int i = 0; i < count; i += 4) {
    lw_four clean = LW_FOUR(b->density + i);
    lw_exp_four(&clean, -500);
    clean *= LW_FOUR(b->clean + i);
    const lw_four density =
        clean + LW_FOUR(b->wide + i) + LW_FOUR(b->guess + i);
    const lw_four normaliser = 1 / density;
    LW_SET_FOUR(b->density + i) = density;
    LW_SET_FOUR(b->clean + i) = clean * normaliser;
    LW_SET_FOUR(b->wide + i) *= normaliser;
    LW_SET_FOUR(b->guess + i) *= normaliser;
  }
}

void lw_split_errors(const lw_error_law *law, int count,
                     lw_error_block *block) {
  for (int i = count; i % 4 > 0; i++)
    block->residual[i] = block->uncertainty[i] = 0;
  split_errors(*law, count, block);
}

lw_verdict lw_judge_residual(const lw_error_law *law, double residual,
                             double uncertainty) {
  lw_error_block b;
  b.residual[0] = residual;
  b.uncertainty[0] = uncertainty;
  lw_split_errors(law, 1, &b);
  return (lw_verdict){b.density[0], b.clean[0]};
}
