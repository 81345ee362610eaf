#include "mean/spacing.h"

#include "numeric/order.h"

/* So many distinct values stand for the column. */
#define MARKS 32

/* The path has this many steps, each of which shrinks the width by STEP. */
#define STEPS 80
#define STEP 0.6

/* Normal scores leave this much unevenness, so less is no gain. */
#define EVEN_ENOUGH 0.05

/* What it costs to leave the start of the path, in logs of the unevenness. */
#define TOLL 0.5

/* The log of the share of the scaled marks' variance that their ranks leave. */
static double unevenness(const double *mark, int n, lw_spacing scale) {
  double z[MARKS], mean = 0, squares = 0, trend = 0;
  for (int i = 0; i < n; i++) {
    z[i] = asinh((mark[i] - scale.middle) / scale.width);
    mean += z[i] / n;
  }
  for (int i = 0; i < n; i++) {
    squares += lw_square(z[i] - mean);
    trend += (z[i] - mean) * (i - (n - 1) / 2.0);
  }
  return log(1 + EVEN_ENOUGH -
             trend * trend / (squares * n * (n * n - 1) / 12.0));
}

/* Up to MARKS of the distinct values, evenly spaced by rank; gives how many. */
static int find_marks(const double *x, int n, double *mark) {
  const int *order = lw_order(x, n);
  double *value = lw_doubles(n);
  int distinct = 0;
  for (int i = 0; i < n; i++)
    if (i == 0 || x[order[i]] > value[distinct - 1])
      value[distinct++] = x[order[i]];
  const int count = lw_imin(distinct, MARKS);
  for (int k = 0; k < count; k++) {
    const double at = (k + 0.5) * distinct / count - 0.5;
    mark[k] = (value[(int)floor(at)] + value[(int)ceil(at)]) / 2;
  }
  return count;
}

lw_spacing lw_column_spacing(const double *x, int n) {
  const void *workspace = lw_mark();
  lw_spacing start = {lw_median(x, n), 0};
  for (int i = 0; i < n; i++)
    start.width += 1.5 * fabs(x[i] - start.middle) / n;
  double mark[MARKS] = {0};
  const int count = find_marks(x, n, mark);
  const double low = lw_kth(x, n, n / 100),
               high = lw_kth(x, n, n - 1 - n / 100);
  const double end = start.middle - low <= high - start.middle ? low : high;
  lw_spacing best = start;
  double least = unevenness(mark, count, start), left = 1;
  for (int step = 0; step < STEPS && count > 3; step++) {
    left *= STEP;
    const lw_spacing scale = {end + left * (start.middle - end),
                              left * start.width};
    const double loss =
        unevenness(mark, count, scale) + TOLL * (1 - left) + 1e-3 * step;
    if (loss < least) {
      least = loss;
      best = scale;
    }
  }
  lw_release(workspace);
  return best;
}
