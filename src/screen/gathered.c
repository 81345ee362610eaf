/* Gross errors strike at random. So where a curve is fitted, flagged labels whose
 * neighbours are flagged too may be a feature that it has missed. */
#include "screen/model.h"

#define GATHERED_LOG_ODDS (-3.0)

/* At a feature, each of a flagged label's NEIGHBOURS is flagged with this chance. */
#define NEIGHBOURS 3
#define AT_FEATURE 0.6

/* No more than this many rows are searched for neighbours, over all the labels. */
#define MOST_PAIRS 2e7

static void find_neighbours(const lw_sample *s, int i, double *apart, int *out) {
  lw_fill(apart, s->n, 0);
  for (int j = 0; j < s->features.p; j++) {
    const double *column = s->features.value + lw_at(0, j, s->n);
    for (int k = 0; k < s->n; k++)
      apart[k] += lw_square(column[k] - column[i]);
  }
  apart[i] = INFINITY;
  for (int at = 0; at < NEIGHBOURS; apart[out[at++]] = INFINITY) {
    out[at] = 0;
    for (int k = 1; k < s->n; k++)
      out[at] = apart[k] < apart[out[at]] ? k : out[at];
  }
}

double lw_gathered_odds(lw_sample *s, const lw_reading *r, double *sound) {
  const int n = s->n;
  double flagged = 0, odds = GATHERED_LOG_ODDS;
  for (int i = 0; i < n; i++)
    flagged += 1 - r->sound[i];
  if (n <= 2 * NEIGHBOURS || flagged * n > MOST_PAIRS)
    return -INFINITY;
  for (int i = 0; i < n; i++) {
    const double own = 1 - r->sound[i];
    const double share = lw_clamp((flagged - own + 0.5) / n, 0, AT_FEATURE);
    double alone = 1;
    int near[NEIGHBOURS];
    if (own > 0.02)
      find_neighbours(s, i, s->work[0], near);
    for (int at = 0; at < NEIGHBOURS && own > 0.02; at++) {
      /* A neighbour counts as far as it misses the curve by as much. */
      const double ratio = fabs(r->miss[i] / (fabs(r->miss[near[at]]) + 1e-300));
      const double other = (1 - r->sound[near[at]]) * lw_fade(ratio, 4, 8);
      /* Most pairs of neighbours are counted from both ends. */
      odds += own * log(other * AT_FEATURE / share + (1 - other) * (1 - AT_FEATURE) / (1 - share)) / 2;
      alone *= 1 - other;
    }
    sound[i] = 1 - own * alone;
  }
  return odds;
}
