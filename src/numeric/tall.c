#include "numeric/tall.h"

typedef struct {
  lw_matrix x, right;
  const double *vector;
  double *workspace, *out;
} job;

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

const double *lw_take(const double *x, const int *rows, int count) {
  return x == NULL ? NULL : lw_rows((lw_matrix){x, 0, 1}, rows, count).value;
}

static void copy_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  (void)slot;
  for (int k = 0; k < j->x.p; k++) {
    const ptrdiff_t at = lw_at(first, k, j->x.n);
    lw_copy(j->x.value + at, last - first, j->out + at);
  }
}

void lw_copy_matrix(lw_matrix x, double *out) {
  job j = {.x = x};
  j.out = out;
  lw_for_chunks(x.n, lw_chunk_rows(x.p + 1.0), copy_chunk, &j);
}

void lw_row_norms(lw_matrix x, double *out) {
  lw_fill(out, x.n, 0);
  for (int j = 0; j < x.p; j++)
    lw_add_squares(x.value + lw_at(0, j, x.n), 0, x.n, out);
}

static int chunk_rows(lw_matrix x) {
  return lw_chunk_rows(x.p * (x.p + 8.0) + 1);
}

/* Each slot has a block of rows, then a p x p partial result. */
static ptrdiff_t slot_size(int p) { return (ptrdiff_t)(LW_BLOCK + p) * p; }

double *lw_tall_workspace(lw_matrix x) {
  return lw_doubles(lw_slots(x.n, chunk_rows(x)) * slot_size(x.p));
}

static double *slot_block(const job *j, int slot) {
  return j->workspace + slot * slot_size(j->x.p);
}

static double *slot_result(const job *j, int slot) {
  return slot_block(j, slot) + (ptrdiff_t)LW_BLOCK * j->x.p;
}

/* Copies rows to the slot's block, which is denser in cache than X. */
static lw_panel load_block(const job *j, int slot, int first, int last) {
  const lw_panel rows = lw_block(j->x, first, last);
  double *block = slot_block(j, slot);
  for (int k = 0; k < rows.p; k++)
    lw_copy(rows.value + lw_at(0, k, rows.stride), rows.n,
            block + lw_at(0, k, rows.n));
  return (lw_panel){block, rows.n, rows.p, rows.n};
}

static void product_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  (void)slot;
  if (j->right.p == 1) { /* nothing is read twice, so long runs are quickest */
    lw_panel_product(
        (lw_panel){j->x.value + first, last - first, j->x.p, j->x.n},
        j->right.value, 1, j->out + first, j->x.n);
    return;
  }
  for (; first < last; first += LW_BLOCK)
    lw_panel_product(lw_block(j->x, first, last), j->right.value, j->right.p,
                     j->out + first, j->x.n);
}

void lw_product(lw_matrix a, lw_matrix b, double *out) {
  job j = {.x = a, .right = b};
  j.out = out;
  lw_for_chunks(a.n, lw_chunk_rows(a.p * (b.p + 3.0) + 1), product_chunk, &j);
}

void lw_times(lw_matrix x, const double *v, double *out) {
  lw_product(x, (lw_matrix){v, x.p, 1}, out);
}

static void cross_columns(void *data, int slot, int first, int last) {
  const job *j = data;
  (void)slot;
  for (int k = first; k < last; k++)
    j->out[k] = lw_dot(j->x.value + lw_at(0, k, j->x.n), j->vector, j->x.n);
}

void lw_cross(lw_matrix x, const double *v, double *out) {
  job j = {.x = x, .vector = v};
  j.out = out;
  lw_for_chunks(x.p, 4 * (1 + 25000 / (x.n + 1)), cross_columns, &j);
}

