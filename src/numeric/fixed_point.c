#include "numeric/fixed_point.h"

#include "numeric/tall.h"

/* An accelerated step goes at most this many times as far as the plain one. */
#define MOST_STRETCH 30.0
#define LEAST_GAIN 0.01

lw_fixed_point lw_fixed_point_new(int size, int plain) {
  const ptrdiff_t history = lw_at(0, LW_HISTORY, size);
  return (lw_fixed_point){.size = size,
                          .count = -1,
                          .plain = plain,
                          .x = lw_doubles(size),
                          .step = lw_doubles(size),
                          .gain = lw_filled(size, 1),
                          .moves = lw_scratch(history, sizeof(float)),
                          .changes = lw_scratch(history, sizeof(float))};
}

static ptrdiff_t column(const lw_fixed_point *f, int age) {
  return lw_at(0, (f->newest - age + LW_HISTORY) % LW_HISTORY, f->size);
}

/* A coordinate that has swung past its goal, and is among those that move most,
 * takes less of its steps from now on. */
static void adjust_gains(lw_fixed_point *f, const double *step,
                         const double *scale, const double *x, double most) {
  for (int i = 0; i < f->size; i++) {
    const double move = x[i] - f->x[i];
    const bool swung =
        step[i] * f->step[i] < 0 && step[i] * move < 0 &&
        f->gain[i] * fabs(step[i] - f->step[i]) > 1.6 * fabs(move);
    f->gain[i] = swung && fabs(step[i] * scale[i]) > most / 5
                     ? lw_max(f->gain[i] / 2, LEAST_GAIN)
                     : lw_min(f->gain[i] * 1.05, 1);
  }
}

static void remember(lw_fixed_point *f, const double *step, const double *x) {
  f->newest = (f->newest + 1) % LW_HISTORY;
  f->count = lw_imin(f->count + 1, f->plain > 0 ? 1 : LW_HISTORY);
  float *move = f->moves + column(f, 0), *change = f->changes + column(f, 0);
  for (int i = 0; i < f->size; i++) {
    move[i] = (float)(x[i] - f->x[i]);
    change[i] = (float)(step[i] - f->step[i]);
  }
  lw_copy(x, f->size, f->x);
  lw_copy(step, f->size, f->step);
}

/* Fills share[count] with the changes that best cancel the step. */
static bool find_shares(const lw_fixed_point *f, const double *scale,
                        double *share) {
  const int count = f->count;
  double gram[(LW_HISTORY + 1) * (LW_HISTORY + 1)] = {0};
  double block[(LW_HISTORY + 1) * LW_BLOCK], system[LW_HISTORY * LW_HISTORY];
  for (int first = 0; first < f->size; first += LW_BLOCK) {
    const int n = lw_imin(LW_BLOCK, f->size - first);
    for (int a = 0; a < count; a++) {
      const float *change = f->changes + column(f, a) + first;
      for (int i = 0; i < n; i++)
        block[lw_at(i, a, n)] = change[i] * scale[first + i];
    }
    lw_multiply(f->step + first, scale + first, n, block + lw_at(0, count, n));
    const lw_panel panel = {block, n, count + 1, n};
    lw_panel_gram(panel, panel, gram);
  }
  for (int b = 0; b < count; b++) {
    lw_copy(gram + lw_at(0, b, count + 1), count, system + lw_at(0, b, count));
    system[lw_at(b, b, count)] *= 1 + 1e-6;
    share[b] = gram[lw_at(b, count, count + 1)];
  }
  if (!lw_cholesky(system, count))
    return false;
  lw_cholesky_solve(system, count, share);
  return true;
}

/* Moves x on from the plain step, to the point that the history predicts. One
 * that lies against the step is a saddle point, and is left alone. */
static void extrapolate(const lw_fixed_point *f, const double *share,
                        const double *scale, double *x) {
  const void *mark = lw_mark();
  double *further = lw_doubles(f->size), along = 0, length = 1e-300, most = 1;
  for (int a = 0; a < f->count; a++) {
    const float *move = f->moves + column(f, a),
                *change = f->changes + column(f, a);
    for (int i = 0; i < f->size; i++)
      further[i] -= share[a] * (move[i] + f->gain[i] * change[i]);
  }
  for (int i = 0; i < f->size; i++) {
    along += (x[i] + further[i] - f->x[i]) * f->step[i] * lw_square(scale[i]);
    length += lw_square(further[i] * scale[i]);
    most = lw_max(most, fabs(further[i]) / (1 + fabs(x[i]) / 10));
  }
  if (along > 0)
    lw_axpy(lw_min(1 / most, MOST_STRETCH * f->norm / sqrt(length)), further,
            f->size, x);
  lw_release(mark);
}

void lw_advance(lw_fixed_point *f, const double *step, const double *scale,
                double *x) {
  double squares = 0, most = 0, share[LW_HISTORY];
  for (int i = 0; i < f->size; i++) {
    squares += lw_square(step[i] * scale[i]);
    most = lw_max(most, fabs(step[i] * scale[i]));
  }
  if (f->count >= 0)
    adjust_gains(f, step, scale, x, most);
  /* An accelerated step that made things much worse is taken back. */
  if (f->accelerated && !(sqrt(squares) < 3 * f->norm)) {
    f->plain = 2;
  } else {
    f->norm = sqrt(squares);
    remember(f, step, x);
  }
  for (int i = 0; i < f->size; i++)
    x[i] = f->x[i] + f->gain[i] * f->step[i];
  f->accelerated =
      f->plain-- <= 0 && f->count > 0 && find_shares(f, scale, share);
  if (f->accelerated)
    extrapolate(f, share, scale, x);
}
