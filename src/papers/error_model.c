#include "papers/error_model.h"

#include "numeric/runtime.h"

#include <float.h>

/* Enough to narrow any range of log thresholds to rounding error. */
#define BISECTIONS 64

/* P(|N(mean, sd^2)| < threshold) */
static double within(double threshold, double mean, double sd) {
  const double low = (fabs(mean) - threshold) / sd;
  const double high = (fabs(mean) + threshold) / sd;
  return (erfc(low / sqrt(2.0)) - erfc(high / sqrt(2.0))) / 2;
}

double lw_screened_rate(const lw_error_moments *errors, double threshold) {
  const double wide = hypot(errors->noise_sd, errors->error_sd);
  const double gross =
      errors->rate * within(threshold, errors->error_mean, wide);
  const double clean =
      (1 - errors->rate) * within(threshold, 0, errors->noise_sd);
  return gross / (gross + clean);
}

double lw_screening_threshold(const lw_error_moments *errors, double target) {
  if (target >= errors->rate)
    return INFINITY;
  const double wide = hypot(errors->noise_sd, errors->error_sd);
  double low = 1e-4 * errors->noise_sd;
  double high = lw_min(fabs(errors->error_mean) + 10 * wide, DBL_MAX);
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
