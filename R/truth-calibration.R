# Calibrates the consensus on the known items, `at`: a ridge regression of its errors, averaged
# over the ridge's strengths by their evidence.

# Blocks of columns that may predict the consensus's error, a row per item. Also the `panel`'s
# consensus, and the functions to and from the scale on which all that is done. New items take the
# `basis` of the fit's own, which fixes how the columns are ranked, centred and scaled.
calibration_features <- function(fit, at, basis = list()) {
  table <- fit$table
  basis$logged <- basis$logged %||% (fit$scale$transform == "log" && all(table$known$truth[at] > 0))
  to_scale <- if (basis$logged) function(x) log(replace(x, x <= 0, NA)) else identity
  panel <- to_scale(fit$consensus$estimate)
  if (is.null(basis$sorted)) basis$units <- truth_units(panel[at], to_scale(table$known$truth[at]))
  units <- basis$units %||% list(origin = 0, slope = 1)
  panel <- units$origin + units$slope * panel
  # Residuals from the model average zero, so an oracle that is absent moves nothing.
  residual <- readings(fit) - label_biases(fit) -
    fit$oracles$slope[table$oracle] * fit$latent$estimate[table$item]
  residual[table$clean < 0.5 | !is.finite(residual)] <- NA
  count <- pmax(item_sums(!is.na(residual), table), 1)
  x <- cbind(fit$x[, slope_columns(fit$x), drop = FALSE], attr(fit$bias_effects, "items"))
  x[is.na(x)] <- 0
  if (is.null(basis$sorted)) {
    basis$count <- median(count[at])
    # The oracles with the most labels on known items, if they have enough to show anything.
    seen <- tabulate(table$oracle[table$item %in% at], table$n_oracles)
    busiest <- utils::head(order(-seen), min(sum(seen >= 5L), 30L))
    basis$oracles <- as.character(table$oracles)[busiest]
    basis$sorted <- quantile(panel, 0:100 / 100, na.rm = TRUE, names = FALSE)
    basis$spread <- positive_or(sd(panel, na.rm = TRUE), 1)
    basis$sds <- apply(x, 2L, sd)
  }
  count <- pmax(count, basis$count)
  bend <- if (diff(range(basis$sorted)) > 0) {
    approx(basis$sorted, -50:50 / 50, panel, rule = 2L, ties = mean)$y
  } else {
    0 * panel
  }
  own <- vapply(match(basis$oracles, as.character(table$oracles), 0L), function(k) {
    item_sums(replace(residual, table$oracle != k, NA), table) / count
  }, panel)
  blocks <- list(
    line = cbind(panel), bend = basis$spread * cbind(bend^2, sin(pi * bend)),
    weights = cbind(
      matrix(own, length(panel)), item_sums(residual, table) / count,
      to_scale(fit$consensus$posterior) - to_scale(fit$consensus$estimate)
    ) * units$slope,
    predictors = sweep(x, 2L, basis$spread / ifelse(basis$sds > 0, basis$sds, Inf), "*")
  )
  basis$centres <- basis$centres %||% lapply(blocks, colMeans, na.rm = TRUE)
  blocks <- Map(function(x, centre) {
    x <- sweep(x, 2L, centre)
    replace(x, is.na(x), 0)
  }, blocks, basis$centres)
  basis$sizes <- basis$sizes %||% lapply(blocks, function(x) {
    positive_or(sqrt(sum(x^2) / nrow(x)) * (max(abs(x), 0) > 1e-10 * basis$spread), Inf)
  })
  list(
    panel = panel, to_scale = to_scale, from_scale = if (basis$logged) exp else identity,
    blocks = c(list(origin = matrix(1, length(panel))), Map(`/`, blocks, basis$sizes)),
    basis = basis
  )
}

