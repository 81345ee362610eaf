#include "numeric/tiles.h"

#include "numeric/simd.h"

/* Each vectorised loop is static, and has a wrapper: GCC would otherwise export
 * it from the library. */
LW_VECTORISED static double dot(const double *a, const double *b, int n) {
  lw_four s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0};
  int i = 0;
  for (; i + 16 <= n; i += 16) {
    s0 += LW_FOUR(a + i) * LW_FOUR(b + i);
    s1 += LW_FOUR(a + i + 4) * LW_FOUR(b + i + 4);
    s2 += LW_FOUR(a + i + 8) * LW_FOUR(b + i + 8);
    s3 += LW_FOUR(a + i + 12) * LW_FOUR(b + i + 12);
  }
  for (; i + 4 <= n; i += 4)
    s0 += LW_FOUR(a + i) * LW_FOUR(b + i);
  s0 = (s0 + s1) + (s2 + s3);
  double sum = LW_SUM_FOUR(s0);
  for (; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

double lw_dot(const double *a, const double *b, int n) { return dot(a, b, n); }

LW_VECTORISED static void axpy(double alpha, const double *x, int n,
                               double *y) {
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    LW_SET_FOUR(y + i) += alpha * LW_FOUR(x + i);
    LW_SET_FOUR(y + i + 4) += alpha * LW_FOUR(x + i + 4);
  }
  for (; i < n; i++)
    y[i] += alpha * x[i];
}

void lw_axpy(double alpha, const double *x, int n, double *y) {
  axpy(alpha, x, n, y);
}

LW_VECTORISED static void add_products(const double *a, const double *b, int n,
                                       double *out) {
  int i = 0;
  for (; i + 4 <= n; i += 4)
    LW_SET_FOUR(out + i) += LW_FOUR(a + i) * LW_FOUR(b + i);
  for (; i < n; i++)
    out[i] += a[i] * b[i];
}

void lw_add_products(const double *a, const double *b, int n, double *out) {
  add_products(a, b, n, out);
}

LW_VECTORISED static void multiply(const double *a, const double *b, int n,
                                   double *out) {
  int i = 0;
  for (; i + 4 <= n; i += 4)
    LW_SET_FOUR(out + i) = LW_FOUR(a + i) * LW_FOUR(b + i);
  for (; i < n; i++)
    out[i] = a[i] * b[i];
}

void lw_multiply(const double *a, const double *b, int n, double *out) {
  multiply(a, b, n, out);
}

LW_VECTORISED static void add_squares(const double *x, double from, int n,
                                      double *out) {
  int i = 0;
  for (; i + 4 <= n; i += 4) {
    const lw_four difference = LW_FOUR(x + i) - from;
    LW_SET_FOUR(out + i) += difference * difference;
  }
  for (; i < n; i++)
    out[i] += lw_square(x[i] - from);
}

void lw_add_squares(const double *x, double from, int n, double *out) {
  add_squares(x, from, n, out);
}

LW_VECTORISED static void decay(double rate, int n, double *x) {
  int i = 0;
  for (; i + 4 <= n; i += 4) {
    lw_four power = rate * LW_FOUR(x + i);
    lw_exp_four(&power, -40);
    LW_SET_FOUR(x + i) = power;
  }
  for (; i < n; i++)
    x[i] = rate * x[i] > -40 ? exp(rate * x[i]) : 0;
}

void lw_decay(double rate, int n, double *x) { decay(rate, n, x); }

double lw_sum_logs(const double *x, int n) {
  double sum = 0, product = 1;
  for (int i = 0; i < n; i++) {
    const double next = product * x[i];
    const bool safe = next > 1e-200 && next < 1e200;
    if (!safe)
      sum += log(product) + log(x[i]);
    product = safe ? next : 1;
  }
  return sum + log(product);
}

/* out[a.n] += A b, four columns at a time. */
LW_VECTORISED static void add_columns(lw_panel a, const double *b,
                                      double *out) {
  int j = 0;
  for (; j + 4 <= a.p; j += 4) {
    const double *c0 = a.value + lw_at(0, j, a.stride), *c1 = c0 + a.stride,
                 *c2 = c1 + a.stride, *c3 = c2 + a.stride;
    const double b0 = b[j], b1 = b[j + 1], b2 = b[j + 2], b3 = b[j + 3];
    int i = 0;
    for (; i + 4 <= a.n; i += 4)
      LW_SET_FOUR(out + i) += b0 * LW_FOUR(c0 + i) + b1 * LW_FOUR(c1 + i) +
                              b2 * LW_FOUR(c2 + i) + b3 * LW_FOUR(c3 + i);
    for (; i < a.n; i++)
      out[i] += b0 * c0[i] + b1 * c1[i] + b2 * c2[i] + b3 * c3[i];
  }
  for (; j < a.p; j++)
    lw_axpy(b[j], a.value + lw_at(0, j, a.stride), a.n, out);
}

