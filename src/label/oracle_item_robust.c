/* With gross errors the posterior of t may have several modes. Take the labels
 * from the most precise down, and split it by the first clean one, the anchor.
 * Given its anchor, t is known at least as well as any later label could tell,
 * so each part has one mode, and later labels are absorbed by matching its mean
 * and variance. Parts that cannot matter are never visited. */
#include "label/oracle_item.h"

#define NEGLIGIBLE 1e-6
#define LOG_NORMAL_PEAK (-0.9189385332046727)

typedef struct {
  double mean, var;
} belief;

/* Label j's law when `anchor` is the first clean label. */
static lw_error_law law_given(const lw_item_label *label, int j, int anchor) {
  lw_error_law law = label[j].law;
  if (j < anchor)
    law.rate = 1;
  return law;
}

/* Returns the log of the part's likelihood. Each label keeps the precision and
 * pull that it added, so that they can be taken out again. */
static double absorb_labels(lw_item_label *label, int n, int anchor,
                            belief *t) {
  double log_density = 0, density = 1;
  for (int step = 0; step < n; step++) {
    const int j = (anchor + step) % n;
    lw_item_label *l = label + j;
    const double residual = l->value - l->slope * t->mean;
    const double uncertainty = lw_square(l->slope) * t->var;
    double pull = 0,
           kept = 0; /* kept: the share of t's variance that remains */
    if (j == anchor) {
      const double total = l->law.noise_var + uncertainty;
      pull = residual / total;
      kept = l->law.noise_var / total;
      log_density -= residual * pull / 2;
      density *= (1 - l->law.rate) / sqrt(LW_TWO_PI * total);
    } else {
      const lw_error_law law = law_given(label, j, anchor);
      const lw_error_split s = lw_split_error(&law, residual, uncertainty);
      pull = s.pull;
      kept = lw_max(1 - uncertainty * s.curvature, 1e-12);
      density *= s.density * (j < anchor ? l->law.rate : 1);
    }
    const belief next = {t->mean + t->var * l->slope * pull, t->var * kept};
    l->added_precision = (1 - kept) / next.var;
    l->added_pull = l->slope * pull / kept + l->added_precision * t->mean;
    *t = next;
    if (density < 1e-100 || density > 1e100) {
      log_density += log(density);
      density = 1;
    }
  }
  return log_density + log(density);
}

static lw_label_score anchor_score(const lw_item_label *l, belief t) {
  const double w = 1 / l->law.noise_var, error = l->value - l->slope * t.mean;
  return (lw_label_score){
      .bias = -w * error,
      .slope = -w * (error * t.mean - l->slope * t.var),
      .noise_var =
          w * (1 - w * (error * error + lw_square(l->slope) * t.var)) / 2,
      .clean = 1,
      .weight = w};
}

/* A label is scored against the belief without it. */
static lw_label_score label_score(const lw_item_label *l,
                                  const lw_error_law *law, belief t) {
  const double removed = lw_min(l->added_precision * t.var, 0.9);
  const double var = t.var / (1 - removed);
  const double mean =
      t.mean + var * (l->added_precision * t.mean - l->added_pull);
  const double residual = l->value - l->slope * mean,
               squared = residual * residual;
  const lw_error_split s =
      lw_split_error(law, residual, lw_square(l->slope) * var);
  const double by_noise =
      s.clean * (1 - squared / s.clean_var) / (2 * s.clean_var);
  const double by_wide =
      s.wide * (1 - squared * s.wide_precision) / (2 * s.wide_var);
  return (lw_label_score){
      .bias = -s.pull,
      .slope =
          2 * l->slope * var * (by_noise + by_wide * 4 / 3) - s.pull * mean,
      .noise_var = by_noise,
      .wide_var = by_wide,
      .clean = s.clean,
      .flat = s.flat,
      .weight = s.clean / law->noise_var + (1 - s.clean) * s.wide_precision};
}

/* Moves a running mean towards a new value by the value's share of the total.
 */
static void blend(double *mean, double value, double share) {
  *mean += share * (value - *mean);
}

static void blend_moments(double *mean, double *var, belief part,
                          double share) {
  blend(var, part.var + (1 - share) * lw_square(part.mean - *mean), share);
  blend(mean, part.mean, share);
}

/* Blends one part into the item, and into each label's score. */
static void add_part(lw_item_label *label, int n, int anchor, belief t,
                     double prior_var, double share, lw_item *item) {
  double precision = 1e-300, pull = 0, doubt = 0;
  for (int j = 0; j < n; j++) {
    lw_item_label *l = label + j;
    const lw_error_law law = law_given(label, j, anchor);
    const lw_label_score s =
        j == anchor ? anchor_score(l, t) : label_score(l, &law, t);
    const double force = l->slope * (l->value - l->slope * t.mean);
    precision += s.weight * lw_square(l->slope);
    pull += s.weight * force;
    doubt += s.clean * (1 - s.clean) * lw_square(force / law.noise_var);
    blend(&l->score.bias, s.bias, share);
    blend(&l->score.slope, s.slope, share);
    blend(&l->score.noise_var, s.noise_var, share);
    blend(&l->score.wide_var, s.wide_var, share);
    blend(&l->score.clean, s.clean, share);
    blend(&l->score.flat, s.flat, share);
    blend(&l->score.weight, s.weight, share);
  }
  const belief own = {t.mean + pull / precision,
                      (1 + doubt / precision) / precision};
  /* If every label is gross, the estimate's variance is vast. A remote chance
   * of that would widen every standard error without making one more cover. */
  blend_moments(&item->estimate, &item->estimate_var, own,
                anchor < n ? share : share * share);
  blend_moments(&item->posterior, &item->posterior_var, t, share);
  blend(&item->information, 1 / (prior_var + 1 / precision), share);
}

/* The highest density that a label's gross errors can have. */
static double gross_peak(const lw_error_law *law) {
  return law->rate * (0.4 / sqrt(law->wide_var) + 1 / law->range);
}

lw_item lw_robust_item(double mean, double var, lw_item_label *label, int n) {
  /* t is measured from its prior mean, so that small variances keep their
   * precision. `bound` is the log of a bound on the parts not yet visited. */
  double bound = 0, log_total = -INFINITY;
  for (int j = 0; j < n; j++) {
    label[j].value -= label[j].slope * mean;
    label[j].score = (lw_label_score){0};
    bound += LOG_NORMAL_PEAK - label[j].log_var / 2;
  }
  lw_item item = {0};
  for (int anchor = 0; anchor <= n && bound > log_total + log(NEGLIGIBLE);
       anchor++) {
    belief t = {0, var};
    const double log_part = absorb_labels(label, n, anchor, &t);
    const double ratio = exp(-fabs(log_part - log_total));
    const double share = (log_part > log_total ? 1 : ratio) / (1 + ratio);
    log_total = lw_max(log_part, log_total) + log1p(ratio);
    if (share > NEGLIGIBLE / 1000)
      add_part(label, n, anchor, t, var, share, &item);
    if (anchor < n)
      bound += log(gross_peak(&label[anchor].law)) - LOG_NORMAL_PEAK +
               label[anchor].log_var / 2;
  }
  for (int j = 0; j < n; j++)
    label[j].score.slope += label[j].score.bias * mean;
  item.loss = -log_total;
  item.d_mean = -item.posterior / var;
  item.curvature = (1 - item.posterior_var / var) / var;
  item.d_var = (item.curvature - lw_square(item.d_mean)) / 2;
  item.posterior += mean;
  item.estimate += mean;
  return item;
}
