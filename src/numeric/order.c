#include "numeric/order.h"

#include <R_ext/Utils.h>
#include <Rinternals.h>

#define SAMPLE 512
#define MARGIN 40
#define LEAST_RADIX 2048

/* Copies to out[n] the values that a sample places near the k-th smallest, and
 * returns their number. `below` counts those that are less. */
static int narrow(const double *x, int n, int k, double *out, int *below) {
  double sample[SAMPLE];
  for (int i = 0; i < SAMPLE; i++)
    sample[i] = x[(int)((i + 0.5) * n / SAMPLE)];
  R_qsort(sample, 1, SAMPLE);
  const int at = (int)((double)k * SAMPLE / n);
  const double low = at < MARGIN ? -INFINITY : sample[at - MARGIN];
  const double high = at + MARGIN >= SAMPLE ? INFINITY : sample[at + MARGIN];
  int count = 0, less = 0;
  for (int i = 0; i < n; i++) {
    out[count] = x[i];
    count += (x[i] >= low) & (x[i] <= high);
    less += x[i] < low;
  }
  *below = less;
  return count;
}

/* The mean of the `first` and `last` smallest, which are the same or adjacent.
 */
static double middle_of(const double *x, int n, int first, int last) {
  const void *mark = lw_mark();
  double *near = lw_scratch(n, sizeof(double)), value = 0;
  int below = 0, count = n > 8 * SAMPLE ? narrow(x, n, last, near, &below) : 0;
  if (first < below || last >= below + count) {
    lw_copy(x, n, near);
    below = 0;
    count = n;
  }
  if (count < n / 2) {
    value = middle_of(near, count, first - below, last - below);
  } else {
    rPsort(near, count, last - below);
    value = near[last - below];
    if (first < last) {
      rPsort(near, last - below, first - below);
      value = (value + near[first - below]) / 2;
    }
  }
  lw_release(mark);
  return value;
}

double lw_kth(const double *x, int n, int k) { return middle_of(x, n, k, k); }

double lw_median(const double *x, int n) {
  return middle_of(x, n, (n - 1) / 2, n / 2);
}

/* R's radix sort is the quicker on long vectors. */
static void radix_order(const double *x, int n, int *position) {
  SEXP values = PROTECT(Rf_allocVector(REALSXP, n));
  lw_copy(x, n, REAL(values));
  SEXP call = PROTECT(Rf_lang2(Rf_install("order"), values));
  const int *order = INTEGER_RO(PROTECT(Rf_eval(call, R_BaseEnv)));
  for (int i = 0; i < n; i++)
    position[i] = order[i] - 1;
  UNPROTECT(3);
}

int *lw_order(const double *x, int n) {
  int *position = lw_ints(n);
  const void *mark = lw_mark();
  if (n > LEAST_RADIX) {
    radix_order(x, n, position);
  } else if (n > 1) {
    double *copy = lw_doubles(n);
    lw_copy(x, n, copy);
    for (int i = 0; i < n; i++)
      position[i] = i;
    R_qsort_I(copy, position, 1, n);
  }
  lw_release(mark);
  return position;
}

int *lw_spaced_positions(const int *order, int n, int count) {
  int *position = lw_ints(count);
  for (int k = 0; k < count; k++)
    position[k] = order[(int)((k + 0.5) * n / count)];
  return position;
}
