#include "screen/model.h"
#include "screen/ties.h"

/* A reading whose log evidence is this far behind has no share. */
#define OUT_OF_REACH 3.0

/* To stand for the verdict, a reading loses this for each label on which they
 * differ. */
#define DISAGREEING 6.0

/* A search with more columns than this, and more n p^2, has one start. */
#define MANY_COLUMNS 100
#define MOST_WORK 2e8

/* A reading, or the same with its flagged labels as a hump or a feature. */
typedef struct {
  const lw_reading *reading;
  const double *sound;
  double evidence, share;
  bool foretold;
} entry;

/* How far the line would move, in noise sds, if the chances were `to`. */
static double line_gap(lw_sample *s, const entry *from, const entry *to) {
  const lw_reading *r = from->reading;
  double *pull = s->work[0], count = 1e-9, squares[2] = {1e-30, 1e-30};
  for (int i = 0; i < s->n; i++) {
    pull[i] = (to->sound[i] - from->sound[i]) * r->miss[i];
    count += to->sound[i];
    squares[0] += from->sound[i] * lw_square(r->miss[i]) / s->n;
    squares[1] += to->sound[i] * lw_square(to->reading->miss[i]) / s->n;
  }
  lw_cross(s->given.x, pull, s->coef);
  return sqrt(lw_dot(s->coef, s->coef, s->p) / lw_min(squares[0], squares[1])) /
         count;
}

/* The likeliest entry that gives a quite different line, if it is plausible or
 * if the predictors foretell what the two dispute. */
static void find_other(lw_sample *s, const entry *list, int count,
                       const entry *best, lw_verdict *out) {
  const entry *other = NULL;
  for (const entry *e = list; e < list + count; e++) {
    const bool foretold = e->reading == best->reading && e->foretold;
    if (e != best && isfinite(e->evidence) &&
        (foretold || e->evidence > best->evidence - OUT_OF_REACH) &&
        (other == NULL || e->evidence > other->evidence) &&
        line_gap(s, best, e) >
            lw_max(foretold ? 0.25 : 0.5, sqrt((double)s->p / s->n))) {
      other = e;
      out->foretold = foretold;
    }
  }
  if (other != NULL)
    lw_copy(other->sound, s->n, out->other = lw_doubles(s->n));
}

/* What keeps the labels that the straight reading flags, or plainly misses. */
static int find_misfit(int n, const lw_reading *straight, const entry *best) {
  const lw_reading *r = best->reading;
  double kept = 0;
  for (int i = 0; i < n; i++)
    kept += best->sound[i] - straight->sound[i];
  const bool has_bend =
      r->bend > 1 && r->evidence > straight->evidence + 10 + n / 10.0;
  if (kept < 3 + n / 100.0 && !has_bend)
    return LW_NO_MISFIT;
  if (best->sound != r->sound || r->bend > 0.25)
    return LW_BEND;
  return r->scale.steep == 0 ? LW_UNEVEN : LW_SKEW;
}

/* Averages the entries' chances by their evidence. */
static void average(int n, entry *list, int count, lw_verdict *out) {
  double total = 0, most = -INFINITY;
  for (const entry *e = list; e < list + count; e++)
    most = lw_max(most, e->evidence);
  for (entry *e = list; e < list + count; e++)
    total += e->share = lw_max(exp(e->evidence - most) - exp(-OUT_OF_REACH), 0);
  for (const entry *e = list; e < list + count; e++)
    for (int i = 0; i < n && e->share > 0; i++) {
      out->sound[i] += e->share / total * e->sound[i];
      out->sway[i] += e->share / total * lw_square(e->sound[i]);
    }
  for (int i = 0; i < n; i++) {
    out->sway[i] =
        sqrt(lw_max(out->sway[i] - lw_square(out->sound[i]) - 1e-12, 0));
    out->sound[i] = lw_min(out->sound[i], 1);
  }
}

/* The likeliest entry of those that have a share and agree with the verdict. */
static const entry *nearest(int n, const entry *list, int count,
                            const double *sound) {
  const entry *best = list;
  double most = -INFINITY;
  for (const entry *e = list; e < list + count; e++) {
    double score = log(e->share);
    for (int i = 0; i < n && e->share > 0; i++)
      score -= DISAGREEING * lw_square(e->sound[i] - sound[i]);
    if (score > most) {
      most = score;
      best = e;
    }
  }
  return best;
}

