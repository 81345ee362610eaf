#include "papers/p_alice.h"

/* The powers, in hundredths: every tenth, and all from 40 to 60. */
static int next_power(int power) {
  return power + (power >= 40 && power < 60 ? 1 : 10);
}

/* Each open row arrives at a rate of its leverage to the power, and the first
 * `count` arrivals are drawn. */
static void draw_distinct(const lw_alice_pool *pool, const double *rate,
                          int count, int *rows) {
  const int n = pool->x.n;
  double *time = lw_doubles(n), *early = lw_doubles(n);
  int *row = lw_ints(n), found = 0;
  for (int i = 0; i < n; i++)
    time[i] = pool->closed[i] ? INFINITY : pool->exponential() / rate[i];
  const double last = lw_kth(time, n, count - 1);
  for (int i = 0; i < n; i++)
    if (time[i] <= last) {
      early[found] = time[i];
      row[found++] = i;
    }
  const int *order = lw_order(early, found);
  for (int k = 0; k < count; k++)
    rows[k] = row[order[k]];
}

static void draw_with_repeats(const lw_alice_pool *pool, const double *rate,
                              int count, int *rows) {
  double *reached = lw_doubles(pool->x.n), total = 0;
  for (int i = 0; i < pool->x.n; i++)
    reached[i] = total += pool->closed[i] ? 0 : rate[i];
  for (int k = 0; k < count; k++) {
    const double target = total * exp(-pool->exponential());
    int low = 0, high = pool->x.n - 1;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (reached[middle] < target)
        low = middle + 1;
      else
        high = middle;
    }
    rows[k] = low;
  }
}

/* tr(L L') with L = (X'WX)^-1 X'W: the variance of importance-weighted least
 * squares on the whitened rows X, averaged over the pool. A trace of ridge
 * leaves out the directions that they lack. */
static double variance(const lw_alice_pool *pool, const int *rows,
                       const double *weight, int n) {
  const int p = pool->map.p;
  double *whitened = lw_doubles(lw_at(0, p, n)), *norm = lw_doubles(n),
         *gram = lw_doubles(lw_at(0, p, p)), trace = 0, sum = 0;
  lw_product(lw_rows(pool->x, rows, n), pool->map, whitened);
  const lw_matrix x = {whitened, n, p};
  double *workspace = lw_tall_workspace(x);
  lw_gram(x, weight, workspace, gram);
  for (int j = 0; j < p; j++)
    trace += gram[lw_at(j, j, p)];
  for (int j = 0; j < p; j++)
    gram[lw_at(j, j, p)] += 1e-13 * (trace > 0 ? trace : 1);
  if (!lw_cholesky(gram, p))
    return INFINITY;
  double *inverse = lw_doubles(lw_at(0, p, p));
  lw_cholesky_inverse(gram, p, inverse);
  lw_add_mapped_norms(x, (lw_matrix){inverse, p, p}, workspace, norm);
  for (int i = 0; i < n; i++)
    sum += lw_square(weight[i]) * norm[i];
  return sum;
}

void lw_p_alice(const lw_alice_pool *pool, int count, int *picks,
                double *weights) {
  const int n = pool->x.n, all = count + pool->n_labelled;
  double *leverage = lw_doubles(n), *rate = lw_doubles(n),
         *weight = lw_doubles(all), least = INFINITY;
  int *rows = lw_ints(all);
  lw_add_mapped_norms(pool->x, pool->map, lw_tall_workspace(pool->x), leverage);
  for (int k = 0; k < pool->n_labelled; k++)
    rows[count + k] = pool->labelled[k];
  for (int power = 0; power <= 100 && all > 0; power = next_power(power)) {
    const void *mark = lw_mark();
    for (int i = 0; i < n; i++)
      rate[i] = pow(lw_max(leverage[i], 1e-12), power / 100.0);
    if (count > 0)
      (pool->replace ? draw_with_repeats : draw_distinct)(pool, rate, count,
                                                          rows);
    double mean = 0;
    for (int k = 0; k < all; k++)
      mean += 1 / rate[rows[k]] / all;
    for (int k = 0; k < all; k++)
      weight[k] = 1 / rate[rows[k]] / mean;
    const double found =
        pool->map.p > 0 ? variance(pool, rows, weight, all) : 0;
    if (power == 0 || found < least) {
      least = found;
      lw_copy(weight, all, weights);
      for (int k = 0; k < count; k++)
        picks[k] = rows[k];
    }
    lw_release(mark);
    lw_check_interrupt();
  }
}
