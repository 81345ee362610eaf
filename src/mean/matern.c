#include "mean/matern.h"

typedef struct {
  lw_matrix a, b;
  const double *value; /* the parameters */
  double *out;
} job;

/* out[n] += amplitude m(r), given sqrt(5) r. */
static void add_matern(double amplitude, const double *scaled, int n,
                       double *out) {
  double decay[LW_BLOCK];
  lw_copy(scaled, n, decay);
  lw_decay(-1, n, decay);
  for (int i = 0; i < n; i++)
    out[i] +=
        amplitude * decay[i] * (1 + scaled[i] * (1 + scaled[i] * (1.0 / 3)));
}

static void fill_block(const job *k, int first, int n, int row) {
  const int p = k->a.p;
  const double *length = k->value + LW_PER_COLUMN, *own = length + p,
               *own_length = own + p;
  double *out = k->out + lw_at(first, row, k->a.n), squares[LW_BLOCK] = {0},
         scaled[LW_BLOCK];
  lw_fill(out, n, 1);
  for (int j = 0; j < p; j++) {
    const double *a = k->a.value + lw_at(first, j, k->a.n),
                 b = k->b.value[lw_at(row, j, k->b.n)];
    const double joint = 5 / lw_square(length[j]),
                 alone = sqrt(5) / own_length[j];
    for (int i = 0; i < n; i++) {
      squares[i] += joint * lw_square(a[i] - b);
      scaled[i] = alone * fabs(a[i] - b);
    }
    lw_axpy(k->value[LW_LINEAR] / p * b, a, n, out);
    add_matern(own[j], scaled, n, out);
  }
  for (int i = 0; i < n; i++)
    scaled[i] = sqrt(squares[i]);
  add_matern(k->value[LW_JOINT], scaled, n, out);
}

static void fill_columns(void *data, int slot, int from, int to) {
  const job *k = data;
  (void)slot;
  for (int first = 0; first < k->a.n; first += LW_BLOCK)
    for (int row = from; row < to; row++)
      fill_block(k, first, lw_imin(LW_BLOCK, k->a.n - first), row);
}

void lw_matern(lw_matrix a, lw_matrix b, const double *logs, double *out) {
  const void *mark = lw_mark();
  double *value = lw_doubles(lw_matern_size(a.p));
  for (int j = 0; j < lw_matern_size(a.p); j++)
    value[j] = exp(logs[j]);
  job k = {a, b, value, NULL};
  k.out = out;
  lw_for_chunks(b.n, (int)(1e6 / (1.0 + (double)a.n * a.p)) + 1, fill_columns,
                &k);
  lw_release(mark);
}

void lw_matern_diagonal(lw_matrix a, const double *logs, double *out) {
  double constant = 1 + exp(logs[LW_JOINT]);
  for (int j = 0; j < a.p; j++)
    constant += exp(logs[LW_PER_COLUMN + a.p + j]);
  lw_row_norms(a, out);
  for (int i = 0; i < a.n; i++)
    out[i] = constant + exp(logs[LW_LINEAR]) / a.p * out[i];
}
