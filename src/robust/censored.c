#include "robust/censored.h"

#include <Rmath.h>

/* A guess lands on an end at least this often, as a share of how often labels
 * do. */
#define END_GUESSES 0.2

#define MOST_STEPS 50
#define GOLDEN_FRACTION 0.6180339887498949

/* How far the fitted value lies beyond the limit of censored row i. */
static double margin(const lw_regression *problem, int i, double residual) {
  return problem->side[i] * (problem->y[i] - problem->limit[i] - residual);
}

double lw_censored_loglik(const lw_regression *problem, int i, double residual,
                          double sd) {
  return pnorm(margin(problem, i, residual), 0, sd, 1, 1);
}

void lw_split_censored(const lw_em *em, const lw_error_law *law, int first,
                       int count, lw_error_block *b) {
  const lw_regression *problem = em->problem;
  for (int at = 0, i = first; at < count; at++, i++) {
    if (!lw_is_censored(problem, i))
      continue;
    const double beyond = margin(problem, i, b->residual[at]);
    const double clean_var = law->noise_var + b->uncertainty[at];
    const double wide_var = law->wide_var + b->uncertainty[at] * (4.0 / 3);
    /* The t law's distribution function, and its derivative in log |t|. */
    const double t = lw_max(beyond / sqrt(3 * wide_var), -1e3);
    const double tail = (atan2(1, -t) + t / (1 + t * t)) / M_PI;
    const double growth = 2 * t / (M_PI * lw_square(1 + t * t));
    const double clean =
        (1 - law->rate) * erfc(-beyond / sqrt(2 * clean_var)) / 2;
    const double wide = law->rate * (1 - law->guess) * tail;
    const double guess = law->rate * law->guess *
                         lw_max(problem->resolution / law->range,
                                END_GUESSES * em->ends[problem->side[i] > 0]);
    b->density[at] = clean + wide + guess;
    b->clean[at] = clean / b->density[at];
    b->wide[at] = wide / b->density[at];
    b->guess[at] = guess / b->density[at];
    b->wide_precision[at] = 4 / (3 * wide_var + lw_square(lw_min(beyond, 0)));
    b->residual[at] = sqrt((1 - growth / tail) / b->wide_precision[at]);
  }
}

/* What a clean label says under normal noise. `distance` is from the fitted
 * value to the label or its limit, `error` is the expected noise, and `share`
 * is its information over that of an exact label. */
typedef struct {
  double distance, error, share;
} reading;

static reading read_label(const lw_regression *problem, const lw_candidate *fit,
                          int i) {
  if (!lw_is_censored(problem, i))
    return (reading){fit->residual[i], fit->residual[i], 1};
  const double side = problem->side[i], sd = fit->sigma;
  const double z = margin(problem, i, fit->residual[i]) / sd;
  /* Far in the tail, the inverse of Mills's ratio is given by its series. */
  const double excess =
      z < -30 ? (2 / (z * z) - 1) / z
              : z + M_SQRT_2dPI * exp(-z * z / 2) / erfc(-z * M_SQRT1_2);
  return (reading){-side * z * sd, side * sd * (excess - z),
                   (excess - z) * excess};
}

/* The terms of Newton's step for 1 / sd in Olsen's parameters, coef / sd and
 * 1 / sd, in which the log-likelihood is concave. Fills drift[p], the move of
 * the coefficients per relative rise in 1 / sd. The slope and curvature are
 * those left once the coefficients have taken step[p], times the variance. */
typedef struct {
  double slope, curvature;
} scale_terms;

static scale_terms profile_scale(lw_em *em, const lw_candidate *fit,
                                 const double *step, double *drift) {
  const lw_regression *problem = em->problem;
  const int p = problem->x.p;
  double *work = em->wls.work, *cross = work + problem->x.n;
  double exact = 0, products = 0, squares = 0;
  for (int i = 0; i < problem->x.n; i++) {
    const reading r = read_label(problem, fit, i);
    if (!lw_is_censored(problem, i))
      exact += fit->clean[i] * (1 - fit->leverage[i]) * lw_square(fit->sigma);
    work[i] = fit->clean[i] * r.share * r.distance;
    products += fit->clean[i] * r.error * r.distance;
    squares += work[i] * r.distance;
  }
  lw_cross(problem->x, work, cross);
  lw_copy(cross, p, drift);
  lw_cholesky_solve(em->wls.factor, p, drift);
  return (scale_terms){exact - products + lw_dot(step, cross, p),
                       lw_max(exact, 1e-6 * lw_square(fit->sigma)) +
                           lw_max(squares - lw_dot(drift, cross, p), 0)};
}

