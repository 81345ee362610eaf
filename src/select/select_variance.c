#include "select/select_variance.h"

typedef struct {
  lw_matrix candidates;
  lw_curve_kernel kernel;
  int n_reference, done;
  double *cross;    /* candidates x references: their covariance so far */
  double *variance; /* candidates */
  double *gain;     /* candidates: the row's sum of squares in `cross` */
  double *factor;   /* candidates x done: what the labels have explained */
  double *row;      /* scratch */
  double total;
} state;

static void add_label(state *s, int chosen, double noise) {
  const int n = s->candidates.n;
  double *column = s->factor + lw_at(0, s->done, n);
  lw_row(s->candidates, chosen, s->row);
  lw_curve_covariance(s->kernel, s->candidates,
                      (lw_matrix){s->row, 1, s->candidates.p}, column);
  for (int k = 0; k < s->done; k++)
    lw_axpy(-s->factor[lw_at(chosen, k, n)], s->factor + lw_at(0, k, n), n,
            column);
  const double scale = 1 / sqrt(s->variance[chosen] + noise);
  for (int i = 0; i < n; i++) {
    column[i] *= scale;
    s->variance[i] = lw_max(s->variance[i] - lw_square(column[i]), 0);
  }
  lw_fill(s->gain, n, 0);
  for (int r = 0; r < s->n_reference; r++) {
    double *cross = s->cross + lw_at(0, r, n);
    const double seen = cross[chosen] * scale;
    s->total -= seen * seen;
    lw_axpy(-seen, column, n, cross);
    lw_add_products(cross, cross, n, s->gain);
  }
  s->done++;
  lw_check_interrupt();
}

void lw_select_variance(lw_matrix candidates, lw_matrix reference,
                        lw_curve_kernel kernel, const double *mean,
                        const double *noise, int n_made, int count, int *picks,
                        double *path) {
  const int n = candidates.n;
  state s = {candidates,
             kernel,
             reference.n,
             0,
             lw_doubles(lw_at(0, reference.n, n)),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(lw_at(0, n_made + count, n)),
             lw_doubles(candidates.p),
             0};
  double *prior = lw_doubles(reference.n);
  int *taken = lw_ints(n);
  lw_curve_covariance(kernel, candidates, reference, s.cross);
  lw_curve_variance(kernel, candidates, s.variance);
  lw_curve_variance(kernel, reference, prior);
  for (int r = 0; r < reference.n; r++) {
    s.total += prior[r];
    lw_add_products(s.cross + lw_at(0, r, n), s.cross + lw_at(0, r, n), n,
                    s.gain);
  }
  for (int k = 0; k < n_made + count; k++) {
    const double own = noise[lw_imin(k, n_made)] + 1e-8;
    int best = k;
    double most = -1e300;
    for (int i = n_made; i < n && k >= n_made; i++) {
      const double worth = mean != NULL ? mean[i] + sqrt(s.variance[i])
                                        : s.gain[i] / (s.variance[i] + own);
      if (!taken[i] && worth > most + 1e-9 * fabs(most)) {
        best = i;
        most = worth;
      }
    }
    taken[best] = 1;
    if (k >= n_made)
      picks[k - n_made] = best;
    add_label(&s, best, own);
    path[k] = lw_max(s.total, 0) / reference.n;
  }
}
