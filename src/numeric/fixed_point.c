#include "numeric/fixed_point.h"

#include "numeric/linalg.h"

/* An accelerated step goes at most this many times as far as the plain one. */
#define MOST_STRETCH 30.0

lw_fixed_point lw_fixed_point_new(int size, int plain) {
  const ptrdiff_t history = lw_at(0, LW_HISTORY, size);
  return (lw_fixed_point){.size = size,
                          .count = -1,
                          .plain = plain,
                          .damping = 1,
                          .norm = INFINITY,
                          .target = lw_doubles(size),
                          .residual = lw_doubles(size),
                          .moves = lw_scratch(history, sizeof(float)),
                          .changes = lw_scratch(history, sizeof(float))};
}

static int slot(const lw_fixed_point *f, int age) {
  return (f->newest - age + LW_HISTORY) % LW_HISTORY;
}

static void remember(lw_fixed_point *f, const double *step, const double *scale,
                     const double *x) {
  f->newest = slot(f, -1);
  f->count = lw_imin(f->count + 1, LW_HISTORY);
  float *move = f->moves + lw_at(0, f->newest, f->size);
  float *change = f->changes + lw_at(0, f->newest, f->size);
  for (int i = 0; i < f->size; i++) {
    const double target = x[i] + f->damping * step[i];
    move[i] = (float)(target - f->target[i]);
    change[i] = (float)(step[i] * scale[i] - f->residual[i]);
    f->target[i] = target;
    f->residual[i] = step[i] * scale[i];
  }
}

/* Fills share[count] with the changes that best cancel the residual. */
static bool find_shares(lw_fixed_point *f, double *share) {
  const float *newest = f->changes + lw_at(0, f->newest, f->size);
  double system[LW_HISTORY * LW_HISTORY];
  for (int a = 0; a < f->count; a++) {
    const float *change = f->changes + lw_at(0, slot(f, a), f->size);
    double product = 0, projection = 0;
    for (int i = 0; i < f->size; i++) {
      product += (double)change[i] * newest[i];
      projection += change[i] * f->residual[i];
    }
    share[a] = projection;
    f->gram[lw_at(slot(f, a), f->newest, LW_HISTORY)] = product;
    f->gram[lw_at(f->newest, slot(f, a), LW_HISTORY)] = product;
  }
  for (int a = 0; a < f->count; a++)
    for (int b = 0; b < f->count; b++)
      system[lw_at(a, b, f->count)] =
          f->gram[lw_at(slot(f, a), slot(f, b), LW_HISTORY)] *
          (a == b ? 1 + 1e-6 : 1);
  if (!lw_cholesky(system, f->count))
    return false;
  lw_cholesky_solve(system, f->count, share);
  return true;
}

/* Moves x towards the point that the history predicts. Returns false, and
 * leaves x alone, if that lies against the step, as a saddle point does. */
static bool extrapolate(const lw_fixed_point *f, const double *share,
                        const double *scale, double *x) {
  const void *mark = lw_mark();
  double *further = lw_doubles(f->size), along = 0, length = 1e-300, most = 1;
  for (int a = 0; a < f->count; a++) {
    const float *move = f->moves + lw_at(0, slot(f, a), f->size);
    for (int i = 0; i < f->size; i++)
      further[i] -= share[a] * move[i];
  }
  for (int i = 0; i < f->size; i++) {
    along += (f->target[i] + further[i] - x[i]) * scale[i] * f->residual[i];
    length += lw_square(further[i] * scale[i]);
    most = lw_max(most, fabs(further[i]) / (1 + fabs(x[i]) / 10));
  }
  const double by = lw_min(1 / most, MOST_STRETCH * f->norm / sqrt(length));
  for (int i = 0; i < f->size && along > 0; i++)
    x[i] = f->target[i] + by * further[i];
  lw_release(mark);
  return along > 0;
}

void lw_advance(lw_fixed_point *f, const double *step, const double *scale,
                double *x) {
  double squares = 0, turn = 0, share[LW_HISTORY];
  for (int i = 0; i < f->size; i++) {
    squares += lw_square(step[i] * scale[i]);
    turn += step[i] * scale[i] * f->residual[i];
  }
  if (f->accelerated && !(sqrt(squares) < 2 * f->norm)) {
    lw_copy(f->target, f->size, x); /* the plain step, from before */
    f->count = -1;
    f->plain = 2;
    f->accelerated = false;
    return;
  }
  /* Plain steps that swing back and forth are too long. */
  if (!f->accelerated && f->count >= 0 && turn < -0.7 * lw_square(f->norm)) {
    f->damping = lw_max(0.7 * f->damping, 0.1);
    f->count = -1;
  }
  f->norm = sqrt(squares);
  remember(f, step, scale, x);
  f->accelerated = f->count > 0 && find_shares(f, share) && f->plain <= 0 &&
                   extrapolate(f, share, scale, x);
  if (!f->accelerated)
    lw_copy(f->target, f->size, x);
  if (f->plain-- > 1)
    f->count = 0;
}
