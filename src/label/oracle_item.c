#include "label/oracle_item.h"

lw_item lw_normal_item(double mean, double var, lw_item_label *label, int n) {
  double precision = 1e-300, pull = 0, loss = 0;
  for (int j = 0; j < n; j++) {
    lw_item_label *l = label + j;
    l->score.weight = 1 / l->law.noise_var;
    precision += lw_square(l->slope) * l->score.weight;
    pull += l->slope * l->score.weight * (l->value - l->slope * mean);
  }
  const double shrink = 1 / (1 + var * precision);
  const double force = pull * shrink, posterior = mean + var * force;
  for (int j = 0; j < n; j++) {
    lw_item_label *l = label + j;
    const double w = l->score.weight, error = l->value - l->slope * posterior;
    /* One over the label's variance given the item's other labels. */
    const double left_out =
        w * shrink * (1 + var * (precision - lw_square(l->slope) * w));
    l->score.bias = -w * error;
    l->score.slope = -w * (error * posterior - l->slope * var * shrink);
    l->score.noise_var = (left_out - lw_square(w * error)) / 2;
    l->score.clean = 1;
    loss += l->log_var + w * error * error;
  }
  return (lw_item){
      .loss =
          (loss + var * force * force - log(shrink) + n * log(LW_TWO_PI)) / 2,
      .d_mean = -force,
      .d_var = (precision * shrink - force * force) / 2,
      .curvature = precision * shrink,
      .information = precision * shrink,
      .posterior = posterior,
      .posterior_var = var * shrink,
      .estimate = mean + pull / precision,
      .estimate_var = 1 / precision};
}
