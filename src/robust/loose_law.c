#include "robust/loose_law.h"

#include "robust/error_law.h"
#include "robust/heaps.h"

#define ROUNDS 12
/* Gross errors are this many times as wide as the clean labels themselves. */
#define GROSS_SDS 3.0
/* A row's noise variance stays within these multiples of the mean one. */
#define LEAST_SHARE 0.1
#define MOST_SHARE 100.0
#define T5_PEAK 0.3796066898224944
/* The powers lie this many halves either side of 1. Where the mean and the
 * spread vary, they explain the skew, and the power is 1. */
#define HALVES 4

typedef struct {
  const lw_loose_data *data;
  lw_loose_fit fit;
  double *residual, *log_var; /* n */
  double *z, *work;           /* n: the standardised residual, and scratch */
  double rate, wide_var, mean_var;
} state;

static double weighted_mean(const state *s, const double *x, bool squared) {
  double sum = 0, total = 1e-300;
  for (int i = 0; i < s->data->x.n; i++) {
    sum += s->fit.clean[i] * (squared ? x[i] * x[i] : x[i]);
    total += s->fit.clean[i];
  }
  return sum / total;
}

/* Steps of a gamma regression of the squared residuals, with a log link. */
static void fit_spread(state *s, lw_flexible *spread, bool first) {
  const int n = s->data->x.n;
  const double mean =
      weighted_mean(s, s->residual, true) + lw_square(s->data->resolution) / 12;
  s->mean_var = mean;
  if (first || spread == NULL)
    lw_fill(s->log_var, n, log(mean));
  for (int step = 0; step < 2 && spread != NULL; step++) {
    for (int i = 0; i < n; i++)
      s->work[i] = s->log_var[i] +
                   lw_min(lw_square(s->residual[i]) * exp(-s->log_var[i]), 6) -
                   1;
    lw_wls_fit(&spread->wls, s->fit.clean, s->work, spread->coef, s->z);
    for (int i = 0; i < n; i++)
      s->log_var[i] =
          lw_min(lw_max(s->work[i] - s->z[i], log(LEAST_SHARE * mean)),
                 log(MOST_SHARE * mean));
  }
  for (int i = 0; i < n; i++) {
    s->fit.sd[i] = exp(s->log_var[i] / 2);
    s->z[i] = s->residual[i] / s->fit.sd[i];
  }
}

/* The density of each residual, if Yeo and Johnson's transform of z with this
 * power is Student's t with 5 degrees of freedom. Returns the clean labels'
 * log-likelihood. */
static double skewed_density(state *s, double power, double *density) {
  const int n = s->data->x.n;
  for (int i = 0; i < n; i++) {
    const double own = s->z[i] >= 0 ? power : 2 - power,
                 log_size = log1p(fabs(s->z[i]));
    s->work[i] =
        copysign(own == 0 ? log_size : expm1(own * log_size) / own, s->z[i]);
    density[i] = exp((own - 1) * log_size - s->log_var[i] / 2);
  }
  double centre = 0, var = 0.5, loglik = 0;
  for (int step = 0; step < 4; step++) {
    double total = 1e-300, sum = 0, squares = 1e-3, count = 1e-3;
    for (int i = 0; i < n; i++) {
      const double apart = s->work[i] - centre,
                   weight = s->fit.clean[i] * 6 / (5 + apart * apart / var);
      count += s->fit.clean[i];
      total += weight;
      sum += weight * apart;
      squares += weight * apart * apart;
    }
    centre += sum / total;
    var = squares / lw_min(total, 2 * count);
  }
  var = lw_square(lw_heaped_sd(sqrt(var * s->mean_var), s->data->heap,
                               s->fit.clean, n)) /
        s->mean_var;
  for (int i = 0; i < n; i++) {
    const double blur = lw_square(s->data->resolution) / 12;
    const double own = var + blur * lw_square(density[i]);
    const double base = 1 + lw_square(s->work[i] - centre) / (5 * own);
    density[i] =
        lw_max(1e-300, density[i] * T5_PEAK / (sqrt(own) * base * base * base));
    loglik += s->fit.clean[i] * log(density[i]);
  }
  return loglik;
}

static void fit_skew(state *s, int halves, double *density) {
  double best = -INFINITY, best_power = 1, symmetric = 0;
  for (int k = -halves; k <= halves; k++) {
    const double power = 1 + 0.5 * k,
                 loglik = skewed_density(s, power, density);
    symmetric = power == 1 ? loglik : symmetric;
    best_power = loglik > best ? power : best_power;
    best = lw_max(loglik, best);
  }
  s->fit.skew_gain = skewed_density(s, best_power, density) - symmetric;
}

/* The E-step, and the M-step for the gross errors, which may be `sided`. */
static void reweigh(state *s, const double *density, bool sided) {
  const lw_loose_data *data = s->data;
  const int n = data->x.n;
  const double labels_var = weighted_mean(s, data->y, true) -
                            lw_square(weighted_mean(s, data->y, false));
  double errors = 0.1, squares = 0, side[2] = {1, 1};
  for (int i = 0; i < n; i++) {
    side[s->residual[i] > 0] += sided * (1 - s->fit.clean[i]);
    const double r2 = lw_square(s->residual[i]);
    errors += 1 - s->fit.clean[i];
    squares += (1 - s->fit.clean[i]) * r2 * 4 / (3 + r2 / s->wide_var);
  }
  s->wide_var = lw_max(squares / errors, lw_square(GROSS_SDS) * labels_var +
                                             lw_square(data->resolution));
  errors = 0.5;
  for (int i = 0; i < n; i++) {
    const double clean = (1 - s->rate) * density[i];
    const double gross =
        s->rate * 2 * side[s->residual[i] > 0] / (side[0] + side[1]) *
        LW_T3_PEAK / sqrt(s->wide_var) /
        lw_square(1 + lw_square(s->residual[i]) / (3 * s->wide_var));
    s->fit.clean[i] = clean / (clean + gross);
    s->fit.loglik[i] = log(clean + gross);
    errors += 1 - s->fit.clean[i];
  }
  s->rate = errors / (n + LW_RATE_SHAPE_1 + LW_RATE_SHAPE_2);
}

lw_loose_fit lw_fit_loose_law(const lw_loose_data *data, bool varying) {
  const int n = data->x.n;
  state s = {data,
             {lw_doubles(n), lw_doubles(n), lw_doubles(n), 0},
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(n),
             0.1,
             INFINITY,
             0};
  /* At first, a label is gross only if it is also far from the other labels. */
  const double median = lw_median(data->y, n),
               reach = 3 * lw_label_spread(data->y, n);
  for (int i = 0; i < n; i++)
    s.fit.clean[i] = fabs(data->y[i] - median) < reach ? 1 : data->clean[i];
  const lw_matrix constant = {data->features.value, n, 1};
  lw_flexible mean = lw_flexible_new(
      data->x, varying ? data->features : constant, LW_FEATURE_RIDGE / 3);
  lw_flexible spread =
      lw_flexible_new((lw_matrix){0}, data->features, LW_FEATURE_RIDGE);
  double *density = lw_doubles(n);
  for (int round = 0; round < ROUNDS; round++) {
    lw_flexible_fit(&mean, s.fit.clean, data->y, s.residual);
    fit_spread(&s, varying ? &spread : NULL, round == 0);
    fit_skew(&s, varying ? 0 : HALVES, density);
    reweigh(&s, density, varying);
    lw_check_interrupt();
  }
  return s.fit;
}
