#include "label/item.h"

lw_item lw_normal_item(double mean, double var, lw_item_label *label, int n) {
  double precision = 0, sum = 0, loss = 0;
  for (int j = 0; j < n; j++) {
    const lw_item_label *l = label + j;
    const double weight = l->slope / l->law.noise_var;
    precision += l->slope * weight;
    sum += weight * (l->value - l->slope * mean);
  }
  const double shrink = 1 / (1 + var * precision);
  const double d_mean = -sum * shrink, posterior = mean - var * d_mean;
  for (int j = 0; j < n; j++) {
    lw_item_label *l = label + j;
    const double w = 1 / l->law.noise_var;
    const double error = l->value - l->slope * posterior;
    /* One over the label's variance given the item's other labels. */
    const double left_out =
        w * shrink * (1 + var * (precision - lw_square(l->slope) * w));
    l->score = (lw_label_score){
        .bias = -w * error,
        .slope = -w * (error * posterior - l->slope * var * shrink),
        .noise_var = (left_out - lw_square(w * error)) / 2,
        .clean = 1};
    loss += l->log_var + w * error * error;
  }
  return (lw_item){
      (loss + var * d_mean * d_mean - log(shrink) + n * log(LW_TWO_PI)) / 2,
      d_mean, (precision * shrink - d_mean * d_mean) / 2, posterior,
      var * shrink};
}
