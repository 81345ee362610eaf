/* Registers the routines, each in a wrapper that frees its workspace however it
 * ends. */
#include "entry/entry.h"

#include <R_ext/Visibility.h>

/* Each name, with its number of arguments. */
#define ROUTINES(X)                                                            \
  X(set_threads, 1)                                                            \
  X(stop_threads, 0)                                                           \
  X(check_interrupt, 0)                                                        \
  X(scan_columns, 2)                                                           \
  X(copy_columns, 2)                                                           \
  X(product, 2)                                                                \
  X(cross, 2)                                                                  \
  X(triangular_factor, 1)                                                      \
  X(mapped_norms, 2)                                                           \
  X(label_resolution, 1)                                                       \
  X(solve_huber, 3)                                                            \
  X(fit_mixture, 1)                                                            \
  X(find_strays, 3)                                                            \
  X(kernel_times, 4)                                                           \
  X(select_prediction, 4)                                                      \
  X(assign_markers, 3)                                                         \
  X(oracle_links, 1)                                                           \
  X(others_mean, 2)                                                            \
  X(oracle_medians, 2)                                                         \
  X(group_moments, 4)                                                          \
  X(label_spread, 1)                                                           \
  X(fit_labels, 4)                                                             \
  X(score_labels, 4)                                                           \
  X(describe_labels, 4)                                                        \
  X(inverse_root, 2)                                                           \
  X(evaluate_labels, 4)                                                        \
  X(gaussian, 3)                                                               \
  X(gram, 2)                                                                   \
  X(matern, 3)                                                                 \
  X(matern_loss, 2)                                                            \
  X(select_variance, 5)                                                        \
  X(select_correlation, 4)

#define PARAMETERS_0 void
#define PARAMETERS_1 SEXP a
#define PARAMETERS_2 SEXP a, SEXP b
#define PARAMETERS_3 SEXP a, SEXP b, SEXP c
#define PARAMETERS_4 SEXP a, SEXP b, SEXP c, SEXP d
#define PARAMETERS_5 SEXP a, SEXP b, SEXP c, SEXP d, SEXP e
#define PACKED_0 NULL
#define PACKED_1 a
#define PACKED_2 a, b
#define PACKED_3 a, b, c
#define PACKED_4 a, b, c, d
#define PACKED_5 a, b, c, d, e
#define UNPACKED_0
#define UNPACKED_1 x[0]
#define UNPACKED_2 x[0], x[1]
#define UNPACKED_3 x[0], x[1], x[2]
#define UNPACKED_4 x[0], x[1], x[2], x[3]
#define UNPACKED_5 x[0], x[1], x[2], x[3], x[4]

static void release(void *mark) { lw_release(*(const void **)mark); }

static SEXP with_workspace(SEXP (*run)(void *), SEXP *arguments) {
  const void *mark = lw_mark();
  return R_ExecWithCleanup(run, arguments, release, (void *)&mark);
}

#define WRAPPER(name, n)                                                       \
  static SEXP run_##name(void *arguments) {                                    \
    const SEXP *x = arguments;                                                 \
    (void)x;                                                                   \
    return name(UNPACKED_##n);                                                 \
  }                                                                            \
  static SEXP call_##name(PARAMETERS_##n) {                                    \
    return with_workspace(run_##name, (SEXP[]){PACKED_##n});                   \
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
