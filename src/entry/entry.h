/* The .Call entry points, and the conversions they share. R checks the user's
 * input first, so an error raised here is a bug in the package. */
#pragma once

#include "mean/regression.h"
#include "mean/views.h"
#include "numeric/tall.h"
#include "oracle/teams.h"

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

void R_init_labelwise(DllInfo *dll);

lw_matrix lw_as_matrix(SEXP x);
const double *lw_as_doubles(SEXP x, R_xlen_t n);
lw_label_table lw_as_label_table(SEXP table);
lw_team_covariance lw_as_covariance(SEXP doubt, int n);
lw_regression lw_as_regression(SEXP problem);
lw_curve_kernel lw_as_kernel(SEXP kernel, lw_matrix points);
lw_matrix lw_as_points_like(SEXP x, lw_matrix other);

/* A copy of R's positions, each from 1 to `limit`, counting from 0. */
int *lw_as_positions(SEXP x, int limit);

/* Elements of a named list. */
SEXP lw_field(SEXP list, const char *name);
double lw_number(SEXP list, const char *name);
const double *lw_optional_doubles(SEXP list, const char *name, R_xlen_t n);

/* A routine adds its results to `out`, which keeps them from the garbage
 * collector. R gets them as a named list or, if the name is "", as that value
 * alone. Vectors come back zeroed, and matrices not. */
double *lw_put_doubles(SEXP out, const char *name, R_xlen_t n);
double *lw_put_matrix(SEXP out, const char *name, int n, int p);
int *lw_put_ints(SEXP out, const char *name, R_xlen_t n);
void lw_put_number(SEXP out, const char *name, double value);
void lw_put_positions(SEXP out, const char *name, const int *position, int n);

/* Each routine, with its number of arguments. */
#define ROUTINES(X)                                                            \
  X(set_threads, 1)                                                            \
  X(check_interrupt, 1)                                                        \
  X(scan_columns, 2)                                                           \
  X(copy_columns, 2)                                                           \
  X(product, 2)                                                                \
  X(cross, 2)                                                                  \
  X(triangular_factor, 1)                                                      \
  X(mapped_norms, 2)                                                           \
  X(label_resolution, 1)                                                       \
  X(screening_threshold, 1)                                                    \
  X(screen_labels, 5)                                                          \
  X(screen_and_suppress, 2)                                                    \
  X(suppress_l1, 2)                                                            \
  X(suppress_uspacor, 2)                                                       \
  X(screen_line, 1)                                                            \
  X(fit_line, 2)                                                               \
  X(find_strays, 3)                                                            \
  X(select_for_line, 3)                                                        \
  X(assign_markers, 3)                                                         \
  X(oracle_links, 1)                                                           \
  X(others_mean, 2)                                                            \
  X(group_moments, 4)                                                          \
  X(set_variances, 2)                                                          \
  X(load_carriers, 1)                                                          \
  X(fit_classes, 2)                                                            \
  X(set_covariance, 2)                                                         \
  X(find_teams, 1)                                                             \
  X(suspect_copies, 2)                                                         \
  X(label_spread, 1)                                                           \
  X(clipped_mean, 4)                                                           \
  X(fit_labels, 4)                                                             \
  X(score_labels, 4)                                                           \
  X(regress_items, 2)                                                          \
  X(unseen_variances, 2)                                                       \
  X(describe_labels, 4)                                                        \
  X(inverse_root, 2)                                                           \
  X(evaluate_labels, 4)                                                        \
  X(gaussian, 4)                                                               \
  X(gram, 2)                                                                   \
  X(curve_covariance, 3)                                                       \
  X(fit_shapes, 1)                                                             \
  X(fit_material, 1)                                                           \
  X(fit_league, 1)                                                             \
  X(column_spacing, 1)                                                         \
  X(view_parts, 2)                                                             \
  X(matern_loss, 2)                                                            \
  X(select_for_curve, 3)                                                       \
  X(select_p_alice, 4)                                                         \
  X(select_correlation, 4)

/* f() of each argument's position. */
#define ARGUMENTS_1(f) f(0)
#define ARGUMENTS_2(f) f(0), f(1)
#define ARGUMENTS_3(f) f(0), f(1), f(2)
#define ARGUMENTS_4(f) f(0), f(1), f(2), f(3)
#define ARGUMENTS_5(f) f(0), f(1), f(2), f(3), f(4)
#define PARAMETER(i) SEXP x##i
#define PROTOTYPE(name, n) void name(SEXP out, ARGUMENTS_##n(PARAMETER));
ROUTINES(PROTOTYPE)
