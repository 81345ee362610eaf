# What grades and comparisons share. Each label says between which two `cuts` a reading fell, and
# stands for one of the ascending `values`. The unit is a typical oracle's noise.

#' @export
label_scale.probit_scale <- function(kind, table, options) {
  if (!is.null(options$range)) stop_arg("range", "has no meaning for %s.", kind$name)
  if (identical(options$transform, "log")) {
    stop_arg("transform", "has no meaning for %s.", kind$name)
  }
  k <- table$n_oracles
  kind[c("transform", "coarse", "step", "ends", "outside", "units")] <- list(
    "none", FALSE, numeric(k), matrix(c(-Inf, Inf), k, 2L, byrow = TRUE),
    logical(length(table$value)), "a typical oracle's noise is 1"
  )
  kind
}

#' @export
item_link.probit_scale <- function(scale, labels, found) NULL

#' @export
regression_link.probit_scale <- function(scale, labels, found) NULL

# What the engine needs of labels in the categories `code`, counted from 0.
encode_categories <- function(code, labels, ...) {
  utils::modifyList(keep.null = TRUE, list(
    code = as.double(code), centre = 0, unit = 1, censored = 1,
    stuck = NULL, coarser = NULL, spike = NULL, rounding = numeric(labels$n_oracles),
    log_jacobian = 0,
    constants = NULL, measured = FALSE
  ), list(...))
}

# A reading in the middle of each label's interval.
#' @export
label_readings.probit_scale <- function(scale, table) {
  edges <- c(scale$cuts[1L] - 2, scale$cuts, scale$cuts[length(scale$cuts)] + 2)
  (edges[-1L] + edges[-length(edges)])[match(table$value, scale$values)] / 2
}

#' @export
expected_labels.probit_scale <- function(scale, table, reading, sd) {
  expected_value(scale$values, pnorm(outer(reading, scale$cuts, "-") / sd))
}

# `above` has a column for each cut: the chance of lying above it.
expected_value <- function(values, above) values[1L] + drop(above %*% diff(values))

#' @export
report_labels.probit_scale <- function(scale, table, reading) typical_labels(scale, NULL, reading)

#' @export
typical_labels.probit_scale <- function(scale, fit, reading) {
  scale$values[findInterval(reading, scale$cuts) + 1L]
}

#' @export
item_law.probit_scale <- function(scale, fit, cut = NULL) {
  list(mean = fit$latent$estimate, sd = fit$latent$se, df = Inf)
}

# An oracle's weight is the information in its average label, so one who nearly always says the same
# has little. Its noise is known through its slope.
#' @export
oracle_columns.probit_scale <- function(scale, quality, fit, level) {
  information <- replace(fit$oracles$information, is.na(fit$oracles$information), 0)
  # A group's information is bounded by the error that it shares.
  shared <- fit$oracles$shared / pmax(fit$oracles$slope^2, 1e-300)
  together <- ave(information, fit$oracles$group, FUN = sum)
  information <- information / (1 + together * replace(shared, is.na(shared), 0))
  noise <- quality$sd * abs(quality$slope)
  quality$weight <- information / sum(information)
  quality$sd_low <- noise / pmax(abs(quality$slope_low), abs(quality$slope_high))
  quality$sd_high <- noise / pmax(quality$slope_low, -quality$slope_high, 0)
  quality
}

#' @export
advise.probit_scale <- function(scale, fit) invisible()

# An estimate is the posterior under the law of all the items, which is taken out again.
#' @export
item_evidence.probit_scale <- function(scale, latent) {
  var <- replace(latent$se^2, is.na(latent$se), var(latent$estimate))
  centre <- mean(latent$estimate)
  kept <- pmax(1 - var / (var(latent$estimate) + mean(var)), 0.05)
  list(value = centre + (latent$estimate - centre) / kept, var = var / kept, unbiased = FALSE)
}
