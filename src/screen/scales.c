/* The scales on which sound labels may follow a line, and their contest. */
#include "screen/model.h"

/* The rounds after each stage of the contest, on all the rows and on a sample.
 */
static const int stage_rounds[2][3] = {{4, 8, 30}, {2, 4, 8}};

/* A reading that has settled is dropped if its log evidence is this far behind.
 */
#define IN_REACH 6.0

/* On large data the readings compete on a sample of this many rows. */
#define SAMPLE_ROWS 500
#define SAMPLE_ROWS_PER_COEFFICIENT 25

/* The flexible scales, with their log prior odds against the straight line. The
 * unit of `steep` and `fan` is that of unit_scale(). */
static const struct {
  double steep, power, fan, log_prior;
  bool of_residuals;
} scales[] = {{0, 0, 0, 0, false},     {0, 0, 2, -3, false},
              {0, 0, 20, -3, false},   {7, 0.5, 0, -2, false},
              {50, 0.5, 0, -8, false}, {1, 0, 0, -4, false},
              {4, 0, 0, -10, false},   {20, 0, 0, -15, false},
              {2, 0, 0, -11, true},    {8, 0, 0, -10, true}};
enum { N_SCALES = sizeof scales / sizeof *scales, N_STARTS = 2 };

typedef struct {
  int n;
  lw_readings all;
  /* For each scale and start, the reading, or NULL. */
  lw_reading *flexible[N_SCALES * N_STARTS];
} field;

/* The mean of the labels whose weights lie between `from` and `to`, in order.
 */
static double weighted_quantile(const double *y, const double *weight,
                                const int *order, int n, double from,
                                double to) {
  double below = 0, sum = 0;
  for (int at = 0; at < n && below < to; at++) {
    const double next = below + weight[order[at]];
    sum += y[order[at]] * lw_max(lw_min(next, to) - lw_max(below, from), 0);
    below = next;
  }
  return sum / (to - from);
}

/* The scale that starts at the short end of the sound values, and whose
 * steepness is one over their mean distance from there. */
static lw_scale unit_scale(const lw_sample *s, const double *sound,
                           const double *line) {
  const void *mark = lw_mark();
  const int n = s->n;
  double *y = lw_doubles(n), *weight = lw_doubles(n), total = 0, plain = 0;
  for (int i = 0; i < n; i++) {
    y[i] = s->y[i] - (line != NULL ? line[i] : 0);
    plain += y[i] / n;
    total += weight[i] = lw_square(sound[i]);
  }
  const int *order = lw_order(y, n);
  const double mean = lw_dot(weight, y, n) / total,
               half = lw_min(0.5, total / 4);
  const double low =
      weighted_quantile(y, weight, order, n, 0.02 * total, 0.25 * total);
  const double high =
      weighted_quantile(y, weight, order, n, 0.75 * total, 0.98 * total);
  const double middle =
      weighted_quantile(y, weight, order, n, 0.3 * total, 0.7 * total);
  /* The flagged labels only break a tie. */
  const bool rising =
      low + high + mean - 3 * middle + 1e-6 * (plain - middle) > 0;
  const double from = rising ? half : total - 2 * half;
  const double origin =
      weighted_quantile(y, weight, order, n, from, from + half);
  lw_release(mark);
  return (lw_scale){.steep =
                        (rising ? 1 : -1) / (fabs(mean - origin) + s->step / 4),
                    .origin = origin,
                    .line = line,
                    .flexible = true};
}

/* Whether a reading of a sample is worth its cost on all the rows. None is, if
 * all that are in reach agree with the straight one. Otherwise it is in reach,
 * and no better one of its kind has the same chances. */
static bool worth_carrying(int n, const lw_readings *pilot,
                           const lw_reading *r) {
  const double least = pilot->reading[0]->evidence - 2 * IN_REACH;
  bool disputed = pilot->straight->evidence < least + IN_REACH;
  const lw_reading *first = NULL;
  for (int k = 0; k < pilot->count && pilot->reading[k]->evidence > least;
       k++) {
    const lw_reading *other = pilot->reading[k];
    disputed = disputed || (other->evidence > least + IN_REACH &&
                            !lw_same_chances(n, other, pilot->straight));
    if (first == NULL && other->scale.flexible == r->scale.flexible &&
        lw_same_chances(n, other, r))
      first = other;
  }
  return disputed && first == r;
}

