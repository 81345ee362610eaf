# From the true value on the model's scale to the user's units. A panel whose scale has ends
# never says more than them, so its consensus is the expected label of its average oracle.

# The mean of max(x + noise, 0).
positive_part <- function(x, sd) {
  if (all(sd == 0)) pmax(x, 0) else x * pnorm(x / sd) + sd * dnorm(x / sd)
}

# The expected label, on the model's scale, of a reading with this `mean` and `sd`. The noise
# counts only at an end that some label has `reached`.
clipped_mean <- function(mean, sd, low, high, reached = c(TRUE, TRUE)) {
  beyond <- function(x, side) {
    replace(positive_part(x, sd * reached[side]), is.infinite(x), 0)
  }
  mean + beyond(low - mean, 1L) - beyond(mean - high, 2L)
}

# The expected label at any true value that the fit will meet; NULL if the oracles share no end.
consensus_curve <- function(problem, found) {
  labels <- problem$labels
  ends <- to_model_scale(problem$scale$ends[labels$oracles, , drop = FALSE], problem$scale)
  ends <- c(min(ends[, 1L]), max(ends[, 2L]))
  if (all(is.infinite(ends))) {
    return(NULL)
  }
  scaled <- (ends - labels$centre) / labels$unit
  prior <- marginal_prior(found)
  truth <- prior$mean + seq(-8, 8, length.out = 401L) * sqrt(prior$var + median(found$var))
  used <- which(found$share > 0)
  mean <- found$bias[used] - sum(found$share * found$bias) + outer(found$slope[used], truth)
  reached <- c(any(labels$low == -Inf), any(labels$high == Inf))
  value <- clipped_mean(mean, sqrt(found$var[used]), scaled[1L], scaled[2L], reached)
  value <- cummax(drop(found$share[used] %*% value))
  list(
    truth = labels$centre + labels$unit * truth, value = labels$centre + labels$unit * value,
    ends = ends
  )
}

# The curve's value at each true value, or its first derivative. No curve is the identity.
along_curve <- function(truth, curve, derivative = 0L) {
  if (is.null(curve)) {
    return(if (derivative == 0L) truth else 1)
  }
  known <- which(!is.na(truth))
  value <- splinefun(curve$truth, curve$value, "monoH.FC")(truth[known], derivative)
  if (derivative == 0L) value <- pmin(pmax(value, curve$ends[1L]), curve$ends[2L])
  replace(truth, known, value)
}

truth_behind <- function(label, curve) {
  if (is.null(curve)) label else approx(curve$value, curve$truth, label, rule = 2L, ties = mean)$y
}

# The user's `value` for each true value, and its `slope` there.
in_user_units <- function(truth, fit) {
  if (!is.null(fit$known)) {
    return(list(value = truth, slope = 1))
  }
  value <- along_curve(truth, fit$curve)
  slope <- along_curve(truth, fit$curve, 1L)
  if (identical(fit$scale$transform, "log")) {
    return(list(value = exp(value), slope = slope * exp(value)))
  }
  list(value = value, slope = slope)
}
