#include "item/clipped.h"
#include "entry/entry.h"

void clipped_mean(SEXP out, SEXP mean, SEXP sd, SEXP ends, SEXP reached) {
  const int n = Rf_length(mean);
  const double *reading = lw_as_doubles(mean, n);
  double *label = lw_put_doubles(out, "", n);
  lw_copy(reading, n, label);
  for (int side = 0; side < 2; side++)
    lw_clip_means(reading,
                  lw_as_doubles(reached, 2)[side] != 0 ? lw_as_doubles(sd, n)
                                                       : lw_doubles(n),
                  n, lw_as_doubles(ends, 2)[side], 2 * side - 1, label);
}
