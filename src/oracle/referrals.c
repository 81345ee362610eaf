/* A second marker may be called in by a low mark, and a third by a dispute.
 * Being labelled by such a referee says nothing that the item's other labels
 * have not said, and a load would count those labels twice. */
#include "oracle/table.h"

/* A referee gives this share of its labels on top of the usual number, which is
 * the least that this share of the items do not exceed. */
#define ON_TOP 0.9
#define USUAL_ITEMS 0.2

/* Referees regain their loads as the disorder goes from the first to the second
 * of these. Referrals that follow the true value, seen through ordinary noise,
 * have more than the second. */
static const double disorders[2] = {0.1, 0.3};

/* Sorted by `key`, how often a referred item lies next to one that is not, over
 * how often it would by chance. A rule needs up to two such borders. */
static double disorder(const double *key, const double *referred, int n) {
  const int *order = lw_order(key, n);
  double borders = -2, all = 0, before = 0;
  for (int from = 0, to = 0; from < n; from = to) {
    double count = 0;
    for (; to < n && key[order[to]] <= key[order[from]] + 1e-9; to++)
      count += referred[order[to]];
    const double share = count / (to - from);
    borders += 2 * count * (1 - share) +
               (from > 0) * (share * (1 - before) + before * (1 - share));
    before = share;
    all += count;
  }
  return (lw_max(borders, 0) + 0.3) / (2 * all * (1 - all / n) + 1e-9);
}

static bool *find_referees(const lw_label_table *table) {
  double *count = lw_doubles(table->n_items),
         *above = lw_doubles(table->n_oracles);
  bool *referee = lw_structs(table->n_oracles, sizeof(bool));
  for (int i = 0; i < table->n_items; i++)
    count[i] = lw_item_count(table, i);
  const double usual =
      lw_kth(count, table->n_items, (int)(USUAL_ITEMS * table->n_items));
  for (int j = 0; j < table->n_labels; j++)
    above[table->oracle[j]] += count[table->item[j]] > usual;
  for (int k = 0; k < table->n_oracles; k++)
    referee[k] = above[k] >= ON_TOP * lw_oracle_count(table, k);
  return referee;
}

void lw_find_carriers(const lw_label_table *table, double *carries) {
  const int n = table->n_items;
  const bool *referee = find_referees(table);
  double *level = lw_doubles(n), *dispute = lw_doubles(n);
  double *referred = lw_doubles(n), first_labels[2] = {0}, items[2] = {0};
  for (int i = 0; i < n; i++) {
    double low = INFINITY, high = -INFINITY, count = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      if (referee[table->oracle[j]]) {
        referred[i] = 1;
        continue;
      }
      level[i] += (table->value[j] - level[i]) / ++count;
      low = lw_min(low, table->value[j]);
      high = lw_max(high, table->value[j]);
    }
    dispute[i] = lw_max(high - low, 0);
    first_labels[referred[i] > 0] += count;
    items[referred[i] > 0]++;
  }
  lw_fill(carries, table->n_oracles, 1);
  if (items[0] == 0 || items[1] == 0)
    return;
  /* Oracles who take the place of others were chosen before any label. */
  const double replaced =
      lw_max(first_labels[0] / items[0] - first_labels[1] / items[1], 0);
  const double mixed = replaced + lw_min(disorder(level, referred, n),
                                         disorder(dispute, referred, n));
  for (int k = 0; k < table->n_oracles; k++)
    if (referee[k])
      carries[k] = 1 - lw_fade(mixed, disorders[0], disorders[1]);
}