static lw_verdict screen_line(const lw_screening *problem) {
  const int n = problem->x.n;
  lw_sample s = lw_sample_new(problem);
  bool open = false;
  for (int i = 0; i < n; i++)
    open = open || problem->prone[i] + s.far[i] > 0;
  const lw_readings found = open ? lw_find_readings(&s) : (lw_readings){0};
  lw_verdict out = {.sound = lw_doubles(n), .sway = lw_doubles(n)};
  if (!open || !isfinite(found.reading[0]->evidence)) {
    lw_fill(out.weight = out.sound, n, 1);
    return out;
  }
  const int count = 3 * found.count;
  entry *list = lw_structs(count, sizeof(entry));
  for (int k = 0; k < count; k += 3) {
    const lw_reading *r = found.reading[k / 3];
    double *humped = lw_doubles(n), *feature = lw_doubles(n);
    const lw_hump hump = lw_find_hump(&s, r, humped);
    const double gathered =
        problem->curved ? lw_gathered_odds(&s, r, feature) : -INFINITY;
    list[k] = (entry){r, r->sound, r->evidence, 0, hump.foretold};
    list[k + 1] = (entry){r, humped, r->evidence + hump.odds, 0, hump.foretold};
    list[k + 2] = (entry){r, feature, r->evidence + gathered, 0, false};
  }
  average(n, list, count, &out);
  lw_weigh_labels(problem, &out);
  const entry *best = nearest(n, list, count, out.sound);
  find_other(&s, list, count, best, &out);
  out.misfit = find_misfit(n, found.straight, best);
  out.rounds = best->reading->rounds;
  return out;
}

/* Copies of a row would confirm each other, so each row is screened once. */
static lw_verdict screen_distinct(const lw_screening *problem) {
  const int n = problem->x.n;
  int *first = lw_ints(n), *rows = lw_ints(n), *place = lw_ints(n), count = 0;
  lw_find_copied_rows(problem->columns, problem->label, first);
  for (int i = 0; i < n; i++)
    if (first[i] == i || problem->prone[i] != problem->prone[first[i]])
      rows[place[first[i] = i] = count++] = i;
  if (count == n || count <= problem->x.p + 1)
    return screen_line(problem);
  for (int i = 0; i < n; i++)
    place[i] = place[first[i]];
  lw_screening part = *problem;
  part.x = lw_rows(part.x, rows, count);
  part.columns = lw_rows(part.columns, rows, count);
  const double **given[] = {&part.y,    &part.label, &part.precision,
                            &part.side, &part.prone, &part.movable};
  for (size_t k = 0; k < sizeof given / sizeof *given; k++)
    *given[k] = lw_take(*given[k], rows, count);
  lw_verdict out = screen_line(&part);
  double **found[] = {&out.sound, &out.weight, &out.sway, &out.other};
  for (size_t k = 0; k < sizeof found / sizeof *found; k++)
    *found[k] = (double *)lw_take(*found[k], place, n);
  return out;
}

lw_verdict lw_screen(const lw_screening *problem) {
  const lw_matrix x = problem->x;
  if (x.p <= MANY_COLUMNS || (double)x.n * x.p * x.p <= MOST_WORK)
    return screen_distinct(problem);
  double *mean = lw_doubles(x.n), *var = lw_doubles(x.n);
  lw_search_cheaply(problem, mean, var);
  lw_screening bare = *problem;
  bare.columns.p = 0;
  return lw_screen_about(bare, mean, var);
}

lw_verdict lw_screen_about(lw_screening problem, const double *mean,
                           const double *var) {
  const int n = problem.x.n;
  double *x = lw_filled(lw_at(0, 2, n), 1), *level = x + n;
  double *precision = lw_doubles(n), centre = 0, total = 0;
  for (int i = 0; i < n; i++) {
    centre += (mean[i] - mean[0]) / n;
    total += precision[i] = 1 / var[i];
  }
  for (int i = 0; i < n; i++)
    level[i] = mean[i] - mean[0] - centre;
  const double sd = sqrt(lw_dot(level, level, n) / n);
  const bool varies = sd > 1e-9 * (fabs(mean[0]) + problem.resolution);
  for (int i = 0; i < n; i++) {
    level[i] = varies ? level[i] / sd : 0;
    precision[i] *= n / total;
  }
  problem.x = (lw_matrix){x, n, 1 + varies};
  double *columns = lw_doubles(lw_at(0, problem.columns.p + 1, n));
  lw_copy(level, n, columns);
  lw_copy_matrix(problem.columns, columns + n);
  problem.columns = (lw_matrix){columns, n, problem.columns.p + 1};
  problem.precision = precision;
  problem.movable = lw_doubles(n);
  return screen_line(&problem);
}
