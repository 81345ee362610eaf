#include "oracle/table.h"

int *lw_group_starts(const int *group, int n, int n_groups) {
  int *start = lw_ints((ptrdiff_t)n_groups + 1);
  for (int j = 0; j < n; j++)
    start[group[j] + 1]++;
  for (int k = 0; k < n_groups; k++)
    start[k + 1] += start[k];
  return start;
}

int *lw_by_group(const int *group, int n, int n_groups, const int *start) {
  int *sorted = lw_ints(n), *placed = lw_ints(n_groups);
  for (int j = 0; j < n; j++)
    sorted[start[group[j]] + placed[group[j]]++] = j;
  return sorted;
}

lw_label_table lw_label_table_new(int n_labels, int n_items, int n_oracles,
                                  const int *item, const int *oracle,
                                  const double *value) {
  const int *item_start = lw_group_starts(item, n_labels, n_items);
  const int *oracle_start = lw_group_starts(oracle, n_labels, n_oracles);
  const int *by_oracle = lw_by_group(oracle, n_labels, n_oracles, oracle_start);
  int most = 0;
  for (int i = 0; i < n_items; i++)
    most = lw_imax(most, item_start[i + 1] - item_start[i]);
  return (lw_label_table){n_labels, n_items,    n_oracles,    item,      oracle,
                          value,    item_start, oracle_start, by_oracle, most};
}

void lw_others_mean(const lw_label_table *table, const double *weight,
                    double *out) {
  double *own_weight = lw_doubles(table->n_oracles);
  double *own_sum = lw_doubles(table->n_oracles);
  for (int i = 0; i < table->n_items; i++) {
    const int first = table->item_start[i], last = table->item_start[i + 1];
    double total = 0, sum = 0;
    for (int j = first; j < last; j++) {
      total += weight[j];
      sum += weight[j] * table->value[j];
      own_weight[table->oracle[j]] += weight[j];
      own_sum[table->oracle[j]] += weight[j] * table->value[j];
    }
    for (int j = first; j < last; j++) {
      const int k = table->oracle[j];
      const double rest = total - own_weight[k];
      out[j] = rest > 1e-13 * total ? (sum - own_sum[k]) / rest : NAN;
    }
    for (int j = first; j < last; j++)
      own_weight[table->oracle[j]] = own_sum[table->oracle[j]] = 0;
  }
}

static int find_root(int *parent, int k) {
  while (parent[k] != k) {
    parent[k] = parent[parent[k]];
    k = parent[k];
  }
  return k;
}

void lw_oracle_groups(const lw_label_table *table, int *group) {
  for (int k = 0; k < table->n_oracles; k++)
    group[k] = k;
  for (int j = 1; j < table->n_labels; j++)
    if (table->item[j] == table->item[j - 1]) {
      const int a = find_root(group, table->oracle[j]);
      const int b = find_root(group, table->oracle[j - 1]);
      group[lw_imax(a, b)] = lw_imin(a, b);
    }
  for (int k = 0; k < table->n_oracles; k++)
    group[k] = find_root(group, k);
}

/* How oracle k's labels compare with those of each oracle below `limit`.
 * Repeats are compared in order, first with first. */
typedef struct {
  int *shared, *differ, *seen_at, *repeat, *met, n_met, visits;
} comparison;

