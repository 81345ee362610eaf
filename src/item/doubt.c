#include "item/item.h"

void lw_doubt_item(const lw_item_prior *prior, double sound, double heeded,
                   double gross, lw_item_label *label, int n, lw_item *item) {
  const double wrong = 1 - sound, moved = item->posterior - prior->mean;
  *item = (lw_item){
      .loglik = heeded * item->loglik - sound * log(sound + 1e-300) +
                wrong * log(lw_max(gross, LW_LEAST_LIKELIHOOD) / wrong),
      .by_mean = heeded * item->by_mean,
      .by_var = heeded * item->by_var,
      .posterior = prior->mean + sound * moved,
      .posterior_var = sound * item->posterior_var +
                       wrong * (prior->var + sound * moved * moved),
      .precision = heeded * item->precision,
      .near = sound * item->near + wrong * (1 - prior->far)};
  for (lw_item_label *l = label; l < label + n; l++) {
    const lw_label_score s = l->score;
    l->score = (lw_label_score){heeded * s.bias, heeded * s.slope,
                                heeded * s.var,  heeded * s.high,
                                sound * s.clean, heeded * s.precision};
  }
}
