#include "papers/error_model.h"
#include "entry/entry.h"

static SEXP map_pairs(double (*f)(double, double), SEXP first, SEXP second) {
  const R_xlen_t n = Rf_xlength(first);
  const double *a = lw_as_doubles(first, n), *b = lw_as_doubles(second, n);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, n));
  for (R_xlen_t i = 0; i < n; i++) {
    REAL(out)[i] = f(a[i], b[i]);
    lw_check_interrupt();
  }
  UNPROTECT(1);
  return out;
}

SEXP error_rate(SEXP skill, SEXP noise_sd) {
  return map_pairs(lw_error_rate, skill, noise_sd);
}

SEXP skill(SEXP rate, SEXP noise_sd) {
  return map_pairs(lw_skill, rate, noise_sd);
}

SEXP screening_threshold(SEXP errors, SEXP target) {
  const R_xlen_t n = Rf_xlength(target);
  const double *goal = lw_as_doubles(target, n);
  const double *rate = lw_as_doubles(lw_field(errors, "error_rate"), n);
  const double *noise = lw_as_doubles(lw_field(errors, "noise_sd"), n);
  const double *mean = lw_as_doubles(lw_field(errors, "error_mean"), n);
  const double *sd = lw_as_doubles(lw_field(errors, "error_sd"), n);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, n));
  for (R_xlen_t i = 0; i < n; i++) {
    const lw_error_moments moments = {rate[i], noise[i], mean[i], sd[i]};
    REAL(out)[i] = lw_screening_threshold(&moments, goal[i]);
    lw_check_interrupt();
  }
  UNPROTECT(1);
  return out;
}
