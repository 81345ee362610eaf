#include "oracle/teams.h"

#include "numeric/tiles.h"

/* A team is never held below this size. */
#define LEAST_TEAM 6

/* An item with more labels than this hardly ties any two of its oracles. */
#define MOST_NEIGHBOURS 32

typedef struct {
  const lw_label_table *table;
  int *team, count, placed;
  double *link; /* n_oracles: how much it shares with the growing team */
  int *met, n_met;
  const double *standing; /* n_oracles: lower comes first */
} growth;

static void seat_oracle(growth *s, int k) {
  const lw_label_table *table = s->table;
  s->team[k] = s->count;
  s->placed++;
  for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1]; at++) {
    const int i = table->item[table->by_oracle[at]];
    const int n = lw_item_count(table, i), first = table->item_start[i];
    for (int j = first; j < first + n && n <= MOST_NEIGHBOURS; j++) {
      const int other = table->oracle[j];
      if (s->team[other] >= 0)
        continue;
      if (s->link[other] == 0)
        s->met[s->n_met++] = other;
      s->link[other] += 1.0 / n;
    }
  }
}

/* The free oracle with the most in common with the team; -1 if there is none.
 */
static int closest(const growth *s) {
  int best = -1;
  for (int at = 0; at < s->n_met; at++) {
    const int k = s->met[at];
    if (s->team[k] >= 0)
      continue;
    const double gain = best < 0 ? 1 : s->link[k] - s->link[best];
    if (gain > 1e-9 || (gain > -1e-9 && s->standing[k] < s->standing[best]))
      best = k;
  }
  return best;
}

/* The busiest oracles come first. Their labels break ties, so that the teams do
 * not depend on the order of the oracles. */
static const double *standings(const lw_label_table *table) {
  double *standing = lw_doubles(table->n_oracles);
  for (int j = 0; j < table->n_labels; j++) {
    const int k = table->oracle[j];
    const double size = lw_square(table->value[j]);
    standing[k] -= 1 + size / (1 + size) / lw_oracle_count(table, k);
  }
  return standing;
}

int lw_team_limit(const lw_label_table *table, int panel) {
  const double work = lw_max(pow(panel, 3), 2.0 * table->n_labels);
  return lw_imin(lw_imax((int)sqrt(work / table->n_oracles), LEAST_TEAM),
                 table->n_oracles);
}

const int *lw_find_teams(const lw_label_table *table, int most) {
  const int n = table->n_oracles;
  growth s = {.table = table, .team = lw_ints(n)};
  if (most >= n)
    return s.team;
  const void *mark = lw_mark();
  s.link = lw_doubles(n);
  s.met = lw_ints(n);
  s.standing = standings(table);
  const int *order = lw_order(s.standing, n);
  for (int k = 0; k < n; k++)
    s.team[k] = -1;
  for (int next = 0; s.placed < n; s.count++) {
    const int first = s.placed;
    while (s.placed < lw_imin(first + most, n)) {
      int k = closest(&s);
      /* A team that is half full takes no strangers, who might not all fit. */
      if (k < 0 && 2 * (s.placed - first) > most && n - first > most)
        break;
      for (; k < 0; next++)
        k = s.team[order[next]] < 0 ? order[next] : -1;
      seat_oracle(&s, k);
    }
    while (s.n_met > 0)
      s.link[s.met[--s.n_met]] = 0;
  }
  lw_release(mark);
  return s.team;
}

lw_teams lw_seat_teams(const int *team, int n_oracles) {
  lw_teams teams = {.team = team,
                    .seat = lw_ints(n_oracles),
                    .start = lw_ints((ptrdiff_t)n_oracles + 1),
                    .member = lw_ints(n_oracles)};
  for (int k = 0; k < n_oracles; k++) {
    teams.seat[k] = teams.start[team[k] + 1]++;
    teams.count = lw_imax(teams.count, team[k] + 1);
    teams.most = lw_imax(teams.most, teams.seat[k] + 1);
  }
  for (int g = 0; g < teams.count; g++)
    teams.start[g + 1] += teams.start[g];
  for (int k = 0; k < n_oracles; k++)
    teams.member[teams.start[team[k]] + teams.seat[k]] = k;
  return teams;
}

const int *lw_earlier_of_team(const lw_label_table *table, const int *team,
                              int count) {
  int *earlier = lw_ints(table->n_labels), *after_latest = lw_ints(count);
  for (int j = 0; j < table->n_labels; j++) {
    const int g = team[table->oracle[j]], latest = after_latest[g] - 1;
    earlier[j] = latest >= table->item_start[table->item[j]] ? latest : -1;
    after_latest[g] = j + 1;
  }
  return earlier;
}

/* out[n_oracles] = the covariance, before any average is taken off, times x. */
static void times_cells(const lw_team_covariance *c, const double *x,
                        double *out) {
  const void *mark = lw_mark();
  double *seated = lw_doubles(lw_at(0, c->n_teams, c->most));
  for (int k = 0; k < c->n_oracles; k++)
    seated[lw_at(c->seat[k], c->team[k], c->most)] = x[k];
  for (int k = 0; k < c->n_oracles; k++)
    out[k] = lw_dot(c->cell + lw_at(0, k, c->most),
                    seated + lw_at(0, c->team[k], c->most), c->most);
  lw_release(mark);
}

void lw_set_variances(const lw_team_covariance *c, const lw_label_table *sets,
                      double *out) {
  const void *mark = lw_mark();
  double *with_average = lw_doubles(c->n_oracles);
  times_cells(c, c->share, with_average);
  lw_fill(out, sets->n_items, lw_dot(c->share, with_average, c->n_oracles));
  const int *earlier = lw_earlier_of_team(sets, c->team, c->n_teams);
  for (int j = 0; j < sets->n_labels; j++) {
    const int k = sets->oracle[j];
    const double *cell = c->cell + lw_at(0, k, c->most);
    double sum = sets->value[j] * cell[c->seat[k]] / 2 - with_average[k];
    for (int l = earlier[j]; l >= 0; l = earlier[l])
      sum += sets->value[l] * cell[c->seat[sets->oracle[l]]];
    out[sets->item[j]] += 2 * sets->value[j] * sum;
  }
  lw_release(mark);
}

void lw_add_set_covariance(const lw_team_covariance *c, const double *weights,
                           int p, double *out) {
  const void *mark = lw_mark();
  const int n = c->n_oracles;
  double *mapped = lw_doubles(n);
  for (int a = 0; a < p; a++) {
    times_cells(c, weights + lw_at(0, a, n), mapped);
    for (int b = 0; b < p; b++)
      out[lw_at(b, a, p)] += lw_dot(weights + lw_at(0, b, n), mapped, n);
  }
  lw_release(mark);
}
