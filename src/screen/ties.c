#include "screen/ties.h"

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

/* The range of the values from sorted[low] to before sorted[high], without the
 * ties from `first` to before `next`, and without the shares `below` and
 * `above`. */
static double middle_range(const double *sorted, int low, int high, int first,
                           int next, double below, double above) {
  const int count = high - low - (next - first);
  const int lower = low + (int)(count * below);
  const int upper = low + count - 1 - (int)(count * above);
  return sorted[upper + (upper >= first) * (next - first)] -
         sorted[lower + (lower >= first) * (next - first)];
}

/* Ties are as wide as the nearest as many other values are spread, and reach to
 * the next value. Neither goes far beyond the spread of all the others. */
static double tie_width(const double *sorted, int n, int first, int next) {
  const int count = lw_imin(next - first, n - next + first);
  int low = first, high = next;
  double gap = INFINITY;
  while (first - low + high - next < count) {
    const double below = low > 0 ? sorted[first] - sorted[low - 1] : INFINITY;
    const double above = high < n ? sorted[high] - sorted[first] : INFINITY;
    low -= below <= above * (1 + 1e-9);
    high += above <= below * (1 + 1e-9);
    gap = lw_min(gap, lw_min(below, above));
  }
  if (count == 0)
    return 0;
  /* The narrowest half holds no other code. */
  double all = INFINITY;
  for (int k = 0; k <= 2; k++)
    all = lw_min(
        all, middle_range(sorted, 0, n, first, next, k / 4.0, 0.5 - k / 4.0));
  /* Beside a spike that holds half, only the tails show a spread. */
  if (all == 0)
    all = middle_range(sorted, 0, n, first, next, 0.05, 0.05);
  return lw_max(
      lw_min(middle_range(sorted, low, high, first, next, 0.25, 0.25), 3 * all),
      lw_min(gap, all));
}

void lw_find_ties(const double *value, int n, double step, double *width,
                  int *tie) {
  const void *mark = lw_mark();
  const int *order = lw_order(value, n);
  const double *sorted = lw_take(value, order, n);
  for (int first = 0, next = 0; first < n; first = next) {
    while (next < n && sorted[next] == sorted[first])
      next++;
    const double gap =
        lw_min(first > 0 ? sorted[first] - sorted[first - 1] : step,
               next < n ? sorted[next] - sorted[first] : step);
    const double own = next - first > 1
                           ? lw_max(tie_width(sorted, n, first, next), step)
                           : lw_min(gap, step);
    for (int at = first; at < next; at++) {
      width[order[at]] = own;
      tie[order[at]] = first;
    }
  }
  lw_release(mark);
}

void lw_find_copied_rows(lw_matrix columns, const double *label, int *first) {
  const void *mark = lw_mark();
  const int n = columns.n;
  double *key = lw_doubles(n);
  for (int j = 0; j < columns.p; j++) {
    const double *column = columns.value + lw_at(0, j, n);
    const double by =
        sqrt(j + LW_TWO_PI) / (sqrt(lw_dot(column, column, n)) + 1e-300);
    for (int i = 0; i < n; i++)
      key[i] += by * column[i];
  }
  const int *order = lw_order(key, n);
  for (int from = 0, next = 0; from < n; from = next) {
    bool alike = true;
    for (; next < n && key[order[next]] == key[order[from]]; next++)
      alike = alike && label[order[next]] == label[order[from]];
    for (int at = from; at < next; at++)
      first[order[at]] = order[alike ? from : at];
  }
  lw_release(mark);
}
