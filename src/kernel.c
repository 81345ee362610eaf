#include "kernel.h"

/* An anchor that the others explain to within this variance is dropped. */
#define ANCHOR_TOL 1e-8

void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth, double *out) {
  const double rate = -0.5 / lw_square(bandwidth);
  for (int j = 0; j < b.n; j++) {
    double *column = out + lw_at(0, j, a.n);
    lw_fill(column, a.n, 0);
    for (int c = 0; c < a.p; c++) {
      const double *from = a.value + lw_at(0, c, a.n);
      const double to = b.value[lw_at(j, c, b.n)];
      for (int i = 0; i < a.n; i++)
        column[i] += lw_square(from[i] - to);
    }
    /* Far pairs are zero, since products of tiny numbers are very slow. */
    for (int i = 0; i < a.n; i++)
      column[i] = rate * column[i] > -40 ? exp(rate * column[i]) : 0;
    if (a.n > LW_BLOCK)
      lw_check_interrupt();
  }
}

typedef enum { PRODUCT, FORM, SOLVE } block_job;

/* Takes K(a, b) a block of rows at a time, and multiplies each by `right`, or
 * by its inverse. */
static void by_blocks(lw_matrix a, lw_matrix b, double bandwidth,
                      lw_matrix right, block_job job, double *out) {
  const void *mark = lw_mark();
  double *rows = lw_doubles((ptrdiff_t)LW_BLOCK * a.p);
  double *kernel = lw_doubles((ptrdiff_t)LW_BLOCK * b.n);
  double *result =
      job == SOLVE ? kernel : lw_doubles((ptrdiff_t)LW_BLOCK * right.p);
  for (int first = 0; first < a.n; first += LW_BLOCK) {
    const lw_matrix block = lw_load_block(a, first, rows);
    const int n = block.n;
    lw_kernel(block, b, bandwidth, kernel);
    if (job == SOLVE)
      lw_right_solve(right.value, b.n, kernel, n);
    else
      lw_product((lw_matrix){kernel, n, b.n}, right, result);
    if (job == FORM)
      lw_fill(out + first, n, 0);
    for (int j = 0; j < right.p; j++)
      if (job == FORM)
        for (int i = 0; i < n; i++)
          out[first + i] += kernel[lw_at(i, j, n)] * result[lw_at(i, j, n)];
      else
        lw_copy(result + lw_at(0, j, n), n, out + lw_at(first, j, a.n));
    lw_check_interrupt();
  }
  lw_release(mark);
}

void lw_kernel_times(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix right, double *out) {
  by_blocks(a, b, bandwidth, right, PRODUCT, out);
}

void lw_kernel_forms(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix middle, double *out) {
  by_blocks(a, b, bandwidth, middle, FORM, out);
}

int *lw_spread_rows(lw_matrix points, int count) {
  double *norm = lw_doubles(points.n);
  lw_row_norms(points, norm);
  return lw_spaced_positions(norm, points.n, count);
}

lw_kernel_basis lw_kernel_basis_new(lw_matrix points, double bandwidth,
                                    int rank) {
  const int offered = lw_imin(rank, points.n);
  const lw_matrix candidates =
      lw_rows(points, lw_spread_rows(points, offered), offered);
  double *factor = lw_doubles((ptrdiff_t)offered * offered);
  int *pivot = lw_ints(offered);
  lw_kernel(candidates, candidates, bandwidth, factor);
  const int kept = lw_pivoted_cholesky(factor, offered, ANCHOR_TOL, pivot);
  const lw_matrix anchors = lw_rows(candidates, pivot, kept);
  double *features = lw_doubles((ptrdiff_t)points.n * kept);
  by_blocks(points, anchors, bandwidth, (lw_matrix){factor, kept, kept}, SOLVE,
            features);
  return (lw_kernel_basis){anchors, {features, points.n, kept}, factor};
}
