# What a loop records of each round, and when it stops early. A round without a fit of its own has
# no figures.

# For active_lm(): the coefficients and their change.
record_line <- function(loop, plan, previous) {
  loop$history <- with_round(
    loop$history, loop$state, nrow(loop$state$log), loop$fit, previous, plan$selector$root
  )
  if (isTRUE(utils::tail(loop$history$change, 1L) < plan$stop_change)) "change"
}

with_round <- function(history, state, n_labels, fit, previous, pool_root) {
  if (NROW(fit$labels) < n_labels) fit <- NULL
  names <- colnames(state$design$x)
  # A fit on fewer components has coefficients of 0 for the rest.
  coefficients <- function(fit) c(fit$coefficients, numeric(length(names)))[seq_along(names)]
  coef <- if (is.null(fit)) rep(NA_real_, length(names)) else coefficients(fit)
  round <- data.frame(
    round = NROW(history) + 1L, labels = n_labels, flagged = NA_integer_, sigma = NA_real_,
    change = NA_real_, expected_error = NA_real_
  )
  if (isTRUE(fit$df.residual > 0)) {
    round$flagged <- sum(fit$labels$flagged)
    round$sigma <- fit$noise_bound %||% fit$sigma
    round$expected_error <- expected_error(fit, pool_root)
    if (!is.null(previous) && sum(is.na(previous$coefficients)) == sum(is.na(coef))) {
      shift <- linear_values(pool_root, coef - coefficients(previous))
      round$change <- sqrt(sum(shift^2)) / round$sigma
    }
  }
  round$coefficients <- matrix(coef, 1L, dimnames = list(NULL, names))
  rbind(history, round)
}

# The history that other settings would have given with the same labels.
replay_history <- function(state, options) {
  labels <- current_labels(state)
  root <- pool_space(state$design)$root
  history <- fit <- NULL
  for (round in seq_len(max(state$requests$round))) {
    known <- labels[labels$round <= round, ]
    previous <- fit
    fit <- quietly(fit_active(state, options, NULL, previous, known))
    history <- with_round(history, state, nrow(known), fit, previous, root)
  }
  history
}

# For active_fit(): the held-out error, as it was known in this round.
record_error <- function(loop, plan, previous) {
  if (is.null(loop$fit)) {
    return(NULL)
  }
  count <- nrow(loop$state$log)
  error <- unknown_error
  if (nrow(loop$fit$labels) == count) {
    loop$easier <- pool_ease(loop$fit, plan$selector$reference %||% pool_sample(loop$state$design))
    loop$own <- loop$fit
    if (!is.character(plan$learner)) loop$own <- quietly(plan$fit(loop$state, NULL, plan$learner))
    error <- held_out_error(loop$own, loop$easier)
  }
  loop$history <- rbind(loop$history, data.frame(labels = count, t(error)))
  if (count < 30L) {
    return(NULL)
  }
  if (isTRUE(error[["high"]] < plan$target_error)) {
    return("target")
  }
  forecast <- if (plan$stop_gain > 0) error_forecast(loop, plan)$error
  if (!is.null(forecast) && isTRUE(1 - min(forecast) / forecast[1L] < plan$stop_gain)) "gain"
}

# The last error, as the model expects it to fall with up to twice the labels.
error_forecast <- function(loop, plan) {
  now <- utils::tail(na.omit(loop$history), 1L)
  if (NROW(now) == 0L) {
    return(NULL)
  }
  design <- loop$state$design
  open <- length(design$usable) - length(unique(loop$state$requests$row))
  further <- unique(pmin(round(now$labels * 0:4 / 4), open))
  fall <- error_falls(loop$fit, design, further, selector = plan$selector)$error
  data.frame(labels = now$labels + further, outer(fall, unlist(now[-1L])), row.names = NULL)
}
