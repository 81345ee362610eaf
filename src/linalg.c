#include "linalg.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

#ifndef FCONE
#define FCONE
#endif

static const int unit_stride = 1;
static const double one = 1, zero = 0;

double lw_dot(const double *a, const double *b, int n) {
  return F77_CALL(ddot)(&n, a, &unit_stride, b, &unit_stride);
}

void lw_axpy(double alpha, const double *x, int n, double *y) {
  F77_CALL(daxpy)(&n, &alpha, x, &unit_stride, y, &unit_stride);
}

static void matrix_vector(const char *transpose, lw_matrix x, const double *v,
                          int length, double *out) {
  lw_fill(out, length, 0);
  if (x.n > 0 && x.p > 0)
    F77_CALL(dgemv)
  (transpose, &x.n, &x.p, &one, x.value, &x.n, v, &unit_stride, &one, out,
   &unit_stride FCONE);
}

void lw_times(lw_matrix x, const double *v, double *out) {
  matrix_vector("N", x, v, x.n, out);
}

void lw_cross(lw_matrix x, const double *v, double *out) {
  matrix_vector("T", x, v, x.p, out);
}

void lw_product(lw_matrix a, lw_matrix b, double *out) {
  if (a.n == 0 || a.p == 0 || b.p == 0) {
    lw_fill(out, (ptrdiff_t)a.n * b.p, 0);
    return;
  }
  F77_CALL(dgemm)
  ("N", "N", &a.n, &b.p, &a.p, &one, a.value, &a.n, b.value, &b.n, &zero, out,
   &a.n FCONE FCONE);
}

void lw_row(lw_matrix x, int i, double *out) {
  for (int j = 0; j < x.p; j++)
    out[j] = x.value[lw_at(i, j, x.n)];
}

lw_matrix lw_rows(lw_matrix x, const int *rows, int count) {
  double *out = lw_doubles((ptrdiff_t)count * x.p);
  for (int j = 0; j < x.p; j++)
    for (int i = 0; i < count; i++)
      out[lw_at(i, j, count)] = x.value[lw_at(rows[i], j, x.n)];
  return (lw_matrix){out, count, x.p};
}

lw_matrix lw_load_block(lw_matrix x, int first, double *block) {
  const int count = lw_imin(LW_BLOCK, x.n - first);
  if (first / LW_BLOCK % 16 == 15)
    lw_check_interrupt();
  for (int j = 0; j < x.p; j++)
    lw_copy(x.value + lw_at(first, j, x.n), count, block + lw_at(0, j, count));
  return (lw_matrix){block, count, x.p};
}

void lw_row_norms(lw_matrix x, double *out) {
  lw_fill(out, x.n, 0);
  for (int j = 0; j < x.p; j++)
    for (int i = 0; i < x.n; i++)
      out[i] += lw_square(x.value[lw_at(i, j, x.n)]);
}

void lw_gram(lw_matrix x, const double *w, double *block, double *out) {
  double root[LW_BLOCK];
  lw_fill(out, (ptrdiff_t)x.p * x.p, 0);
  for (int first = 0; first < x.n && x.p > 0; first += LW_BLOCK) {
    const int count = lw_load_block(x, first, block).n;
    for (int i = 0; i < count; i++)
      root[i] = sqrt(w[first + i]);
    for (int j = 0; j < x.p; j++)
      for (int i = 0; i < count; i++)
        block[lw_at(i, j, count)] *= root[i];
    F77_CALL(dsyrk)
    ("U", "T", &x.p, &count, &one, block, &count, &one, out, &x.p FCONE FCONE);
  }
}

bool lw_cholesky(double *a, int p) {
  int info = 0;
  if (p > 0)
    F77_CALL(dpotrf)("U", &p, a, &p, &info FCONE);
  return info == 0;
}

void lw_cholesky_solve(const double *factor, int p, double *b) {
  int info = 0;
  if (p > 0)
    F77_CALL(dpotrs)("U", &p, &unit_stride, factor, &p, b, &p, &info FCONE);
}

void lw_cholesky_inverse(const double *factor, int p, double *out) {
  int info = 0;
  lw_copy(factor, (ptrdiff_t)p * p, out);
  if (p > 0)
    F77_CALL(dpotri)("U", &p, out, &p, &info FCONE);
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

void lw_right_solve(const double *factor, int p, double *b, int n) {
  if (p == 0 || n == 0)
    return;
  F77_CALL(dtrsm)
  ("R", "U", "N", "N", &n, &p, &one, factor, &p, b, &n FCONE FCONE FCONE FCONE);
}

void lw_inverse_norms(lw_matrix x, const double *factor, double *block,
                      double *out) {
  for (int first = 0; first < x.n; first += LW_BLOCK) {
    const int count = lw_load_block(x, first, block).n;
    lw_right_solve(factor, x.p, block, count);
    lw_row_norms((lw_matrix){block, count, x.p}, out + first);
  }
}

void lw_mapped_norms(lw_matrix x, lw_matrix map, double *out) {
  const void *mark = lw_mark();
  double *block = lw_doubles((ptrdiff_t)LW_BLOCK * x.p);
  double *mapped = lw_doubles((ptrdiff_t)LW_BLOCK * map.p);
  for (int first = 0; first < x.n; first += LW_BLOCK) {
    const lw_matrix rows = lw_load_block(x, first, block);
    lw_product(rows, map, mapped);
    lw_row_norms((lw_matrix){mapped, rows.n, map.p}, out + first);
  }
  lw_release(mark);
}

/* Reflects column j of the stack (R; block) onto the diagonal of R. */
static void reflect_column(double *factor, int p, double *block, int n, int j) {
  double *column = block + lw_at(0, j, n), scale = 0;
  const int length = n + 1;
  F77_CALL(dlarfg)
  (&length, factor + lw_at(j, j, p), column, &unit_stride, &scale);
  for (int k = j + 1; k < p; k++) {
    double *other = block + lw_at(0, k, n);
    const double shift =
        scale * (factor[lw_at(j, k, p)] + lw_dot(column, other, n));
    factor[lw_at(j, k, p)] -= shift;
    lw_axpy(-shift, column, n, other);
  }
}

void lw_triangular_factor(lw_matrix x, double *out) {
  const void *mark = lw_mark();
  double *block = lw_doubles((ptrdiff_t)LW_BLOCK * x.p);
  lw_fill(out, (ptrdiff_t)x.p * x.p, 0);
  for (int first = 0; first < x.n; first += LW_BLOCK) {
    const int count = lw_load_block(x, first, block).n;
    for (int j = 0; j < x.p; j++)
      reflect_column(out, x.p, block, count, j);
  }
  lw_release(mark);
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