static void compare_oracle(const lw_label_table *table, int k, int limit,
                           comparison *c) {
  lw_check_interrupt();
  for (int m = 0; m < c->n_met; m++)
    c->shared[c->met[m]] = c->differ[c->met[m]] = 0;
  c->n_met = 0;
  int alive = 0, own_repeat = 0;
  for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1]; at++) {
    const int j = table->by_oracle[at], i = table->item[j];
    const bool again = at > table->oracle_start[k] &&
                       table->item[table->by_oracle[at - 1]] == i;
    c->visits++;
    own_repeat = again ? own_repeat + 1 : 0;
    for (int l = table->item_start[i]; l < table->item_start[i + 1]; l++) {
      const int other = table->oracle[l];
      c->repeat[other] =
          c->seen_at[other] == c->visits ? c->repeat[other] + 1 : 0;
      c->seen_at[other] = c->visits;
      if (other >= limit || other == k || c->repeat[other] != own_repeat)
        continue;
      if (c->shared[other]++ == 0) {
        c->met[c->n_met++] = other;
        alive++;
      }
      if (table->value[l] != table->value[j] && c->differ[other]++ == 0)
        alive--;
    }
    if (alive == 0 && c->n_met == limit)
      break; /* it has differed from every one */
  }
}

/* How often any two labels are the same. */
static double tie_chance(const lw_label_table *table) {
  const int count = lw_imin(table->n_labels, 2000);
  double *value = lw_doubles(count), chance = 0;
  for (int j = 0; j < count; j++)
    value[j] = table->value[(ptrdiff_t)j * table->n_labels / count];
  const int *order = lw_order(value, count);
  for (int j = 0, run = 0; j < count; j++) {
    run = j > 0 && value[order[j]] == value[order[j - 1]] ? run + 1 : 0;
    chance += 2.0 * run / count / (count - 1 + 1e-9);
  }
  return chance;
}

/* How often oracle k ties with the nearest oracle that is no copy of it. */
static double nearest_ties(const lw_label_table *table, int k, comparison *c) {
  double most = 0;
  compare_oracle(table, k, table->n_oracles, c);
  for (const int *other = c->met; other < c->met + c->n_met; other++)
    if (c->differ[*other] > 0)
      most = lw_max(most, (c->shared[*other] - c->differ[*other] + 0.5) /
                              (c->shared[*other] + 2));
  return most;
}

/* Whether any of so many `pairs` would hardly tie `count` times by chance. Two
 * good oracles tie more often than either does with a third: hence the root. */
static bool beyond_chance(double ties, int count, double pairs) {
  return pairs * pow(ties, count / 2.0) < 0.01;
}

void lw_find_copies(const lw_label_table *table, int *original) {
  const int n = table->n_oracles;
  comparison c = {lw_ints(n), lw_ints(n), lw_ints(n), lw_ints(n),
                  lw_ints(n), 0,          0};
  int *agreed = lw_ints(n);
  double pairs = 0;
  for (int k = 0; k < n; k++) {
    compare_oracle(table, k, k, &c);
    original[k] = k;
    for (const int *other = c.met; other < c.met + c.n_met; other++)
      if (c.differ[*other] == 0 && c.shared[*other] > agreed[k]) {
        agreed[k] = c.shared[*other];
        original[k] = *other;
      }
    pairs += c.n_met;
  }
  const double ties = tie_chance(table);
  for (int k = 0; k < n; k++) {
    const int other = original[k];
    const bool copied =
        other != k && beyond_chance(ties, agreed[k], pairs) &&
        beyond_chance(nearest_ties(table, k, &c), agreed[k], pairs) &&
        beyond_chance(nearest_ties(table, other, &c), agreed[k], pairs);
    original[k] = copied ? original[other] : k;
  }
}

void lw_group_moments(const int *group, int n, int n_groups, const double *a,
                      const double *b, double *out) {
  lw_fill(out, (ptrdiff_t)LW_N_MOMENTS * n_groups, 0);
  for (int j = 0; j < n; j++) {
    if (isnan(a[j]) || isnan(b[j]))
      continue;
    double *own = out + lw_at(0, group[j], LW_N_MOMENTS);
    const double step_a = a[j] - own[1], step_b = b[j] - own[2];
    own[0]++;
    own[1] += step_a / own[0];
    own[2] += step_b / own[0];
    own[3] += step_a * (a[j] - own[1]);
    own[4] += step_b * (b[j] - own[2]);
    own[5] += step_a * (b[j] - own[2]);
  }
}
