#include "numeric/minimise.h"

#include "numeric/tall.h"

#define MEMORY 12
#define MAX_HALVINGS 25

typedef struct {
  int size, count, newest;
  double *step, *change; /* size x MEMORY: of x, and of the gradient */
  double curvature[MEMORY];
} history;

static int slot(const history *h, int age) {
  return (h->newest - age + MEMORY) % MEMORY;
}

/* The two-loop recursion: direction = -H^-1 gradient. */
static void find_direction(const lw_objective *f, const history *h,
                           const double *gradient, double *direction) {
  const int n = h->size;
  double share[MEMORY] = {0};
  for (int i = 0; i < n; i++)
    direction[i] = -gradient[i];
  for (int age = 0; age < h->count; age++) {
    const int k = slot(h, age);
    share[k] = lw_dot(h->step + lw_at(0, k, n), direction, n) / h->curvature[k];
    lw_axpy(-share[k], h->change + lw_at(0, k, n), n, direction);
  }
  f->precondition(f->data, direction);
  for (int age = h->count - 1; age >= 0; age--) {
    const int k = slot(h, age);
    const double back =
        lw_dot(h->change + lw_at(0, k, n), direction, n) / h->curvature[k];
    lw_axpy(share[k] - back, h->step + lw_at(0, k, n), n, direction);
  }
}

static void remember(history *h, const double *x, const double *next,
                     const double *gradient, const double *next_gradient) {
  const int n = h->size, k = (h->newest + 1) % MEMORY;
  double *step = h->step + lw_at(0, k, n), *change = h->change + lw_at(0, k, n);
  for (int i = 0; i < n; i++) {
    step[i] = next[i] - x[i];
    change[i] = next_gradient[i] - gradient[i];
  }
  h->newest = k;
  h->curvature[k] = lw_dot(step, change, n);
  const bool convex = h->curvature[k] > -1e-3 * lw_dot(step, gradient, n);
  h->count = convex ? lw_imin(h->count + 1, MEMORY) : 0;
}

/* Backtracks until the objective falls. Returns its value, or NaN. */
static double search_line(const lw_objective *f, const double *x, double value,
                          const double *direction, double slope, double *next,
                          double *gradient) {
  const double slack = f->slack + 1e-11 * fabs(value);
  double length = 1;
  for (int halving = 0; halving < MAX_HALVINGS; halving++) {
    lw_copy(x, f->size, next);
    lw_axpy(length, direction, f->size, next);
    const double trial = f->evaluate(f->data, next, gradient);
    const double new_slope = lw_dot(gradient, direction, f->size);
    const bool fell = trial <= value + 1e-4 * length * slope - f->slack;
    const bool level = trial <= value + slack && new_slope <= -0.8 * slope;
    if (isfinite(new_slope) && (fell || level))
      return trial;
    length *= 0.4;
    lw_check_interrupt();
  }
  return NAN;
}

lw_progress lw_minimise(const lw_objective *f, double tol, int max_iter,
                        double *x) {
  const void *mark = lw_mark();
  const int n = f->size;
  history h = {n,
               0,
               0,
               lw_doubles((ptrdiff_t)n * MEMORY),
               lw_doubles((ptrdiff_t)n * MEMORY),
               {0}};
  double *gradient = lw_doubles(n), *direction = lw_doubles(n);
  double *next = lw_doubles(n), *next_gradient = lw_doubles(n);
  double value = f->evaluate(f->data, x, gradient);
  lw_progress progress = {0, false};
  for (;; progress.iterations++) {
    const double hidden = f->prepare(f->data, progress.iterations);
    lw_copy(gradient, n, direction);
    f->precondition(f->data, direction);
    progress.converged = lw_dot(gradient, direction, n) + hidden < tol * tol;
    if (progress.converged || progress.iterations == max_iter)
      break;
    find_direction(f, &h, gradient, direction);
    const double slope = lw_dot(gradient, direction, n);
    const double trial =
        search_line(f, x, value, direction, slope, next, next_gradient);
    if (isnan(trial)) {
      f->evaluate(f->data, x, gradient);
      if (h.count == 0)
        break;
      h.count = 0;
      continue;
    }
    remember(&h, x, next, gradient, next_gradient);
    lw_copy(next, n, x);
    lw_copy(next_gradient, n, gradient);
    value = trial;
    lw_check_interrupt();
  }
  lw_release(mark);
  return progress;
}
