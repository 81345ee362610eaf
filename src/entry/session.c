#include "entry/entry.h"
#include "numeric/threads.h"

SEXP set_threads(SEXP count) {
  return Rf_ScalarInteger(lw_set_threads(Rf_asInteger(count)));
}

SEXP stop_threads(void) {
  lw_stop_threads();
  return R_NilValue;
}

SEXP check_interrupt(void) {
  lw_check_interrupt();
  return R_NilValue;
}
