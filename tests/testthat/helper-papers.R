# The papers' methods in plain R, as a reference for src/papers/. It shares no code with the
# package: least absolute deviations (LAD) come from quantreg, and Huber fits from reweighting.

# What robust_lm() should find, with an intercept. `...` holds the settings that are given.
reference_fit <- function(x, y, method, ...) {
  problem <- list(x = cbind(1, x), y = y, resolution = min(diff(sort(y))), tol = 1e-9)
  switch(method, l1 = fit_l1, screened = fit_screened, uspacor = fit_uspacor)(
    problem, reference_settings(...)
  )
}

reference_settings <- function(...) {
  utils::modifyList(list(
    noise_sd = NA, lambda = NA, error_rate = NA, error_mean = NA, error_sd = NA, cutoff = 2,
    target_rate = NA, threshold = NA
  ), list(...))
}

# Minimises |y - X b - v|^2 / (2 width) + sum(penalty |v|); `dual` is (y - X b - v) / width. Width
# 0 is LAD, whose penalties must be 0 or 1. Rows of penalty 0 take no part.
solve_huber <- function(problem, penalty = 1, width = 0) {
  penalty <- penalty + numeric(length(problem$y))
  x <- problem$x[penalty > 0, , drop = FALSE]
  y <- problem$y[penalty > 0]
  limit <- width * penalty[penalty > 0]
  lad <- quantreg::rq.fit.br(x, y)
  coef <- lad$coefficients
  dual <- 2 * lad$dual - 1
  if (width > 0) {
    for (step in 1:20000) {
      last <- coef
      coef <- weighted_coef(x, pmin(limit / abs(drop(y - x %*% coef)), 1), y)
      if (max(abs(coef - last)) < 1e-13) break
    }
    dual <- pmax(pmin(drop(y - x %*% coef), limit), -limit) / width
  }
  list(coef = coef, residual = drop(problem$y - problem$x %*% coef), dual = dual)
}

weighted_coef <- function(x, weight, y) .lm.fit(x * sqrt(weight), y * sqrt(weight))$coefficients

# Eq. 16: the share of gross errors among the labels within the threshold. `errors` holds the
# arguments of screening_threshold().
screened_rate <- function(errors, threshold) {
  within <- function(mean, sd) diff(pnorm(c(-threshold, threshold), abs(mean), sd))
  gross <- errors$error_rate * within(errors$error_mean, hypot(errors$noise_sd, errors$error_sd))
  gross / (gross + (1 - errors$error_rate) * within(0, errors$noise_sd))
}

# Eq. 15. It is infinite if all labels may be kept, and NA if no threshold reaches the target.
widest_threshold <- function(errors) {
  if (errors$target_rate >= errors$error_rate) {
    return(Inf)
  }
  widest <- abs(errors$error_mean) + 10 * hypot(errors$noise_sd, errors$error_sd)
  limits <- log(c(1e-4 * errors$noise_sd, widest))
  excess <- function(log_threshold) screened_rate(errors, exp(log_threshold)) - errors$target_rate
  if (isTRUE(excess(limits[1L]) <= 0)) {
    exp(uniroot(excess, limits, f.upper = 1, tol = 1e-13)$root)
  } else {
    NA_real_
  }
}

hypot <- function(a, b) Mod(complex(real = a, imaginary = b))

soft_threshold <- function(residual, width) sign(residual) * pmax(abs(residual) - width, 0)

smallest <- function(x, k) if (k > length(x)) 0 else sort(x, partial = k)[k]

# The noise sd from the median residual of a LAD fit, without those that the fit can make zero.
median_sd <- function(problem, residual) {
  middle <- (length(residual) + ncol(problem$x)) %/% 2L + 1L
  max(smallest(abs(residual), middle) / qnorm(0.75), problem$resolution)
}

with_defaults <- function(settings, ...) {
  estimates <- list(...)
  utils::modifyList(settings, estimates[is.na(settings[names(estimates)])])
}

