/* The priors of the label model. Each kind of parameter is pooled over oracles
 * by Student's t with 3 degrees of freedom, about a centre that is estimated:
 * firm near it, but nearly indifferent to an oracle whose many labels place it
 * far away. */
#include "label/model.h"

/* The scales. Three lucky labels move log var with a force below 3 / 2, and the
 * prior's greatest force, 2 / (sqrt(3) scale), exceeds that. The scale of a
 * bias is the typical noise sd. */
#define LOG_VAR_SCALE 0.7
#define SLOPE_SCALE 0.25
#define GAMMA_SCALE 0.5
#define GROSS_SCALE 1.0

/* The centre of the logit rates has the density of Beta(0.5, 4), and that of
 * the guesses' shares Beta(1, 1). That of the log squared scale is t, and makes
 * gross errors about twice as wide as the labels' spread. That of gamma is t
 * about 0, and a group's log variance t about that of the typical noise. */
#define LOG_WIDE_CENTRE 1.4
#define CENTRE_SCALE 2.0

typedef struct {
  double loss, slope, weight;
} term;

static term t_prior(double deviation, double scale) {
  const double weight = 4 / (3 * scale * scale + deviation * deviation);
  return (term){2 * log1p(lw_square(deviation / scale) / 3), weight * deviation,
                weight};
}

static term beta_prior(double logit, double a, double b) {
  const double share = 1 / (1 + exp(-logit));
  return (term){a * log1p(exp(-logit)) + b * log1p(exp(logit)),
                (a + b) * share - a, (a + b) * share * (1 - share)};
}

/* `chain` is the derivative of the term's argument by parameter `at`. */
static double add_term(lw_label_model *m, term t, int at, double chain,
                       double *gradient) {
  gradient[at] += t.slope * chain;
  m->information[at] += t.weight * chain * chain;
  return t.loss;
}

static double pool_block(lw_label_model *m, const double *theta, int block,
                         double scale, int except, double *gradient) {
  const int n = m->labels.table.n_oracles;
  double loss = 0;
  for (int k = 0; k < n && block > 0; k++)
    if (k != except) {
      const term t = t_prior(theta[block + k] - theta[block + n], scale);
      m->pooling[block + k] = t.weight;
      add_term(m, t, block + n, -1, gradient);
      loss += add_term(m, t, block + k, 1, gradient);
    }
  return loss;
}

/* Pools the block of each column, about a centre that is t about 0. */
static double pool_columns(lw_label_model *m, const double *theta, int first,
                           int count, double scale, double centre_scale,
                           double *gradient) {
  const int n = m->labels.table.n_oracles;
  double loss = 0;
  for (int c = 0; c < count; c++) {
    const int block = lw_column_at(m, first, c, 0);
    loss += pool_block(m, theta, block, scale, -1, gradient);
    loss += add_term(m, t_prior(theta[block + n], centre_scale), block + n, 1,
                     gradient);
  }
  return loss;
}

/* The variance is measured against sqrt((1 + slope^4) / 2). So an oracle on a
 * wider scale is judged on t's scale, and one with no slope on its own. */
static term var_prior(const lw_label_model *m, const double *theta, int k) {
  const double centre = theta[m->at.sd + m->labels.table.n_oracles];
  const double steep = lw_square(lw_slope(m, theta, k));
  return t_prior(log(lw_total_var(m, k) / sqrt((1 + steep * steep) / 2)) -
                     centre,
                 LOG_VAR_SCALE);
}

double lw_prior_by_var(const lw_label_model *m, const double *theta, int k) {
  return m->labels.shrink ? var_prior(m, theta, k).slope / lw_total_var(m, k)
                          : 0;
}

static double oracle_priors(lw_label_model *m, const double *theta,
                            double *gradient) {
  const lw_labels *labels = &m->labels;
  const int n = labels->table.n_oracles;
  double loss = 0;
  for (int k = 0; k < n; k++) {
    const term t = var_prior(m, theta, k);
    add_term(m, t, m->at.sd + n, -1, gradient);
    loss += add_term(m, t, m->at.sd + k, 1 / lw_total_var(m, k), gradient);
    if (labels->slope) {
      const double slope = lw_slope(m, theta, k), cube = slope * slope * slope;
      add_term(m, t, m->at.slope + k, -2 * cube / (1 + cube * slope), gradient);
    }
  }
  loss += pool_block(m, theta, m->at.bias, sqrt(m->typical_var),
                     labels->reference, gradient);
  loss += pool_block(m, theta, m->at.slope, SLOPE_SCALE, labels->reference,
                     gradient);
  loss += pool_columns(m, theta, m->at.gamma, labels->z.p, GAMMA_SCALE,
                       CENTRE_SCALE, gradient);
  loss += pool_columns(m, theta, m->at.effect, labels->w.p,
                       sqrt(m->typical_var), sqrt(m->typical_var), gradient);
  for (int g = 0; g < labels->n_groups; g++)
    loss += add_term(
        m, t_prior(theta[m->at.shared + g] - log(m->typical_var), CENTRE_SCALE),
        m->at.shared + g, 1, gradient);
  return loss;
}

static double gross_error_priors(lw_label_model *m, const double *theta,
                                 double *gradient) {
  const int n = m->labels.table.n_oracles;
  const int block[3] = {m->at.rate, m->at.wide, m->at.guess};
  const term centre[3] = {
      beta_prior(theta[block[0] + n], LW_RATE_SHAPE_1, LW_RATE_SHAPE_2),
      t_prior(theta[block[1] + n] - LOG_WIDE_CENTRE, CENTRE_SCALE),
      beta_prior(theta[block[2] + n], 1, 1)};
  double loss = 0;
  for (int b = 0; b < 3; b++) {
    loss += pool_block(m, theta, block[b], GROSS_SCALE, -1, gradient);
    loss += add_term(m, centre[b], block[b] + n, 1, gradient);
  }
  return loss;
}

double lw_label_priors(lw_label_model *m, const double *theta,
                       double *gradient) {
  const double loss = m->labels.shrink ? oracle_priors(m, theta, gradient) : 0;
  return loss + (m->labels.robust ? gross_error_priors(m, theta, gradient) : 0);
}

double lw_occam_factor(const lw_label_model *m) {
  const int block[5] = {m->at.bias, m->at.slope, m->at.rate, m->at.wide,
                        m->at.guess};
  const double scale[5] = {sqrt(m->typical_var), SLOPE_SCALE, GROSS_SCALE,
                           GROSS_SCALE, GROSS_SCALE};
  double sum = 0;
  for (int b = 0; b < 5; b++)
    for (int k = 0; k < m->labels.table.n_oracles && block[b] > 0; k++)
      sum -=
          log(lw_max(m->information[block[b] + k] / t_prior(0, scale[b]).weight,
                     1)) /
          2;
  for (int g = 0; g < m->labels.n_groups; g++)
    sum -= log(lw_max(m->information[m->at.shared + g] /
                          t_prior(0, CENTRE_SCALE).weight,
                      1)) /
           2;
  return sum;
}
