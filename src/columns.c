#include "columns.h"

int lw_scan_columns(lw_matrix x, double limit, int *incomplete) {
  for (int j = 0; j < x.p; j++) {
    const double *column = x.value + lw_at(0, j, x.n);
    for (int i = 0; i < x.n; i++)
      if (!(fabs(column[i]) <= limit)) {
        if (!isnan(column[i]))
          return j + 1;
        incomplete[i] = 1;
      }
  }
  return 0;
}

static bool has_three_values(const double *column, int n) {
  double second = column[0];
  for (int i = 1; i < n; i++)
    if (column[i] != column[0] && column[i] != second) {
      if (second != column[0])
        return true;
      second = column[i];
    }
  return false;
}

void lw_row_distances(lw_matrix x, double *out) {
  double *size = lw_doubles(x.n);
  lw_fill(out, x.n, 0);
  for (int j = 0; j < x.p; j++) {
    const double *column = x.value + lw_at(0, j, x.n);
    if (!has_three_values(column, x.n))
      continue;
    const double centre = lw_median(column, x.n);
    for (int i = 0; i < x.n; i++)
      size[i] = fabs(column[i] - centre);
    const double sd = lw_median(size, x.n) / LW_NORMAL_MAD;
    for (int i = 0; i < x.n && sd > 0; i++)
      out[i] += lw_square(size[i] / sd);
  }
  for (int i = 0; i < x.n; i++)
    out[i] = sqrt(out[i]);
}
