#include "robust/heaps.h"
#include "numeric/tall.h"

double lw_label_spread(const double *value, int n) {
  const void *mark = lw_mark();
  const double median = lw_median(value, n);
  double *size = lw_doubles(n);
  int apart = 0;
  for (int i = 0; i < n; i++)
    if (value[i] != median)
      size[apart++] = fabs(value[i] - median);
  const double spread = apart > 0 ? lw_median(size, apart) / LW_NORMAL_MAD *
                                        sqrt((double)apart / n)
                                  : 0;
  lw_release(mark);
  return spread;
}

int lw_heap_widths(const double *value, int n, double reach, double *width,
                   int *kind) {
  const void *mark = lw_mark();
  const int *order = lw_order(value, n);
  int n_kinds = 0;
  for (int first = 0, next = 0, low = 0, high = 0; first < n;
       first = next, n_kinds++) {
    const double own = value[order[first]];
    while (next < n && value[order[next]] == own)
      next++;
    while (value[order[low]] < own - reach)
      low++;
    while (high < n && value[order[high]] <= own + reach)
      high++;
    for (int at = first; at < next; at++) {
      width[order[at]] =
          lw_square(sqrt(next - first) - 1) * 2 * reach / (high - low);
      kind[order[at]] = n_kinds;
    }
  }
  lw_release(mark);
  return n_kinds;
}
