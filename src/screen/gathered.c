/* Gross errors strike at random. So where a curve is fitted, flagged labels
 * whose neighbours miss it too may be a feature that it has missed. */
#include "screen/model.h"

#define GATHERED_LOG_ODDS (-3.0)

/* At a feature, each of a flagged label's NEIGHBOURS is like it with this
 * chance. */
#define NEIGHBOURS 3
#define AT_FEATURE 0.6

/* No more than this many rows are searched for neighbours, over all the labels.
 */
#define MOST_PAIRS 2e7

/* The share of label i's nearest NEIGHBOURS that miss the curve by about as
 * much. Rows that tie for the last place share it. Sets `usual` to that of all
 * rows. */
static double like_nearby(const lw_sample *s, const lw_reading *r, int i,
                          double *usual) {
  double *apart = s->work[0], count[2] = {0, 0}, like[2] = {0, 0};
  lw_fill(apart, s->n, 0);
  /* The held-out mean, which comes first, itself depends on the flags. */
  for (int j = s->p - 1; j < s->features.p; j++) {
    const double *column = s->features.value + lw_at(0, j, s->n);
    for (int k = 0; k < s->n; k++)
      apart[k] += lw_square(column[k] - column[i]);
  }
  apart[i] = INFINITY;
  const double last = lw_kth(apart, s->n, NEIGHBOURS - 1);
  *usual = 0.5 / s->n;
  for (int k = 0; k < s->n; k++) {
    const double ratio = fabs(r->miss[i]) / (fabs(r->miss[k]) + 1e-300);
    const double alike = (k != i) * lw_fade(ratio, 2, 4);
    const bool tied = apart[k] >= last * (1 - 1e-9),
               near = apart[k] <= last * (1 + 1e-9);
    *usual += alike / s->n;
    count[tied] += near;
    like[tied] += near * alike;
  }
  return (like[0] + (NEIGHBOURS - count[0]) * like[1] / count[1]) / NEIGHBOURS;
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
    double share = AT_FEATURE;
    const double near = own > 0.02 ? like_nearby(s, r, i, &share) : 0;
    share = lw_min(share, AT_FEATURE);
    /* Most pairs of neighbours are counted from both ends. */
    odds += own * NEIGHBOURS / 2 *
            (near * log(AT_FEATURE / share) +
             (1 - near) * log((1 - AT_FEATURE) / (1 - share)));
    sound[i] = 1 - own * lw_max(1 - NEIGHBOURS * near, 0);
  }
  return odds;
}
