/* The law of the gross errors. Each label is assessed by the law that the
 * others give, since one error would otherwise fit its own law exactly. */
#include "screen/model.h"

/* A priori a slip lies USUAL_SLIP noise sds away, as if SLIP_COUNT of a slip
 * had shown that. The typical one lies at least LEAST_SLIP away. */
#define USUAL_SLIP 12.0
#define SLIP_COUNT 0.3
#define LEAST_SLIP 8.0

/* The same for the variance of the log of that distance, and for the side. */
#define SLIP_SQUARES 0.5
#define SQUARES_COUNT 1.7
#define SIDE_COUNT 0.2

/* Slips fall within ERROR_GAP too, once this many have shown a wide law on
 * both sides. */
#define WIDE_COUNT 10.0

/* The prior count of each kind of error, and the usual limits of a group. */
#define KIND_COUNT 0.5
#define GROUP_SIZE 12.0
#define GROUP_SHARE 0.3

/* Errors lie this many sds from the line, or more. Codes lie further, and so do
 * errors about a curve, whose own misses have a long tail. */
#define ERROR_GAP 2.5
#define CURVE_GAP 5.0
#define CODE_GAP 4.0

/* Each other remote row that is misplaced adds half to the odds, up to this. */
#define MOST_ASTRAY 7.0

typedef struct {
  double count, sum, squares, sides;
} sums;

static inline sums with_label(sums s, double weight, double value,
                              double side) {
  return (sums){s.count + weight, s.sum + weight * value,
                s.squares + weight * value * value, s.sides + weight * side};
}

static inline double beyond(double gap, double least) {
  const double u = lw_square(lw_clamp(gap / least, 0, 1e3));
  return u * u * u / (1 + u * u * u);
}

/* The log of the distance is Student's t on 5 df. Distances and their logs are
 * in noise sds, and `others` has the prior in it. */
static inline double slip_density(sums others, double distance, double size,
                                  double side, double least) {
  const double mean = others.sum / others.count, at = lw_max(mean, least);
  const double squares = lw_max(others.squares - others.sum * mean, 0) +
                         (others.count - SLIP_COUNT) * lw_square(at - mean);
  const double var = (squares + SLIP_SQUARES) / (others.count + SQUARES_COUNT) *
                     (1 + 1 / others.count);
  const double base = 1 + lw_square(size - at) / (5 * var);
  return 0.3796066898224944 / (base * base * base * sqrt(var) * distance) *
         (1 + side * others.sides / (others.count + SIDE_COUNT)) / 2;
}

/* Rows that lie apart from the rest may be a small group of another kind, whose
 * labels are alike: Student's t on 3 df about the others'. */
static double group_density(sums others, double y, double noise, double most) {
  const double count = lw_max(others.count, 0) + 1e-9,
               mean = others.sum / count;
  const double var =
      noise * noise + lw_max(others.squares / count - mean * mean, 0);
  const double base = 1 + lw_square(y - mean) / (3 * var);
  return count / (1 + count) / (1 + lw_square(lw_square(count / most))) *
         0.3675525969478614 / (base * base * sqrt(var));
}

/* What comes off the evidence where many errors look like the tail of a skewed
 * noise: they lie to one side, near the line, and at widely varying distances.
 */
static double tail_doubt(sums errors, int n) {
  const double count = errors.count + 1e-9, mean = errors.sum / count;
  const double sd = sqrt(lw_max(errors.squares / count - mean * mean, 1e-9));
  return (10 + 0.1 * count) * lw_below(0.25 * n, count, 16) *
         pow(errors.sides / count, 4) *
         lw_below(exp(mean), 13 * lw_max(lw_square(count / (n - count + 1)), 1),
                  8) *
         lw_below(0.45, sd, 8);
}

