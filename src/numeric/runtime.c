#include "numeric/runtime.h"

#include <R_ext/Error.h>
#include <R_ext/Memory.h>
#include <R_ext/Utils.h>
#include <Rinternals.h>
#include <string.h>
#include <time.h>

void *lw_scratch(ptrdiff_t n, size_t size) {
  const size_t count = n > 0 ? (size_t)n : 1;
#ifdef LW_GUARD_WORKSPACE
  /* For memory checkers. R pools small blocks and pads the others by a byte, so
   * an overrun shows only at the very end of a large one. */
  const size_t total = (count * size / 8 + 32) * 8;
  return R_alloc(total - 1, 1) + total - count * size;
#else
  return R_alloc(count, (int)size);
#endif
}

void *lw_structs(ptrdiff_t n, size_t size) {
  return memset(lw_scratch(n, size), 0, (n > 0 ? (size_t)n : 1) * size);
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

void lw_check_interrupt(void) {
  static time_t shown = 0;
  R_CheckUserInterrupt();
  if (time(NULL) == shown)
    return;
  shown = time(NULL);
  SEXP name = PROTECT(Rf_mkString("labelwise"));
  SEXP home = PROTECT(R_FindNamespace(name));
  SEXP call = PROTECT(Rf_lang1(Rf_install("show_progress")));
  Rf_eval(call, home);
  UNPROTECT(3);
}

void lw_copy(const double *from, ptrdiff_t n, double *to) {
  if (n > 0)
    memmove(to, from, (size_t)n * sizeof(double));
}

void lw_fill(double *x, ptrdiff_t n, double value) {
  if (value == 0 && n > 0) {
    memset(x, 0, (size_t)n * sizeof(double));
    return;
  }
  for (ptrdiff_t i = 0; i < n; i++)
    x[i] = value;
}

void lw_fail(const char *cause) { Rf_error("internal: %s", cause); }
