/* The .Call entry points, and the conversions they share. R checks the user's
 * input first, so an error raised here is a bug in the package. */
#pragma once

#include "label/table.h"
#include "numeric/tall.h"

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

void R_init_labelwise(DllInfo *dll);

void lw_require(bool condition, const char *what);
lw_matrix lw_as_matrix(SEXP x);
const double *lw_as_doubles(SEXP x, R_xlen_t n);

/* A copy of R's positions, each from 1 to `limit`, counting from 0. */
int *lw_as_positions(SEXP x, int limit);
SEXP lw_from_positions(const int *position, int n);

/* Elements of a named list. */
SEXP lw_field(SEXP list, const char *name);
double lw_number(SEXP list, const char *name);

/* Fill the named slot of a protected list; arrays come back zeroed. */
double *lw_put_doubles(SEXP list, const char *name, R_xlen_t n);
double *lw_put_matrix(SEXP list, const char *name, int n, int p);
int *lw_put_ints(SEXP list, const char *name, R_xlen_t n);
void lw_put_number(SEXP list, const char *name, double value);

/* session.c */
SEXP set_threads(SEXP count);
SEXP stop_threads(void);
SEXP check_interrupt(void);

/* matrix.c */
SEXP scan_columns(SEXP x, SEXP limit);
SEXP copy_columns(SEXP x, SEXP intercept);
SEXP product(SEXP a, SEXP b);
SEXP gram(SEXP x, SEXP weight);
SEXP cross(SEXP x, SEXP v);
SEXP triangular_factor(SEXP x);
SEXP mapped_norms(SEXP x, SEXP map);
SEXP find_strays(SEXP x, SEXP most, SEXP gap);
SEXP kernel_times(SEXP a, SEXP b, SEXP bandwidth, SEXP right);
SEXP label_resolution(SEXP label);

/* robust.c */
SEXP solve_huber(SEXP problem, SEXP penalty, SEXP width);
SEXP fit_mixture(SEXP problem);

/* label_table.c */
lw_label_table lw_as_label_table(SEXP table);
SEXP oracle_links(SEXP table);
SEXP others_mean(SEXP table, SEXP weight);
SEXP oracle_medians(SEXP table, SEXP value);
SEXP group_moments(SEXP group, SEXP count, SEXP first, SEXP second);
SEXP label_spread(SEXP value);

/* oracle.c */
SEXP fit_labels(SEXP labels, SEXP columns, SEXP spec, SEXP start);
SEXP evaluate_labels(SEXP labels, SEXP columns, SEXP spec, SEXP state);
SEXP score_labels(SEXP labels, SEXP columns, SEXP spec, SEXP frozen);
SEXP describe_labels(SEXP labels, SEXP columns, SEXP spec, SEXP state);

/* matern.c */
SEXP inverse_root(SEXP a, SEXP ridge);
SEXP gaussian(SEXP a, SEXP b, SEXP bandwidth);
SEXP matern(SEXP a, SEXP b, SEXP logs);
SEXP matern_loss(SEXP given, SEXP logs);
SEXP select_variance(SEXP candidates, SEXP reference, SEXP logs, SEXP noise,
                     SEXP count);

/* select.c */
SEXP select_prediction(SEXP shortlist, SEXP noise, SEXP requests,
                       SEXP precision);
SEXP assign_markers(SEXP job, SEXP requests, SEXP live);
SEXP select_correlation(SEXP pool, SEXP labelled, SEXP closed, SEXP count);
