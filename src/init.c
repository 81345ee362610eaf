/* Registers the routines, each in a wrapper that frees its workspace however it
 * ends. */
#include "entry/entry.h"

#include <R_ext/Visibility.h>

#define PACKED(i) x##i
#define UNPACKED(i) x[i]

static void release(void *mark) { lw_release(*(const void **)mark); }

static SEXP with_workspace(SEXP (*run)(void *), SEXP *arguments) {
  const void *mark = lw_mark();
  return R_ExecWithCleanup(run, arguments, release, (void *)&mark);
}

#define WRAPPER(name, n)                                                       \
  static SEXP run_##name(void *arguments) {                                    \
    const SEXP *x = arguments;                                                 \
    (void)x;                                                                   \
    return name(ARGUMENTS_##n(UNPACKED, ));                                    \
  }                                                                            \
  static SEXP call_##name(ARGUMENTS_##n(PARAMETER, void)) {                    \
    return with_workspace(run_##name, (SEXP[]){ARGUMENTS_##n(PACKED, NULL)});  \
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
