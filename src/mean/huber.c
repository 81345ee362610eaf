#include "mean/huber.h"

#include "numeric/wls.h"

/* One row's variables. `room` is the distance of u from its bound, above and
 * below; `price` is that bound's multiplier, and v = price[0] - price[1]. */
typedef struct {
  double room[2], price[2], price_step[2], dual_step;
} row_state;

typedef struct {
  lw_wls wls;
  const double *penalty;
  double width;
  row_state *row;
  double *weight, *target, *work, *coef_step;
} solver;

/* A rise in u takes room from the upper bound and gives it to the lower. */
static const double room_sign[2] = {-1, 1};

lw_huber lw_huber_new(lw_matrix x) {
  return (lw_huber){lw_doubles(x.p), lw_doubles(x.n), lw_doubles(x.n), 0, true};
}

/* Newton direction towards room * price = centre, corrected by the product of
 * the steps now held (Mehrotra). Returns the longest feasible step, up to 1. */
static double newton_direction(solver *s, const lw_huber *fit, double centre) {
  const lw_matrix x = s->wls.x;
  for (int i = 0; i < x.n; i++) {
    row_state *r = s->row + i;
    if (s->penalty[i] <= 0) {
      s->work[i] = 0;
      continue;
    }
    s->target[i] = fit->residual[i] - s->width * fit->dual[i];
    for (int k = 0; k < 2; k++) {
      const double product = room_sign[k] * r->dual_step * r->price_step[k];
      const double price = (centre - product) / r->room[k];
      r->price_step[k] = price - r->price[k];
      s->target[i] += room_sign[k] * price;
    }
    s->work[i] = s->weight[i] * s->target[i] + fit->dual[i];
  }
  lw_cross(x, s->work, s->coef_step);
  lw_cholesky_solve(s->wls.factor, x.p, s->coef_step);
  lw_times(x, s->coef_step, s->work);
  double overshoot = 1;
  for (int i = 0; i < x.n; i++) {
    row_state *r = s->row + i;
    if (s->penalty[i] <= 0)
      continue;
    r->dual_step = s->weight[i] * (s->target[i] - s->work[i]);
    for (int k = 0; k < 2; k++) {
      const double share = room_sign[k] * r->dual_step / r->room[k];
      r->price_step[k] -= r->price[k] * share;
      overshoot = lw_max(overshoot, -share);
      overshoot = lw_max(overshoot, -r->price_step[k] / r->price[k]);
    }
  }
  return 1 / overshoot;
}

static double gap_after(const solver *s, double step) {
  double gap = 0;
  for (int i = 0; i < s->wls.x.n; i++) {
    const row_state *r = s->row + i;
    for (int k = 0; k < 2; k++)
      gap += (r->room[k] + step * room_sign[k] * r->dual_step) *
             (r->price[k] + step * r->price_step[k]);
  }
  return gap;
}

static void take_step(solver *s, double step, lw_huber *fit) {
  for (int i = 0; i < s->wls.x.n; i++) {
    row_state *r = s->row + i;
    fit->dual[i] += step * r->dual_step;
    for (int k = 0; k < 2; k++) {
      r->room[k] += step * room_sign[k] * r->dual_step;
      r->price[k] += step * r->price_step[k];
      r->price_step[k] = 0;
    }
    r->dual_step = 0;
  }
  lw_axpy(step, s->coef_step, s->wls.x.p, fit->coef);
}

/* Starts from b = 0 and u = 0. Returns the number of rows taking part. */
static int start(solver *s, const lw_regression *problem, lw_huber *fit) {
  const int n = problem->x.n;
  double total = 0;
  int count = 0;
  lw_fill(fit->coef, problem->x.p, 0);
  lw_fill(fit->dual, n, 0);
  lw_copy(problem->y, n, fit->residual);
  for (int i = 0; i < n; i++) {
    total += s->penalty[i] * fabs(problem->y[i]);
    count += s->penalty[i] > 0;
  }
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 2 && s->penalty[i] > 0; k++) {
      s->row[i].room[k] = s->penalty[i];
      s->row[i].price[k] = lw_max(-room_sign[k] * problem->y[i], 0) +
                           total / (2.0 * count * s->penalty[i]);
    }
  return count;
}

void lw_huber_solve(const lw_regression *problem, const double *penalty,
                    double width, lw_huber *fit) {
  const void *mark = lw_mark();
  const int n = problem->x.n;
  solver s = {lw_wls_new(problem->x),
              penalty,
              width,
              lw_structs(n, sizeof(row_state)),
              lw_doubles(n),
              lw_doubles(n),
              lw_doubles(n),
              lw_doubles(problem->x.p)};
  const int count = start(&s, problem, fit);
  double typical = INFINITY;
  for (int iteration = 0;; iteration++) {
    const double gap = gap_after(&s, 0), allowance = problem->tol * count;
    /* The gap is assessed against the median residual, which gross errors do
     * not inflate. It is measured anew only when the test would pass. */
    if (!(gap > allowance * typical))
      typical = lw_residual_quantile(fit->residual, penalty, n, 0, 0.5) +
                1e-3 * problem->resolution;
    fit->converged = gap <= allowance * typical;
    if (fit->converged || iteration == problem->max_iter)
      break;
    for (int i = 0; i < n; i++) {
      const row_state *r = s.row + i;
      if (penalty[i] > 0)
        s.weight[i] =
            1 / (width + r->price[0] / r->room[0] + r->price[1] / r->room[1]);
    }
    lw_wls_factor(&s.wls, s.weight);
    const double ratio = gap_after(&s, newton_direction(&s, fit, 0)) / gap;
    const double centre = ratio * ratio * ratio * gap / (2.0 * count);
    take_step(&s, 0.9995 * newton_direction(&s, fit, centre), fit);
    lw_residuals(problem->x, problem->y, fit->coef, fit->residual);
    fit->iterations++;
    lw_check_interrupt();
  }
  lw_release(mark);
}
