/* Gross errors strike at random. So flagged labels that the predictors
 * foretell, or that verified labels resemble, may be a second hump of sound
 * ones. */
#include "screen/model.h"

#define ANY_HUMP 1e-3
#define LARGE_HUMP 150.0

/* The log of its labels' distance from the line has at most this variance. */
#define HUMP_VAR 0.1

/* The prior variance of the slope of the logit of lying in the hump. */
#define SLOPE_VAR 4.0

/* The log Bayes factor for a logistic regression of member[n] on a term. */
static double foretelling(const double *member, const double *term, int n,
                          double share) {
  double level = log(share / (1 - share)), slope = 0, gain = 0;
  for (int step = 0; step < 8; step++) {
    double score[2] = {0, -slope / SLOPE_VAR},
           cell[3] = {1e-9, 0, 1 / SLOPE_VAR};
    gain = -slope * slope / (2 * SLOPE_VAR) -
           n * (share * log(share) + (1 - share) * log1p(-share));
    for (int i = 0; i < n; i++) {
      const double logit = lw_clamp(level + slope * term[i], -30, 30);
      const double odds = exp(logit), chance = odds / (1 + odds);
      const double weight = chance * (1 - chance);
      gain += member[i] * logit - log1p(odds);
      score[0] += member[i] - chance;
      score[1] += (member[i] - chance) * term[i];
      cell[0] += weight;
      cell[1] += weight * term[i];
      cell[2] += weight * term[i] * term[i];
    }
    const double precision = cell[2] - cell[1] * cell[1] / cell[0];
    const double move = (score[1] - cell[1] / cell[0] * score[0]) / precision;
    gain -= log(precision * SLOPE_VAR) / 2;
    if (move * move * precision < 0.01)
      break;
    slope += lw_clamp(move, -1.5, 1.5);
    level += lw_clamp(
        (score[0] - cell[1] * lw_clamp(move, -1.5, 1.5)) / cell[0], -2, 2);
  }
  return gain;
}

/* The squared correlation of a and b, with these weights. */
static double explained(const double *a, const double *b, const double *weight,
                        int n) {
  double total = 1e-300, mean[2] = {0, 0}, cell[3] = {1e-300, 0, 1e-300};
  for (int i = 0; i < n; i++) {
    const double step[2] = {a[i] - mean[0], b[i] - mean[1]};
    total += weight[i];
    mean[0] += weight[i] / total * step[0];
    mean[1] += weight[i] / total * step[1];
    cell[0] += weight[i] * step[0] * (a[i] - mean[0]);
    cell[1] += weight[i] * step[0] * (b[i] - mean[1]);
    cell[2] += weight[i] * step[1] * (b[i] - mean[1]);
  }
  return cell[1] / cell[0] * cell[1] / cell[2];
}

/* Fills typical[n], from 1 to 0 as a label leaves the nearest cluster of
 * flagged labels on this side. Errors beyond it do not widen that much. */
static void find_typical(const lw_sample *s, const lw_reading *r,
                         const double *flagged, double side, double *typical) {
  const int n = s->n;
  double *size = s->work[2], *weight = s->work[3], count = 0, mean = 0;
  for (int i = 0; i < n; i++) {
    size[i] = log(lw_max(side * r->miss[i], 1e-30));
    count += weight[i] = flagged[i] * (side * r->miss[i] > 0);
  }
  const int *order = lw_order(size, n);
  double nearer = 0, var = HUMP_VAR;
  for (int at = 0; at < n && nearer < count / 2; nearer += weight[order[at++]])
    mean += size[order[at]] * lw_min(weight[order[at]], count / 2 - nearer) /
            (count / 2);
  for (int round = 0; round < 4; round++) {
    double total = 1e-9, squares = 0.1;
    for (int i = 0; i < n; i++) {
      const double u = lw_square(lw_square(size[i] - mean) / (9 * var));
      typical[i] = (side * r->miss[i] > 0) / (1 + u * u);
      total += weight[i] = flagged[i] * typical[i];
    }
    mean = lw_dot(weight, size, n) / total;
    for (int i = 0; i < n; i++)
      squares += weight[i] * lw_square(size[i] - mean);
    var = lw_min(squares / (total + 1), HUMP_VAR);
  }
}