# The line from the `panel`'s units to those of the `truth`. It is the identity, and moves to
# Huber's line with the `chance` that the units differ, whose prior odds are 1 to 1,000.
truth_units <- function(panel, truth) {
  known <- is.finite(panel + truth)
  if (sum(known) < 3L) {
    return(list(origin = 0, slope = 1, chance = 0))
  }
  panel <- panel[known]
  truth <- truth[known]
  line <- huber_line(cbind(1, panel), truth)
  same <- sum(winsorised(truth - panel)^2)
  chance <- plogis((length(truth) - 1) / 2 * log(same / line$squares) - log(1000))
  if (is.na(chance) || line$rank < 2L) chance <- 0
  coef <- c(0, 1) + chance * (line$coef - c(0, 1))
  list(origin = coef[[1L]], slope = coef[[2L]], chance = chance)
}

# Each block's prior variance, over the noise's, is one of these. None is thrice as likely as each
# of the others.
ridge_strengths <- list(
  origin = c(0, 0.3, 5), line = c(0, 0.1, 2), bend = c(0, 0.1), weights = c(0, 0.1, 1),
  predictors = c(0, 0.1, 1), blind = c(0, 1)
)

# For `y` on the rows `at`: the `fitted` value of every row, and the residuals of `at` when each
# is `left_out` of both the fit and the evidence, or when its whole `cluster` is left out of the
# fit. The columns of `free` are not shrunk. Each row counts by the square of its `trust`. A
# line that the same rows gave, as far as the `units` differ, is not shrunk either.
averaged_ridge <- function(blocks, y, at, free = NULL, cluster = NULL, trust = 1, units = NULL) {
  x <- do.call(cbind, c(blocks, list(free)))
  sizes <- vapply(blocks, ncol, 0L)
  own <- trust * x[at, , drop = FALSE]
  y <- trust * y
  gram <- crossprod(own)
  cross <- drop(crossprod(own, y))
  df <- length(y) - NCOL(free) * !is.null(free)
  strengths <- as.matrix(expand.grid(ridge_strengths[names(blocks)]))
  fitted <- colnames(strengths) %in% c("origin", "line")
  strengths[, fitted] <- strengths[, fitted] + 100 * max(units$chance - 0.5, 0)
  fits <- apply(strengths, 1L, simplify = FALSE, function(strength) {
    prior <- c(rep(strength, sizes), rep(1e8, ncol(x) - sum(sizes)))
    used <- which(prior > 0)
    coef <- numeric(ncol(x))
    leverage <- numeric(length(y))
    inverse <- 0 * gram
    log_det <- 2 * log(3) * sum(strength > 0)
    if (length(used) > 0L) {
      root <- chol(gram[used, used] + diag(1 / prior[used], length(used)))
      coef[used] <- backsolve(root, backsolve(root, cross[used], transpose = TRUE))
      leverage <- mapped_norms(own[, used, drop = FALSE], backsolve(root, diag(length(used))))
      inverse[used, used] <- chol2inv(root)
      log_det <- log_det + 2 * sum(log(diag(root))) + sum(log(prior[used]))
    }
    residual <- y - drop(own %*% coef)
    left <- pmax(1 - leverage, 1e-12)
    squares <- max(sum(y * residual), 1e-300)
    without <- pmax(squares - residual^2 / left, 1e-300)
    list(
      coef = coef, inverse = if (!is.null(cluster)) inverse,
      evidence = -(log_det + df * log(squares)) / 2, left_out = residual / left,
      evidence_without = -(log_det + log(left) + (df - 1) * log(without)) / 2
    )
  })
  part <- function(name) matrix(unlist(lapply(fits, `[[`, name)), ncol = length(fits))
  chances <- function(logs) {
    odds <- exp(logs - do.call(pmax, as.data.frame(logs)))
    odds / rowSums(odds)
  }
  chance <- drop(chances(part("evidence")))
  coef <- drop(part("coef") %*% chance)
  left_out <- rowSums(part("left_out") * chances(part("evidence_without")))
  inverse <- if (!is.null(cluster)) matrix(part("inverse") %*% chance, ncol(x))
  for (rows in split(seq_along(cluster), cluster, drop = TRUE)) {
    hat <- own[rows, , drop = FALSE] %*% tcrossprod(inverse, own[rows, , drop = FALSE])
    left_out[rows] <- solve(
      diag(1 + 1e-6, length(rows)) - hat, y[rows] - own[rows, , drop = FALSE] %*% coef
    )
  }
  list(fitted = linear_values(x, coef), coef = coef, left_out = left_out / trust)
}

