# The regression of the true values of all the items, from the labels and the known items `at`.
#
# The labels predict each item's truth. The regression of those predictions is then corrected by
# that of their errors on the known items, which makes it valid whatever the oracles do.

truth_regression <- function(fit, features, at, estimate) {
  known <- fit$table$known
  y <- known$truth - fit$offset
  rank <- function(rows) orthogonal_basis(triangular_factor(fit$x[rows, , drop = FALSE]), 1)$rank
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
  # The error against lm() on all these items' truths; and that fit's own, as far as it is seen.
  covariance <- unknown * sandwich(own, errors) +
    sandwich(all, scatter + (1 - unknown) * sum(errors * weight))
  alone <- (y[at] - drop(q[at, , drop = FALSE] %*% (own %*% y[at])))^2 / pmax(1 - leverage, 1e-8)
  alone <- sandwich(own, steadied_squares(alone, leverage))
  unseen <- sandwich(all, unknown * sum(errors * weight))
  worth <- length(at) * sum(diag(alone)) / sum(diag(covariance + unseen))
  c(linear_parts(basis, coef, covariance, colnames(fit$x)), list(
    sigma = sqrt(variance), df.residual = length(at) - basis$rank, worth = min(worth, length(rows))
  ))
}

# The `value` that the labels predict, given the predictors `q`, and the known items' `left_out`
# errors.
predicted_truth <- function(features, fit, at, q) {
  panel <- fit$consensus$estimate
  y <- (fit$table$known$truth - panel)[at]
  blocks <- features$blocks[c("line", "bend", "weights")]
  # Features on logs say nothing of the errors' size in the user's units.
  if (identical(features$from_scale, exp)) {
    blocks <- list(
      line = replace(standardise(cbind(replace(panel, is.na(panel), 0))), is.na(panel), 0)
    )
  }
  ridge <- averaged_ridge(blocks, y, at, q)
  list(value = panel - fit$offset + ridge$fitted, left_out = ridge$left_out)
}

# A few items of a group say little on its own variance. So each square is drawn towards the
# mean of all, as if by ten more items.
steadied_squares <- function(squares, leverage) {
  own <- (leverage < 1 - 1e-6) / (1 + 10 * leverage)
  own * squares + (1 - own) * weighted.mean(squares, own > 0)
}

# With too few known values: least squares on the consensus, without standard errors.
least_squares_parts <- function(fit, rows, y) {
  basis <- regression_basis(fit$x[rows, , drop = FALSE], 0)
  coef <- drop(crossprod(basis$q, y[rows])) / length(rows)
  residual <- y[rows] - drop(basis$q %*% coef)
  c(linear_parts(basis, coef, NULL, colnames(fit$x)), list(
    sigma = sqrt(sum(residual^2) / max(length(rows) - basis$rank, 1)), df.residual = 0, worth = NA
  ))
}
