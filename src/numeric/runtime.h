/* What the core needs from R: workspace, interrupts and progress. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Infinities mark the ends of a scale, and NaN a missing value. Such flags
 * would break both without a sign. */
#if defined(__FAST_MATH__) ||                                                  \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "labelwise needs IEEE arithmetic: compile it without -ffast-math"
#endif

/* Zeroed workspace; not from a thread. It is freed when .Call ends, also on
 * error or interrupt (src/init.c). */
double *lw_doubles(ptrdiff_t n);
int *lw_ints(ptrdiff_t n);
double *lw_filled(ptrdiff_t n, double value);
void *lw_structs(ptrdiff_t n, size_t size);

/* The same, not zeroed. */
void *lw_scratch(ptrdiff_t n, size_t size);

/* Frees the workspace taken since the mark, for routines called in loops. */
const void *lw_mark(void);
void lw_release(const void *mark);

/* Does not return if the user has interrupted. Once a second it also moves the
 * progress bar (R/progress.R). Not from a thread. */
void lw_check_interrupt(void);

/* Raises an R error unless the condition holds; not from a thread. */
void lw_require(bool condition, const char *what);

void lw_copy(const double *from, ptrdiff_t n, double *to);
void lw_fill(double *x, ptrdiff_t n, double value);

/* Median absolute value of a standard normal. */
#define LW_NORMAL_MAD 0.6744897501960817
#define LW_TWO_PI 6.283185307179586

static inline double lw_square(double x) { return x * x; }

/* Unlike fmax() and fmin(), these compile to one instruction. */
static inline double lw_max(double a, double b) { return a > b ? a : b; }
static inline double lw_min(double a, double b) { return a < b ? a : b; }
static inline int lw_imin(int a, int b) { return a < b ? a : b; }
static inline int lw_imax(int a, int b) { return a > b ? a : b; }

static inline double lw_clamp(double x, double low, double high) {
  return lw_min(lw_max(x, low), high);
}

/* Falls smoothly from 1 at `from` to 0 at `to`. */
static inline double lw_fade(double x, double from, double to) {
  const double u = lw_clamp((x - from) / (to - from), 0, 1);
  return 1 - u * u * (3 - 2 * u);
}

/* Offset of entry (i, j) in a column-major array of n rows. */
static inline ptrdiff_t lw_at(int i, int j, int n) {
  return (ptrdiff_t)j * n + i;
}
