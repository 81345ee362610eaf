/* The priors of the oracle model. Those that shrink an oracle towards the
 * others are Student's t with 3 degrees of freedom: firm near the centre, but
 * nearly indifferent to an oracle whose many labels place it far away. */
#include "label/oracle_model.h"

/* Three lucky labels pull on log var with a force below 3 / 2. The prior's
 * greatest force, 2 / (sqrt(3) scale), exceeds that, so they cannot escape. */
#define LOG_VAR_SCALE 0.7
#define SLOPE_SCALE 0.25
#define GAMMA_SCALE 1.0

/* A priori, gross errors are about twice as wide as the labels' spread, and an
 * oracle has made a quarter of one in three labels. */
#define LOG_WIDE_CENTRE 1.4
#define LOG_WIDE_SCALE 2.0
#define GROSS_COUNT 0.25
#define CLEAN_COUNT 3.0
#define PART_COUNT 0.5

static double t_prior(double deviation, double scale, double *gradient,
                      double *information) {
  const double weight = 4 / (3 * scale * scale + deviation * deviation);
  *gradient += weight * deviation;
  *information += weight;
  return 2 * log1p(lw_square(deviation / scale) / 3);
}

/* A t prior about the parameter theta[centre]. */
static double pooled_prior(lw_oracle_model *m, const double *theta, int centre,
                           double value, double scale, double *own_gradient,
                           double *own_information, double *gradient) {
  double pull = 0, weight = 0;
  const double loss = t_prior(value - theta[centre], scale, &pull, &weight);
  *own_gradient += pull;
  *own_information += weight;
  gradient[centre] -= pull;
  m->information[centre] += weight;
  return loss;
}

/* Prior counts for and against a share, whose logit is the parameter. */
static double count_prior(double share, double yes, double no, double *gradient,
                          double *information) {
  *gradient += (yes + no) * share - yes;
  *information += (yes + no) * share * (1 - share) + 0.1;
  return -yes * log(share) - no * log1p(-share);
}

static double shrink_oracle(lw_oracle_model *m, const double *theta, int k,
                            double *gradient) {
  const lw_oracle_layout at = m->at;
  double *information = m->information;
  double loss =
      pooled_prior(m, theta, at.centre, log(m->law[k].noise_var), LOG_VAR_SCALE,
                   m->var_gradient + 1 + k, information + at.sd + k, gradient);
  if (m->data.bias && k != m->data.reference)
    loss += pooled_prior(m, theta, at.centre + 1, theta[at.bias + k],
                         m->typical_sd, gradient + at.bias + k,
                         information + at.bias + k, gradient);
  if (m->data.slope && k != m->data.reference)
    loss += pooled_prior(m, theta, at.centre + 2, theta[at.slope + k],
                         SLOPE_SCALE, gradient + at.slope + k,
                         information + at.slope + k, gradient);
  for (int c = 0; c < m->data.z.p; c++) {
    const int j = at.gamma + k * m->data.z.p + c;
    loss += t_prior(theta[j], GAMMA_SCALE, gradient + j, information + j);
  }
  return loss;
}

double lw_shrinkage_pull(const lw_oracle_model *m, int k) {
  const double var = m->law[k].noise_var;
  double pull = 0, weight = 0;
  if (m->data.shrink)
    t_prior(log(var) - m->theta[m->at.centre], LOG_VAR_SCALE, &pull, &weight);
  return pull / var;
}

static double gross_error_priors(lw_oracle_model *m, const double *theta, int k,
                                 double *gradient) {
  const int rate = m->at.rate + k, wide = m->at.wide + k, flat = m->at.flat + k;
  return count_prior(m->law[k].rate, GROSS_COUNT, CLEAN_COUNT, gradient + rate,
                     m->information + rate) +
         count_prior(m->law[k].flat, PART_COUNT, PART_COUNT, gradient + flat,
                     m->information + flat) +
         t_prior(theta[wide] - LOG_WIDE_CENTRE, LOG_WIDE_SCALE, gradient + wide,
                 m->information + wide);
}

double lw_oracle_priors(lw_oracle_model *m, const double *theta,
                        double *gradient) {
  const int p = m->data.x.p;
  double loss = 0;
  for (int j = 0; j < p && m->data.ridge != NULL; j++) {
    const double pull = lw_dot(m->data.ridge + lw_at(0, j, p), theta, p);
    gradient[j] += pull;
    loss += pull * theta[j] / 2;
  }
  for (int k = 0; k < m->data.table.n_oracles; k++) {
    if (m->data.shrink)
      loss += shrink_oracle(m, theta, k, gradient);
    if (m->data.robust)
      loss += gross_error_priors(m, theta, k, gradient);
  }
  return loss;
}
