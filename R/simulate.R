#' Simulate new labels from a fit
#'
#' Gives new labels for the same rows and oracles, drawn from the fitted model. Most calls need only
#' `object` and `nsim`.
#'
#' A label combines the fitted value, the model's noise, and each oracle's bias, slope and noise,
#' rounded and clipped as the fit read them. Gross errors come at each oracle's estimated rate, and
#' are resampled from those that it made.
#'
#' @param object A fit.
#' @param nsim,seed As for [simulate()].
#' @param gross_errors `FALSE` draws only sound labels.
#' @param ... Must be empty.
#' @return A data frame with a row for each row that the fit used, and `nsim`
#'   columns. With wide labels each column is a matrix, with the same gaps. Grades come as ordered
#'   factors, or as logical values if they were given so.
#' @examples
#' fit <- robust_lm(quality ~ alcohol, data = redwine)
#' head(simulate(fit, nsim = 2, seed = 1))
#' @export
simulate.labelwise_fit <- function(object, nsim = 1, seed = NULL, gross_errors = TRUE, ...) {
  check_dots(...)
  nsim <- check_count(nsim)
  check_flag(gross_errors)
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) runif(1L)
  state <- get(".Random.seed", globalenv())
  if (!is.null(seed)) {
    stream <- state
    on.exit(assign(".Random.seed", stream, globalenv()))
    blame("seed", set.seed(seed))
    state <- structure(seed, kind = as.list(RNGkind()))
  }
  object <- panel_fit(current_fit(object))
  law <- label_law(object)
  draws <- replicate(nsim, simplify = FALSE, {
    y <- object$y * NA_real_
    y[law$cell] <- law$report(draw_from_law(law, gross_errors))
    as_given(if (ncol(y) == 1L) unname(y[, 1L]) else y, object$scale)
  })
  rows <- make.unique(as.character(object$row_names))
  structure(
    draws, names = paste0("sim_", seq_len(nsim)),
    row.names = rows, class = "data.frame", seed = state
  )
}

# Values of grades, in the form that the labels had.
as_given <- function(y, scale) {
  levels <- scale[["levels"]]
  if (is.logical(levels)) {
    return(y == 1)
  }
  if (!is.factor(levels)) {
    return(y)
  }
  structure(levels[match(y, scale$values)], dim = dim(y), dimnames = dimnames(y))
}

# For each label: its `cell` of y, `item`, `oracle`, `bias`, `slope`, noise `sd`, its
# `error` and the `probability` that this is gross. For each item, the `mean`.
# `read()` gives what each label is about, and `report()` turns readings into labels.
label_law <- function(fit) {
  mean <- unname(fit$fitted.values)
  if (!inherits(fit, "oracle_fit")) {
    if (!is.null(fit$link)) mean <- linear_values(fit$x, fit$coefficients) + fit$offset
    weights <- fit$weights %||% rep(1, length(mean))
    used <- which(weights > 0)
    return(list(
      mean = mean, model_sd = 0, cell = used, item = used, oracle = rep(1L, length(used)),
      bias = 0, slope = 1, sd = fit$sigma / sqrt(weights[used]), error = fit$residuals[used],
      probability = fit$labels$probability, read = function(truth) truth[used],
      report = function(reading) clamp(reading, fit$link$ends %||% c(-Inf, Inf))
    ))
  }
  table <- fit$table
  known_or <- function(x, otherwise) replace(x, is.na(x), otherwise)
  step <- fit$scale$coarse * fit$scale$step[table$oracle]
  rounding <- (step / if (fit$scale$transform == "log") table$value else 1)^2 / 12
  reading <- readings(fit)
  reading[is.na(reading)] <- to_model_scale(table$value[is.na(reading)], fit$scale)
  error <- reading - expected_readings(fit)
  list(
    mean = fit$latent$mean, model_sd = known_or(fit$sigma, 0), item = table$item,
    oracle = table$oracle, cell = cbind(table$source, if (ncol(fit$y) > 1L) table$oracle else 1L),
    bias = known_or(label_biases(fit), 0), group = known_or(fit$oracles$group, 0L)[table$oracle],
    shared_sd = sqrt(known_or(fit$oracles$shared, 0))[table$oracle],
    slope = known_or(fit$oracles$slope, 1)[table$oracle],
    sd = sqrt(pmax(known_or(table$variance, 0) - rounding, 0)), error = error,
    probability = 1 - table$clean, repeats = shared_by_repeats(fit),
    read = function(truth) as_read(fit$scale, table, behind_regression(truth, fit)),
    guess = if (!is.null(fit$scale$cuts)) reading,
    report = function(reading) report_labels(fit$scale, table, reading)
  )
}

# For each label, the `first` of its oracle's labels of its item, and the `share` of its noise
# variance that it has in common with that. NULL if no repeats share any.
shared_by_repeats <- function(fit) {
  keys <- label_keys(fit$table, fit$table$oracle)
  unshared <- fit[["frozen"]][["unshared"]][match(fit$table$oracle, fit$frozen$oracles)]
  if (!is.null(unshared) && anyDuplicated(keys) > 0L) {
    list(first = match(keys, keys), share = 1 - replace(unshared, is.na(unshared), 0))
  }
}

draw_from_law <- function(law, gross_errors) {
  truth <- law$mean + law$model_sd * rnorm(length(law$mean))
  error <- rnorm(length(law$item))
  if (!is.null(law$repeats)) {
    share <- law$repeats$share
    error <- sqrt(1 - share) * error + sqrt(share) * rnorm(length(error))[law$repeats$first]
  }
  error <- law$sd * error
  for (group in setdiff(law$group, 0L)) {
    error <- error + (law$group == group) * law$shared_sd * rnorm(length(truth))[law$item]
  }
  sound <- law$bias + law$slope * law$read(truth)
  for (own in if (gross_errors) split(seq_along(error), law$oracle)) {
    gross <- own[which(runif(length(own)) < mean(law$probability[own]))]
    if (length(gross) > 0L) {
      drawn <- own[sample.int(length(own), length(gross), TRUE, law$probability[own])]
      # A wrong number lies about its reading, and a guess has nothing to do with it.
      error[gross] <- if (is.null(law$guess)) law$error[drawn] else law$guess[drawn] - sound[gross]
    }
  }
  sound + error
}
