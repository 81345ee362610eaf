#' How good is each oracle?
#'
#' Gives each oracle's estimated noise, bias, slope and rate of gross errors, and its weight in the
#' consensus. Most calls need only `fit`, and most readers only the columns `sd`, `offset` and
#' `weight`.
#'
#' @param fit A fit from [oracle_fit()], [oracle_lm()] or [oracle_gp()].
#' @param level The coverage of the intervals.
#' @return A data frame with one row per oracle:
#'   * `oracle`, and `n`: how many labels it gave.
#'   * `sd`, from `sd_low` to `sd_high`: its noise on the true value's scale,
#'     which is that of its labels divided by its slope. Gross errors are left
#'     out. With a `noise` formula, it is the noise at the mean of those terms.
#'     Where noise follows the items' level, it is the root mean square over the items. With
#'     repeats, it is the whole error of one label. It is `NA` when no item has two labels.
#'   * `bias`, `slope` and `error_rate`: 0, 1 and 0 unless the fit estimated them. A sound label
#'     is `bias + slope * true value` plus noise, so `bias` is an intercept at a true value of 0.
#'   * `weight`: its share of the summed precisions. Copies split one share.
#'   * `agreement`: the correlation of its labels with the consensus of the
#'     other oracles on the same items, without flagged labels. It is `NA` with fewer
#'     than three such labels.
#'   * `bias_low` to `bias_high`, and `slope_low` to `slope_high`: their intervals.
#'   * `group`: the group whose error it shares, or `NA`. Its `sd` includes that error.
#'   * `offset`, from `offset_low` to `offset_high`: how far its labels lie above the true value
#'     of a typical item. One that reads low has a negative offset.
#'   * For numbers, `repeatability`: the sd of its own sound repeats on an item, or `NA` if it has
#'     none. `reproducibility` is the root mean square distance of its sound labels from the
#'     consensus, its bias included. Both are in the labels' units, or in logs for a fit on logs.
#'     `repeatability_percent` and `reproducibility_percent` are relative to its items' mean level.
#'   * On a scale with ends, `sd` describes the reading before it is clipped, and can exceed the
#'     scale. `error` is then the root mean square error of its sound labels, in their own units.
#'
#'   For one material, `offset` and `bias` are the distance of the oracle's result from the value.
#'   They have intervals if there are replicates or stated uncertainties. `sd` includes the spread
#'   between the oracles.
#'
#'   With `truth`, `sd`, `bias` and `slope` are measured against the known values, and so include
#'   what all the oracles share. `sd` is then Huber's estimate, which a few items that the whole
#'   panel gets far wrong do not decide. `offset` is in the labels' units, and there are two more
#'   columns:
#'   * `error`: the root mean square difference between its sound labels and the truth.
#'   * `adds`: the share by which the consensus's error on the known items grows without it.
#'
#'   For grades and comparisons, a label is a reading on the probit scale, cut into categories.
#'   `sd`, `bias` and `slope` are on that scale, `error_rate` is the share of guesses, and `weight`
#'   is the share of information in an average label. For comparisons, `bias` and `offset` are the
#'   favour shown to the first item. Grades have `accuracy`, the share of labels that are right.
#'   Pass or fail has `sensitivity` and `specificity` too, each with `_low` and `_high`.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' oracle_quality(oracle_lm(labels ~ rm + lstat, housing))
#' @export
oracle_quality <- function(fit, level = 0.95) {
  fit <- check_oracle_fit(fit)
  if (is_material(fit)) {
    return(material_quality(fit, level))
  }
  tails <- (1 + c(1, -1) * check_level(level)) / 2
  oracles <- fit$anchored %||% fit$oracles
  identified <- fit$overlap || !is.null(fit$anchored)
  typical <- if (is.null(fit$anchored)) fit$latent$mean else to_model_scale(
    fit$known$items$truth, fit$scale
  )
  calibrated <- fit
  fit <- panel_fit(fit)
  table <- fit$table
  # A variance behaves as a chi-square variable less a constant, the share of
  # the other oracles' noise; its standard error says how large that is.
  n <- pmax((oracles[["df"]] %||% oracles$n) * (1 - oracles$error_rate), 1)
  slope_se <- 2 * oracles$variance * oracles$slope_error / oracles$slope
  total <- sqrt((oracles$variance_se^2 + slope_se^2) * n / 2)
  n <- pmax(n * fit$df.residual / fit$nobs, 1)
  on_true_scale <- function(variance) {
    if (identified) sqrt(pmax(variance, 0)) / abs(oracles$slope) else NA_real_
  }
  # The interval is that of the oracle's own labels, without the shrinkage.
  own_total <- pmax(total - oracles$shrunk_by, total / 2)
  limit <- function(tail, outer) {
    end <- oracles$variance - oracles$shrunk_by + own_total * (n / qchisq(tail, n) - 1)
    on_true_scale(outer(end, oracles$variance))
  }
  precision <- (1 - oracles$error_rate) * oracles$slope^2 / (oracles$variance - oracles$shared) /
    tabulate(table$original)[table$original]
  # A group's precision is bounded by the error that it shares.
  together <- ave(precision, oracles$group, FUN = function(x) sum(x, na.rm = TRUE))
  precision <- precision / (1 + together * oracles$shared / pmax(oracles$slope^2, 1e-300))
  precision[is.na(precision) | all_flagged(fit)] <- 0
  kept <- replace(readings(fit), table$clean < 0.5 & table$counted, NA)
  reach <- qt(tails[1L], pmax(n - 1, 1))
  offset <- oracles$bias + (oracles$slope - 1) * mean(typical, na.rm = TRUE)
  # The prior on the offsets lends its four degrees of freedom to an oracle with few labels.
  offset_reach <- qt(tails[1L], n + 3) * oracles$offset_error
  quality <- data.frame(
    oracle = table$oracles, n = oracles$n, sd = on_true_scale(oracles$variance),
    sd_low = limit(tails[1L], pmin), sd_high = limit(tails[2L], pmax), bias = oracles$bias,
    slope = oracles$slope, error_rate = oracles$error_rate,
    weight = precision / sum(precision),
    agreement = oracle_correlation(oracle_moments(table, kept, others_consensus(fit))),
    bias_low = oracles$bias - reach * oracles$bias_error,
    bias_high = oracles$bias + reach * oracles$bias_error,
    slope_low = oracles$slope - reach * oracles$slope_error,
    slope_high = oracles$slope + reach * oracles$slope_error,
    group = c(NA_character_, fit$group_names)[oracles$group + 1L],
    offset = offset, offset_low = offset - offset_reach, offset_high = offset + offset_reach
  )
  if (is_unsplit(fit)) quality <- over_all_splits(quality, fit)
  quality <- oracle_columns(fit$scale, quality, calibrated, level)
  measured <- !is.null(calibrated$known) && labels_items(fit$scale)
  if (measured) quality <- truth_columns_of(quality, calibrated, level)
  if (has_precision(fit)) cbind(quality, oracle_precision(calibrated)) else quality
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

readings <- function(fit) label_readings(fit$scale, fit$table)

true_scale_labels <- function(fit) {
  (readings(fit) - label_biases(fit)) / fit$oracles$slope[fit$table$oracle]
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
