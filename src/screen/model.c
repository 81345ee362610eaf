/* The law of the sound labels, and the iteration. Each label is assessed by the
 * mean and the noise of the others, so that none supports itself. */
#include "screen/model.h"

#define DF 15.0

/* Prior variances: of the line, over that of the sound labels; of each of the
 * bend's terms, over the noise's; and of the log variance's part that follows
 * the level, and its part that follows the features. */
#define LINE_VAR 1.0
#define BEND_VAR 0.03
#define LEVEL_VAR 0.16
#define FEATURE_VAR 0.03

/* The bend has at most this share of the sound labels' variance. */
#define MOST_BEND 0.2

#define TOLERANCE 0.004

static double to_scale(const lw_scale *h, double y) {
  const double t = h->steep * (y - h->origin);
  return t <= 0         ? y
         : h->power > 0 ? h->origin + 2 * t / (1 + sqrt(1 + t)) / h->steep
                        : h->origin + log1p(t) / h->steep;
}

static double from_scale(const lw_scale *h, double z) {
  const double t = h->steep * (z - h->origin);
  return t <= 0         ? z
         : h->power > 0 ? z + t * t / 4 / h->steep
                        : h->origin + expm1(lw_min(t, 30)) / h->steep;
}

static double fanned(const lw_reading *r, int i) {
  return lw_square(1 +
                   lw_max(r->scale.fan * (r->mean[i] - r->scale.origin), 0));
}

static double side_of(const lw_sample *s, int i) {
  return s->given.side != NULL ? s->given.side[i] : 0;
}

/* An interval adds the variance at which a normal law's peak is as high as an
 * even spread over it. A label at an end stands for its inner edge. */
static void place_label(const lw_sample *s, lw_reading *r, int i) {
  const lw_scale *h = &r->scale;
  const double y = s->y[i] - (h->line != NULL ? h->line[i] : 0);
  const double side = side_of(s, i), half = s->width[i] / 2;
  const double t = lw_max(h->steep * (y - h->origin), 0);
  r->rise[i] = h->power > 0 ? 1 / sqrt(1 + t) : 1 / (1 + t);
  r->z[i] = to_scale(h, y);
  if (side == 0 && fabs(h->steep) * half > 1e-3) {
    const double low = to_scale(h, y - half), high = to_scale(h, y + half);
    r->rise[i] = (high - low) / s->width[i];
    /* A spike at the scale's short end has its width on one side only. */
    const double own = h->line != NULL ? half : lw_min(half, s->step / 2);
    r->z[i] = (to_scale(h, y - own) + to_scale(h, y + own)) / 2;
  }
  r->floor[i] =
      lw_square(r->rise[i] * (side == 0 ? s->width[i] : s->finest)) / LW_TWO_PI;
  r->z[i] -= side * r->rise[i] * s->finest / 2;
}

lw_reading *lw_reading_new(const lw_sample *s, lw_scale scale,
                           const double *sound, double noise) {
  const int n = s->n;
  lw_reading *r = lw_structs(1, sizeof(lw_reading));
  *r = (lw_reading){.scale = scale,
                    .gamma = lw_doubles(s->features.p + 1),
                    .bend = BEND_VAR * scale.flexible,
                    .kinds = {0.5, 0.25, 0.25},
                    .evidence = -INFINITY};
  double **arrays[] = {&r->z,        &r->floor,     &r->rise, &r->sound,
                       &r->slip,     &r->misplaced, &r->mean, &r->var,
                       &r->doubt,    &r->level,     &r->miss, &r->ease,
                       &r->bend_part};
  const int count = sizeof arrays / sizeof *arrays;
  double *block = lw_doubles(lw_at(0, count, n)), total = 1e-9;
  for (int k = 0; k < count; k++)
    *arrays[k] = block + lw_at(0, k, n);
  for (int i = 0; i < n; i++) {
    place_label(s, r, i);
    total += r->sound[i] = sound[i];
    r->misplaced[i] = (1 - sound[i]) * (s->far[i] + s->apart[i]) /
                      (s->far[i] + s->apart[i] + 0.01);
    r->slip[i] = 1 - sound[i] - r->misplaced[i];
  }
  r->centre = lw_dot(sound, r->z, n) / total;
  for (int i = 0; i < n; i++)
    r->total +=
        sound[i] * (lw_square(r->z[i] - r->centre) + r->floor[i]) / total;
  r->total = lw_max(r->total, 1e-24);
  const double fanning = 1 + lw_square(scale.fan) * r->total;
  r->noise = noise > 0 ? noise : r->total / fanning;
  for (int i = 0; i < n; i++) {
    r->mean[i] = r->z[i];
    r->var[i] = r->noise / s->given.precision[i] * fanning + r->floor[i];
  }
  return r;
}

