/* With S = Z'Z over the rows chosen so far and R the pool's second moments,
 * step j of eq. 4 minimises |z|^4 + 2 z'Sz - 2 j z'Rz. Each row keeps its
 * `cost`, the first two terms, and its `drift`, z'Rz. */
#include "select_correlation.h"

typedef struct {
  lw_matrix x, map;
  double *cost, *drift, *row, *mapped, *direction, *product;
} matcher;

/* out[n] = |A T z|^2, for A with p columns. */
static void moment_norms(const matcher *m, lw_matrix a, double *out) {
  const int p = m->x.p;
  double *map = lw_doubles((ptrdiff_t)p * a.n);
  for (int k = 0; k < a.n; k++) {
    lw_row(a, k, m->row);
    lw_cross(m->map, m->row, m->mapped);
    lw_times(m->map, m->mapped, map + lw_at(0, k, p));
  }
  lw_mapped_norms(m->x, (lw_matrix){map, p, a.n}, out);
}

static void absorb(const matcher *m, int chosen) {
  lw_row(m->x, chosen, m->row);
  lw_cross(m->map, m->row, m->mapped);
  lw_times(m->map, m->mapped, m->direction);
  lw_times(m->x, m->direction, m->product);
  for (int i = 0; i < m->x.n; i++)
    m->cost[i] += 2 * lw_square(m->product[i]);
}

void lw_select_correlation(lw_matrix x, lw_matrix map, lw_matrix root,
                           const int *labelled, int n_labelled, int *closed,
                           int count, int *picks) {
  const matcher m = {x,
                     map,
                     lw_doubles(x.n),
                     lw_doubles(x.n),
                     lw_doubles(x.p),
                     lw_doubles(map.p),
                     lw_doubles(x.p),
                     lw_doubles(x.n)};
  lw_mapped_norms(x, map, m.cost);
  moment_norms(&m, root, m.drift);
  if (n_labelled > 0) {
    double *factor = lw_doubles((ptrdiff_t)x.p * x.p);
    lw_triangular_factor(lw_rows(x, labelled, n_labelled), factor);
    moment_norms(&m, (lw_matrix){factor, x.p, x.p}, m.product);
  }
  for (int i = 0; i < x.n; i++)
    m.cost[i] = lw_square(m.cost[i]) + 2 * m.product[i];
  for (int k = 0; k < count; k++) {
    const double step = n_labelled + k + 1;
    double least = INFINITY;
    int best = -1;
    for (int i = 0; i < x.n; i++) {
      const double score = m.cost[i] - 2 * step * m.drift[i];
      if ((score < least || best < 0) && !closed[i]) {
        least = score;
        best = i;
      }
    }
    picks[k] = best;
    closed[best] = 1;
    absorb(&m, best);
    lw_check_interrupt();
  }
}
