/* A group's oracles read u, which is t plus their shared error. The integral
 * over u turns their labels into one label of t: a reading with its precision,
 * and the chance that all were gross errors. The integral over t then says what
 * the other labels know of u, under which the group's labels are scored. This
 * is exact for normal labels, and otherwise matches the first two moments. */
#include "item/item.h"

/* Copies the labels of group g, and returns their number. */
static int members(const lw_item_label *label, int n, int g,
                   lw_item_label *out) {
  int count = 0;
  for (int j = 0; j < n; j++)
    if (label[j].group == g)
      out[count++] = label[j];
  return count;
}

/* The label that stands for own[n]. Adds to `loglik` what it leaves out. */
static lw_item_label joint_label(lw_item_prior prior, double shared_var,
                                 lw_item_label *own, int n, double *work,
                                 double *loglik) {
  /* Any prior would do for normal labels. One whose two parts are too unlike
   * has a posterior that no moments describe. */
  prior.var += shared_var + prior.far * prior.far_var;
  const lw_item found = lw_integrate_item(&prior, own, n, work);
  double log_gross = -found.loglik;
  for (int j = 0; j < n; j++)
    log_gross += log(own[j].gross);
  /* An item is never far out on the word of gross errors alone. */
  const double gross = lw_min((1 - prior.far) * exp(log_gross), 1 - 1e-6);
  const double sound = 1 - gross;
  /* The moments of u, given that some label is clean. */
  const double moved = found.posterior - prior.mean, shift = moved / sound;
  const double var =
      (found.posterior_var - gross * (prior.var + shift * shift * sound)) /
      sound;
  const double pull = lw_max(found.near - gross, 0) / sound / prior.var;
  /* Labels that disagree can leave more doubt than the prior had. */
  const double most = found.precision / sound + 1e-12 / prior.var;
  const double precision =
      lw_min(lw_max(1 / lw_max(var, 1e-300) - pull, most / 100), 2 * most);
  const double value = prior.mean + shift * (1 + pull / precision);
  const double density = lw_prior_density(&prior, value, 1 / precision);
  const double rate = own->rate > 0 ? 1e-12 : 0;
  *loglik += found.loglik - log(density / sound);
  return (lw_item_label){
      .low = value,
      .high = value,
      .slope = 1,
      .var = 1 / precision + shared_var,
      .rate = rate,
      .gross = rate > 0 ? density * gross / sound / (1 - prior.far) : 0,
      .group = own->group};
}

/* The law of u given all but the group's own labels. */
static lw_item_prior other_labels(const lw_item_prior *prior,
                                  const lw_item *item,
                                  const lw_item_label *joint,
                                  double shared_var) {
  const double precision =
      lw_max(1 / (item->posterior_var + 1e-300) - joint->score.precision,
             1 / (prior->var + (1 - item->near) * prior->far_var + 1e-300));
  return (lw_item_prior){item->posterior - joint->score.bias / precision,
                         1 / precision + shared_var, 0, prior->far_var};
}

lw_item lw_grouped_item(const lw_item_prior *prior, lw_item_label *label, int n,
                        lw_shared_error *group, int n_groups,
                        lw_item_label *spare, double *work) {
  lw_item_label *top = spare, *own = spare + n + 1;
  const int alone = members(label, n, 0, top);
  int count = alone;
  double loglik = 0;
  for (int g = 1; g <= n_groups; g++) {
    const int size = members(label, n, g, own);
    group[g - 1].by_var = group[g - 1].precision = 0;
    if (size > 0)
      top[count++] =
          joint_label(*prior, group[g - 1].var, own, size, work, &loglik);
  }
  lw_item item = lw_integrate_item(prior, top, count, work);
  item.loglik += loglik;
  for (int j = 0, at = 0; j < n; j++)
    if (label[j].group == 0)
      label[j].score = top[at++].score;
  for (const lw_item_label *joint = top + alone; joint < top + count; joint++) {
    lw_shared_error *shared = group + joint->group - 1;
    const lw_item_prior rest = other_labels(prior, &item, joint, shared->var);
    const double p = joint->score.precision;
    shared->by_var = joint->score.var;
    shared->precision = p * lw_max(1 - p * item.posterior_var, 0);
    lw_integrate_item(&rest, own, members(label, n, joint->group, own), work);
    for (int j = 0, at = 0; j < n; j++)
      if (label[j].group == joint->group)
        label[j].score = own[at++].score;
  }
  return item;
}
