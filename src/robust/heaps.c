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

/* A heap's neighbours end at a void: a distance this many times the last. */
#define VOID 5.0

/* The width of the heap at sorted[first] to before sorted[next]. A value stands
 * for nothing far beyond its own size, unless it is 0 beside several amounts.
 */
static double heap_width(const double *sorted, int n, int first, int next) {
  const int count = next - first, wanted = lw_imin(count, (n - count + 1) / 2);
  int low = first - 1, high = next, found = 0;
  double reach = 0, size = fabs(sorted[first]);
  const bool one_other = first == 0
                             ? sorted[lw_imin(next, n - 1)] == sorted[n - 1]
                             : next == n && sorted[0] == sorted[low];
  const double first_void = size > 0 || one_other ? VOID * size : INFINITY;
  for (; found < n - count; found++) {
    const double below = low >= 0 ? sorted[first] - sorted[low] : INFINITY;
    const double above = high < n ? sorted[high] - sorted[first] : INFINITY;
    if (found >= wanted && lw_min(below, above) > reach * (1 + 1e-9))
      break;
    if (lw_min(below, above) >
            (found > 0 ? VOID * lw_max(reach, size) : first_void) &&
        (size > 0 || 2 * found >= wanted || one_other))
      break;
    reach = lw_min(below, above);
    low -= below <= above;
    high += below > above;
  }
  return 2 * reach * lw_min(lw_square(sqrt(count) - 1) / lw_max(found, 1), 1);
}

void lw_heap_widths(const double *value, const int *order, int n,
                    double *width) {
  const void *mark = lw_mark();
  const double *sorted = lw_take(value, order, n);
  for (int first = 0, next = 0; first < n; first = next) {
    while (next < n && sorted[next] == sorted[first])
      next++;
    const double own =
        next - first > 1 ? heap_width(sorted, n, first, next) : 0;
    for (int at = first; at < next; at++)
      width[order[at]] = own;
  }
  lw_release(mark);
}

double lw_heaped_sd(double sd, const double *width, const double *clean,
                    int n) {
  double count = 1e-3, logs = 0;
  for (int i = 0; i < n; i++) {
    count += clean[i];
    if (width[i] > sd)
      logs += clean[i] * log(width[i] / sd);
  }
  return sd * exp(logs / count);
}
