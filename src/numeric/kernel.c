#include "numeric/kernel.h"

/* K(a, b), a block of rows at a time. With `right`, it is then multiplied by
 * that. */
typedef struct {
  lw_matrix a, b, right;
  double rate;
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
  return (ptrdiff_t)KERNEL_ROWS * j->b.n;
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
    double *kernel = j->workspace + slot * slot_size(j);
    kernel_block(j, rows, kernel, n);
    lw_panel_product((lw_panel){kernel, n, j->b.n, n}, j->right.value,
                     j->right.p, j->out + first, j->a.n);
  }
}

void lw_kernel(lw_matrix a, lw_matrix b, double bandwidth,
               const lw_matrix *right, double *out) {
  const void *mark = lw_mark();
  const int chunk = KERNEL_ROWS * (1 + 200 / (b.n + 1));
  job j = {.a = a, .b = b, .rate = -0.5 / lw_square(bandwidth)};
  j.out = out;
  if (right != NULL) {
    j.right = *right;
    j.workspace = lw_doubles(lw_slots(a.n, chunk) * slot_size(&j));
  }
  lw_for_chunks(a.n, chunk, kernel_chunk, &j);
  lw_release(mark);
}
