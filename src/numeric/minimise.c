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

typedef struct {
  double x, value;
} point;

/* Keeps the least point in the middle of three, and its nearest neighbours. */
static void bracket(point trial, point *left, point *best, point *right) {
  if (trial.value < best->value) {
    *(trial.x < best->x ? right : left) = *best;
    *best = trial;
  } else if (trial.x < best->x && trial.x > left->x) {
    *left = trial;
  } else if (trial.x > best->x && trial.x < right->x) {
    *right = trial;
  }
}

double lw_minimise_line(double (*f)(void *data, double x), void *data,
                        double first, double last, double step, double low,
                        double high, int refinements) {
  const point none_left = {-INFINITY, INFINITY};
  const point none_right = {INFINITY, INFINITY};
  point best = {first, f(data, first)}, left = none_left, right = none_right;
  point previous = best;
  for (int k = 1; first + (k - 0.5) * step < last; k++) {
    const point trial = {first + k * step, f(data, first + k * step)};
    if (trial.value < best.value) {
      left = previous;
      best = trial;
      right = none_right;
    } else if (isinf(right.x)) {
      right = trial;
    }
    previous = trial;
  }
  while (isinf(left.x) || isinf(right.x)) {
    const double x = best.x + (isinf(left.x) ? -step : step);
    if (x < low || x > high)
      return best.x;
    bracket((point){x, f(data, x)}, &left, &best, &right);
  }
  for (int k = 0; k < refinements; k++) {
    const double a = (best.x - left.x) * (right.value - best.value);
    const double b = (right.x - best.x) * (left.value - best.value);
    const double shift =
        ((right.x - best.x) * b - (best.x - left.x) * a) / (2 * (a + b));
    if (!(fabs(shift) > 1e-3 * step))
      break;
    bracket((point){best.x + shift, f(data, best.x + shift)}, &left, &best,
            &right);
  }
  return best.x;
}