double lw_expect_errors(lw_sample *s, lw_reading *r, double *density,
                        const double *sd, const double *gap) {
  const void *mark = lw_mark();
  const int n = s->n;
  const double *prone = s->given.prone, least = log(LEAST_SLIP);
  double *size = s->work[5], *tied = lw_doubles(n);
  double sound = 1e-9, noise = 1e-30, errors = 0, open = 0, astray = 0;
  for (int i = 0; i < n; i++) {
    sound += r->sound[i];
    noise += r->sound[i] * sd[i];
    errors += lw_wrong_chance(r->sound[i], r->misplaced[i]);
    astray += lw_square(s->remote[i]) * r->misplaced[i];
    open += prone[i] * r->sound[i];
    tied[s->tie[i]] += 1 - r->sound[i];
  }
  noise /= sound;
  const double rate = (LW_PRIOR_ERRORS + errors) /
                      (LW_PRIOR_ERRORS + LW_PRIOR_SOUND + errors + open);
  sums slips = with_label((sums){0}, SLIP_COUNT, log(USUAL_SLIP), 0),
       rows = {0}, wrong = {0};
  for (int i = 0; i < n; i++) {
    size[i] = log((fabs(r->miss[i]) + s->width[i] / 4) / noise);
    slips = with_label(slips, r->slip[i], size[i], copysign(1, r->miss[i]));
    wrong = with_label(wrong, lw_wrong_chance(r->sound[i], r->misplaced[i]),
                       size[i], copysign(1, r->miss[i]));
    rows = with_label(rows, r->misplaced[i], s->y[i], 0);
  }
  const double scattered = beyond(exp(slips.sum / slips.count), LEAST_SLIP) *
                           slips.count / (slips.count + WIDE_COUNT) *
                           (1 - lw_square(slips.sides / slips.count));
  double counts[LW_KINDS] = {KIND_COUNT, KIND_COUNT, KIND_COUNT};
  double all = LW_KINDS * KIND_COUNT;
  for (int i = 0; i < n; i++) {
    const double side = copysign(1, r->miss[i]), own = 1 - r->sound[i];
    const double by =
        rate * beyond(gap[i], s->given.curved ? CURVE_GAP : ERROR_GAP);
    const double part[LW_KINDS] = {
        (by + (rate - by) * scattered) * r->kinds[LW_SLIP] *
            slip_density(with_label(slips, -r->slip[i], size[i], side),
                         fabs(r->miss[i]) + s->width[i] / 4, size[i], side,
                         least),
        by * r->kinds[LW_GUESS] * s->guess[i],
        by * r->kinds[LW_CODE] * beyond(gap[i], CODE_GAP) *
            lw_max(tied[s->tie[i]] - own, 0) /
            ((n - sound - own + 1) * s->width[i])};
    const double error = part[LW_SLIP] + part[LW_GUESS] + part[LW_CODE];
    const double others =
        lw_max(astray - lw_square(s->remote[i]) * r->misplaced[i], 0);
    double misplaced =
        s->far[i] * s->guess[i] * (1 + lw_min(others / 2, MOST_ASTRAY));
    if (s->apart[i] > 0)
      misplaced +=
          s->apart[i] * by / rate *
          group_density(with_label(rows, -r->misplaced[i], s->y[i], 0), s->y[i],
                        noise, lw_max(GROUP_SIZE, GROUP_SHARE * n));
    const double kept = (1 - prone[i] * rate) * density[i] + 1e-300;
    density[i] = prone[i] * error + misplaced;
    const double share = 1 / (kept + density[i]);
    r->sound[i] = kept * share;
    r->misplaced[i] = misplaced * share;
    r->slip[i] = prone[i] * part[LW_SLIP] * share;
    r->ease[i] = (prone[i] == 0) * error * share;
    for (int k = 0; k < LW_KINDS; k++)
      counts[k] += prone[i] * part[k] * share;
    all += prone[i] * error * share;
  }
  for (int k = 0; k < LW_KINDS; k++)
    r->kinds[k] = counts[k] / all;
  r->evidence -= tail_doubt(wrong, n);
  lw_release(mark);
  return rate;
}
