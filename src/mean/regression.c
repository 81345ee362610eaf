#include "mean/regression.h"

/* The greatest step that divides a and b, within `rounding`. */
static double common_step(double a, double b, double rounding) {
  while (b > rounding) {
    const double rest = fabs(remainder(a, b));
    a = b;
    b = rest;
  }
  return a;
}

/* The greatest step that divides all the gaps between the labels. A few values,
 * such as 7 and a code of 999, show little by their gaps. Their step then also
 * divides each value, and one short of a power of ten is whole. */
static double dividing_step(const double *label, int n, double gap, bool few) {
  double step = gap;
  for (int i = 0; i < n && step > 1e-6 * gap; i++) {
    const double size = fabs(label[i] - (few ? 0 : label[0]));
    const double digits = log10(size + 1);
    step = common_step(step, size, 1e-7 * gap);
    if (few && digits > 1.5 && digits == round(digits))
      step = common_step(step, 1, 1e-7 * gap);
  }
  return !few                                  ? lw_max(step, 1e-6 * gap)
         : step > 1e-6 * gap && 4 * step < gap ? step
                                               : gap;
}

double lw_label_resolution(const double *label, int n) {
  const void *mark = lw_mark();
  const int *order = lw_order(label, n);
  const double rounding = 1e-13 * fabs(label[order[n / 2]]);
  double gap = INFINITY, repeat_gap = INFINITY, last_repeat = -INFINITY;
  int repeats = 0, repeated_values = 0, longest = 0, distinct = 0;
  for (int first = 0, next = 0; first < n; first = next) {
    const double value = label[order[first]];
    while (next < n && label[order[next]] - value <= rounding)
      next++;
    distinct++;
    if (next < n)
      gap = lw_min(gap, label[order[next]] - value);
    if (next - first > 1) {
      repeat_gap = lw_min(repeat_gap, value - last_repeat);
      last_repeat = value;
      repeats += next - first;
      repeated_values++;
      longest = lw_imax(longest, next - first);
    }
  }
  lw_release(mark);
  /* The commonest value does not count: it may be a code such as 999. */
  if (repeated_values >= 3 && 3 * (repeats - longest) >= n - longest)
    return repeat_gap;
  return distinct > 1
             ? dividing_step(label, n, gap, distinct < 4 && 2 * longest > n)
             : lw_max(rounding, 1e-100);
}

double lw_residual_quantile(const double *residual, const double *keep, int n,
                            int skip, double level) {
  const void *mark = lw_mark();
  double *size = lw_doubles(n), value = 0;
  int count = 0;
  for (int i = 0; i < n; i++)
    if (keep == NULL || keep[i] > 0)
      size[count++] = fabs(residual[i]);
  if (count > skip)
    value = lw_kth(size, count, skip + (int)(level * (count - skip - 1) + 0.5));
  lw_release(mark);
  return value;
}

double lw_median_sd(const lw_regression *problem, const double *residual,
                    const double *keep) {
  const double median =
      lw_residual_quantile(residual, keep, problem->x.n, problem->x.p, 0.5);
  return lw_max(median / LW_NORMAL_MAD, problem->resolution);
}

void lw_keep_within(const double *value, int n, double limit, double *keep) {
  for (int i = 0; i < n; i++)
    keep[i] = fabs(value[i]) <= limit;
}