/* A label's standardised error under normal noise: its expected value and
 * square, and its information over that of an exact label. */
typedef struct {
  double first, second, share;
} moments;

static inline moments error_moments(double z, double side) {
  if (side == 0)
    return (moments){z, z * z, 1};
  const double beyond = -side * z;
  const double mills = beyond < -30 ? -beyond - 1 / beyond
                                    : 2 * exp(-z * z / 2) / sqrt(LW_TWO_PI) /
                                          erfc(-beyond / sqrt(2));
  return (moments){side * mills, 1 - beyond * mills,
                   lw_clamp(mills * (mills + beyond), 0.05, 1)};
}

/* The chance that Student's t lies beyond z, by Wallace's approximation. */
static double tail_beyond(double z, double side, double df) {
  const double normal = copysign(sqrt((df - 0.5) * log1p(z * z / df)), z);
  return erfc(side * normal / sqrt(2)) / 2;
}

/* The bend is a function of the line's own value, with tails drawn in. */
static void set_terms(lw_sample *s, lw_reading *r) {
  const int n = s->n, size = s->p + LW_TERMS;
  const bool bending = r->scale.flexible && r->rounds > 0;
  double total = 1e-9, squares = 0;
  for (int i = 0; i < n; i++)
    r->level[i] = r->mean[i] - r->bend_part[i] - r->centre;
  for (int i = 0; i < n && bending; i++) {
    total += r->sound[i];
    squares += r->sound[i] * lw_square(r->level[i]);
  }
  const double by = 1 / sqrt(squares / total + r->noise / 2);
  for (int i = 0; i < n; i++) {
    const double z = r->level[i] * by;
    const double u = r->level[i] = bending ? z / sqrt(1 + z * z / 5) : 0;
    s->terms[lw_at(i, LW_CONSTANT, n)] = r->scale.steep != 0;
    s->terms[lw_at(i, LW_FLATTEN, n)] = bending * (z - 1.2 * u);
    s->terms[lw_at(i, LW_SQUARE, n)] = bending * (u * u - 0.7);
    s->terms[lw_at(i, LW_CUBE, n)] = 0.7 * u * (u * u - 1.7);
  }
  for (int j = s->p; j < size; j++)
    s->ridge[lw_at(j, j, size)] =
        1 / (j == s->p ? LINE_VAR * (r->total + lw_square(r->centre))
                       : (r->bend + 1e-6) * r->noise);
}

/* Least squares on working responses, in which a half-believed label has half
 * its influence. The prior on the line draws it to the centre at the rows that
 * are not remote. Fills `leverage` and `pull`, which is a label's move of
 * its own mean. Returns the log of the prior's mass that the fit leaves. */
