/* Pooling by empirical Bayes. Each oracle's score and information make a normal
 * estimate of its own value. The spread of the oracles' prior is averaged over
 * its posterior, on a grid, and so never collapses onto a mode at zero. */
#include "oracle/model.h"

/* The grid of log spreads is fine about the current one, and coarse far from
 * it: GRID_UNIT sinh(g GRID_STEP), for g up to GRID_REACH either way. */
#define GRID_UNIT 0.08
#define GRID_STEP 0.5
#define GRID_REACH 10

/* The stiffening of the prior on an oracle's noise halves at this many labels.
 */
#define FEW_LABELS 20.0

/* The log posterior density at the spread tau. Sets the centre's mean there. */
static double spread_density(const lw_estimates *e, const lw_prior *prior,
                             double tau, double *centre) {
  double weight = 1 / lw_square(prior->sd), first = 0, loss = 0;
  for (int k = 0; k < e->n; k++) {
    const double var = e->var[k] + tau * tau, w = e->usual[k] / var;
    const double apart = e->estimate[k] - prior->mean;
    weight += w;
    first += w * apart;
    loss += w * apart * apart + e->usual[k] * log(var);
  }
  *centre = prior->mean + first / weight;
  return (first * first / weight - loss - log(weight)) / 2 + log(tau) -
         (prior->df + 1) / 2 * log1p(lw_square(tau / prior->scale) / prior->df);
}

/* The grid is followed each way until the density has fallen to nothing. */
void lw_learn_prior(const lw_estimates *e, const lw_prior *prior,
                    double *centre, double *spread) {
  double most = -INFINITY, total = 0, centres = 0, spreads = 0;
  for (int side = 1; side >= -1; side -= 2)
    for (int g = side < 0; g <= GRID_REACH; g++) {
      const double tau = *spread * exp(side * GRID_UNIT * sinh(g * GRID_STEP));
      double mean = 0;
      const double log_density =
          spread_density(e, prior, tau, &mean) + log(cosh(g * GRID_STEP));
      const double fade = exp(lw_min(most - log_density, 0));
      const double mass = exp(lw_min(log_density - most, 0));
      most = lw_max(most, log_density);
      total = total * fade + mass;
      centres = centres * fade + mass * mean;
      spreads = spreads * fade + mass * tau;
      if (log_density < most - 30)
        break;
    }
  *centre = centres / total;
  *spread = spreads / total;
}

/* The probability that an estimate this far from the centre is no odd one. */
static double usual_chance(const lw_prior *prior, double apart, double var,
                           double tau) {
  const double wide = lw_square(prior->width) + var + tau * tau;
  const double odd =
      prior->odd * 2 / LW_TWO_PI * sqrt(wide) / (wide + apart * apart);
  const double usual = exp(-apart * apart / (2 * (var + tau * tau))) /
                       sqrt(LW_TWO_PI * (var + tau * tau));
  return prior->odd > 0 ? usual / (usual + odd) : 1;
}

void lw_find_odd(const lw_label_model *m, int block, const lw_prior *prior,
                 lw_estimates *e) {
  const int first = lw_place(m, block, 0);
  const double *value = m->theta + first;
  for (int k = 0; k < e->n; k++) {
    /* By its own sandwich, a few surprising labels cannot make an oracle odd.
     */
    const double own = m->sum.squares[first + k] /
                       lw_square(m->sum.information[first + k] + 1e-12);
    e->usual[k] = usual_chance(prior, e->estimate[k] - value[e->n],
                               lw_max(e->var[k], own), exp(value[e->n + 1]));
  }
}

double lw_inflation(const lw_label_model *m, int block) {
  const int first = lw_place(m, block, 0);
  double squares = 0, information = 1e-300;
  for (int k = 0; k < m->labels.table.n_oracles; k++) {
    squares += m->sum.squares[first + k];
    information += m->sum.information[first + k];
  }
  return lw_max(squares / information, 1);
}

lw_normal_prior lw_prior_at(const lw_label_model *m, int block,
                            const lw_prior *prior, const lw_estimates *e, int k,
                            double centre, double tau, double now) {
  const double usual = e->usual[k], var = e->var[k];
  const double wide = lw_square(prior->width) + tau * tau + now * now;
  /* A few labels can agree by chance or by design, so that their oracle seems
   * all but exact. Below the centre the prior on a log sd therefore stiffens,
   * as an inverse chi-square does. `target` is where its tangent pulls to. */
  const double rate =
      2 / (1 + lw_oracle_count(&m->labels.table, k) / FEW_LABELS);
  const double stiff = block == LW_NOISE ? exp(-rate * lw_min(now, 0)) : 1;
  const double target = stiff > 1 ? now + (1 - 1 / stiff) / rate : 0;
  const double kept[2] = {1 / (1 + stiff * var / (tau * tau)),
                          1 / (1 + var / wide)};
  const double held = usual * kept[0] * stiff / (tau * tau);
  const double pull = held + (1 - usual) * kept[1] / wide;
  const double between = (kept[1] - kept[0]) * (e->estimate[k] - centre);
  return (lw_normal_prior){held / pull * target,
                           pull / (usual * kept[0] + (1 - usual) * kept[1]),
                           usual * (1 - usual) * between * between};
}

void lw_pool(lw_label_model *m, int block, const lw_prior *prior,
             const double *offset, double *step, double *precision) {
  const void *mark = lw_mark();
  const int n = m->labels.table.n_oracles, first = lw_place(m, block, 0);
  const double *value = m->theta + first;
  const double by = block == LW_RATE ? 1 : lw_inflation(m, block);
  lw_estimates e = {n, lw_doubles(n), lw_doubles(n), lw_doubles(n)};
  for (int k = 0; k < n; k++) {
    const double information = m->sum.information[first + k] + 1e-12;
    e.estimate[k] =
        value[k] - offset[k] + m->sum.score[first + k] / information;
    e.var[k] = by / information;
  }
  lw_find_odd(m, block, prior, &e);
  double centre = 0, tau = exp(value[n + 1]);
  lw_learn_prior(&e, prior, &centre, &tau);
  step[first + n] = centre - value[n];
  step[first + n + 1] = log(tau) - value[n + 1];
  precision[first + n] = precision[first + n + 1] = 1;
  for (int k = 0; k < n; k++) {
    const double now = value[k] - offset[k] - centre;
    const lw_normal_prior own =
        lw_prior_at(m, block, prior, &e, k, centre, tau, now);
    precision[first + k] = 1 / e.var[k] + own.precision;
    step[first + k] =
        ((e.estimate[k] - centre) / e.var[k] + own.precision * own.mean) /
            precision[first + k] -
        now;
    m->doubt[first + k] = 1 / precision[first + k] + own.odd_var;
  }
  lw_release(mark);
}
