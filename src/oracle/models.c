#include "oracle/models.h"

#include <Rmath.h>

/* An oracle's items may vary this many times less than the others' do. */
#define NARROWER 2.0

/* A measurement is as likely as a model, if its variance about the regression
 * is this share of the other oracles'. */
#define CLOSEST 1e-3

typedef struct {
  double count, squares;  /* of residuals */
  double pairs, products; /* of two oracles' residuals on one item */
} sums;

/* Residuals count as at most three sds of those on shared items. */
static double residual_limit(const lw_label_table *table, const double *clean) {
  double squares = 0, count = 1e-9;
  for (int j = 0; j < table->n_labels; j++)
    if (lw_item_count(table, table->item[j]) > 1) {
      squares += clean[j] * lw_square(table->value[j]);
      count += clean[j];
    }
  return 3 * sqrt(squares / count);
}

/* Adds item i to each of its oracles' sums. by_group has room for every group.
 */
static void add_item(const lw_label_table *table, const double *clean,
                     const int *group, int i, double limit, sums *by_group,
                     sums *own) {
  const int first = table->item_start[i], last = table->item_start[i + 1];
  sums all = {0};
  for (int j = first; j < last; j++)
    by_group[group[table->oracle[j]]] = all;
  for (int j = first; j < last; j++) {
    const int g = group[table->oracle[j]];
    const double r = clean[j] * lw_clamp(table->value[j], -limit, limit);
    all.pairs += clean[j];
    all.products += r;
    by_group[g].pairs += clean[j];
    by_group[g].products += r;
  }
  for (int j = first; j < last; j++) {
    const int k = table->oracle[j], g = group[k];
    const double r = lw_clamp(table->value[j], -limit, limit), w = clean[j];
    own[k].count += w;
    own[k].squares += w * r * r;
    own[k].pairs += w * (all.pairs - (g > 0 ? by_group[g].pairs : w));
    own[k].products +=
        w * r * (all.products - (g > 0 ? by_group[g].products : w * r));
  }
}

void lw_unseen_variances(const lw_label_table *table, const double *clean,
                         const int *group, double *out) {
  const int n = table->n_oracles;
  const double limit = residual_limit(table, clean);
  sums *own = lw_structs(n, sizeof(sums)), all = {0};
  sums *by_group = lw_structs(n + 1, sizeof(sums));
  for (int i = 0; i < table->n_items; i++)
    add_item(table, clean, group, i, limit, by_group, own);
  for (int k = 0; k < n; k++) {
    all.count += own[k].count;
    all.squares += own[k].squares;
    all.pairs += own[k].pairs / 2;
    all.products += own[k].products / 2;
  }
  for (int k = 0; k < n; k++) {
    const double most =
        (own[k].squares + 1e-12) / qchisq(0.01, own[k].count + 0.1, 1, 0);
    const double others =
        (all.squares - own[k].squares) / (all.count - own[k].count + 1e-3);
    /* Before any other two oracles share an item, only the prior can tell. */
    const double prior =
        others / (1 + lw_square(most / (CLOSEST * others + 1e-300)));
    /* Their products count as far as they exceed chance. */
    const double pairs = lw_max(all.pairs - own[k].pairs, 0);
    const double products =
        all.products - own[k].products - others * sqrt(pairs);
    const double agreed = (lw_max(products, 0) + prior) / (pairs + 1);
    out[k] = lw_max(agreed - NARROWER * most, 0);
  }
}
