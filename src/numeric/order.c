#include "numeric/order.h"

#include <R_ext/Utils.h>
#include <stdint.h>
#include <string.h>

#define SAMPLE 512
#define MARGIN 40
#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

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
  double *near = lw_doubles(n);
  int below = 0, count = n > 8 * SAMPLE ? narrow(x, n, last, near, &below) : 0;
  if (first < below || last >= below + count) {
    lw_copy(x, n, near);
    below = 0;
    count = n;
  }
  rPsort(near, count, last - below);
  double value = near[last - below];
  if (first < last) {
    rPsort(near, last - below, first - below);
    value = (value + near[first - below]) / 2;
  }
  lw_release(mark);
  return value;
}

double lw_kth(const double *x, int n, int k) { return middle_of(x, n, k, k); }

double lw_median(const double *x, int n) {
  return middle_of(x, n, (n - 1) / 2, n / 2);
}

/* An integer that sorts as the number does. */
static uint64_t sort_key(double x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return bits >> 63 ? ~bits : bits | (UINT64_C(1) << 63);
}

/* Least significant digit first. There is an even number of passes, so the
 * result ends in `position`. */
static void radix_order(const double *x, int n, int *position) {
  int *spare = lw_ints(n);
  for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
    int start[DIGITS + 1] = {0};
    for (int i = 0; i < n; i++)
      start[(sort_key(x[i]) >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
      start[digit + 1] += start[digit];
    for (int i = 0; i < n; i++)
      spare[start[(sort_key(x[position[i]]) >> shift) % DIGITS]++] =
          position[i];
    int *const sorted = spare;
    spare = position;
    position = sorted;
    lw_check_interrupt();
  }
}

int *lw_order(const double *x, int n) {
  int *position = lw_ints(n);
  const void *mark = lw_mark();
  for (int i = 0; i < n; i++)
    position[i] = i;
  if (n > DIGITS) {
    radix_order(x, n, position);
  } else if (n > 1) {
    double *copy = lw_doubles(n);
    lw_copy(x, n, copy);
    R_qsort_I(copy, position, 1, n);
  }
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
