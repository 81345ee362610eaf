#include "entry/entry.h"

#include <string.h>

lw_matrix lw_as_matrix(SEXP x) {
  lw_require(Rf_isReal(x) && Rf_isMatrix(x), "a double matrix");
  return (lw_matrix){REAL_RO(x), Rf_nrows(x), Rf_ncols(x)};
}

const double *lw_as_doubles(SEXP x, R_xlen_t n) {
  lw_require(Rf_isReal(x) && Rf_xlength(x) == n, "doubles of matching length");
  return REAL_RO(x);
}

lw_regression lw_as_regression(SEXP problem) {
  const lw_matrix x = lw_as_matrix(lw_field(problem, "x"));
  lw_require(x.n > 0 && x.p > 0, "a row and a column");
  return (lw_regression){.x = x,
                         .y = lw_as_doubles(lw_field(problem, "y"), x.n),
                         .resolution = lw_number(problem, "resolution"),
                         .tol = lw_number(problem, "tol"),
                         .max_iter = (int)lw_number(problem, "max_iter"),
                         .side = lw_optional_doubles(problem, "side", x.n),
                         .limit = lw_optional_doubles(problem, "limit", x.n)};
}

int *lw_as_positions(SEXP x, int limit) {
  lw_require(TYPEOF(x) == INTSXP, "integer positions");
  const int n = Rf_length(x), *given = INTEGER_RO(x);
  int *position = lw_ints(n);
  for (int i = 0; i < n; i++) {
    lw_require(given[i] >= 1 && given[i] <= limit, "positions in range");
    position[i] = given[i] - 1;
  }
  return position;
}

static SEXP find_field(SEXP list, const char *name) {
  lw_require(TYPEOF(list) == VECSXP, "a list");
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++)
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0)
      return VECTOR_ELT(list, i);
  return NULL;
}

SEXP lw_field(SEXP list, const char *name) {
  SEXP x = find_field(list, name);
  if (x == NULL)
    Rf_error("internal: need an element named %s", name);
  return x;
}

double lw_number(SEXP list, const char *name) {
  return Rf_asReal(lw_field(list, name));
}

const double *lw_optional_doubles(SEXP list, const char *name, R_xlen_t n) {
  SEXP x = find_field(list, name);
  return x == NULL || Rf_isNull(x) ? NULL : lw_as_doubles(x, n);
}

static SEXP put(SEXP out, const char *name, SEXP value) {
  SETCDR(out, Rf_cons(value, CDR(out)));
  if (*name != '\0')
    SET_TAG(CDR(out), Rf_install(name));
  return value;
}

double *lw_put_doubles(SEXP out, const char *name, R_xlen_t n) {
  double *value = REAL(put(out, name, Rf_allocVector(REALSXP, n)));
  lw_fill(value, n, 0);
  return value;
}

double *lw_put_matrix(SEXP out, const char *name, int n, int p) {
  return REAL(put(out, name, Rf_allocMatrix(REALSXP, n, p)));
}

int *lw_put_ints(SEXP out, const char *name, R_xlen_t n) {
  int *value = INTEGER(put(out, name, Rf_allocVector(INTSXP, n)));
  for (R_xlen_t i = 0; i < n; i++)
    value[i] = 0;
  return value;
}

void lw_put_number(SEXP out, const char *name, double value) {
  *lw_put_doubles(out, name, 1) = value;
}

void lw_put_positions(SEXP out, const char *name, const int *position, int n) {
  int *value = lw_put_ints(out, name, n);
  for (int i = 0; i < n; i++)
    value[i] = position[i] + 1;
}
