#include "numeric/linalg.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

#ifndef FCONE
#define FCONE
#endif

/* Up to this size the unblocked routines serve. A threaded BLAS would otherwise
 * wake its threads, which then spin on the cores that ours need. */
#define SMALL 400

static const int unit_stride = 1;
static const double one = 1;

bool lw_cholesky(double *a, int p) {
  int info = 0;
  if (p > SMALL)
    F77_CALL(dpotrf)("U", &p, a, &p, &info FCONE);
  else if (p > 0)
    F77_CALL(dpotf2)("U", &p, a, &p, &info FCONE);
  return info == 0;
}

void lw_cholesky_solve(const double *factor, int p, double *b) {
  if (p == 0)
    return;
  F77_CALL(dtrsv)
  ("U", "T", "N", &p, factor, &p, b, &unit_stride FCONE FCONE FCONE);
  F77_CALL(dtrsv)
  ("U", "N", "N", &p, factor, &p, b, &unit_stride FCONE FCONE FCONE);
}

static void invert_triangle(double *a, int p) {
  int info = 0;
  if (p > SMALL)
    F77_CALL(dtrtri)("U", "N", &p, a, &p, &info FCONE FCONE);
  else if (p > 0)
    F77_CALL(dtrti2)("U", "N", &p, a, &p, &info FCONE FCONE);
}

void lw_cholesky_inverse(const double *factor, int p, double *out) {
  int info = 0;
  lw_copy(factor, (ptrdiff_t)p * p, out);
  invert_triangle(out, p);
  lw_check_interrupt();
  if (p > SMALL)
    F77_CALL(dlauum)("U", &p, out, &p, &info FCONE);
  else if (p > 0)
    F77_CALL(dlauu2)("U", &p, out, &p, &info FCONE);
  for (int j = 0; j < p; j++)
    for (int i = 0; i < j; i++)
      out[lw_at(j, i, p)] = out[lw_at(i, j, p)];
}

double lw_log_determinant(const double *factor, int p) {
  double sum = 0;
  for (int j = 0; j < p; j++)
    sum += 2 * log(fabs(factor[lw_at(j, j, p)]));
  return sum;
}

void lw_triangular_inverse(const double *factor, int p, double *out) {
  lw_fill(out, (ptrdiff_t)p * p, 0);
  for (int j = 0; j < p; j++)
    lw_copy(factor + lw_at(0, j, p), j + 1, out + lw_at(0, j, p));
  invert_triangle(out, p);
}

void lw_left_solve(const double *factor, int p, double *b, int count) {
  F77_CALL(dtrsm)
  ("L", "U", "N", "N", &p, &count, &one, factor, &p, b,
   &p FCONE FCONE FCONE FCONE);
}

int lw_pivoted_cholesky(double *a, int p, double tol, int *pivot) {
  int rank = 0, info = 0;
  F77_CALL(dpstrf)
  ("U", &p, a, &p, pivot, &rank, &tol, lw_doubles(2 * (ptrdiff_t)p),
   &info FCONE);
  for (int j = 0; j < rank; j++) {
    lw_copy(a + lw_at(0, j, p), rank, a + lw_at(0, j, rank));
    pivot[j]--;
  }
  return rank;
}

void lw_tridiagonalise(double *a, int p, double *v, double *diagonal,
                       double *off_diagonal) {
  const int size = 64 * p;
  double *scales = lw_doubles(p), *work = lw_doubles(size);
  int info = 0;
  F77_CALL(dsytrd)
  ("U", &p, a, &p, diagonal, off_diagonal, scales, work, &size, &info FCONE);
  /* A small workspace selects the unblocked code, which suits one vector. */
  F77_CALL(dormtr)
  ("L", "U", "T", &p, &unit_stride, a, &p, scales, v, &p, work, &unit_stride,
   &info FCONE FCONE FCONE);
}
