# A fit carries the number of its format, and every method reads it through current_fit().
#
# 1: labelwise 0.1.0, which stored no number.
# 2: fits of several oracles gain `scale`, `curve`, `latent` and `chosen`.
# 3: a `scale` has the class of its family and a curve that of its mean model; `spec` is added.
# 4: `frozen` gains the loads, the biases' joint covariance and the average over the noise.
fit_format <- 4L

current_fit <- function(fit, arg = deparse(substitute(fit))) {
  format <- fit[["format"]] %||% 1L
  if (format > fit_format) {
    stop_arg(arg, "was saved by a later labelwise, in format %d; please upgrade.", format)
  }
  if (format < fit_format && inherits(fit, "oracle_fit")) {
    upgrades <- list(fit_from_format_1, fit_from_format_2, fit_from_format_3)
    for (upgrade in upgrades[format:length(upgrades)]) fit <- upgrade(fit)
  }
  fit$format <- fit_format
  fit
}

# Only fits of several oracles have changed.
fit_from_format_1 <- function(fit) {
  k <- nrow(fit$oracles)
  fit$options$transform <- "none"
  fit$oracles[c("shared", "group", "bias_error", "slope_error")] <- list(0, 0L, NA_real_, NA_real_)
  fit$chosen <- character()
  fit$scale <- list(
    transform = "none", coarse = FALSE, step = numeric(k),
    ends = matrix(c(-Inf, Inf), k, 2L, byrow = TRUE), outside = logical(length(fit$table$value))
  )
  fit$latent <- data.frame(
    df = Inf, mean = unname(fit$fitted.values),
    fit$consensus[c("estimate", "se", "posterior", "posterior_se")]
  )
  fit$table[c("n_items", "n_oracles")] <- list(length(fit$table$items), k)
  fit
}

fit_from_format_2 <- function(fit) {
  class(fit$scale) <- "number_scale"
  fit$spec <- fit$options
  for (part in intersect(c("oracles", "anchored"), names(fit))) {
    fit[[part]]$offset_error <- if (fit$options$slope) NA_real_ else fit[[part]]$bias_error
  }
  curve_from_format_2(fit)
}

fit_from_format_3 <- function(fit) {
  fit$spec$assigned <- FALSE
  fit$scale$averaged <- NULL
  if (!is.null(fit$panel[["scale"]])) fit$panel$scale$averaged <- NULL
  if (!is.null(fit$frozen)) {
    k <- length(fit$frozen$oracles)
    fit$frozen[c("noise_load", "carries", "seasoned")] <- list(numeric(k))
    fit$frozen$averaged <- c(1, Inf)
  }
  fit
}
