#include "label/heaps.h"
#include "numeric/tall.h"

static int heap_widths(const double *value, int n, double reach, double *width,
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

int lw_oracle_heaps(const lw_label_table *table, double reach, double *width,
                    int *kind) {
  const int n = table->n_labels;
  const double *value = lw_take(table->value, table->by_oracle, n);
  double *own_width = lw_doubles(n);
  int *own_kind = lw_ints(n), n_kinds = 0;
  for (int k = 0; k < table->n_oracles; k++) {
    const int first = table->oracle_start[k], count = lw_oracle_count(table, k);
    const int found =
        heap_widths(value + first, count, reach, own_width, own_kind);
    for (int at = 0; at < count; at++) {
      width[table->by_oracle[first + at]] = own_width[at];
      kind[table->by_oracle[first + at]] = n_kinds + own_kind[at];
    }
    n_kinds += found;
  }
  return n_kinds;
}
