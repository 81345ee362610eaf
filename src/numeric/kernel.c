#include "numeric/kernel.h"

/* An anchor that the others explain to within this variance is dropped. */
#define ANCHOR_TOL 1e-8

/* K(a, b), a block of rows at a time. With `right`, it is then multiplied by
 * that, and with `as_form`, once more by itself. */
typedef struct {
  lw_matrix a, b, right;
  double rate;
  bool as_form;
  double *workspace, *out;
} job;

static void kernel_block(const job *j, lw_panel rows, double *out, int stride) {
  for (int k = 0; k < j->b.n; k++) {
    double *column = out + lw_at(0, k, stride);
    lw_fill(column, rows.n, 0);
    for (int c = 0; c < rows.p; c++)
      lw_add_squares(rows.value + lw_at(0, c, rows.stride),
                     j->b.value[lw_at(k, c, j->b.n)], rows.n, column);
    lw_decay(j->rate, rows.n, column);
  }
}

/* Fewer rows than LW_BLOCK, and not a power of two, for the cache's sake. */
#define KERNEL_ROWS 72

static ptrdiff_t slot_size(const job *j) {
  return (ptrdiff_t)KERNEL_ROWS * (j->b.n + (j->as_form ? j->right.p : 0));
}

static void kernel_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  for (; first < last; first += KERNEL_ROWS) {
    const lw_panel rows =
        lw_block(j->a, first, first + lw_imin(KERNEL_ROWS, last - first));
    const int n = rows.n;
    if (j->workspace == NULL) {
      kernel_block(j, rows, j->out + first, j->a.n);
      continue;
    }
    double *kernel = j->workspace + slot * slot_size(j),
           *product = kernel + lw_at(0, j->b.n, n);
    kernel_block(j, rows, kernel, n);
    lw_panel_product((lw_panel){kernel, n, j->b.n, n}, j->right.value,
                     j->right.p, j->as_form ? product : j->out + first,
                     j->as_form ? n : j->a.n);
    for (int k = 0; k < j->b.n && j->as_form; k++)
      lw_add_products(kernel + lw_at(0, k, n), product + lw_at(0, k, n), n,
                      j->out + first);
  }
}

static void by_blocks(lw_matrix a, lw_matrix b, double bandwidth,
                      const lw_matrix *right, bool as_form, double *out) {
  const void *mark = lw_mark();
  const int chunk = KERNEL_ROWS * (1 + 200 / (b.n + 1));
  job j = {
      .a = a, .b = b, .rate = -0.5 / lw_square(bandwidth), .as_form = as_form};
  j.out = out;
  if (right != NULL) {
    j.right = *right;
    j.workspace = lw_doubles(lw_slots(a.n, chunk) * slot_size(&j));
  }
  lw_for_chunks(a.n, chunk, kernel_chunk, &j);
  lw_release(mark);
}

void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth, double *out) {
  by_blocks(a, b, bandwidth, NULL, false, out);
}

void lw_kernel_times(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix right, double *out) {
  by_blocks(a, b, bandwidth, &right, false, out);
}

void lw_kernel_forms(lw_matrix a, lw_matrix b, double bandwidth,
                     lw_matrix middle, double *out) {
  lw_fill(out, a.n, 0);
  by_blocks(a, b, bandwidth, &middle, true, out);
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
  double *inverse = lw_doubles((ptrdiff_t)kept * kept);
  lw_triangular_inverse(factor, kept, inverse);
  lw_kernel_times(points, anchors, bandwidth, (lw_matrix){inverse, kept, kept},
                  features);
  return (lw_kernel_basis){anchors, {features, points.n, kept}, factor};
}
