#include "screen/model.h"
#include "screen/ties.h"

/* A guess is Cauchy about the median, with this many spreads as its scale. */
#define GUESS_WIDTH 1.5

/* The odds that a row is misplaced rise to MISPLACED. They are half of that
 * at FAR_OUT spreads from the middle of a column. */
#define MISPLACED 0.2
#define FAR_OUT 15.0

/* The same for the odds of a group of another kind, and the gap before it. */
#define GROUP_ODDS 0.8
#define GROUP_GAP 2.0

/* This comes off both, so that an ordinary row is never misplaced. */
#define NO_ODDS 1e-4

static bool has_three_values(const double *column, int n) {
  double second = column[0];
  for (int i = 1; i < n; i++)
    if (column[i] != column[0] && column[i] != second) {
      if (second != column[0])
        return true;
      second = column[i];
    }
  return false;
}

/* A long tail has wide gaps too, so they count by where they lie. For a column
 * whose values are z[n] spreads from its middle, this raises s->apart to the
 * widest gap before each row. It adds z^2 to s->remote as far as z leaps on the
 * way. */
static void add_gaps(lw_sample *s, const double *z) {
  const void *mark = lw_mark();
  int *row = lw_scratch(s->n, sizeof(int));
  double *size = lw_scratch(s->n, sizeof(double));
  for (int side = -1; side <= 1; side += 2) {
    int count = 0, tied = 1;
    double last = 0, widest = 0, leap = 1;
    for (int i = 0; i < s->n; i++)
      if (side * z[i] > 2.5) {
        row[count] = i;
        size[count++] = side * z[i];
      } else {
        last = lw_max(last, side * z[i]);
      }
    const int *order = lw_order(size, count);
    for (int at = 0; at < count; last = size[order[at++]]) {
      const int i = row[order[at]];
      const double own = size[order[at]],
                   gap = (own - last) / lw_max(lw_square(last / 3), 1);
      widest = lw_max(widest, gap * (1 - lw_fade(own, 2.5, 4)));
      leap = lw_max(leap, own / lw_max(last, 2.5));
      /* A value that many rows share is a level of the design. */
      if (own != last)
        for (tied = 1; at + tied < count && size[order[at + tied]] == own;)
          tied++;
      s->apart[i] = lw_max(s->apart[i], widest * lw_fade(tied, 3, 6));
      s->remote[i] += lw_min(own * own, 1e60) * (1 - lw_fade(leap, 2, 5));
    }
  }
  lw_release(mark);
}

/* Fills out[n] with a column's feature, and adds it to the rows' distances.
 * False if it does not vary. */
static bool add_feature(lw_sample *s, const double *column, double *out) {
  const int n = s->n;
  const bool measured = has_three_values(column, n);
  lw_copy(column, n, out);
  if (measured) {
    const double middle = lw_median(column, n);
    const double by = 1 / lw_label_spread(column, n);
    for (int i = 0; i < n; i++)
      out[i] = (column[i] - middle) * by;
    add_gaps(s, out);
    for (int i = 0; i < n; i++) {
      const double z = out[i], square = lw_min(z * z, 1e60);
      s->distance[i] += square;
      out[i] = copysign(sqrt(square / (1 + square / 4)), z);
    }
  }
  const double first = out[0];
  double mean = 0;
  for (int i = 0; i < n; i++)
    mean += (out[i] -= first) / n;
  for (int i = 0; i < n; i++)
    out[i] -= mean;
  const double sd = sqrt(lw_dot(out, out, n) / n);
  for (int i = 0; i < n && sd > 0; i++)
    out[i] /= sd;
  return sd > 0;
}

/* Rows may lie apart in their distance, and in no single column. */
static void add_joint_gaps(lw_sample *s) {
  double *joint = lw_doubles(s->n);
  for (int i = 0; i < s->n; i++)
    joint[i] = sqrt(s->distance[i]);
  const double middle = lw_median(joint, s->n);
  for (int i = 0; i < s->n; i++)
    joint[i] = lw_max(joint[i] - middle, 0);
  add_gaps(s, joint);
}

