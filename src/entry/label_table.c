#include "entry/entry.h"
#include "robust/heaps.h"

lw_label_table lw_as_label_table(SEXP table) {
  const int n_items = (int)lw_number(table, "n_items");
  const int n_oracles = (int)lw_number(table, "n_oracles");
  SEXP item = lw_field(table, "item"), oracle = lw_field(table, "oracle");
  const int n = Rf_length(item), *items = lw_as_positions(item, n_items);
  lw_require(n > 0 && Rf_length(oracle) == n, "an item and oracle per label");
  for (int j = 1; j < n; j++)
    lw_require(items[j] >= items[j - 1], "labels sorted by item");
  return lw_label_table_new(n, n_items, n_oracles, items,
                            lw_as_positions(oracle, n_oracles),
                            lw_as_doubles(lw_field(table, "value"), n));
}

SEXP oracle_links(SEXP table) {
  const lw_label_table t = lw_as_label_table(table);
  const char *names[] = {"group", "original", ""};
  SEXP out = PROTECT(Rf_mkNamed(VECSXP, names));
  int *group = lw_put_ints(out, "group", t.n_oracles);
  int *original = lw_put_ints(out, "original", t.n_oracles);
  lw_oracle_groups(&t, group);
  lw_find_copies(&t, original);
  for (int k = 0; k < t.n_oracles; k++) {
    group[k]++;
    original[k]++;
  }
  UNPROTECT(1);
  return out;
}

SEXP others_mean(SEXP table, SEXP weight) {
  const lw_label_table t = lw_as_label_table(table);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, t.n_labels));
  lw_others_mean(&t, lw_as_doubles(weight, t.n_labels), REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP oracle_medians(SEXP table, SEXP value) {
  const lw_label_table t = lw_as_label_table(table);
  SEXP out = PROTECT(Rf_allocVector(REALSXP, t.n_oracles));
  lw_oracle_medians(&t, lw_as_doubles(value, t.n_labels), REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP group_moments(SEXP group, SEXP count, SEXP first, SEXP second) {
  const int n = Rf_length(group), n_groups = Rf_asInteger(count);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, LW_N_MOMENTS, n_groups));
  lw_group_moments(lw_as_positions(group, n_groups), n, n_groups,
                   lw_as_doubles(first, n), lw_as_doubles(second, n),
                   REAL(out));
  UNPROTECT(1);
  return out;
}

SEXP label_spread(SEXP value) {
  const int n = Rf_length(value);
  lw_require(n > 0, "a label");
  return Rf_ScalarReal(lw_label_spread(lw_as_doubles(value, n), n));
}
