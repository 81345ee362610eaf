#' Which labels are grossly wrong?
#'
#' Gives each label's estimated probability of being a gross error, beside the label that the fit
#' expected. It needs only the fit. A flag is a reason to check a label, and no proof that it is
#' wrong.
#'
#' @param fit A fit from this package.
#' @return A data frame with one row per label used:
#'   * `row`: its position in your data, whatever was left out by `subset` or
#'     for missing values.
#'   * `oracle`: who gave it. With one oracle, the name of the labels.
#'   * `label`, and `expected`: what the fit expects that oracle to say.
#'   * `probability` of a gross error. The methods `"l1"`, `"screened"` and `"uspacor"` of
#'     [robust_lm()], and `"li-zheng"` of [active_lm()], decide rather than weigh, and give 0 or 1.
#'   * `flagged`: whether that probability is above one half.
#'   * `censored`, if some labels state a limit: `"<"` or `">"` where `label` is such a limit.
#'   * `z`, for several oracles' numbers: the label less its item's consensus, over the
#'     reproducibility sd at that level, which is in `summary(fit)$precision`. It includes the
#'     oracle's bias. It is `NA` for a censored label, and if no item has two oracles.
#' @examples
#' wines <- redwine[1:200, ]
#' wines$quality[7] <- 50
#' subset(label_errors(robust_lm(quality ~ alcohol, wines)), flagged)
#' @export
label_errors <- function(fit) {
  check_class(fit, "labelwise_fit", "a fitting function of labelwise")
  fit <- current_fit(fit)
  labels <- fit$labels
  if (has_precision(fit)) labels$z <- z_scores(fit)[order(fit$table$source, fit$table$oracle)]
  labels
}

label_table <- function(row, oracle, label, expected, probability) {
  list2DF(list(
    row = row, oracle = rep(oracle, length.out = length(row)),
    label = unname(label), expected = unname(expected),
    probability = probability, flagged = probability > 0.5
  ))
}
