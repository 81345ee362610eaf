#include "mean/least_squares.h"

#include "mean/sandwich.h"

#define MOST_STEPS 100

lw_squares lw_squares_new(lw_matrix x) {
  return (lw_squares){.coef = lw_doubles(x.p),
                      .residual = lw_doubles(x.n),
                      .working = lw_doubles(x.n),
                      .score = lw_doubles(x.n),
                      .leverage = lw_doubles(x.n),
                      .wls = lw_wls_new(x)};
}

/* What a label says under normal noise. `distance` is from the fitted value to
 * the label or its limit, `error` is the expected noise, and `share` is its
 * information over that of an exact label. */
typedef struct {
  double distance, error, share;
} reading;

static reading read_label(const lw_regression *problem, const lw_squares *fit,
                          int i) {
  if (!lw_is_censored(problem, i))
    return (reading){fit->residual[i], fit->residual[i], 1};
  const double side = problem->side[i], sd = fit->sigma;
  const double distance = problem->limit[i] - problem->y[i] + fit->residual[i];
  const double z = -side * distance / sd;
  /* Far in the tail, the inverse of Mills's ratio is given by its series. */
  const double excess =
      z < -30 ? (2 / (z * z) - 1) / z
              : z + 2 * exp(-z * z / 2) / sqrt(LW_TWO_PI) / erfc(-z / sqrt(2));
  return (reading){distance, side * sd * (excess - z), (excess - z) * excess};
}

/* The terms of Newton's step for 1 / sd in Olsen's parameters, coef / sd and
 * 1 / sd, in which the log-likelihood is concave. Fills drift[p], the move of
 * the coefficients per relative rise in 1 / sd. The slope and curvature are
 * those left once the coefficients have taken step[p], times the variance. */
typedef struct {
  double slope, curvature;
} scale_terms;

static scale_terms profile_scale(const lw_regression *problem,
                                 const double *weight, const lw_squares *fit,
                                 const double *step, double *drift) {
  const int p = problem->x.p;
  double *work = fit->wls.work, *cross = work + problem->x.n;
  double exact = 0, products = 0, squares = 0;
  for (int i = 0; i < problem->x.n; i++) {
    const reading r = read_label(problem, fit, i);
    if (!lw_is_censored(problem, i))
      exact += weight[i] * (1 - fit->leverage[i]) * lw_square(fit->sigma);
    work[i] = weight[i] * r.share * r.distance;
    products += weight[i] * r.error * r.distance;
    squares += work[i] * r.distance;
  }
  lw_cross(problem->x, work, cross);
  lw_copy(cross, p, drift);
  lw_cholesky_solve(fit->wls.factor, p, drift);
  return (scale_terms){exact - products + lw_dot(step, cross, p),
                       lw_max(exact, 1e-6 * lw_square(fit->sigma)) +
                           lw_max(squares - lw_dot(drift, cross, p), 0)};
}

/* Sets the working weights and scores from the residuals. `prior` is the weight
 * of a censored label as a reading at its end. */
static void linearise(const lw_regression *problem, const double *weight,
                      double prior, lw_squares *fit) {
  for (int i = 0; i < problem->x.n; i++) {
    const reading r = read_label(problem, fit, i);
    const double own = lw_is_censored(problem, i) ? prior : 0;
    fit->working[i] = weight[i] * r.share + own;
    fit->score[i] = weight[i] * r.error + own * fit->residual[i];
  }
}

static void find_leverage(lw_squares *fit) {
  lw_wls_variances(&fit->wls, fit->leverage);
  lw_multiply(fit->working, fit->leverage, fit->wls.x.n, fit->leverage);
}

/* Newton's method, from least squares. A label is no more exact than its
 * rounding. */
static void fit_censored(const lw_regression *problem, const double *weight,
                         lw_squares *fit) {
  const int n = problem->x.n, p = problem->x.p;
  const double least_sd = problem->resolution / sqrt(12);
  double *step = lw_doubles(p), *drift = lw_doubles(p);
  double low = INFINITY, high = -INFINITY, length = INFINITY;
  for (int i = 0; i < n; i++)
    if (weight[i] > 0) {
      low = lw_min(low, problem->y[i]);
      high = lw_max(high, problem->y[i]);
    }
  const double span = lw_max(high - low, problem->resolution);
  fit->sigma = lw_max(fit->sigma, least_sd);
  for (int round = 0;; round++) {
    linearise(problem, weight, lw_square(fit->sigma / span) / n, fit);
    lw_wls_factor(&fit->wls, fit->working);
    find_leverage(fit);
    /* What is left after a step of Newton's is about its square. */
    if (length < 1e-8 || round == MOST_STEPS)
      break;
    lw_cross(problem->x, fit->score, step);
    for (int j = 0; j < p && fit->wls.ridge != NULL; j++)
      lw_axpy(-fit->coef[j], fit->wls.ridge + lw_at(0, j, p), p, step);
    lw_cholesky_solve(fit->wls.factor, p, step);
    const scale_terms scale = profile_scale(problem, weight, fit, step, drift);
    const double rise = lw_clamp(scale.slope / scale.curvature, -0.5,
                                 lw_min(fit->sigma / least_sd - 1, 1));
    lw_axpy(rise, drift, p, step);
    lw_axpy(1 / (1 + rise), step, p, fit->coef);
    fit->sigma /= 1 + rise;
    length = rise * rise + lw_dot(step, step, p) / lw_square(fit->sigma);
    lw_residuals(problem->x, problem->y, fit->coef, fit->residual);
    lw_check_interrupt();
  }
}

void lw_least_squares(const lw_regression *problem, const double *weight,
                      lw_squares *fit) {
  const int n = problem->x.n;
  lw_wls_fit(&fit->wls, weight, problem->y, fit->coef, fit->residual);
  lw_copy(weight, n, fit->working);
  lw_multiply(weight, fit->residual, n, fit->score);
  find_leverage(fit);
  fit->df = 0;
  for (int i = 0; i < n; i++)
    fit->df += weight[i] * (1 - fit->leverage[i]);
  fit->sigma =
      sqrt(lw_dot(fit->score, fit->residual, n) / lw_max(fit->df, 1e-3));
  if (problem->side != NULL)
    fit_censored(problem, weight, fit);
}

void lw_squares_covariance(const lw_regression *problem, const double *weight,
                           lw_squares *fit, bool sandwich, double *out) {
  const int n = problem->x.n, p = problem->x.p;
  const double variance = lw_square(fit->sigma);
  if (sandwich) {
    double *expected = lw_doubles(n);
    lw_axpy(variance, fit->working, n, expected);
    lw_sandwich(&fit->wls, fit->working, fit->score, expected, 1, out);
  } else {
    lw_cholesky_inverse(fit->wls.factor, p, out);
    for (ptrdiff_t at = 0; at < lw_at(0, p, p); at++)
      out[at] *= variance;
  }
  if (problem->side == NULL)
    return;
  /* The coefficients rise and fall with the noise sd. */
  double *drift = lw_doubles(p);
  const scale_terms scale =
      profile_scale(problem, weight, fit, lw_doubles(p), drift);
  lw_add_square(variance / scale.curvature, drift, p, out);
}
