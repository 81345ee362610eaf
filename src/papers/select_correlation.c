/* With S = Z'Z over the rows chosen so far and R the pool's second moments,
 * step j of eq. 4 minimises |z|^4 + 2 z'Sz - 2 j z'Rz. Each row keeps its
 * `cost`, the first two terms, and its `drift`, z'Rz.
 *
 * A pick only raises the costs, so a stale cost is a lower bound. Picks are
 * held back and applied to the pool together; meanwhile only the few rows whose
 * bound could win are brought up to date. The picks are those of eq. 4. */
#include "papers/select_correlation.h"

#define MOST_HELD 16

typedef struct {
  lw_matrix x, map;
  double *cost, *drift;
  double *held; /* p x n_held: a pick adds (x_i'column)^2 to each cost */
  int n_held;
  double *row, *mapped, *workspace;
} matcher;

/* out[p] = sqrt(scale) T T' (row i of A) */
static void direction(const matcher *m, lw_matrix a, int i, double scale,
                      double *out) {
  lw_row(a, i, m->row);
  lw_cross(m->map, m->row, m->mapped);
  for (int j = 0; j < m->map.p; j++)
    m->mapped[j] *= sqrt(scale);
  lw_times(m->map, m->mapped, out);
}

/* out[n] += scale |A T z|^2, for A with p columns. */
static void add_moment_norms(const matcher *m, lw_matrix a, double scale,
                             double *out) {
  const int p = m->x.p;
  double *map = lw_doubles((ptrdiff_t)p * a.n);
  for (int k = 0; k < a.n; k++)
    direction(m, a, k, scale, map + lw_at(0, k, p));
  lw_add_mapped_norms(m->x, (lw_matrix){map, p, a.n}, m->workspace, out);
}

static void apply_held(matcher *m) {
  lw_add_mapped_norms(m->x, (lw_matrix){m->held, m->x.p, m->n_held},
                      m->workspace, m->cost);
  m->n_held = 0;
}

/* Counts in `updated` the rows that it had to look at. */
static int best_row(const matcher *m, double step, const int *closed,
                    int *updated) {
  const int p = m->x.p;
  double least = INFINITY;
  int best = -1;
  for (int i = 0; i < m->x.n; i++) {
    double score = m->cost[i] - 2 * step * m->drift[i];
    if ((score >= least && best >= 0) || closed[i])
      continue;
    lw_row(m->x, i, m->row);
    for (int k = m->n_held - 1; k >= 0 && score < least; k--)
      score += lw_square(lw_dot(m->row, m->held + lw_at(0, k, p), p));
    (*updated)++;
    if (score < least || best < 0) {
      least = score;
      best = i;
    }
  }
  return best;
}

void lw_select_correlation(lw_matrix x, lw_matrix map, lw_matrix root,
                           const int *labelled, int n_labelled, int *closed,
                           bool replace, int count, int *picks) {
  matcher m = {x,
               map,
               lw_doubles(x.n),
               lw_doubles(x.n),
               lw_doubles((ptrdiff_t)x.p * MOST_HELD),
               0,
               lw_doubles(x.p),
               lw_doubles(map.p),
               lw_tall_workspace(x)};
  lw_add_mapped_norms(x, map, m.workspace, m.cost);
  for (int i = 0; i < x.n; i++)
    m.cost[i] *= m.cost[i];
  add_moment_norms(&m, root, 1, m.drift);
  if (n_labelled > 0) {
    double *factor = lw_doubles((ptrdiff_t)x.p * x.p);
    lw_triangular_factor(lw_rows(x, labelled, n_labelled), factor);
    add_moment_norms(&m, (lw_matrix){factor, x.p, x.p}, 2, m.cost);
  }
  for (int k = 0; k < count; k++) {
    int updated = 0;
    picks[k] = best_row(&m, n_labelled + k + 1, closed, &updated);
    closed[picks[k]] = !replace;
    direction(&m, x, picks[k], 2, m.held + lw_at(0, m.n_held++, x.p));
    if (m.n_held == MOST_HELD || updated > x.n / 200)
      apply_held(&m);
    lw_check_interrupt();
  }
}