# Fills in the unknown moments from the residuals of a LAD fit. Residuals beyond three noise sds are
# taken as the gross errors.
estimate_errors <- function(problem, residual, settings) {
  kept <- residual
  for (step in 1:50) {
    sd <- median_sd(problem, kept)
    if (sum(abs(residual) <= 3 * sd) == length(kept)) break
    kept <- residual[abs(residual) <= 3 * sd]
  }
  settings <- with_defaults(settings, noise_sd = sd)
  gross <- residual[abs(residual) > 3 * settings$noise_sd]
  mean <- sum(gross) / max(length(gross), 1L)
  with_defaults(
    settings, error_rate = length(gross) / length(residual), error_mean = mean,
    error_sd = if (length(gross) > 0L) sqrt(mean((gross - mean)^2)) else 3 * settings$noise_sd
  )
}

# The gross errors v of eq. 9. It leaves its norm unsquared, so it is Huber regression of the width
# at which lambda |u| = 1. |u| falls as the width grows, and if lambda |u| <= 1 at width 0 the
# answer is LAD. From lambda = 1 up, v is 0.
solve_eq9 <- function(problem, keep, lambda) {
  if (lambda >= 1) {
    return(0 * keep)
  }
  fit <- NULL
  excess <- function(width) {
    fit <<- solve_huber(problem, keep, width)
    value <- lambda * sqrt(sum(fit$dual^2)) - 1
    value * (abs(value) > 10 * problem$tol)
  }
  at_lad <- excess(0)
  length <- sqrt(sum(fit$residual[keep]^2))
  width <- 0
  if (at_lad > 0 && length > 1e-6 * problem$resolution) {
    # uniroot() ends with a call at the root, which leaves its fit.
    width <- uniroot(
      excess, c(0, 2 * lambda * length), f.lower = at_lad, f.upper = -1,
      tol = problem$tol * problem$resolution
    )$root
  }
  keep * soft_threshold(fit$residual, width)
}

# Eq. 18, 9, 11 and 12 on the rows to `keep`, of which a share `rate` is expected to be wrong. In
# eq. 12, the residue's variance equals the noise's.
suppress <- function(problem, keep, rate, settings) {
  size <- rate * sqrt(sum(keep)) * hypot(settings$error_mean, settings$error_sd)
  settings <- with_defaults(settings, lambda = settings$noise_sd / size)
  outlier <- solve_eq9(problem, keep, settings$lambda)
  gross <- abs(outlier) > settings$cutoff * settings$noise_sd
  weight <- keep / (1 + gross)
  coef <- weighted_coef(problem$x, weight, problem$y - gross * outlier)
  list(settings = settings, coef = coef, outlier = outlier, weight = weight)
}

fit_l1 <- function(problem, settings) {
  settings <- estimate_errors(problem, solve_huber(problem)$residual, settings)
  suppress(problem, rep(TRUE, length(problem$y)), settings$error_rate, settings)
}

# Eq. 17: the labels within the threshold, or the closest three for each coefficient.
screen_labels <- function(problem, residual, threshold) {
  least <- min(length(residual), 3L * ncol(problem$x))
  abs(residual) <= max(threshold, smallest(abs(residual), least))
}

# Shrinks the threshold to `sds` noise sds, refitting the `lad` until the rows to `keep` settle.
tighten <- function(problem, lad, known_sd, sds, threshold) {
  settling <- 0L
  for (step in 1:200) {
    lad$sd <- if (is.na(known_sd)) median_sd(problem, lad$residual[lad$keep]) else known_sd
    arrived <- 0.7 * threshold <= sds * lad$sd
    threshold <- max(0.7 * threshold, sds * lad$sd)
    kept <- sum(lad$keep)
    lad$keep <- screen_labels(problem, lad$residual, threshold)
    if (sum(lad$keep) != kept) lad$residual <- solve_huber(problem, lad$keep)$residual
    settling <- if (arrived) settling + 1L else 0L
    if (settling >= if (sum(lad$keep) == kept) 2L else 10L) break
  }
  lad
}