static void gram_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  double *weighted = slot_block(j, slot);
  for (; first < last; first += LW_BLOCK) {
    const lw_panel rows = lw_block(j->x, first, last);
    for (int k = 0; k < rows.p; k++)
      lw_multiply(rows.value + lw_at(0, k, rows.stride), j->vector + first,
                  rows.n, weighted + lw_at(0, k, rows.n));
    lw_panel_gram((lw_panel){weighted, rows.n, rows.p, rows.n}, rows,
                  slot_result(j, slot));
  }
}

void lw_gram(lw_matrix x, const double *w, double *workspace, double *out) {
  job j = {.x = x, .vector = w};
  j.workspace = workspace;
  const int slots = lw_slots(x.n, chunk_rows(x));
  for (int slot = 0; slot < slots; slot++)
    lw_fill(slot_result(&j, slot), (ptrdiff_t)x.p * x.p, 0);
  lw_for_chunks(x.n, chunk_rows(x), gram_chunk, &j);
  lw_fill(out, (ptrdiff_t)x.p * x.p, 0);
  for (int slot = 0; slot < slots; slot++)
    for (int k = 0; k < x.p; k++)
      lw_axpy(1, slot_result(&j, slot) + lw_at(0, k, x.p), k + 1,
              out + lw_at(0, k, x.p));
}

static void norms_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  double mapped[4 * LW_BLOCK];
  for (; first < last; first += LW_BLOCK) {
    const lw_panel rows = load_block(j, slot, first, last);
    for (int k = 0; k < j->right.p; k += 4) {
      const int count = lw_imin(4, j->right.p - k);
      lw_panel_product(rows, j->right.value + lw_at(0, k, rows.p), count,
                       mapped, rows.n);
      for (int c = 0; c < count; c++)
        lw_add_squares(mapped + lw_at(0, c, rows.n), 0, rows.n, j->out + first);
    }
  }
}

void lw_add_mapped_norms(lw_matrix x, lw_matrix map, double *workspace,
                         double *out) {
  job j = {.x = x, .right = map};
  j.workspace = workspace;
  j.out = out;
  lw_for_chunks(x.n, chunk_rows(x), norms_chunk, &j);
}

/* Reflects the stack (R; block) onto R, a column at a time. Zeros at the foot
 * of a column, as in a triangle, cost nothing. */
static void reflect_block(double *factor, int p, double *block, int rows) {
  for (int j = 0; j < p; j++) {
    const double *column = block + lw_at(0, j, rows);
    int n = rows;
    while (n > 0 && column[n - 1] == 0)
      n--;
    const double squares = lw_dot(column, column, n),
                 pivot = factor[lw_at(j, j, p)];
    if (squares < 1e-290)
      continue;
    const double length = -copysign(sqrt(pivot * pivot + squares), pivot),
                 head = pivot - length;
    factor[lw_at(j, j, p)] = length;
    for (int k = j + 1; k < p; k++) {
      double *other = block + lw_at(0, k, rows);
      const double shift =
          (head * factor[lw_at(j, k, p)] + lw_dot(column, other, n)) /
          (length * head);
      factor[lw_at(j, k, p)] += shift * head;
      lw_axpy(shift, column, n, other);
    }
  }
}

static void factor_chunk(void *data, int slot, int first, int last) {
  const job *j = data;
  for (; first < last; first += LW_BLOCK)
    reflect_block(slot_result(j, slot), j->x.p, slot_block(j, slot),
                  load_block(j, slot, first, last).n);
}

void lw_triangular_factor(lw_matrix x, double *out) {
  const void *mark = lw_mark();
  job j = {.x = x, .workspace = lw_tall_workspace(x)};
  lw_for_chunks(x.n, chunk_rows(x), factor_chunk, &j);
  lw_copy(slot_result(&j, 0), (ptrdiff_t)x.p * x.p, out);
  for (int slot = 1; slot < lw_slots(x.n, chunk_rows(x)); slot++) {
    reflect_block(out, x.p, slot_result(&j, slot), x.p);
    lw_check_interrupt();
  }
  lw_release(mark);
}
