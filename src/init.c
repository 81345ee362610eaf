/* Registers the routines, each in a wrapper that frees its workspace however it
 * ends. */
#include "entry/entry.h"

#include <R_ext/Visibility.h>

#define PACKED(i) x##i
#define UNPACKED(i) x[(i) + 1]

static void release(void *mark) { lw_release(*(const void **)mark); }

/* The results are gathered in a pairlist, whose head is arguments[0]. */
static SEXP with_workspace(SEXP (*run)(void *), SEXP *arguments) {
  const void *mark = lw_mark();
  arguments[0] = PROTECT(Rf_cons(R_NilValue, R_NilValue));
  SEXP cell = R_ExecWithCleanup(run, arguments, release, (void *)&mark);
  SEXP out = PROTECT(TAG(cell) == R_NilValue ? CAR(cell)
                                             : Rf_coerceVector(cell, VECSXP));
  /* R would copy a result that the pairlist still held, before changing it. */
  for (; cell != R_NilValue; cell = CDR(cell))
    SETCAR(cell, R_NilValue);
  UNPROTECT(2);
  return out;
}

#define WRAPPER(name, n)                                                       \
  static SEXP run_##name(void *arguments) {                                    \
    const SEXP *x = arguments;                                                 \
    name(x[0], ARGUMENTS_##n(UNPACKED));                                       \
    return CDR(x[0]);                                                          \
  }                                                                            \
  static SEXP call_##name(ARGUMENTS_##n(PARAMETER)) {                          \
    return with_workspace(run_##name, (SEXP[]){NULL, ARGUMENTS_##n(PACKED)});  \
  }
ROUTINES(WRAPPER)

/* The cast through void (*)(void) tells compilers that it is intended. */
#define ENTRY(name, n) {#name, (DL_FUNC)(void (*)(void))call_##name, (n)},

static const R_CallMethodDef entries[] = {ROUTINES(ENTRY){NULL, NULL, 0}};

void attribute_visible R_init_labelwise(DllInfo *dll) {
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
}
