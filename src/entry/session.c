#include "entry/entry.h"
#include "numeric/threads.h"

/* Gives the previous count. A count of 0 also ends the threads. */
void set_threads(SEXP out, SEXP count) {
  if (Rf_asInteger(count) == 0)
    lw_stop_threads();
  *lw_put_ints(out, "", 1) = lw_set_threads(Rf_asInteger(count));
}

void check_interrupt(SEXP out, SEXP unused) {
  (void)out, (void)unused;
  lw_check_interrupt();
}
