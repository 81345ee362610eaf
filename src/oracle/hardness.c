/* The items' hardness, which scales the noise of all their labels. */
#include "oracle/model.h"

/* digamma(x + by) - digamma(x), for x above 1. */
static double digamma_rise(double x, double by) {
  const double low = x - 0.5, high = low + by;
  return log1p(by / low) + (1 / (high * high) - 1 / (low * low)) / 24;
}

/* An item's hardness is scaled inverse chi-square. One over its degrees of
 * freedom has an exponential prior that takes two standard errors off it, so
 * that items which do not differ have none. */
void lw_step_hardness(const lw_label_model *m, double *step,
                      double *precision) {
  const int n = m->labels.table.n_items;
  const double nu = 1 / lw_max(m->theta[LW_HARD], 1e-4);
  double score = 0, information = 1;
  for (int i = 0; i < n; i++) {
    const double df = m->scatter_df[i], squares = m->scatter[i];
    score -= nu * nu / 2 *
             (digamma_rise(nu / 2, df / 2) - log1p(squares / nu) +
              (squares - df) / (nu + squares));
    information += df * (df + 6) / 2 / lw_square(1 + (df + 1) / nu);
  }
  /* The sds make up for much of a change, so the step is lengthened. */
  const double move = 2 * (score - 2 * sqrt(information)) / information;
  const double spread = lw_clamp(m->theta[LW_HARD] + lw_clamp(move, -0.2, 0.2),
                                 0, 1 / LW_LEAST_HARD_DF);
  step[LW_HARD] = spread - m->theta[LW_HARD];
  precision[LW_HARD] = information / 4;
  const double ease = lw_hardness_ease(m, spread);
  for (int i = 0, at = m->hardness; i < n; i++, at++) {
    step[at] = lw_log_hardness(m, i, spread, ease) - m->theta[at];
    precision[at] = 1.0 / n;
  }
}

double lw_hardness_ease(const lw_label_model *m, double spread) {
  const int n = m->labels.table.n_items;
  double ease = 0;
  for (int i = 0; i < n; i++)
    ease += (1 + spread * m->scatter_df[i]) / (1 + spread * m->scatter[i]) / n;
  return ease;
}

double lw_hardness_loglik(const lw_label_model *m, int i) {
  const double spread = m->theta[LW_HARD], hard = m->theta[m->hardness + i];
  return spread > 1e-9 ? -((expm1(-hard) + hard) / spread +
                           log1p(spread * m->scatter_df[i])) /
                             2
                       : 0;
}