static double fit_mean(lw_sample *s, lw_reading *r, double *leverage,
                       double *pull) {
  const int n = s->n, size = s->p + LW_TERMS;
  const double prior = s->p / (LINE_VAR * r->total);
  double *weight = s->work[2], *target = s->work[3], *residual = s->work[4];
  set_terms(s, r);
  for (int i = 0; i < n; i++) {
    const double sd = sqrt(r->var[i]);
    const moments e = error_moments((r->z[i] - r->mean[i]) / sd, side_of(s, i));
    const double drawn = prior / n * (1 - s->remote[i]);
    leverage[i] = r->sound[i] * e.share * (DF + 1) / (DF + e.second) /
                  (r->var[i] + (1 - r->sound[i]) * r->doubt[i]);
    pull[i] = r->mean[i] + sd * e.first / e.share;
    weight[i] = leverage[i] + drawn + 1e-300;
    target[i] = (leverage[i] * pull[i] + drawn * r->centre) / weight[i];
  }
  lw_wls_fit(&s->wls, weight, target, s->coef, residual);
  lw_wls_variances(&s->wls, r->doubt);
  double mass = s->p * log(prior) - lw_log_determinant(s->wls.factor, size);
  for (int i = 0; i < n; i++) {
    r->mean[i] = target[i] - residual[i];
    r->bend_part[i] = 0;
    for (int j = LW_FLATTEN; j < LW_TERMS; j++)
      r->bend_part[i] += s->terms[lw_at(i, j, n)] * s->coef[s->p + j];
    mass -= (weight[i] - leverage[i]) * lw_square(r->mean[i] - r->centre);
    leverage[i] = lw_min(leverage[i] * r->doubt[i], 1 - 1e-12);
    r->doubt[i] /= 1 - leverage[i];
    pull[i] = (pull[i] - r->mean[i]) * leverage[i] / (1 - leverage[i]);
  }
  double squares = BEND_VAR * r->scale.flexible, used = 1;
  for (int j = s->p; j < size; j++) {
    const double ridge = s->ridge[lw_at(j, j, size)];
    mass += log(ridge) - ridge * lw_square(s->coef[j]);
    if (j == s->p)
      continue;
    squares += lw_square(s->coef[j]) / r->noise;
    used += 1;
    for (int k = j; k < size; k++)
      used -= ridge * lw_square(s->wls.inverse[lw_at(j, k, size)]);
  }
  r->bend = lw_min(squares / used,
                   MOST_BEND * r->scale.flexible * r->total / r->noise);
  return mass / 2;
}

/* One sweep of scoring over the terms of the log variance. Fills out[n] with
 * their sum, and returns the log of their prior's mass that is left. */
static double fit_gamma(lw_sample *s, lw_reading *r, double *score,
                        const double *information, double *out) {
  const int n = s->n, k = s->features.p;
  double *weighted = s->work[4], mass = 0;
  lw_fill(out, n, 0);
  for (int j = 0; j <= k && r->scale.flexible; j++) {
    const double *term = j < k ? s->features.value + lw_at(0, j, n) : r->level;
    const double var = j < k ? FEATURE_VAR / k : LEVEL_VAR;
    /* The prior is Student's t on 4 df. */
    const double now = (4 * var + lw_square(r->gamma[j])) / 5;
    lw_multiply(information, term, n, weighted);
    const double precision = lw_dot(weighted, term, n) + 1 / now;
    const double step = lw_clamp(
        (lw_dot(score, term, n) - r->gamma[j] / now) / precision, -0.5, 0.5);
    r->gamma[j] += step;
    lw_axpy(-step, weighted, n, score);
    lw_axpy(r->gamma[j], term, n, out);
    mass -=
        log(precision * var) + 5 * log1p(lw_square(r->gamma[j]) / (4 * var));
  }
  return mass / 2;
}

/* Sets the variances, and `moved` to the change in the log of their common
 * factor. Returns as fit_gamma() does. */
static double fit_noise(lw_sample *s, lw_reading *r, const double *leverage,
                        double *moved) {
  const int n = s->n;
  double *score = s->work[2], *information = s->work[3], *logs = s->work[5];
  double scores = 0, total = 0.1;
  for (int i = 0; i < n; i++) {
    const double z = (r->z[i] - r->mean[i]) / sqrt(r->var[i]);
    const double square = error_moments(z, side_of(s, i)).second;
    const double share = 1 - r->floor[i] / r->var[i], left = 1 - leverage[i];
    scores += score[i] =
        r->sound[i] * share * (square * (DF + 1) / (DF + square) - left) / 2;
    total += information[i] = r->sound[i] * share * share * left / 2;
  }
  const double ratio = lw_clamp(1 + scores / total, 1e-3, 20);
  *moved = fabs(scores) / sqrt(total * n / 2);
  r->noise = lw_max(r->noise * ratio, 1e-20 * r->total);
  for (int i = 0; i < n; i++)
    score[i] = (score[i] - information[i] * scores / total) / ratio;
  const double mass = fit_gamma(s, r, score, information, logs);
  for (int i = 0; i < n; i++)
    r->var[i] = r->floor[i] + r->noise / s->given.precision[i] * fanned(r, i) *
                                  (logs[i] != 0 ? exp(logs[i]) : 1);
  return mass;
}

