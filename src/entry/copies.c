#include "oracle/copies.h"
#include "entry/entry.h"

void suspect_copies(SEXP out, SEXP labels, SEXP fitted) {
  const lw_label_table table = lw_as_label_table(labels);
  const lw_fitted_panel panel = {
      .table = table,
      .expected = lw_as_doubles(lw_field(fitted, "expected"), table.n_labels),
      .clean = lw_as_doubles(lw_field(fitted, "clean"), table.n_labels),
      .hardness = lw_as_doubles(lw_field(fitted, "hardness"), table.n_items),
      .weight = lw_as_doubles(lw_field(fitted, "weight"), table.n_oracles)};
  const lw_suspects found = lw_suspect_copies(&panel);
  const int n = found.n_sets;
  int *set = lw_put_ints(out, "set", table.n_oracles);
  for (int k = 0; k < table.n_oracles; k++)
    set[k] = found.set[k];
  lw_copy(found.chance, n, lw_put_doubles(out, "chance", n));
  lw_copy(found.shared, n, lw_put_doubles(out, "shared", n));
  lw_copy(found.own, n, lw_put_doubles(out, "own", n));
}
