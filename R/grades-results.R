# What a fit to grades says of its items and its oracles.

#' @export
item_consensus.grade_scale <- function(scale, fit) {
  known <- if (fit$overlap || !is.null(scale$blur)) 1 else NA
  moments <- function(above) {
    mean <- expected_value(scale$values, above)
    list(mean, known * sqrt(pmax(drop(grade_chances(above) %*% scale$values^2) - mean^2, 0)))
  }
  above <- item_chances(fit)
  chances <- grade_chances(above)
  likeliest <- max.col(chances, "first")
  latent <- fit$latent
  own <- moments(above)
  # Known values calibrate an item's own labels, and the posterior is then the same.
  all <- if (is.null(scale$blur)) moments(item_chances(fit, TRUE))
  all <- all %||% own
  list2DF(list(
    item = fit$table$items, estimate = own[[1L]], se = own[[2L]],
    n = tabulate(fit$table$item, nrow(latent)), posterior = known * all[[1L]],
    posterior_se = all[[2L]], grade = scale$levels[likeliest],
    p_grade = known * chances[cbind(seq_along(likeliest), likeliest)]
  ))
}

# The least and greatest true grades that are plausible, widened to hold the estimate.
#' @export
item_limits.grade_scale <- function(scale, fit, level) {
  above <- item_chances(fit)
  estimate <- fit$consensus$estimate + 0 * fit$consensus$se
  at <- function(chance) scale$values[1L + rowSums(above > chance)]
  cbind(pmin(at((1 + level) / 2), estimate), pmax(at((1 - level) / 2), estimate))
}

# A cut that names a grade asks for that grade or a better one.
above_cut <- function(scale, above, cut) {
  named <- (is.character(cut) || is.factor(cut)) && length(cut) == 1L
  cut <- if (named) grade_values(cut, scale, "cut") - 0.5 else check_number(cut)
  cbind(1, above, 0)[, findInterval(cut, scale$values) + 1L]
}

#' @export
expected_truth.grade_scale <- function(scale, fit, mean, sd, cut) {
  above <- chances_above(scale, mean, sd)
  if (is.null(cut)) expected_value(scale$values, above) else above_cut(scale, above, cut)
}

#' @export
apply_calibration.grade_scale <- function(scale, fit, calibration) {
  list(consensus = item_consensus(scale, replace(fit, "scale", list(scale))))
}

#' @export
item_law.grade_scale <- function(scale, fit, cut = NULL) {
  law <- NextMethod()
  if (!is.null(cut)) {
    law$p_above <- above_cut(scale, item_chances(fit), cut) + 0 * fit$consensus$se
  }
  law
}

# For pass or fail: the shares of true passes and of true fails that each oracle gets right. Every
# item counts by its chance of being one. Wilson's interval allows for how sure those chances are.
#' @export
oracle_columns.grade_scale <- function(scale, quality, fit, level) {
  quality <- NextMethod()
  table <- fit$table
  # Without known values, oracles can be assessed only against the panel's own verdict.
  if (is.null(scale$blur)) fit$scale$floor <- 0
  chances <- grade_chances(item_chances(fit))[table$item, , drop = FALSE]
  grade <- match(table$value, scale$values)
  sums <- function(x) {
    own <- oracle_moments(table, x + 0)
    replace(own$n * own$mean_a, own$n == 0 | !(fit$overlap || !is.null(scale$blur)), NA)
  }
  quality$accuracy <- sums(chances[cbind(seq_along(grade), grade)]) / quality$n
  for (side in if (length(scale$values) == 2L) 2:1) {
    chance <- chances[, side]
    share <- sums(chance * (grade == side)) / sums(chance)
    sure <- var(chance) / (mean(chance) * (1 - mean(chance)))
    n <- sums(chance) * min(sure, 1)^2
    z <- qnorm((1 + level) / 2)
    reach <- z * sqrt(share * (1 - share) * n + z^2 / 4)
    quality[paste0(c("specificity", "sensitivity")[side], c("", "_low", "_high"))] <- c(
      list(share), lapply(c(-1, 1), function(by) (n * share + z^2 / 2 + by * reach) / (n + z^2))
    )
  }
  quality
}
