#include "runtime.h"

#include <R_ext/Memory.h>
#include <R_ext/Utils.h>
#include <string.h>

void *lw_structs(ptrdiff_t n, size_t size) {
  const size_t count = n > 0 ? (size_t)n : 1;
  return memset(R_alloc(count, (int)size), 0, count * size);
}

double *lw_doubles(ptrdiff_t n) { return lw_structs(n, sizeof(double)); }

int *lw_ints(ptrdiff_t n) { return lw_structs(n, sizeof(int)); }

double *lw_filled(ptrdiff_t n, double value) {
  double *x = lw_doubles(n);
  lw_fill(x, n, value);
  return x;
}

const void *lw_mark(void) { return vmaxget(); }

void lw_release(const void *mark) { vmaxset(mark); }

void lw_check_interrupt(void) { R_CheckUserInterrupt(); }

void lw_copy(const double *from, ptrdiff_t n, double *to) {
  if (n > 0)
    memmove(to, from, (size_t)n * sizeof(double));
}

void lw_fill(double *x, ptrdiff_t n, double value) {
  for (ptrdiff_t i = 0; i < n; i++)
    x[i] = value;
}

double lw_kth(double *x, int n, int k) {
  rPsort(x, n, k);
  return x[k];
}

double lw_median(const double *x, int n) {
  const void *mark = lw_mark();
  double *copy = lw_doubles(n);
  lw_copy(x, n, copy);
  double middle = lw_kth(copy, n, n / 2);
  if (n > 1 && n % 2 == 0)
    middle = (middle + lw_kth(copy, n / 2, n / 2 - 1)) / 2;
  lw_release(mark);
  return middle;
}

int *lw_order(const double *x, int n) {
  int *position = lw_ints(n);
  const void *mark = lw_mark();
  double *copy = lw_doubles(n);
  lw_copy(x, n, copy);
  for (int i = 0; i < n; i++)
    position[i] = i;
  if (n > 1)
    R_qsort_I(copy, position, 1, n);
  lw_release(mark);
  return position;
}

int *lw_spaced_positions(const double *x, int n, int count) {
  const int *order = lw_order(x, n);
  int *position = lw_ints(count);
  for (int k = 0; k < count; k++)
    position[k] = order[(int)((k + 0.5) * n / count)];
  return position;
}
