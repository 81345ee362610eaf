#include "robust/repeats.h"

static bool same_row(lw_matrix x, int a, int b) {
  for (int j = 0; j < x.p; j++)
    if (x.value[lw_at(a, j, x.n)] != x.value[lw_at(b, j, x.n)])
      return false;
  return true;
}

int lw_distinct_rows(lw_matrix x, const double *label, int *first,
                     int *copy_of) {
  const int *order = lw_order(label, x.n);
  int count = 0, values = 0;
  for (int at = 0, start = 0; at < x.n; at++) {
    const int i = order[at];
    if (at == 0 || label[i] != label[order[at - 1]]) {
      start = count;
      values++;
    }
    int set = start;
    while (set < count && !same_row(x, first[set], i))
      set++;
    if (set - start > 16)
      return x.n;
    if (set == count)
      first[count++] = i;
    copy_of[i] = set;
  }
  return count > 0.9 * x.n || 2 * values < count || count < x.p + 2 ||
                 count < 10
             ? x.n
             : count;
}
