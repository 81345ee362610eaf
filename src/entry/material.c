#include "oracle/material.h"
#include "entry/entry.h"

void fit_material(SEXP out, SEXP given) {
  const int n = Rf_length(lw_field(given, "y"));
  lw_require(n > 0, "a result");
  const lw_results results = {
      .n = n,
      .y = lw_as_doubles(lw_field(given, "y"), n),
      .var = lw_as_doubles(lw_field(given, "var"), n),
      .weight = lw_as_doubles(lw_field(given, "weight"), n),
      .sound = lw_as_doubles(lw_field(given, "sound"), n),
      .side = lw_as_doubles(lw_field(given, "side"), n)};
  const lw_material fit =
      lw_fit_material(&results, lw_put_doubles(out, "share", n));
  lw_put_number(out, "value", fit.value);
  lw_put_number(out, "var", fit.var);
  lw_put_number(out, "df", fit.df);
  lw_put_number(out, "between", fit.between);
}
