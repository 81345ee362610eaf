#include "numeric/order.h"

#include <R_ext/Utils.h>
#include <stdint.h>
#include <string.h>

#define SAMPLE 512
#define MARGIN 40
#define LEAST_RADIX 2048
#define HALF 32
#define LOW_HALF UINT64_C(0xFFFFFFFF)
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

/* An integer that sorts as the number does. */
static uint64_t sort_key(double x) {
  uint64_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return bits >> 63 ? ~bits : bits | (UINT64_C(1) << 63);
}

/* Sorts by the upper halves of the words, and keeps ties in order. */
static void sort_words(uint64_t *word, int n, uint64_t *spare) {
  if (n < 100) {
    for (int i = 1; i < n; i++) {
      const uint64_t own = word[i];
      int at = i;
      for (; at > 0 && word[at - 1] > own; at--)
        word[at] = word[at - 1];
      word[at] = own;
    }
    return;
  }
  for (int shift = HALF; shift < 2 * HALF; shift += DIGIT_BITS) {
    int start[DIGITS + 1] = {0};
    for (int i = 0; i < n; i++)
      start[(word[i] >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
      start[digit + 1] += start[digit];
    for (int i = 0; i < n; i++)
      spare[start[(word[i] >> shift) % DIGITS]++] = word[i];
    memcpy(word, spare, (size_t)n * sizeof *word);
    lw_check_interrupt();
  }
}

/* Each word holds half a key, and a position. The keys' lower halves are needed
 * only where their upper halves tie. */
static void radix_order(const double *x, int n, int *position) {
  uint64_t *word = lw_scratch(n, sizeof *word),
           *spare = lw_scratch(n, sizeof *word);
  for (int i = 0; i < n; i++)
    word[i] = (sort_key(x[i]) & ~LOW_HALF) | (uint64_t)i;
  sort_words(word, n, spare);
  for (int first = 0, next = 0; first < n; first = next) {
    while (next < n && word[next] >> HALF == word[first] >> HALF)
      next++;
    for (int at = first; at < next && next > first + 1; at++)
      word[at] =
          sort_key(x[word[at] & LOW_HALF]) << HALF | (word[at] & LOW_HALF);
    if (next > first + 1)
      sort_words(word + first, next - first, spare);
  }
  for (int i = 0; i < n; i++)
    position[i] = (int)(word[i] & LOW_HALF);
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

int *lw_spaced_positions(const double *x, int n, int count) {
  const int *order = lw_order(x, n);
  int *position = lw_ints(count);
  for (int k = 0; k < count; k++)
    position[k] = order[(int)((k + 0.5) * n / count)];
  return position;
}