/* Eight rows of A times four columns of B. */
LW_VECTORISED static void product_tiles(lw_panel a, const double *const b[4],
                                        double *const out[4]) {
  for (int i = 0; i + 8 <= a.n; i += 8) {
    lw_four c00 = {0}, c01 = {0}, c02 = {0}, c03 = {0}, c10 = {0}, c11 = {0},
            c12 = {0}, c13 = {0};
    for (int j = 0; j < a.p; j++) {
      const double *rows = a.value + lw_at(i, j, a.stride);
      const lw_four top = LW_FOUR(rows), bottom = LW_FOUR(rows + 4);
      c00 += top * b[0][j];
      c10 += bottom * b[0][j];
      c01 += top * b[1][j];
      c11 += bottom * b[1][j];
      c02 += top * b[2][j];
      c12 += bottom * b[2][j];
      c03 += top * b[3][j];
      c13 += bottom * b[3][j];
    }
    LW_SET_FOUR(out[0] + i) = c00;
    LW_SET_FOUR(out[0] + i + 4) = c10;
    LW_SET_FOUR(out[1] + i) = c01;
    LW_SET_FOUR(out[1] + i + 4) = c11;
    LW_SET_FOUR(out[2] + i) = c02;
    LW_SET_FOUR(out[2] + i + 4) = c12;
    LW_SET_FOUR(out[3] + i) = c03;
    LW_SET_FOUR(out[3] + i + 4) = c13;
  }
  for (int i = a.n - a.n % 8; i < a.n; i++)
    for (int k = 0; k < 4; k++) {
      double sum = 0;
      for (int j = 0; j < a.p; j++)
        sum += a.value[lw_at(i, j, a.stride)] * b[k][j];
      out[k][i] = sum;
    }
}

void lw_panel_product(lw_panel a, const double *b, int count, double *out,
                      int out_stride) {
  if (count == 1) {
    lw_fill(out, a.n, 0);
    add_columns(a, b, out);
    return;
  }
  for (int first = 0; first < count; first += 4) {
    const double *columns[4];
    double *results[4];
    lw_panel used = a;
    used.p = 0;
    /* A short last tile repeats its last column. */
    for (int k = 0; k < 4; k++) {
      columns[k] = b + lw_at(0, lw_imin(first + k, count - 1), a.p);
      results[k] = out + lw_at(0, lw_imin(first + k, count - 1), out_stride);
      int depth = a.p;
      while (depth > used.p && columns[k][depth - 1] == 0)
        depth--;
      used.p = depth;
    }
    product_tiles(used, columns, results);
  }
}

/* The nine inner products of three columns with three others. */
LW_VECTORISED static void gram_tile(const double *const a[3],
                                    const double *const b[3], int n,
                                    double out[9]) {
  lw_four c00 = {0}, c01 = {0}, c02 = {0}, c10 = {0}, c11 = {0}, c12 = {0},
          c20 = {0}, c21 = {0}, c22 = {0};
  int i = 0;
  for (; i + 4 <= n; i += 4) {
    const lw_four a0 = LW_FOUR(a[0] + i), a1 = LW_FOUR(a[1] + i),
                  a2 = LW_FOUR(a[2] + i);
    const lw_four b0 = LW_FOUR(b[0] + i), b1 = LW_FOUR(b[1] + i),
                  b2 = LW_FOUR(b[2] + i);
    c00 += a0 * b0;
    c10 += a1 * b0;
    c20 += a2 * b0;
    c01 += a0 * b1;
    c11 += a1 * b1;
    c21 += a2 * b1;
    c02 += a0 * b2;
    c12 += a1 * b2;
    c22 += a2 * b2;
  }
  const lw_four sums[9] = {c00, c10, c20, c01, c11, c21, c02, c12, c22};
  for (int at = 0; at < 9; at++)
    out[at] = LW_SUM_FOUR(sums[at]);
  for (; i < n; i++)
    for (int k = 0; k < 3; k++)
      for (int j = 0; j < 3; j++)
        out[3 * k + j] += a[j][i] * b[k][i];
}

void lw_panel_gram(lw_panel a, lw_panel b, double *out) {
  const int p = a.p;
  for (int column = 0; column < p; column += 3)
    for (int row = 0; row <= column; row += 3) {
      const double *left[3], *right[3];
      double tile[9];
      for (int k = 0; k < 3; k++) {
        left[k] = a.value + lw_at(0, lw_imin(row + k, p - 1), a.stride);
        right[k] = b.value + lw_at(0, lw_imin(column + k, p - 1), b.stride);
      }
      gram_tile(left, right, a.n, tile);
      for (int k = 0; k < 3 && column + k < p; k++)
        for (int j = 0; j < 3 && row + j <= column + k; j++)
          out[lw_at(row + j, column + k, p)] += tile[3 * k + j];
    }
}
