#include "numeric/linalg.h"

#include "numeric/tiles.h"

#include <R_ext/BLAS.h>
#include <R_ext/Lapack.h>

/* Up to this size the unblocked routines serve. A threaded BLAS would otherwise
 * wake its threads, which then spin on the cores that ours need. */
#define SMALL 400

static const int unit_stride = 1;
static const double one = 1, minus_one = -1;

/* LAPACK cannot be interrupted. So a large matrix is taken in panels of this
 * many columns, each at most a billion operations. */
static int panel_width(int p) {
  if (p <= SMALL)
    return SMALL;
  return (int)lw_max(lw_min(1e9 / lw_square(p), 256), 8);
}

bool lw_cholesky(double *a, int p) {
  for (int j = 0; j < p; j += panel_width(p)) {
    const int width = lw_imin(panel_width(p), p - j);
    double *above = a + lw_at(0, j, p), *corner = above + j;
    int info = 0;
    if (j > 0) {
      lw_check_interrupt();
      F77_CALL(dtrsm)
      ("L", "U", "T", "N", &j, &width, &one, a, &p, above,
       &p FCONE FCONE FCONE FCONE);
      F77_CALL(dsyrk)
      ("U", "T", &width, &j, &minus_one, above, &p, &one, corner,
       &p FCONE FCONE);
    }
    F77_CALL(dpotf2)("U", &width, corner, &p, &info FCONE);
    if (info != 0)
      return false;
  }
  return true;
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
  for (int j = 0; j < p; j += panel_width(p)) {
    const int width = lw_imin(panel_width(p), p - j);
    double *above = a + lw_at(0, j, p), *corner = above + j;
    int info = 0;
    if (j > 0) {
      lw_check_interrupt();
      F77_CALL(dtrmm)
      ("L", "U", "N", "N", &j, &width, &one, a, &p, above,
       &p FCONE FCONE FCONE FCONE);
      F77_CALL(dtrsm)
      ("R", "U", "N", "N", &j, &width, &minus_one, corner, &p, above,
       &p FCONE FCONE FCONE FCONE);
    }
    F77_CALL(dtrti2)("U", "N", &width, corner, &p, &info FCONE FCONE);
  }
}

/* With U = R^-1, the inverse is U U'. Column j of that needs U only from its
 * column j on, and so can take that column's place. */
void lw_cholesky_inverse(const double *factor, int p, double *out) {
  const void *mark = lw_mark();
  double *row = lw_doubles(p), *column = lw_doubles(p);
  lw_copy(factor, (ptrdiff_t)p * p, out);
  invert_triangle(out, p);
  for (int j = 0; j < p; j++) {
    for (int k = j; k < p; k++)
      row[k - j] = out[lw_at(j, k, p)];
    lw_panel_product((lw_panel){out + lw_at(0, j, p), j + 1, p - j, p}, row, 1,
                     column, p);
    for (int i = 0; i <= j; i++)
      out[lw_at(i, j, p)] = out[lw_at(j, i, p)] = column[i];
    if (p > SMALL)
      lw_check_interrupt();
  }
  lw_release(mark);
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