static void read_columns(lw_sample *s) {
  const lw_matrix columns = s->given.columns;
  double *features = lw_scratch(lw_at(0, columns.p + 1, s->n), sizeof(double));
  int count = 0;
  for (int j = 0; j < columns.p; j++) {
    count += add_feature(s, columns.value + lw_at(0, j, s->n),
                         features + lw_at(0, count, s->n));
    lw_check_interrupt();
  }
  s->features = (lw_matrix){features, s->n, count};
  add_joint_gaps(s);
  for (int i = 0; i < s->n; i++) {
    const double far = lw_square(s->remote[i] / lw_square(FAR_OUT));
    s->remote[i] = far / (1 + far);
    s->far[i] =
        lw_max(s->given.movable[i] * MISPLACED * s->remote[i] - NO_ODDS, 0);
    const double apart =
        lw_square(lw_square(lw_min(s->apart[i] / GROUP_GAP, 1e9)));
    s->apart[i] = lw_max(lw_square(s->given.movable[i]) * GROUP_ODDS * apart /
                                 (1 + apart) -
                             NO_ODDS,
                         0);
  }
}

static lw_sample empty_sample(const lw_screening *problem) {
  const int n = problem->x.n, p = problem->x.p, size = p + LW_TERMS;
  double *x = lw_doubles(lw_at(0, size, n));
  lw_copy_matrix(problem->x, x);
  lw_sample s = {.n = n,
                 .p = p,
                 .given = *problem,
                 .y = lw_doubles(n),
                 .width = lw_doubles(n),
                 .tie = lw_ints(n),
                 .guess = lw_doubles(n),
                 .remote = lw_doubles(n),
                 .far = lw_doubles(n),
                 .apart = lw_doubles(n),
                 .distance = lw_doubles(n),
                 .terms = x + lw_at(0, p, n),
                 .ridge = lw_doubles(lw_at(0, size, size)),
                 .coef = lw_doubles(size),
                 .wls = lw_wls_new((lw_matrix){x, n, size})};
  s.wls.ridge = s.ridge;
  for (size_t k = 0; k < sizeof s.work / sizeof *s.work; k++)
    s.work[k] = lw_doubles(n);
  return s;
}

lw_sample lw_sample_new(const lw_screening *problem) {
  const int n = problem->x.n;
  lw_sample s = empty_sample(problem);
  const double spread = lw_max(lw_label_spread(problem->y, n),
                               lw_max(problem->resolution, 1e-100));
  const double middle = lw_median(problem->y, n) / spread;
  s.finest = s.step = lw_max(problem->resolution / spread, 1e-12);
  lw_find_ties(problem->label, n, problem->resolution, s.width, s.tie);
  for (int i = 0; i < n; i++) {
    s.y[i] = problem->y[i] / spread;
    s.width[i] = lw_max(s.width[i] / spread, 1e-12);
    s.finest = lw_min(s.finest, s.width[i]);
    s.guess[i] = 2 * GUESS_WIDTH / LW_TWO_PI /
                 (lw_square(GUESS_WIDTH) + lw_square(s.y[i] - middle));
  }
  read_columns(&s);
  return s;
}

lw_sample lw_sample_rows(const lw_sample *s, const int *rows, int count) {
  lw_screening given = {.curved = s->given.curved,
                        .x = lw_rows(s->given.x, rows, count),
                        .precision = lw_take(s->given.precision, rows, count),
                        .side = lw_take(s->given.side, rows, count),
                        .prone = lw_take(s->given.prone, rows, count)};
  lw_sample part = empty_sample(&given);
  part.partial = true;
  part.step = s->step;
  part.finest = s->finest;
  part.features = lw_rows(s->features, rows, count);
  for (int i = 0; i < count; i++) {
    part.y[i] = s->y[rows[i]];
    part.width[i] = s->width[rows[i]];
    part.guess[i] = s->guess[rows[i]];
    part.apart[i] = s->apart[rows[i]];
    part.remote[i] = s->remote[rows[i]];
    part.far[i] = s->far[rows[i]];
    part.distance[i] = s->distance[rows[i]];
    part.tie[i] =
        i > 0 && s->tie[rows[i]] == s->tie[rows[i - 1]] ? part.tie[i - 1] : i;
  }
  return part;
}
