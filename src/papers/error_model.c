#include "papers/error_model.h"

#include "numeric/runtime.h"

#include <R_ext/Applic.h>

#define BISECTIONS 60
#define SUBINTERVALS 100

typedef struct {
  double skill, noise_sd;
} oracle;

/* Eq. 13's integrand, at noise z * noise_sd; overwrites z. */
static void error_density(double *z, int n, void *data) {
  const oracle *o = data;
  for (int i = 0; i < n; i++)
    z[i] = 2 * exp(-z[i] * z[i] / 2) / sqrt(LW_TWO_PI) /
           (1 + exp(o->skill - o->noise_sd * z[i]));
}

static double integrate(oracle *o, double from, double to) {
  double absolute = 0, relative = 1e-11, value = 0, error = 0;
  double work[4 * SUBINTERVALS];
  int limit = SUBINTERVALS, work_size = 4 * SUBINTERVALS;
  int evaluations = 0, status = 0, used = 0, index[SUBINTERVALS];
  Rdqags(error_density, o, &from, &to, &absolute, &relative, &value, &error,
         &evaluations, &status, &limit, &work_size, &used, index, work);
  return value;
}

double lw_error_rate(double skill, double noise_sd) {
  if (noise_sd == 0 || isinf(skill))
    return 1 / (1 + exp(skill));
  /* With wide noise eq. 3 is nearly a step, so its rise gets its own pieces.
   * The normal density underflows beyond 38. */
  oracle o = {skill, noise_sd};
  double total = 0, from = 0;
  for (int piece = -1; piece <= 2; piece++) {
    const double edge = piece == 2 ? 38 : (skill + 30 * piece) / noise_sd;
    const double to = lw_min(edge, 38);
    if (to > from) {
      total += integrate(&o, from, to);
      from = to;
    }
  }
  return lw_min(total, 1);
}

double lw_skill(double rate, double noise_sd) {
  double low = log((1 - rate) / rate), high = low + 40 * noise_sd;
  if (isinf(low))
    return low;
  for (int step = 0; step < BISECTIONS; step++) {
    const double middle = (low + high) / 2;
    if (lw_error_rate(middle, noise_sd) > rate)
      low = middle;
    else
      high = middle;
  }
  return (low + high) / 2;
}

/* P(|N(mean, sd^2)| < threshold) */
static double within(double threshold, double mean, double sd) {
  const double scale = sd * sqrt(2.0), offset = fabs(mean);
  return (erfc((offset - threshold) / scale) -
          erfc((offset + threshold) / scale)) /
         2;
}

double lw_screened_rate(const lw_error_moments *errors, double threshold) {
  const double wide = hypot(errors->noise_sd, errors->error_sd);
  const double h = within(threshold, errors->error_mean, wide) /
                   within(threshold, 0, errors->noise_sd);
  return errors->rate * h / (errors->rate * h + 1 - errors->rate);
}

double lw_screening_threshold(const lw_error_moments *errors, double target) {
  if (target >= errors->rate)
    return INFINITY;
  double low = 1e-4 * errors->noise_sd;
  double high =
      fabs(errors->error_mean) + 10 * hypot(errors->noise_sd, errors->error_sd);
  if (!(lw_screened_rate(errors, low) <= target))
    return NAN;
  for (int step = 0; step < BISECTIONS; step++) {
    const double middle = sqrt(low) * sqrt(high);
    if (lw_screened_rate(errors, middle) <= target)
      low = middle;
    else
      high = middle;
  }
  return low;
}
