/* The screening's likelihood. vignette("how-it-works") lists its priors.
 *
 *   sound:  h(label) = line + bend + sd(x) t,  t Student's on 15 df
 *   gross:  a slip, at a lognormal distance from the line and to a learned
 *           side; a guess; a repeated code; or the label of a misplaced row
 *
 * h is the identity, a root or a log. A label is an interval as wide as its
 * rounding or its ties. Labels are scaled to a spread of 1. */
#pragma once

#include "numeric/wls.h"
#include "screen/screen.h"

/* The beta prior of the rate of gross errors. */
#define LW_PRIOR_ERRORS 0.4
#define LW_PRIOR_SOUND 5.0

/* The line's columns are followed by a constant and the bend's three terms. */
enum { LW_CONSTANT, LW_FLATTEN, LW_SQUARE, LW_CUBE, LW_TERMS };
enum { LW_SLIP, LW_GUESS, LW_CODE, LW_KINDS };

typedef struct {
  int n, p;
  lw_screening given;
  bool partial;        /* whether it is a sample of more rows */
  double step, finest; /* of the rounding, and the least of the widths */
  double *y, *width;   /* n */
  int *tie;            /* n: see ties.h */
  double *guess;       /* n: its density as a guess */
  double *remote;      /* n: from 0 to 1, as its row lies far out in a column */
  double *far;         /* n: the odds that its row is misplaced */
  double *apart;    /* n: the odds that it belongs to a group of another kind */
  double *distance; /* n: of its row from the middle of the columns */
  lw_matrix features; /* the columns, with tails drawn in and an sd of 1 */
  double *terms;      /* n x LW_TERMS: the last columns of wls.x */
  double *ridge, *coef;
  lw_wls wls;
  double *work[6]; /* n each */
} lw_sample;

/* The chance that a label is wrong though its row is in its place. */
static inline double lw_wrong_chance(double sound, double misplaced) {
  return lw_max(1 - sound - misplaced, 0);
}

/* From 1 to 0, the more steeply the greater the power, as x passes the limit.
 */
static inline double lw_below(double x, double limit, double power) {
  return 1 / (1 + pow(x / limit, power));
}

/* sample.c */
lw_sample lw_sample_new(const lw_screening *problem);

/* The same for some of its rows, which are in the order of their labels. */
lw_sample lw_sample_rows(const lw_sample *s, const int *rows, int count);

/* h(y) = ((1 + steep (y - origin))^power - 1) / (power steep), and is straight
 * beyond its origin. The power is 0 or a half. It applies to the residuals from
 * `line`, if that is given. A `flexible` scale has a bend and an sd(x), and
 * that grows by a factor of 1 + fan (mean - origin). */
typedef struct {
  double steep, power, origin;
  const double *line;
  double fan, log_prior;
  bool flexible;
} lw_scale;

/* One maximum of the likelihood, or the way to one. The arrays have n. */
typedef struct {
  lw_scale scale;
  /* The label on the scale, its interval's variance, and the slope of h. */
  double *z, *floor, *rise;
  double *sound, *slip, *misplaced; /* chances */
  double *mean, *var, *doubt; /* of z; the last is that of the held-out mean */
  double *level;              /* the mean, drawn in and standardised */
  double *bend_part;          /* the bend's part of it */
  double *miss;               /* the label less its held-out mean */
  double *ease; /* a sound label's density, over that as a gross error */
  double centre, total; /* the mean and variance of the sound z */
  double noise, *gamma; /* the log sd is linear in level and features */
  double bend, kinds[LW_KINDS];
  double evidence;
  int rounds;
  bool converged;
} lw_reading;

/* Starts from the chances sound[n], and a noise variance on the scale. If that
 * is 0, it is taken from the sound labels. */
lw_reading *lw_reading_new(const lw_sample *s, lw_scale scale,
                           const double *sound, double noise);

/* Iterates until it has converged, or has had this many rounds in all. */
void lw_improve(lw_sample *s, lw_reading *r, int rounds);

/* gross.c: from each label's density if it is sound, its held-out sd in its own
 * units and its `gap` from the line in sds, sets its chances. Replaces the
 * first by its prior odds times its density as a gross error. Returns the rate.
 */
double lw_expect_errors(lw_sample *s, lw_reading *r, double *density,
                        const double *sd, const double *gap);

/* hump.c: whether the flagged labels of one distance are a second hump of sound
 * ones. Fills sound[n] with the chances if they are. */
typedef struct {
  double odds;   /* their log */
  bool foretold; /* whether the predictors foretell their places or values */
} lw_hump;

lw_hump lw_find_hump(lw_sample *s, const lw_reading *r, double *sound);

/* gathered.c: the log odds that flagged labels which lie together are a feature
 * of a curve. Fills sound[n] with the chances if they are. */
double lw_gathered_odds(lw_sample *s, const lw_reading *r, double *sound);

/* search.c: the maxima for a straight line with even noise, the best first.
 * Returns their number, which is at most LW_STARTS. */
#define LW_STARTS 25
int lw_search(lw_sample *s, lw_reading **found);

/* One line that needs no factorisation, for many orthogonal columns. Fills its
 * held-out mean[n], and var[n] over the noise's. */
void lw_search_cheaply(const lw_screening *problem, double *mean, double *var);

/* A start at the line with these coefficients. */
lw_reading *lw_start_at(const lw_sample *s, const double *coef, double sd);

/* Sorts by evidence, and drops those that have met a better one on their scale.
 * Returns how many are left. */
int lw_thin_out(const lw_sample *s, lw_reading **found, int count);
bool lw_same_chances(int n, const lw_reading *a, const lw_reading *b);

/* scales.c: the maxima on all scales that are in reach, the best first. One of
 * them is the best for a `straight` line with even noise. */
typedef struct {
  lw_reading **reading, *straight;
  int count;
} lw_readings;

lw_readings lw_find_readings(lw_sample *s);
