#include "mean/views.h"

#include "mean/matern.h"

enum { VIEWS = 4, CURVED = LW_VIEW_PARTS - VIEWS };

static const struct {
  int view;
  double length;
} curved[CURVED] = {{1, 2}, {1, 0.7}, {2, 1.5}};

static lw_matrix view(lw_matrix x, int components, int which) {
  const int p = x.p / 2 - components;
  const int first = which < 2 ? which * p : 2 * p + (which - 2) * components;
  return (lw_matrix){x.value + lw_at(0, first, x.n), x.n,
                     which < 2 ? p : components};
}

static double weight(lw_curve_kernel k, int part) {
  return exp(k.logs[part + (part >= LW_NOISE)]);
}

void lw_view_parts(lw_matrix a, lw_matrix b, int components, double *out) {
  const void *mark = lw_mark();
  const ptrdiff_t size = lw_at(0, b.n, a.n);
  double *turned = lw_doubles(lw_at(0, b.p, b.n));
  for (int v = 0; v < VIEWS; v++) {
    const lw_matrix own = view(b, components, v);
    for (int row = 0; row < b.n; row++)
      lw_row(own, row, turned + lw_at(0, row, own.p));
    lw_product(view(a, components, v), (lw_matrix){turned, own.p, b.n},
               out + v * size);
  }
  double *left = lw_doubles(a.n), *right = lw_doubles(b.n),
         *scaled = lw_doubles(a.n);
  for (int c = 0; c < CURVED; c++) {
    const int v = curved[c].view;
    if (c == 0 || v != curved[c - 1].view) {
      lw_row_norms(view(a, components, v), left);
      lw_row_norms(view(b, components, v), right);
    }
    for (int row = 0; row < b.n; row++) {
      const double *product = out + v * size + lw_at(0, row, a.n);
      double *part = out + (VIEWS + c) * size + lw_at(0, row, a.n);
      for (int i = 0; i < a.n; i++)
        part[i] = scaled[i] =
            sqrt(3 * lw_max(left[i] + right[row] - 2 * product[i], 0)) /
            curved[c].length;
      lw_decay(-1, a.n, part);
      for (int i = 0; i < a.n; i++)
        part[i] *= 1 + scaled[i];
    }
  }
  lw_release(mark);
}

void lw_curve_covariance(lw_curve_kernel k, lw_matrix a, lw_matrix b,
                         double *out) {
  if (k.components == 0) {
    lw_matern(a, b, k.logs, out);
    return;
  }
  const void *mark = lw_mark();
  const ptrdiff_t size = lw_at(0, b.n, a.n);
  double *parts = lw_doubles(size * LW_VIEW_PARTS);
  lw_view_parts(a, b, k.components, parts);
  for (int row = 0; row < b.n; row++) {
    const ptrdiff_t first = lw_at(0, row, a.n);
    lw_fill(out + first, a.n, 1);
    for (int part = 0; part < LW_VIEW_PARTS; part++)
      lw_axpy(weight(k, part), parts + part * size + first, a.n, out + first);
  }
  lw_release(mark);
}

void lw_curve_variance(lw_curve_kernel k, lw_matrix a, double *out) {
  if (k.components == 0) {
    lw_matern_diagonal(a, k.logs, out);
    return;
  }
  double constant = 1, *norms = lw_doubles(a.n);
  for (int part = VIEWS; part < LW_VIEW_PARTS; part++)
    constant += weight(k, part);
  lw_fill(out, a.n, constant);
  for (int v = 0; v < VIEWS; v++) {
    lw_row_norms(view(a, k.components, v), norms);
    lw_axpy(weight(k, v), norms, a.n, out);
  }
}
