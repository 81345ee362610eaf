#include "numeric/runtime.h"

#include <R_ext/Error.h>
#include <R_ext/Utils.h>
#include <Rinternals.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Workspace is a stack of blocks outside R's heap. There it would set off
 * garbage collections, and what is released could not be used again until one
 * had run. */
typedef union block {
  union block *below;
  long double alignment;
} block;

static block *top = NULL;

static void *push(ptrdiff_t n, size_t size, bool zeroed) {
  const size_t count = n > 0 ? (size_t)n : 1;
  block *added = NULL;
  if (count < SIZE_MAX / 2 / size) {
    const size_t bytes = sizeof(block) + count * size;
    added = zeroed ? calloc(bytes, 1) : malloc(bytes);
  }
  if (added == NULL)
    Rf_error("cannot allocate %.1f GB of workspace",
             (double)count * (double)size / 1e9);
  added->below = top;
  top = added;
  return added + 1;
}

void *lw_scratch(ptrdiff_t n, size_t size) { return push(n, size, false); }

void *lw_structs(ptrdiff_t n, size_t size) { return push(n, size, true); }

double *lw_doubles(ptrdiff_t n) { return lw_structs(n, sizeof(double)); }

int *lw_ints(ptrdiff_t n) { return lw_structs(n, sizeof(int)); }

double *lw_filled(ptrdiff_t n, double value) {
  double *x = lw_scratch(n, sizeof(double));
  lw_fill(x, n, value);
  return x;
}

const void *lw_mark(void) { return top; }

void lw_release(const void *mark) {
  while (top != mark) {
    block *below = top->below;
    free(top);
    top = below;
  }
}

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

void lw_require(bool condition, const char *what) {
  if (!condition)
    Rf_error("internal: need %s", what);
}
