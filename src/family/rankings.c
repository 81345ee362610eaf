#include "family/rankings.h"

#include "oracle/table.h"

/* One oracle's games with one item. */
typedef struct {
  double pull, information, pull_squares, information_squares;
} view;

/* Each game twice, in the order of the oracles: its place is 2 g for its first
 * item, and 2 g + 1 for its second. Fills of[2 n_games] with the number of its
 * view, and item[] with each view's. Returns the number of views. */
static int number_views(const lw_league *l, int *of, int *item) {
  const int *start = lw_group_starts(l->oracle, l->n_games, l->n_oracles);
  const int *game = lw_by_group(l->oracle, l->n_games, l->n_oracles, start);
  int *latest = lw_ints(l->n_items), count = 0;
  for (int k = 0; k < l->n_oracles; k++) {
    const int before = count;
    for (int at = 2 * start[k]; at < 2 * start[k + 1]; at++) {
      const int g = game[at / 2], i = (at % 2 ? l->second : l->first)[g];
      if (latest[i] <= before) {
        item[count++] = i;
        latest[i] = count;
      }
      of[2 * g + at % 2] = latest[i] - 1;
    }
  }
  return count;
}

/* The fit takes from each view its share in its item's information, so one
 * oracle alone shows nothing. A reading's noise is at most its two views'. */
static double view_variance(const view *views, const int *item, int count,
                            const double *total) {
  double excess = 0, expected = 1;
  for (int v = 0; v < count; v++) {
    const view *own = views + v;
    const double left = 1 - own->information / total[item[v]];
    const double pairs = lw_square(own->information) - own->information_squares;
    excess += left * (lw_square(own->pull) - own->pull_squares +
                      pairs / total[item[v]]);
    expected += left * left * pairs;
  }
  return lw_clamp(excess / expected, 0, 0.5);
}

void lw_discount_views(const lw_league *league, const double *pull,
                       const double *information, double *weight) {
  const void *mark = lw_mark();
  const int n = 2 * league->n_games;
  int *of = lw_ints(n), *item = lw_ints(n);
  const int count = number_views(league, of, item);
  view *views = lw_structs(count, sizeof(view));
  double *total = lw_filled(league->n_items, 1e-9);
  for (int at = 0; at < n; at++) {
    view *own = views + of[at];
    own->pull += at % 2 ? -pull[at / 2] : pull[at / 2];
    own->information += information[at / 2];
    own->pull_squares += lw_square(pull[at / 2]);
    own->information_squares += lw_square(information[at / 2]);
    total[item[of[at]]] += information[at / 2];
  }
  const double var = view_variance(views, item, count, total);
  for (int at = 0; at < n; at += 2) {
    const double others =
        (views[of[at]].information + views[of[at + 1]].information) / 2 -
        information[at / 2];
    weight[at / 2] /= 1 + var * others;
  }
  lw_release(mark);
}
