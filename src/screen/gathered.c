/* Gross errors strike at random. So where a curve is fitted, flagged labels
 * whose neighbours are flagged too may be a feature that it has missed. */
#include "screen/model.h"

#define GATHERED_LOG_ODDS (-3.0)

/* At a feature, each of a flagged label's NEIGHBOURS is flagged with this
 * chance. */
#define NEIGHBOURS 3
#define AT_FEATURE 0.6

/* No more than this many rows are searched for neighbours, over all the labels.
 */
#define MOST_PAIRS 2e7

/* The share of label i's nearest NEIGHBOURS that are flagged, as far as they
 * miss the curve by as much. Rows that tie for the last place share it. */
static double flagged_nearby(const lw_sample *s, const lw_reading *r, int i) {
  double *apart = s->work[0], count[2] = {0, 0}, flagged[2] = {0, 0};
  lw_fill(apart, s->n, 0);
  /* The held-out mean, which comes first, itself depends on the flags. */
  for (int j = s->p - 1; j < s->features.p; j++) {
    const double *column = s->features.value + lw_at(0, j, s->n);
    for (int k = 0; k < s->n; k++)
      apart[k] += lw_square(column[k] - column[i]);
  }
  apart[i] = INFINITY;
  const double last = lw_kth(apart, s->n, NEIGHBOURS - 1);
  for (int k = 0; k < s->n; k++)
    if (apart[k] <= last * (1 + 1e-9)) {
      const bool tied = apart[k] >= last * (1 - 1e-9);
      const double ratio = fabs(r->miss[i]) / (fabs(r->miss[k]) + 1e-300);
      count[tied]++;
      flagged[tied] += (1 - r->sound[k]) * lw_fade(ratio, 4, 8);
    }
  return (flagged[0] + (NEIGHBOURS - count[0]) * flagged[1] / count[1]) /
         NEIGHBOURS;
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
    const double near = own > 0.02 ? flagged_nearby(s, r, i) : 0;
    /* Most pairs of neighbours are counted from both ends. */
    odds += own * NEIGHBOURS / 2 *
            (near * log(AT_FEATURE / share) +
             (1 - near) * log((1 - AT_FEATURE) / (1 - share)));
    sound[i] = 1 - own * lw_max(1 - NEIGHBOURS * near, 0);
  }
  return odds;
}
