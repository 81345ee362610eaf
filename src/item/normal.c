#include "item/item.h"

lw_item lw_normal_item(const lw_item_prior *prior, lw_item_label *label,
                       int n) {
  const double mean = prior->mean, var = prior->var;
  double precision = 0, sum = 0, loss = 0, product = 1;
  for (const lw_item_label *l = label; l < label + n; l++) {
    const double weight = l->slope / l->var;
    precision += l->slope * weight;
    sum += weight * (l->low - l->slope * mean);
  }
  const double shrink = 1 / (1 + var * precision);
  const double by_mean = sum * shrink, posterior = mean + var * by_mean;
  for (lw_item_label *l = label; l < label + n; l++) {
    const double w = 1 / l->var, error = l->low - l->slope * posterior;
    /* One over the label's variance given the item's other labels. */
    const double left_out =
        w * shrink * (1 + var * (precision - lw_square(l->slope) * w));
    l->score = (lw_label_score){
        .bias = w * error,
        .slope = w * (error * posterior - l->slope * var * shrink),
        .var = (lw_square(w * error) - left_out) / 2,
        .clean = 1,
        .precision = w};
    loss += w * error * error;
    product *= LW_TWO_PI * l->var;
    if (product < 1e-100 || product > 1e100) {
      loss += log(product);
      product = 1;
    }
  }
  return (lw_item){
      .loglik = -(loss + var * by_mean * by_mean + log(product / shrink)) / 2,
      .by_mean = by_mean,
      .by_var = (by_mean * by_mean - precision * shrink) / 2,
      .posterior = posterior,
      .posterior_var = var * shrink,
      .precision = precision,
      .near = 1};
}
