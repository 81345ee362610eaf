# The regression of the true values of all the items, from the labels and the known items `at`.
#
# The labels predict each item's truth. The regression of those predictions is then corrected by
# that of their errors on the known items, which makes it valid whatever the oracles do.

truth_regression <- function(fit, features, at, estimate) {
  known <- fit$table$known
  y <- known$truth - fit$offset
  rank <- function(rows) column_basis(fit$x[rows, , drop = FALSE])$rank
  rows <- which(!is.na(estimate))
  if (length(at) < 3L || length(at) < rank(at) + 2L || rank(at) == 0L) {
    return(least_squares_parts(fit, rows, estimate - fit$offset))
  }
  basis <- regression_basis(fit$x[at, , drop = FALSE], 0)
  if (basis$rank < rank(rows)) {
    warn(
      "The known values say nothing on %s, so the regression leaves out the items that need it.",
      listing(colnames(fit$x)[basis$aliased], "`")
    )
    rows <- rows[mapped_norms(fit$x[rows, , drop = FALSE], basis$null) < 1e-10]
  }
  q <- fit$x %*% basis$map
  predicted <- predicted_truth(features, fit, at, q)
  weight <- known$weight[at] / sum(known$weight[at])
  # Each known item's influence on the correction, and every item's on the regression.
  own <- solve(
    crossprod(q[at, , drop = FALSE], q[at, ] * weight), t(q[at, , drop = FALSE] * weight)
  )
  all <- solve(crossprod(q[rows, , drop = FALSE]), t(q[rows, , drop = FALSE]))
  filled <- predicted$value + drop(q %*% (own %*% (y - predicted$value)[at]))
  filled <- ifelse(is.na(features$panel), y, filled)
  coef <- drop(all %*% filled[rows])

  leverage <- rowSums(basis$q^2) / length(at)
  errors <- steadied_squares(predicted$left_out^2 * (1 - leverage), leverage)
  unknown <- 1 - length(at) / length(rows)
  scatter <- (filled - drop(q %*% coef))[rows]^2
  variance <- (sum(scatter) + sum(errors * weight) * (length(rows) - basis$rank)) /
    max(length(rows) - basis$rank, 1)
  sandwich <- function(influence, squares) influence %*% (t(influence) * squares)
  # The correction's error, and that of the regression of the predictions. They are errors against
  # the population that the items were drawn from.
  weighing <- colSums(all * t(q[rows, , drop = FALSE]))
  steadied <- steadied_squares(scatter / pmax(1 - weighing, 1e-8), weighing)
  covariance <- unknown * sandwich(own, errors) + sandwich(all, steadied + sum(errors * weight))
  cluster <- fit$table$cluster
  if (!is.null(cluster)) {
    error <- (y - predicted$value)[at]
    residual <- error - drop(q[at, , drop = FALSE] %*% (own %*% error))
    clusters <- cluster_sandwich(fit$x[at, , drop = FALSE], weight, residual, cluster[at])
    in_basis <- function(found) {
      map <- crossprod(basis$q, fit$x[at, , drop = FALSE] %*% found$map) / length(at)
      map %*% tcrossprod(found$covariance, map)
    }
    spread <- cluster_sandwich(
      fit$x[rows, , drop = FALSE], 1 + 0 * rows, (filled - drop(q %*% coef))[rows], cluster[rows]
    )
    # The correction was fitted to these errors, and leaving them out shows by how much.
    optimism <- max(sum(errors * weight) / sum(residual^2 * weight), 1, na.rm = TRUE)
    covariance <- optimism * in_basis(clusters) + in_basis(spread)
  }
  # `worth` is the effective sample size: the known values that alone would be as precise.
  alone <- (y[at] - drop(q[at, , drop = FALSE] %*% (own %*% y[at])))^2 / pmax(1 - leverage, 1e-8)
  alone <- sandwich(own, steadied_squares(alone, leverage))
  size <- if (is.null(cluster)) length(at) * sum(diag(alone)) / sum(diag(covariance)) else NA
  parts <- c(linear_parts(basis, coef, covariance, colnames(fit$x)), list(
    sigma = sqrt(variance), df.residual = length(at) - basis$rank, worth = min(size, length(rows))
  ))
  if (is.null(cluster)) parts else with_cluster_df(parts, clusters)
}

# The `value` that the labels predict, given the predictors `q`, and the known items' `left_out`
# errors.
predicted_truth <- function(features, fit, at, q) {
  panel <- features$from_scale(features$panel)
  panel[is.na(panel)] <- fit$consensus$estimate[is.na(panel)]
  y <- (fit$table$known$truth - panel)[at]
  blocks <- features$blocks[c("line", "bend", "weights")]
  # Features on logs say nothing of the errors' size in the user's units.
  if (identical(features$from_scale, exp)) {
    blocks <- list(
      line = replace(standardise(cbind(replace(panel, is.na(panel), 0))), is.na(panel), 0)
    )
  }
  # The oracles may be blind to some items, so the weight on them may vary with the predictors.
  if (ncol(q) > 1L) {
    rest <- qr.resid(qr(q), blocks$line)
    blocks$blind <- q * drop(rest) / positive_or(sqrt(mean(rest^2) * ncol(q)), Inf)
  }
  ridge <- averaged_ridge(blocks, y, at, q, units = features$basis$units)
  list(value = panel - fit$offset + ridge$fitted, left_out = ridge$left_out)
}

# A few items of a group say little on its own variance. So each square is drawn towards the
# mean of all, as if by three more items.
steadied_squares <- function(squares, leverage) {
  own <- (leverage < 1 - 1e-6) / (1 + 3 * leverage)
  own * squares + (1 - own) * weighted.mean(squares, own > 0)
}

# With too few known values: least squares on the consensus, without standard errors.
least_squares_parts <- function(fit, rows, y) {
  basis <- regression_basis(fit$x[rows, , drop = FALSE], 0)
  coef <- drop(crossprod(basis$q, y[rows])) / length(rows)
  residual <- y[rows] - drop(basis$q %*% coef)
  c(linear_parts(basis, coef, NULL, colnames(fit$x)), list(
    sigma = sqrt(sum(residual^2) / max(length(rows) - basis$rank, 1)), df.residual = 0, worth = NA,
    clusters = NULL
  ))
}

# What a curve is trained on. Calibration draws items towards the mean, and would flatten it. So
# each unknown item's `value` gains the regression of the known items' errors on the panel's own
# curve. That correction has the mean variance `var`, and the values lack the variance `unseen`.
corrected_along_curve <- function(fit, at, calibrated) {
  known <- fit$table$known
  estimate <- calibrated$consensus$estimate
  unknown <- is.na(known$truth) & !is.na(estimate)
  x <- cbind(1, left_out_means(fit)$mean)
  error <- known$truth[at] - calibrated$left_out
  if (length(at) < 4L || !any(unknown) || anyNA(error)) {
    return(list(value = estimate, unseen = 0))
  }
  line <- lm(error ~ 0 + x, list(x = x[at, ], error = error), weights = known$weight[at])
  added <- suppressWarnings(predict(line, list(x = x[unknown, , drop = FALSE]), se.fit = TRUE))
  share <- mean(unknown[!is.na(estimate)])
  list(
    value = replace(estimate, unknown, estimate[unknown] + added$fit),
    var = share^2 * mean(added$se.fit^2),
    unseen = share * added$residual.scale^2 / mean(known$weight[at])
  )
}