# What calibrated_items() needs, with the known items' `left_out` estimates.
calibrate_consensus <- function(fit, at) {
  if (length(at) < 3L) {
    return(list(left_out = fit$consensus$estimate[at]))
  }
  features <- calibration_features(fit, at)
  cluster <- fit$table$cluster[at]
  truth <- features$to_scale(fit$table$known$truth[at])
  error <- truth - features$panel[at]
  # One item on which the whole panel is far off must not bend the calibration of all the others.
  apart <- error - median(error)
  trust <- ifelse(apart == 0, 1, winsorised(apart, 2 * median(abs(apart))) / apart)
  ridge <- averaged_ridge(features$blocks, error, at, NULL, cluster, trust, features$basis$units)
  ends <- features$to_scale(from_model_scale(fit[["item_link"]]$ends %||% c(-Inf, Inf), fit$scale))
  ends[is.na(ends)] <- -Inf
  # The ends are those of the panel's scale, and of the truth's only if that is the same.
  other <- abs(log(abs(features$basis$units$slope))) > log(2)
  ends <- range(if (other) c(-Inf, Inf) else ends, truth)
  left_out <- clamp(truth - ridge$left_out, ends)
  # An item's error is what the oracles' disagreement shows, and a rest that they share.
  own <- disagreement(fit, features$basis)[at]
  total <- mean((truth - left_out)^2)
  gain <- min(total / 2 / mean(own), 1, na.rm = TRUE)
  rest <- total - gain * mean(own)
  scores <- abs(truth - left_out) / pmax(sqrt(gain * own + rest), 1e-300)
  list(
    basis = features$basis, coef = ridge$coef, ends = ends, gain = gain, rest = rest,
    most = max(own),
    scores = scores, weights = fit$table$known$weight[at],
    dependence = length(at) / effective_size(scores > quantile(scores, 0.9), cluster),
    left_out = features$from_scale(left_out)
  )
}

disagreement <- function(fit, basis) {
  own <- fit$consensus$se / if (basis$logged) fit$consensus$estimate else 1
  (replace(own, !is.finite(own), 0) * basis$units$slope %||% 1)^2
}

# Every item's `estimate` and `se`, and what conformal_limits() needs for an `interval`. Doubt
# beyond that of any known item, as from fewer oracles, counts in full.
calibrated_items <- function(fit, calibration) {
  if (is.null(calibration$coef)) {
    return(as.list(fit$consensus[c("estimate", "se")]))
  }
  features <- calibration_features(fit, basis = calibration$basis)
  centre <- features$panel + linear_values(do.call(cbind, features$blocks), calibration$coef)
  centre <- clamp(centre, calibration$ends)
  own <- disagreement(fit, calibration$basis)
  gain <- calibration$gain
  sd <- sqrt(gain * own + (1 - gain) * pmax(own - calibration$most, 0) + calibration$rest)
  estimate <- features$from_scale(centre)
  logged <- calibration$basis$logged
  list(estimate = estimate, se = sd * if (logged) estimate else 1, interval = c(
    list(centre = centre, sd = sd, logged = logged),
    calibration[c("ends", "scores", "weights", "dependence")]
  ))
}

# Conformal limits, from the quantile of the known items' left-out errors; NULL if they are too few.
conformal_limits <- function(interval, level) {
  order <- order(interval$scores %||% numeric())
  weights <- interval$weights[order]
  # A new item counts as much as a typical known one, and more if those come in clusters.
  new <- sum(weights^2) / sum(weights) * interval$dependence %||% 1
  reached <- cumsum(weights) / (sum(weights) + new)
  quantile <- interval$scores[order][reached >= level - 1e-9][1L]
  if (!isTRUE(quantile >= 0)) {
    return(NULL)
  }
  limits <- interval$centre + outer(quantile * interval$sd, c(-1, 1))
  limits <- pmin(pmax(limits, max(interval$ends[1L], -Inf, na.rm = TRUE)), interval$ends[2L])
  if (interval$logged) exp(limits) else limits
}