/* Sets the chances, and returns the log-likelihood with the rate's prior. */
static double expect_sound(lw_sample *s, lw_reading *r, const double *leverage,
                           const double *pull) {
  const int n = s->n;
  double *density = s->work[2], *sd = s->work[3], *gap = s->work[4], df = 0;
  for (int i = 0; i < n; i++)
    df += r->sound[i] * (1 - leverage[i]) * (side_of(s, i) == 0);
  df = lw_max(df, 1.5);
  const double tails = 1 / (1 / DF + 1 / (df + 1));
  const double peak = exp(lgamma((tails + 1) / 2) - lgamma(tails / 2)) /
                      sqrt(tails * LW_TWO_PI / 2);
  for (int i = 0; i < n; i++) {
    const double side = side_of(s, i), apart = r->z[i] - r->mean[i];
    const double square = side * apart < 0 ? 1 : apart * apart / r->var[i];
    const double own = r->sound[i] * square / (1 - leverage[i]);
    const double var = lw_max(
        r->var[i] * lw_clamp((df - own) / (df - 1), 0.02, 1.5), r->floor[i]);
    const double reach = sqrt(var * (1 + r->doubt[i] / r->var[i]));
    const double z = (apart + pull[i]) / reach;
    density[i] = side != 0 ? tail_beyond(z, side, tails) / s->width[i]
                           : peak * r->rise[i] / reach *
                                 exp(-(tails + 1) / 2 * log(1 + z * z / tails));
    sd[i] = sqrt(r->var[i]) / r->rise[i];
    gap[i] =
        side != 0 ? side * z : fabs(z) - r->rise[i] * s->width[i] / 2 / reach;
    r->miss[i] = s->y[i] - from_scale(&r->scale, r->mean[i] - pull[i]) -
                 (r->scale.line != NULL ? r->scale.line[i] : 0);
  }
  const double rate = lw_expect_errors(s, r, density, sd, gap);
  const double usual =
      exp(lgamma((DF + 1) / 2) - lgamma(DF / 2)) / sqrt(DF * LW_TWO_PI / 2);
  double errors = 0;
  for (int i = 0; i < n; i++) {
    const double z = (r->z[i] - r->mean[i]) / (sd[i] * r->rise[i]);
    const double side = side_of(s, i),
                 base = lw_square(lw_square(1 + z * z / DF));
    const double own = side != 0 ? tail_beyond(z, side, DF) / s->width[i]
                                 : usual / (sd[i] * base * base);
    density[i] = (1 - s->given.prone[i] * rate) * own + density[i];
    errors += 1 - r->sound[i];
  }
  return lw_sum_logs(density, n) + LW_PRIOR_ERRORS * log(rate) +
         LW_PRIOR_SOUND * log1p(-rate) - log(LW_PRIOR_ERRORS + errors) / 2;
}

void lw_improve(lw_sample *s, lw_reading *r, int rounds) {
  const void *mark = lw_mark();
  const int n = s->n;
  double *leverage = s->work[0], *pull = s->work[1], *before = lw_doubles(n);
  for (; r->rounds < rounds && !r->converged; r->rounds++) {
    double moved = 0, count = 0;
    lw_copy(r->sound, n, before);
    r->evidence = r->scale.log_prior + fit_mean(s, r, leverage, pull);
    r->evidence += fit_noise(s, r, leverage, &moved);
    const double loglik = expect_sound(s, r, leverage, pull);
    r->evidence += loglik;
    for (int i = 0; i < n; i++) {
      const double step = r->sound[i] - before[i];
      moved = lw_max(moved, fabs(step) / (1 + n / 1000.0));
      /* Labels that are assessed by each other can swing. */
      r->sound[i] -= (r->rounds > 8) * step / 2;
      count += r->sound[i];
    }
    r->converged = moved < TOLERANCE && r->rounds > 1 + r->scale.flexible;
    if (!(count > s->p && isfinite(r->evidence))) {
      r->evidence = -INFINITY;
      r->converged = true;
    }
    lw_check_interrupt();
  }
  lw_release(mark);
}