# The paper screens with the last round's estimate, and so locks onto an early wrong one. Here the
# estimate comes from tightening the threshold by degrees, and reconsidering every label each time.
fit_screened <- function(problem, settings) {
  lad <- list(residual = solve_huber(problem)$residual, keep = rep(TRUE, length(problem$y)))
  lad <- tighten(problem, lad, settings$noise_sd, 2, max(abs(lad$residual)))
  lad <- tighten(problem, lad, settings$noise_sd, 3, 0)
  settings <- estimate_errors(problem, lad$residual, replace(settings, "noise_sd", lad$sd))
  settings <- with_defaults(settings, target_rate = 0.1 * settings$error_rate)
  # Below three sds a threshold discards mostly clean labels.
  threshold <- max(widest_threshold(settings), 3 * lad$sd, na.rm = TRUE)
  settings <- with_defaults(settings, threshold = threshold)
  settings$target_rate <- screened_rate(settings, settings$threshold)
  keep <- screen_labels(problem, lad$residual, settings$threshold)
  suppress(problem, keep, settings$target_rate, settings)
}

# Walks down from least squares to the width at which the inliers' variance is nearest the noise's.
uspacor_width <- function(problem, sd) {
  residual <- qr.resid(qr(problem$x), problem$y)
  widths <- 1.01 * max(abs(residual), sd)
  excess <- NULL
  repeat {
    inliers <- residual[abs(residual) <= widths[1L]]
    excess <- c(sum(inliers^2) / max(length(inliers) - ncol(problem$x), 1L) - sd^2, excess)
    if (excess[1L] <= 0 || 0.85 * widths[1L] < sd) break
    widths <- c(0.85 * widths[1L], widths)
    residual <- solve_huber(problem, 1, widths[1L])$residual
  }
  max(widths[abs(excess) == min(abs(excess))])
}

# Minimises |y - X b - v|^2 + lambda |v|_1, whose Huber width is lambda / 2. One step towards the
# logarithmic penalty then removes the pull that the outliers keep. Its sizes are in noise sds.
fit_uspacor <- function(problem, settings) {
  settings <- estimate_errors(problem, solve_huber(problem)$residual, settings)
  if (is.na(settings$lambda)) settings$lambda <- 2 * uspacor_width(problem, settings$noise_sd)
  width <- settings$lambda / 2
  outlier <- soft_threshold(solve_huber(problem, 1, width)$residual, width)
  penalty <- 1 / (abs(outlier) / settings$noise_sd + 0.01)
  fit <- solve_huber(problem, penalty, width)
  weight <- abs(fit$residual) <= width * penalty
  list(settings = settings, coef = fit$coef, outlier = outlier, weight = weight)
}

# Steps 2b and 2c of the paper, for labels that come in rounds which end at `ends`.
reference_loop <- function(x, y, ends, ...) {
  given <- reference_settings(...)
  fit <- NULL
  for (n in ends) {
    settings <- given
    keep <- rep(TRUE, n)
    if (length(fit$outlier) >= 3 * ncol(x)) {
      gross <- fit$outlier[abs(fit$outlier) > given$cutoff * given$noise_sd]
      settings <- with_defaults(
        settings, error_rate = length(gross) / length(fit$outlier), error_mean = mean(gross),
        error_sd = sqrt(mean((gross - mean(gross))^2))
      )
      settings <- with_defaults(settings, target_rate = 0.1 * settings$error_rate)
      threshold <- max(widest_threshold(settings), 3 * given$noise_sd, na.rm = TRUE)
      settings <- with_defaults(settings, threshold = threshold)
      settings$error_rate <- screened_rate(settings, settings$threshold)
      keep <- abs(drop(y[1:n] - x[1:n, ] %*% fit$coef)) < settings$threshold
    }
    rows <- which(keep)
    fit <- fit_l1(list(x = x[rows, ], y = y[rows], resolution = 1e-6, tol = 1e-9), settings)
    fit$outlier <- replace(drop(y[1:n] - x[1:n, ] %*% fit$coef), rows, fit$outlier)
    fit$weight <- replace(numeric(n), rows, fit$weight)
  }
  fit
}