/* The prior odds of a hump are long, and longer far from the line. But errors
 * are seldom many. So they are good for a large hump a few sds away, unless the
 * regression explains much, and so can test it. */
static double prior_odds(const lw_sample *s, const lw_reading *r,
                         const double *member, const double *typical) {
  const int n = s->n;
  double total[2] = {1e-9, 1e-9}, mean[2] = {0, 0}, squares[2] = {0, 0};
  for (int i = 0; i < n; i++) {
    const double weight[2] = {r->sound[i], member[i] * typical[i]};
    for (int k = 0; k < 2; k++) {
      const double step = r->miss[i] - mean[k];
      total[k] += weight[k];
      mean[k] += weight[k] / total[k] * step;
      squares[k] += weight[k] * step * (r->miss[i] - mean[k]);
    }
  }
  const double wider =
      lw_max(squares[0] / total[0], squares[1] / total[1]) + 1e-30;
  const double apart = fabs(mean[1] - mean[0]) / sqrt(wider);
  double centre = 0, spread = 1e-30;
  for (int i = 0; i < n; i++)
    centre += r->sound[i] * s->y[i] / total[0];
  for (int i = 0; i < n; i++)
    spread += r->sound[i] * lw_square(s->y[i] - centre);
  const double noise = squares[0] + 1e-30;
  const double far = fabs(mean[1] - mean[0]) / sqrt(noise / total[0]);
  const double share = lw_max(lw_min(total[0], total[1]), 1e-9) / n;
  const double any = ANY_HUMP * lw_below(far, 30, 4);
  const double hump = LARGE_HUMP * lw_below(1.0 / 3, share, 30) *
                      lw_below(5, share * n, 8) *
                      pow(lw_min(noise / spread, 1), 4) *
                      lw_below(3, apart, 8) * lw_below(apart, 10, 8);
  return log(any + hump + 1e-300);
}

static lw_hump hump_on(lw_sample *s, const lw_reading *r, double side,
                       double *sound) {
  const int n = s->n, k = s->features.p;
  double *member = s->work[0], *typical = s->work[1], count = 0;
  for (int i = 0; i < n; i++)
    count += member[i] =
        (side * r->miss[i] > 0) * lw_wrong_chance(r->sound[i], r->misplaced[i]);
  if (count < 0.01)
    return (lw_hump){.odds = -INFINITY};
  find_typical(s, r, member, side, typical);
  lw_hump hump = {.odds = prior_odds(s, r, member, typical)};
  for (int i = 0; i < n; i++) {
    sound[i] = r->sound[i] + member[i] * typical[i];
    hump.odds += r->ease[i] > 0 ? log1p(typical[i] * r->ease[i]) : 0;
  }
  double *flagged = s->work[3], all = 0;
  for (int i = 0; i < n; i++)
    all += flagged[i] = (1 - r->sound[i]) * typical[i];
  const double *best = NULL;
  double most = 0;
  for (int j = 0; j < k; j++) {
    const double *term = s->features.value + lw_at(0, j, n);
    const double size = fabs(lw_dot(flagged, term, n));
    best = size > most ? term : best;
    most = lw_max(most, size);
  }
  if (best == NULL || !(all > 1e-6 && all < n))
    return hump;
  const double places =
      lw_max(foretelling(flagged, best, n, all / n) - log(k), 0);
  double *line = s->work[2];
  for (int i = 0; i < n; i++)
    line[i] = s->y[i] - r->miss[i];
  /* Guesses are unrelated to the line, and the sizes of slips are too. */
  const double share = lw_min(explained(line, s->y, member, n),
                              explained(line, r->miss, member, n));
  const double values = -(count - 2) / 2 * log1p(-lw_min(share, 0.999));
  hump.foretold = lw_max(places, values * (count > 2)) + log(ANY_HUMP) > 0;
  hump.odds += places;
  return hump;
}

lw_hump lw_find_hump(lw_sample *s, const lw_reading *r, double *sound) {
  double *below = lw_doubles(s->n);
  const lw_hump upper = hump_on(s, r, 1, sound),
                lower = hump_on(s, r, -1, below);
  if (lower.odds > upper.odds)
    lw_copy(below, s->n, sound);
  return lower.odds > upper.odds ? lower : upper;
}
