#include "label/item.h"

/* Given t, from its prior mean and with this variance, what is known of a
 * group's error. Returns that error's term of twice the loss. */
static double settle_group(lw_group_term *g, double shift, double t_var) {
  const double force = g->shrink * (g->sum - g->precision * shift);
  const double left =
      g->precision * g->shrink * (1 - g->precision * g->shrink * t_var);
  g->posterior = shift + g->var * force;
  g->posterior_var = g->shrink * (g->var + g->shrink * t_var);
  g->d_log_var = g->var * (left - force * force) / 2;
  g->information = lw_square(g->var * left) / 2;
  return g->var * force * force - log(g->shrink);
}

lw_item lw_grouped_item(double mean, double var, lw_item_label *label, int n,
                        lw_group_term *group, int n_groups) {
  lw_group_term alone = {0};
  for (int g = 0; g < n_groups; g++)
    group[g].precision = group[g].sum = 0;
  for (const lw_item_label *l = label; l < label + n; l++) {
    lw_group_term *g = l->group > 0 ? group + l->group - 1 : &alone;
    g->precision += lw_square(l->slope) / l->law.noise_var;
    g->sum += l->slope * (l->value - l->slope * mean) / l->law.noise_var;
  }
  double precision = alone.precision, sum = alone.sum;
  for (lw_group_term *g = group; g < group + n_groups; g++) {
    g->shrink = 1 / (1 + g->var * g->precision);
    precision += g->shrink * g->precision;
    sum += g->shrink * g->sum;
  }
  const double shrink = 1 / (1 + var * precision), d_mean = -sum * shrink;
  alone.posterior = -var * d_mean;
  alone.posterior_var = var * shrink;
  double loss = var * d_mean * d_mean - log(shrink) + n * log(LW_TWO_PI);
  for (int g = 0; g < n_groups; g++)
    loss += settle_group(group + g, alone.posterior, alone.posterior_var);
  for (lw_item_label *l = label; l < label + n; l++) {
    const lw_group_term *g = l->group > 0 ? group + l->group - 1 : &alone;
    const double w = 1 / l->law.noise_var, seen = mean + g->posterior;
    const double error = l->value - l->slope * seen;
    const double squares =
        error * error + lw_square(l->slope) * g->posterior_var;
    l->score = (lw_label_score){
        .bias = -w * error,
        .slope = -w * (error * seen - l->slope * g->posterior_var),
        .noise_var = w * (1 - w * squares) / 2,
        .clean = 1};
    loss += l->log_var + w * error * error;
  }
  return (lw_item){loss / 2, d_mean, (precision * shrink - d_mean * d_mean) / 2,
                   mean + alone.posterior, alone.posterior_var};
}
