#include "robust/loose_law.h"

#include <Rmath.h>

#include "robust/error_law.h"
#include "robust/heaps.h"

#define ROUNDS 10
/* Gross errors are this many times as wide as the clean labels themselves, and
 * wider where the noise is skewed. */
#define GROSS_SDS 3.0
/* A row's noise variance stays within these multiples of the mean one. */
#define LEAST_SHARE 0.1
#define MOST_SHARE 100.0
/* Degrees of freedom of the noise after a power, and after a log, whose tail is
 * long already. */
#define POWER_DF 5
#define EDGE_DF 61
/* The powers lie this many halves either side of 1. */
#define HALVES 4
#define SKEW_PRICE 2.0
#define EDGE_PRICE 8.0

typedef struct {
  const lw_loose_data *data;
  lw_loose_fit fit;
  /* n each. `widening` is the variance of a left-out residual over its noise's.
   */
  double *residual, *widening, *log_var, *work;
  double wide_var, mean_var;
} state;

static double weighted_mean(const state *s, const double *x, bool squared) {
  double sum = 0, total = 1e-300;
  for (int i = 0; i < s->data->x.n; i++) {
    sum += s->fit.clean[i] * (squared ? x[i] * x[i] : x[i]);
    total += s->fit.clean[i];
  }
  return sum / total;
}

/* Each label counts by its precision, and less in the tails of the noise. */
static void fit_mean(state *s, lw_flexible *mean) {
  const int n = s->data->x.n;
  for (int i = 0; i < n; i++)
    s->work[i] = s->fit.clean[i] * s->mean_var * exp(-s->log_var[i]) *
                 lw_min(3 / (fabs(s->fit.z[i]) + 1e-300), 1);
  lw_flexible_fit(mean, s->work, s->data->y, s->residual);
  for (int i = 0; i < n; i++) {
    const double var =
        mean->variance[i] / lw_max(1 - s->work[i] * mean->variance[i], 0.01);
    s->widening[i] = 1 + var * s->mean_var * exp(-s->log_var[i]);
    s->fit.z[i] = s->residual[i] / sqrt(s->widening[i]);
  }
  lw_flexible_tune(mean, s->mean_var);
}

/* A step of a gamma regression of the squared residuals, with a log link. */
static void fit_spread(state *s, lw_flexible *spread, bool first) {
  const int n = s->data->x.n;
  const double blur = lw_square(s->data->resolution) / 12;
  double *z = s->fit.z, *left = lw_doubles(n);
  s->mean_var = weighted_mean(s, z, true) + blur;
  if (first)
    lw_fill(s->log_var, n, log(s->mean_var));
  for (int i = 0; i < n; i++)
    s->work[i] = s->log_var[i] - 1 +
                 lw_min((z[i] * z[i] + blur) * exp(-s->log_var[i]), 6);
  lw_flexible_fit(spread, s->fit.clean, s->work, left);
  lw_flexible_tune(spread, 2);
  s->fit.spread_gain = 0;
  for (int i = 0; i < n; i++) {
    s->log_var[i] =
        lw_clamp(s->work[i] - left[i], log(LEAST_SHARE * s->mean_var),
                 log(MOST_SHARE * s->mean_var));
    const double even = z[i] * z[i] / s->mean_var;
    z[i] *= exp(-s->log_var[i] / 2);
    s->fit.spread_gain +=
        s->fit.clean[i] *
        (log(s->mean_var) - s->log_var[i] + even - z[i] * z[i]) / 2;
  }
}

/* Fills s->work with Yeo and Johnson's transform of z, and gives its slope. */
static void to_power(state *s, double power, double *slope) {
  for (int i = 0; i < s->data->x.n; i++) {
    const double own = s->fit.z[i] >= 0 ? power : 2 - power,
                 log_size = log1p(fabs(s->fit.z[i]));
    s->work[i] = copysign(own == 0 ? log_size : expm1(own * log_size) / own,
                          s->fit.z[i]);
    slope[i] = exp((own - 1) * log_size);
  }
}

/* The same for the log of the distance from an edge, as of prices, which no
 * power can straighten. The tail lies to `side`. */
static void to_edge(state *s, double side, double *slope) {
  const int n = s->data->x.n, *order = lw_order(s->fit.z, n);
  const double low = side * s->fit.z[order[side > 0 ? n / 30 : n - 1 - n / 30]];
  /* A heap at the edge does not count towards the middle. */
  int tied = -1;
  for (int i = 0; i < n; i++)
    tied += fabs(side * s->fit.z[i] - low) < 1e-6;
  const double middle =
      side * s->fit.z[order[(n + (side > 0 ? tied : -tied)) / 2]];
  const double width = lw_max(middle - low, 0.01) / 8;
  for (int i = 0; i < n; i++) {
    const double beyond = (side * s->fit.z[i] - low) / width + 1;
    s->work[i] = asinh(beyond) - 3;
    slope[i] = 1 / (width * sqrt(1 + beyond * beyond));
  }
}

/* Turns the slopes in `density` into the density of each residual, if s->work
 * is Student's t. Returns the clean labels' log-likelihood. */
