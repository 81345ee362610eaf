#include "entry/entry.h"

#include <R_ext/Visibility.h>

/* The cast through void (*)(void) tells compilers that it is intended. */
#define ENTRY(name, n_args)                                                    \
  { #name, (DL_FUNC)(void (*)(void))(name), (n_args) }

static const R_CallMethodDef entries[] = {
    ENTRY(set_threads, 1),
    ENTRY(stop_threads, 0),
    ENTRY(check_interrupt, 0),
    ENTRY(scan_columns, 2),
    ENTRY(first_difference, 3),
    ENTRY(copy_columns, 2),
    ENTRY(product, 2),
    ENTRY(cross, 2),
    ENTRY(triangular_factor, 1),
    ENTRY(mapped_norms, 2),
    ENTRY(label_resolution, 1),
    ENTRY(error_rate, 2),
    ENTRY(skill, 2),
    ENTRY(screening_threshold, 2),
    ENTRY(fit_suppression, 3),
    ENTRY(fit_mixture, 1),
    ENTRY(find_strays, 3),
    ENTRY(kernel_times, 4),
    ENTRY(select_prediction, 4),
    ENTRY(assign_markers, 3),
    ENTRY(oracle_links, 1),
    ENTRY(others_mean, 2),
    ENTRY(oracle_medians, 2),
    ENTRY(oracle_moments, 3),
    ENTRY(label_spread, 1),
    ENTRY(oracle_heaps, 2),
    ENTRY(noise_loglik, 4),
    ENTRY(fit_linear, 3),
    ENTRY(fit_kernel, 4),
    ENTRY(evaluate_labels, 5),
    ENTRY(kernel_values, 3),
    ENTRY(gram, 2),
    ENTRY(matern, 3),
    ENTRY(matern_prior, 1),
    ENTRY(tune_matern, 3),
    ENTRY(select_variance, 5),
    ENTRY(select_correlation, 4),
    ENTRY(p_alice_variance, 2),
    {NULL, NULL, 0},
};

void attribute_visible R_init_labelwise(DllInfo *dll) {
  R_registerRoutines(dll, NULL, entries, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
}