/* Sets the residuals, working weights and scores at fit->coef. */
static void linearise(const lw_em *em, lw_candidate *fit) {
  const lw_regression *problem = em->problem;
  const int n = problem->x.n;
  const double prior = lw_square(fit->sigma / em->span) / n;
  lw_residuals(problem->x, problem->y, fit->coef, fit->residual);
  for (int i = 0; i < n; i++) {
    const reading r = read_label(problem, fit, i);
    const double own = lw_is_censored(problem, i) ? prior : 0;
    fit->working[i] = fit->weight[i] * r.share + own;
    fit->pull[i] = fit->weight[i] * r.error + own * fit->residual[i];
  }
}

void lw_censored_refit(lw_em *em, lw_candidate *fit) {
  const void *mark = lw_mark();
  const lw_regression *problem = em->problem;
  const int p = problem->x.p;
  /* A label is no more exact than its rounding. */
  const double least_sd = problem->resolution / sqrt(12);
  double *step = lw_doubles(p), *drift = lw_doubles(p);
  if (fit->sigma == 0)
    fit->sigma = sqrt(fit->law.noise_var);
  linearise(em, fit);
  for (int round = 0; round < MOST_STEPS; round++) {
    lw_wls_factor(&em->wls, fit->working);
    lw_wls_variances(&em->wls, em->variance);
    lw_multiply(fit->working, em->variance, problem->x.n, fit->leverage);
    lw_cross(problem->x, fit->pull, step);
    lw_cholesky_solve(em->wls.factor, p, step);
    const scale_terms scale = profile_scale(em, fit, step, drift);
    const double most = lw_min(fit->sigma / least_sd - 1, 1);
    const double rise =
        lw_min(lw_max(scale.slope / scale.curvature, -0.5), most);
    lw_axpy(rise, drift, p, step);
    lw_axpy(1 / (1 + rise), step, p, fit->coef);
    fit->sigma /= 1 + rise;
    linearise(em, fit);
    /* What is left after a step of Newton's is about its square. */
    if (rise * rise + lw_dot(step, step, p) / lw_square(fit->sigma) <
        problem->tol)
      break;
    lw_check_interrupt();
  }
  lw_release(mark);
}

void lw_add_scale_doubt(lw_em *em, const lw_candidate *fit,
                        double *covariance) {
  const int p = em->problem->x.p;
  double *drift = lw_doubles(p);
  const double variance =
      lw_square(fit->sigma) /
      profile_scale(em, fit, lw_doubles(p), drift).curvature;
  for (int j = 0; j < p; j++)
    lw_axpy(variance * drift[j], drift, p, covariance + lw_at(0, j, p));
}

const double *lw_completed_residuals(const lw_regression *problem,
                                     const lw_candidate *fit) {
  if (problem->side == NULL)
    return fit->residual;
  const int n = problem->x.n, *order = lw_order(fit->residual, n);
  double *out = lw_doubles(n), level = 0.5;
  lw_copy(fit->residual, n, out);
  for (int at = 0; at < n; at++) {
    const int i = order[at];
    if (!lw_is_censored(problem, i))
      continue;
    const double beyond = margin(problem, i, out[i]), clean = fit->clean[i];
    const double wide = sqrt(fit->law.wide_var);
    out[i] =
        problem->side[i] *
        (level < clean
             ? qnorm(log(level / clean) + pnorm(beyond, 0, fit->sigma, 1, 1), 0,
                     fit->sigma, 0, 1)
             : wide * qt((1 - level) / (1 - clean) * pt(beyond / wide, 3, 1, 0),
                         3, 0, 0));
    level = fmod(level + GOLDEN_FRACTION, 1);
  }
  return out;
}
