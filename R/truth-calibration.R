# Calibrates the consensus on the known items, `at`: a ridge regression of its errors, averaged
# over the ridge's strengths by their evidence.

# Blocks of columns that may predict the consensus's error, a row per item. Also the `panel`'s
# consensus, and the functions to and from the scale on which all that is done.
calibration_features <- function(fit, at) {
  logged <- fit$scale$transform == "log" && all(fit$table$known$truth[at] > 0)
  to_scale <- if (logged) function(x) log(replace(x, x <= 0, NA)) else identity
  table <- fit$table
  panel <- to_scale(fit$consensus$estimate)
  residual <- replace(to_scale(table$value) - panel[table$item], table$clean < 0.5, NA)
  count <- pmax(item_sums(!is.na(residual), table), 1)
  spread <- positive_or(sd(panel, na.rm = TRUE), 1)
  level <- (panel - mean(panel, na.rm = TRUE)) / spread
  bend <- 2 * rank(level, na.last = "keep") / (sum(!is.na(level)) + 1) - 1
  # The oracles with the most labels on known items, if they have enough to show anything.
  seen <- tabulate(table$oracle[table$item %in% at], table$n_oracles)
  oracles <- utils::head(order(-seen), min(sum(seen >= 5L), 30L))
  own <- vapply(oracles, function(k) {
    item_sums(replace(residual, table$oracle != k, NA), table) / count
  }, panel)
  others <- cbind(item_sums(residual, table) / count, to_scale(fit$consensus$posterior) - panel)
  block <- function(x) {
    x <- matrix(x, length(panel))
    x <- sweep(x, 2L, colMeans(x, na.rm = TRUE))
    x[is.na(x)] <- 0
    x / positive_or(sqrt(sum(x^2) / nrow(x)) * (max(abs(x), 0) > 1e-10 * spread), Inf)
  }
  list(
    panel = panel, to_scale = to_scale, from_scale = if (logged) exp else identity,
    blocks = list(
      origin = matrix(1, length(panel)), line = block(level * spread),
      bend = block(spread * cbind(bend^2, sin(pi * bend))),
      weights = block(cbind(matrix(own, length(panel)), others)),
      predictors = block(spread * standardise(fit$x[, slope_columns(fit$x), drop = FALSE]))
    )
  )
}

# Each block's prior variance, over the noise's, is one of these. None is thrice as likely as each
# of the others.
ridge_strengths <- list(
  origin = c(0, 0.3, 5), line = c(0, 0.1, 2), bend = c(0, 0.1), weights = c(0, 0.1, 1),
  predictors = c(0, 0.1, 1)
)

# For `y` on the rows `at`: the `fitted` value of every row, and the residuals of `at` when each
# is `left_out` of both the fit and the evidence. The columns of `free` are not shrunk.
averaged_ridge <- function(blocks, y, at, free = NULL) {
  x <- do.call(cbind, c(blocks, list(free)))
  sizes <- vapply(blocks, ncol, 0L)
  own <- x[at, , drop = FALSE]
  gram <- crossprod(own)
  cross <- drop(crossprod(own, y))
  df <- length(y) - NCOL(free) * !is.null(free)
  strengths <- as.matrix(expand.grid(ridge_strengths[names(blocks)]))
  fits <- apply(strengths, 1L, simplify = FALSE, function(strength) {
    prior <- c(rep(strength, sizes), rep(1e8, ncol(x) - sum(sizes)))
    used <- which(prior > 0)
    coef <- numeric(ncol(x))
    leverage <- numeric(length(y))
    log_det <- 2 * log(3) * sum(strength > 0)
    if (length(used) > 0L) {
      root <- chol(gram[used, used] + diag(1 / prior[used], length(used)))
      coef[used] <- backsolve(root, backsolve(root, cross[used], transpose = TRUE))
      leverage <- mapped_norms(own[, used, drop = FALSE], backsolve(root, diag(length(used))))
      log_det <- log_det + 2 * sum(log(diag(root))) + sum(log(prior[used]))
    }
    residual <- y - drop(own %*% coef)
    left <- pmax(1 - leverage, 1e-12)
    squares <- max(sum(y * residual), 1e-300)
    without <- pmax(squares - residual^2 / left, 1e-300)
    list(
      coef = coef, evidence = -(log_det + df * log(squares)) / 2, left_out = residual / left,
      evidence_without = -(log_det + log(left) + (df - 1) * log(without)) / 2
    )
  })
  part <- function(name) matrix(unlist(lapply(fits, `[[`, name)), ncol = length(fits))
  chances <- function(logs) {
    odds <- exp(logs - do.call(pmax, as.data.frame(logs)))
    odds / rowSums(odds)
  }
  list(
    fitted = linear_values(x, drop(part("coef") %*% drop(chances(part("evidence"))))),
    left_out = rowSums(part("left_out") * chances(part("evidence_without")))
  )
}

# Every item's `estimate` and `se`, the known items' `left_out` estimates, and what
# conformal_limits() needs for an `interval`.
calibrate_consensus <- function(fit, features, at) {
  if (length(at) < 3L) {
    return(c(fit$consensus[c("estimate", "se")], list(left_out = fit$consensus$estimate[at])))
  }
  truth <- features$to_scale(fit$table$known$truth[at])
  ridge <- averaged_ridge(features$blocks, truth - features$panel[at], at)
  ends <- range(
    fit$curve$ends %||% c(-Inf, Inf), to_model_scale(features$from_scale(truth), fit$scale)
  )
  ends <- features$to_scale(from_model_scale(ends, fit$scale))
  within <- function(x) pmin(pmax(x, ends[1L], na.rm = is.na(ends[1L])), ends[2L])
  centre <- within(features$panel + ridge$fitted)
  left_out <- within(truth - ridge$left_out)
  # An item's error is what the oracles' disagreement shows, and a rest that they share.
  own <- fit$consensus$se / if (identical(features$from_scale, exp)) fit$consensus$estimate else 1
  own[!is.finite(own)] <- 0
  total <- mean((truth - left_out)^2)
  own <- own^2 * min(total / 2 / mean(own[at]^2), 1, na.rm = TRUE)
  sd <- sqrt(own + total - mean(own[at]))
  estimate <- features$from_scale(centre)
  list(
    estimate = estimate, se = sd * if (identical(features$from_scale, exp)) estimate else 1,
    left_out = features$from_scale(left_out),
    interval = list(
      centre = centre, sd = sd, ends = ends, logged = identical(features$from_scale, exp),
      scores = abs(truth - left_out) / pmax(sd[at], 1e-300), weights = fit$table$known$weight[at]
    )
  )
}

# Conformal limits, from the quantile of the known items' left-out errors; NULL if they are too few.
conformal_limits <- function(interval, level) {
  order <- order(interval$scores %||% numeric())
  weights <- interval$weights[order]
  reached <- cumsum(weights) / (sum(weights) + sum(weights^2) / sum(weights))
  quantile <- interval$scores[order][reached >= level - 1e-9][1L]
  if (!isTRUE(quantile >= 0)) {
    return(NULL)
  }
  limits <- interval$centre + outer(quantile * interval$sd, c(-1, 1))
  limits <- pmin(pmax(limits, max(interval$ends[1L], -Inf, na.rm = TRUE)), interval$ends[2L])
  if (interval$logged) exp(limits) else limits
}
