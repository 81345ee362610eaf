#include "numeric/columns.h"

int lw_scan_columns(lw_matrix x, double limit, int *incomplete) {
  for (int j = 0; j < x.p; j++) {
    const double *column = x.value + lw_at(0, j, x.n);
    for (int i = 0; i < x.n; i++)
      if (!(fabs(column[i]) <= limit)) {
        if (!isnan(column[i]))
          return j + 1;
        incomplete[i] = 1;
      }
    lw_check_interrupt();
  }
  return 0;
}

/* The `count` largest of sign * column[n], in descending order. */
static void extremes(const double *column, int n, double sign, int count,
                     double *top) {
  lw_fill(top, count, -INFINITY);
  for (int i = 0; i < n; i++) {
    const double value = sign * column[i];
    int k = count - 1;
    if (!(value > top[k]))
      continue;
    for (; k > 0 && top[k - 1] < value; k--)
      top[k] = top[k - 1];
    top[k] = value;
  }
}

/* The largest value that is not stray. -bottom[most] is the bulk's other end.
 */
static double bulk_limit(const double *top, const double *bottom, int most,
                         double gap) {
  for (int k = most; k > 0; k--) {
    const double range = top[k] + bottom[most];
    if (range > 0 && top[k - 1] - top[k] > gap * range)
      return top[k];
  }
  return top[0];
}

void lw_find_strays(lw_matrix x, int most, double gap, int *column_of) {
  double *high = lw_doubles(most + 1), *low = lw_doubles(most + 1);
  for (int j = x.p - 1; j >= 0; j--) {
    const double *column = x.value + lw_at(0, j, x.n);
    extremes(column, x.n, 1, most + 1, high);
    extremes(column, x.n, -1, most + 1, low);
    const double upper = bulk_limit(high, low, most, gap);
    const double lower = -bulk_limit(low, high, most, gap);
    for (int i = 0; i < x.n && (upper < high[0] || lower > -low[0]); i++)
      if (column[i] > upper || column[i] < lower)
        column_of[i] = j + 1;
    lw_check_interrupt();
  }
}