static double t_density(state *s, double nu, double *density) {
  const int n = s->data->x.n;
  for (int i = 0; i < n; i++)
    density[i] *= exp(-s->log_var[i] / 2) / sqrt(s->widening[i]);
  const double peak = dt(0, nu, 0);
  double centre = 0, var = 0.5, loglik = 0;
  for (int step = 0; step < 4; step++) {
    double total = 1e-300, sum = 0, squares = 1e-3, count = 1e-3;
    for (int i = 0; i < n; i++) {
      const double apart = s->work[i] - centre,
                   weight =
                       s->fit.clean[i] * (nu + 1) / (nu + apart * apart / var);
      count += s->fit.clean[i];
      total += weight;
      sum += weight * apart;
      squares += weight * apart * apart;
    }
    centre += sum / total;
    var = squares / lw_min(total, 2 * count);
  }
  var = lw_square(
            lw_heaped_sd(lw_max(sqrt(var * s->mean_var), s->data->resolution),
                         s->data->heap, s->fit.clean, n)) /
        s->mean_var;
  for (int i = 0; i < n; i++) {
    const double own = var + lw_square(s->data->resolution * density[i]) / 12;
    const double base = 1 + lw_square(s->work[i] - centre) / (nu * own);
    density[i] =
        lw_max(1e-300, density[i] * peak /
                           (sqrt(own) * R_pow_di(base, (int)(nu + 1) / 2)));
    loglik += s->fit.clean[i] * log(density[i]);
  }
  return loglik;
}

static double skewed_density(state *s, double power, double *density) {
  to_power(s, power, density);
  return t_density(s, POWER_DF, density);
}

/* Moves the power half a unit, if that is likelier, and tries an edge on its
 * short side. */
static void fit_skew(state *s, double *density) {
  double best = -INFINITY, power = s->fit.power;
  for (int k = -1; k <= 1; k++) {
    const double tried = s->fit.power + 0.5 * k;
    const double loglik =
        fabs(tried - 1) <= HALVES / 2.0
            ? skewed_density(s, tried, density) - SKEW_PRICE * fabs(tried - 1)
            : -INFINITY;
    power = loglik > best ? tried : power;
    best = lw_max(loglik, best);
  }
  s->fit.power = power;
  s->fit.skew_gain = best - skewed_density(s, 1, density);
  if (power == 1)
    return;
  to_edge(s, power < 1 ? 1 : -1, density);
  if (t_density(s, EDGE_DF, density) - EDGE_PRICE < best)
    skewed_density(s, power, density);
}

/* The E-step, and the M-step for the gross errors, which may favour a side. */
static void reweigh(state *s, const double *density) {
  const lw_loose_data *data = s->data;
  const int n = data->x.n;
  const double labels_var = weighted_mean(s, data->y, true) -
                            lw_square(weighted_mean(s, data->y, false));
  double errors = 0.1, squares = 0, side[2] = {1, 1};
  for (int i = 0; i < n; i++) {
    side[s->residual[i] > 0] += 1 - s->fit.clean[i];
    const double r2 = lw_square(s->residual[i]);
    errors += 1 - s->fit.clean[i];
    squares += (1 - s->fit.clean[i]) * r2 * 4 / (3 + r2 / s->wide_var);
  }
  s->wide_var = lw_max(squares / errors,
                       lw_square(GROSS_SDS * (1 + 2 * fabs(s->fit.power - 1))) *
                               labels_var +
                           lw_square(data->resolution));
  errors = 0.5;
  for (int i = 0; i < n; i++) {
    const double clean = (1 - s->fit.rate) * density[i];
    const double gross =
        s->fit.rate * 2 * side[s->residual[i] > 0] / (side[0] + side[1]) *
        LW_T3_PEAK / sqrt(s->wide_var) /
        lw_square(1 + lw_square(s->residual[i]) / (3 * s->wide_var));
    s->fit.clean[i] = clean / (clean + gross);
    s->fit.loglik[i] = log(clean + gross);
    errors += 1 - s->fit.clean[i];
  }
  s->fit.rate = errors / (n + LW_RATE_SHAPE_1 + LW_RATE_SHAPE_2);
}

lw_loose_fit lw_fit_loose_law(const lw_loose_data *data) {
  const int n = data->x.n;
  state s = {
      .data = data,
      .fit = {lw_doubles(n), lw_doubles(n), lw_doubles(n), 1, 0, 0, 0, 0.1},
      .residual = lw_doubles(n),
      .widening = lw_doubles(n),
      .log_var = lw_doubles(n),
      .work = lw_doubles(n),
      .wide_var = INFINITY};
  /* At first, a label is gross only if it is also far from the other labels. */
  const double median = lw_median(data->y, n),
               reach = 3 * lw_label_spread(data->y, n);
  for (int i = 0; i < n; i++)
    s.fit.clean[i] = fabs(data->y[i] - median) < reach ? 1 : data->clean[i];
  s.mean_var = weighted_mean(&s, data->residual, true) +
               lw_square(data->resolution) / 12;
  lw_fill(s.log_var, n, log(s.mean_var));
  lw_flexible mean = lw_flexible_new(data->x, data->features, 0.1);
  lw_flexible spread =
      lw_flexible_new((lw_matrix){0}, data->features, LW_FEATURE_RIDGE);
  double *density = lw_doubles(n);
  for (int round = 0; round < ROUNDS; round++) {
    const void *mark = lw_mark();
    fit_mean(&s, &mean);
    fit_spread(&s, &spread, round == 0);
    fit_skew(&s, density);
    reweigh(&s, density);
    lw_release(mark);
    lw_check_interrupt();
  }
  lw_flexible line =
      lw_flexible_new(data->x, (lw_matrix){data->features.value, n, 1}, 1);
  lw_flexible_fit(&line, s.fit.clean, data->y, s.work);
  s.fit.mean_gain = n *
                    log((weighted_mean(&s, s.work, true) + 1e-300) /
                        (weighted_mean(&s, s.residual, true) + 1e-300)) /
                    2;
  return s.fit;
}
