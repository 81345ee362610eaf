#include "item/shapes.h"

/* The normal law counts as this many items. Further steps would only sharpen
 * the humps beyond what noisy estimates can show. */
#define NORMAL_ITEMS 2.0
#define STEPS 60

/* share[n_nodes] is the items' mean posterior under `law`. Leaves in work[n]
 * one over n times their likelihoods. */
static void posterior(lw_matrix likelihood, const double *law, double *work,
                      double *share) {
  lw_times(likelihood, law, work);
  for (int i = 0; i < likelihood.n; i++)
    work[i] = 1 / (work[i] * likelihood.n);
  lw_cross(likelihood, work, share);
  for (int j = 0; j < likelihood.p; j++)
    share[j] *= law[j];
}

static void fit_group(const lw_shapes *s, int first, int n, double *moved,
                      double *gain) {
  const int p = s->n_nodes, g = s->group[first];
  const double blur = lw_square(s->node[1] - s->node[0]) / 4;
  double *cell = lw_doubles(lw_at(0, p, n)), *work = lw_doubles(n), total = 0;
  double *normal = lw_doubles(p), *law = lw_doubles(p), *share = lw_doubles(p);
  for (int j = 0; j < p; j++) {
    total += normal[j] =
        exp(-lw_square(s->node[j]) / (2 * s->spread[g] + blur));
    for (int i = 0; i < n; i++) {
      const double value =
          lw_clamp(s->value[first + i], s->node[0], s->node[p - 1]);
      cell[lw_at(i, j, n)] = exp(-lw_square(value - s->node[j]) /
                                 (2 * (s->var[first + i] + blur)));
    }
  }
  for (int j = 0; j < p; j++)
    law[j] = normal[j] = normal[j] / total + 1e-100;
  for (int step = 0; step <= STEPS; step++) {
    posterior((lw_matrix){cell, n, p}, law, work, share);
    const int sign = (step == STEPS) - (step == 0);
    for (int i = 0; i < n && sign != 0; i++)
      gain[g] -= sign * log(work[i]);
    for (int j = 0; j < p; j++) {
      moved[lw_at(g, j, s->n_groups)] += sign * share[j];
      law[j] = (n * share[j] + NORMAL_ITEMS * normal[j]) / (n + NORMAL_ITEMS);
    }
  }
}

void lw_fit_shapes(const lw_shapes *s, double *moved, double *gain) {
  lw_fill(moved, lw_at(0, s->n_nodes, s->n_groups), 0);
  lw_fill(gain, s->n_groups, 0);
  for (int first = 0, last = 0; first < s->n; first = last) {
    const void *mark = lw_mark();
    while (last < s->n && s->group[last] == s->group[first])
      last++;
    fit_group(s, first, last - first, moved, gain);
    lw_release(mark);
    lw_check_interrupt();
  }
}
