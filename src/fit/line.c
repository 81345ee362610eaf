#include "fit/line.h"

#include "mean/sandwich.h"
#include "screen/ties.h"

void lw_add_flag_doubt(const double *sound, const double *sway, lw_squares *fit,
                       double *out) {
  const lw_matrix x = fit->wls.x;
  double *own = lw_doubles(x.n), *shared = lw_doubles(x.n);
  double *move = lw_doubles(x.p), *more = lw_doubles(lw_at(0, x.p, x.p));
  for (int i = 0; i < x.n; i++) {
    const double score = sound[i] > 0 ? fit->score[i] / sound[i] : 0;
    own[i] =
        score * sqrt(lw_max(sound[i] * (1 - sound[i]) - lw_square(sway[i]), 0));
    shared[i] = score * sway[i];
  }
  lw_sandwich(&fit->wls, fit->working, own, lw_doubles(x.n), 1, more);
  lw_axpy(1, more, x.p * x.p, out);
  lw_cross(x, shared, move);
  lw_cholesky_solve(fit->wls.factor, x.p, move);
  lw_add_square(1, move, x.p, out);
}

double lw_line_loglik(const lw_regression *problem, const double *sound,
                      const double *weight, const lw_squares *fit) {
  const int n = problem->x.n;
  const double middle = lw_median(problem->y, n);
  const double width =
      3 * lw_max(lw_label_spread(problem->y, n), problem->resolution);
  double rate = 0, count = 0, loglik = 0;
  for (int i = 0; i < n; i++) {
    rate += (1 - sound[i]) / n;
    count += weight[i];
  }
  const double sd = lw_max(fit->sigma * sqrt(fit->df / count), 1e-150);
  for (int i = 0; i < n; i++) {
    const bool at_end = lw_is_censored(problem, i);
    const double z =
        (fit->residual[i] + (at_end ? problem->limit[i] - problem->y[i] : 0)) /
        sd;
    const double own = at_end ? erfc(problem->side[i] * z / sqrt(2)) / 2
                              : exp(-z * z / 2) / (sd * sqrt(LW_TWO_PI));
    const double gross = (at_end ? problem->resolution : 1) * 2 * width /
                         LW_TWO_PI /
                         (width * width + lw_square(problem->y[i] - middle));
    loglik += log((1 - rate) * own + rate * gross + 1e-300);
  }
  return loglik;
}
