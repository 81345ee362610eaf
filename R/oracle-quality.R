#' How good is each oracle?
#'
#' @param fit A fit from [oracle_fit()], [oracle_lm()] or [oracle_gp()].
#' @param level The coverage of the interval for `sd`.
#' @return A data frame with one row per oracle:
#'   * `oracle`, and `n`: how many labels it gave.
#'   * `sd`, from `sd_low` to `sd_high`: its noise on the true value's scale,
#'     which is that of its labels divided by its slope. Gross errors are left
#'     out. With a `noise` formula, it is the noise at the mean of those terms.
#'     It is `NA` when no item has two labels.
#'   * `bias`, `slope` and `error_rate`: 0, 1 and 0 unless the fit estimated them.
#'   * `weight`: its share of the summed precisions. Copies split one share.
#'   * `agreement`: the correlation of its labels with the consensus of the
#'     other oracles on the same items, without flagged labels. It is `NA` with fewer
#'     than three such labels.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' oracle_quality(oracle_lm(labels ~ rm + lstat, housing))
#' @export
oracle_quality <- function(fit, level = 0.95) {
  fit <- check_oracle_fit(fit)
  tails <- (1 + c(1, -1) * check_level(level)) / 2
  oracles <- fit$oracles
  table <- fit$table
  # A variance behaves as a chi-square variable less a constant, the share of
  # the other oracles' noise; its standard error says how large that is.
  n <- pmax(oracles$n * (1 - oracles$error_rate), 1)
  slope_se <- 2 * oracles$variance * oracles$slope_se / oracles$slope
  total <- sqrt((oracles$variance_se^2 + slope_se^2) * n / 2)
  n <- pmax(n * fit$df.residual / fit$nobs, 1)
  on_true_scale <- function(variance) {
    if (fit$overlap) sqrt(pmax(variance, 0)) / abs(oracles$slope) else NA_real_
  }
  # The interval is that of the oracle's own labels, without the shrinkage.
  own_total <- pmax(total - oracles$shrunk_by, total / 2)
  limit <- function(tail, outer) {
    end <- oracles$variance - oracles$shrunk_by + own_total * (n / qchisq(tail, n) - 1)
    on_true_scale(outer(end, oracles$variance))
  }
  precision <- (1 - oracles$error_rate) * oracles$slope^2 / oracles$variance /
    tabulate(table$original)[table$original]
  precision[is.na(precision) | all_flagged(fit)] <- 0
  kept <- replace(readings(fit), table$clean < 0.5 & table$counted, NA)
  data.frame(
    oracle = table$oracles, n = oracles$n, sd = on_true_scale(oracles$variance),
    sd_low = limit(tails[1L], pmin), sd_high = limit(tails[2L], pmax), bias = oracles$bias,
    slope = oracles$slope, error_rate = oracles$error_rate,
    weight = precision / sum(precision),
    agreement = oracle_correlation(oracle_moments(table, kept, others_consensus(fit)))
  )
}

check_oracle_fit <- function(fit) {
  check_class(fit, "oracle_fit", "oracle_fit(), oracle_lm() or oracle_gp()", "fit")
  current_fit(fit)
}

# The oracles with no sound label, beside others that have some.
all_flagged <- function(fit) {
  sound <- tabulate(fit$table$oracle[fit$table$clean >= 0.5], nrow(fit$oracles))
  fit$oracles$n > 0L & sound == 0L & any(sound > 0L)
}

# The labels on the model's scale.
readings <- function(fit) {
  reading <- to_model_scale(fit$table$value, fit$scale)
  if (any(fit$scale$outside)) replace(reading, fit$scale$outside, NA) else reading
}

true_scale_labels <- function(fit) {
  oracle <- fit$table$oracle
  (readings(fit) - fit$oracles$bias[oracle]) / fit$oracles$slope[oracle]
}

# For each label, eq. 16 on the item's other oracles.
others_consensus <- function(fit) {
  table <- fit$table
  slope <- fit$oracles$slope[table$oracle]
  weight <- table$precision * slope^2 * (table$clean >= 0.5)
  corrected <- true_scale_labels(fit)
  unused <- is.na(weight) | !is.finite(corrected)
  others_mean(table, replace(corrected, unused, 0), replace(weight, unused, 0))
}

#' Each item's consensus label
#'
#' @inheritParams oracle_quality
#' @return A data frame with one row per item:
#'   * `item`: its id as given, or else its position in your data.
#'   * `estimate`, `se`: the weighted mean of its own labels, corrected for bias
#'     and gross errors (Ristovski et al., eq. 16). It is fair as a final mark.
#'     To train another learner, use it as the label, with weight
#'     `1 / (se^2 + sigma(fit)^2)`.
#'   * `n`: how many labels it has.
#'   * `posterior`, `posterior_se`: the best guess at its true value, which also
#'     draws on the regression.
#'
#'   When no item has two labels, only `estimate` can be known. Standard errors
#'   take the oracles to err independently.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' head(consensus_labels(oracle_lm(labels ~ 1)))
#' @export
consensus_labels <- function(fit) {
  check_oracle_fit(fit)$consensus
}