/* Adds the flexible scales, from the straight reading's chances and from all
 * labels but the absurd. Only those that are in reach on a `pilot` are tried.
 */
static void add_scales(lw_sample *s, const field *pilot, field *f) {
  const int n = s->n;
  const lw_reading *straight = f->all.straight;
  const double middle = lw_median(s->y, n);
  double *all = lw_doubles(n);
  const double flagged = n - lw_dot(straight->sound, lw_filled(n, 1), n);
  for (int i = 0; i < n; i++)
    all[i] = 1 / (1 + lw_square(lw_square(lw_square(
                          lw_min(fabs(s->y[i] - middle), 1e30) / 300))));
  const double *start[N_STARTS] = {straight->sound, all};
  lw_scale unit[2 * N_STARTS] = {{0}};
  for (int k = 0; k < N_SCALES * N_STARTS; k++) {
    const int h = k / N_STARTS, of_residuals = scales[h].of_residuals;
    if (k % N_STARTS > 0 && flagged < 0.1)
      continue;
    if (pilot != NULL &&
        (pilot->flexible[k] == NULL ||
         !worth_carrying(pilot->n, &pilot->all, pilot->flexible[k])))
      continue;
    /* A straight line may have flagged most of a skewed noise. So each scale
     * follows its own start. */
    const int from = k % N_STARTS, at = of_residuals * N_STARTS + from;
    if (!unit[at].flexible)
      unit[at] =
          unit_scale(s, start[from], of_residuals ? straight->mean : NULL);
    lw_scale scale = unit[at];
    scale.fan = scale.steep * scales[h].fan;
    scale.steep *= scales[h].steep;
    scale.power = scales[h].power;
    scale.log_prior = scales[h].log_prior;
    f->all.reading[f->all.count++] = f->flexible[k] =
        lw_reading_new(s, scale, start[from], 0);
  }
}

/* Improves the readings by stages, and drops those that fall out of reach. The
 * straight one stays, as a second reading that a user may want. */
static void race(lw_sample *s, field *f) {
  const int *rounds = stage_rounds[s->partial];
  lw_readings *all = &f->all;
  for (int stage = 0; stage < 3; stage++) {
    for (int k = 0; k < all->count; k++)
      lw_improve(s, all->reading[k], rounds[stage]);
    all->count = lw_thin_out(s, all->reading, all->count);
    const double least = all->reading[0]->evidence - IN_REACH -
                         (12 + s->n / 20.0) * lw_square(4.0 / rounds[stage]);
    while (all->count > 1 && all->reading[all->count - 1]->evidence < least)
      all->count--;
  }
  bool listed = false;
  for (int j = 0; j < all->count; j++)
    listed = listed || all->reading[j] == all->straight;
  if (!listed)
    all->reading[all->count++] = all->straight;
}

/* Starts from the straight readings that were found on a `part` of the rows. */
static void carry_over(lw_sample *part, const lw_readings *pilot, lw_sample *s,
                       lw_readings *out) {
  for (int k = -1; k < pilot->count; k++) {
    lw_reading *r = k < 0 ? pilot->straight : pilot->reading[k];
    if (k >= 0 && (r == pilot->straight || r->scale.flexible ||
                   !worth_carrying(part->n, pilot, r)))
      continue;
    r->converged = false;
    lw_improve(part, r, r->rounds + 1);
    out->reading[out->count] = lw_start_at(s, part->coef, sqrt(r->noise));
    lw_improve(s, out->reading[out->count++], 4);
  }
  out->count = lw_thin_out(s, out->reading, out->count);
}

static field find_field(lw_sample *s) {
  field f = {.n = s->n,
             .all.reading = lw_structs(LW_STARTS + N_SCALES * N_STARTS,
                                       sizeof(lw_reading *))};
  const int count = lw_imax(SAMPLE_ROWS, SAMPLE_ROWS_PER_COEFFICIENT * s->p);
  const bool large = s->n > 2 * count;
  field pilot = {0};
  if (large) {
    lw_sample part = lw_sample_rows(
        s, lw_spaced_positions(lw_order(s->y, s->n), s->n, count), count);
    pilot = find_field(&part);
    carry_over(&part, &pilot.all, s, &f.all);
  } else {
    f.all.count = lw_search(s, f.all.reading);
  }
  f.all.straight = f.all.reading[0];
  add_scales(s, large ? &pilot : NULL, &f);
  race(s, &f);
  return f;
}

lw_readings lw_find_readings(lw_sample *s) { return find_field(s).all; }
