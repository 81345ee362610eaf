#' How good is each oracle?
#'
#' @param fit A fit from [oracle_lm()] or [oracle_gp()].
#' @param level The coverage of the interval for `sd`.
#' @return A data frame with one row per oracle:
#'   * `oracle`, and `n`: how many labels it gave.
#'   * `sd`, from `sd_low` to `sd_high`: its noise on the true value's scale,
#'     which is that of its labels divided by its slope. Gross errors are left
#'     out. With a `noise` formula, it is the noise at the mean of those terms.
#'     It is `NA` when no item has two labels.
#'   * `bias`, `slope` and `error_rate`: 0, 1 and 0 unless the fit estimated them.
#'   * `weight`: its share of the summed precisions. Copies split one share.
#'   * `agreement`: the correlation of its labels with the other oracles'
#'     consensus on the same items, without flagged labels. It is `NA` with fewer
#'     than three such labels.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' oracle_quality(oracle_lm(labels ~ rm + lstat, housing))
#' @export
oracle_quality <- function(fit, level = 0.95) {
  check_oracle_fit(fit)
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
  precision[is.na(precision)] <- 0
  kept <- replace(table$value, table$clean < 0.5 & table$counted, NA)
  data.frame(
    oracle = table$oracles, n = oracles$n, sd = on_true_scale(oracles$variance),
    sd_low = limit(tails[1L], pmin), sd_high = limit(tails[2L], pmax), bias = oracles$bias,
    slope = oracles$slope, error_rate = oracles$error_rate,
    weight = precision / sum(precision),
    agreement = oracle_correlation(oracle_moments(table, kept, others_consensus(fit)))
  )
}

check_oracle_fit <- function(fit) {
  check_class(fit, "oracle_fit", "oracle_lm() or oracle_gp()", "fit")
}

# For each label, eq. 16 on the item's other oracles.
others_consensus <- function(fit) {
  table <- fit$table
  slope <- fit$oracles$slope[table$oracle]
  weight <- table$precision * slope^2 * (table$clean >= 0.5)
  corrected <- (table$value - fit$oracles$bias[table$oracle]) / slope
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
  check_oracle_fit(fit)
  fit$consensus
}

oracle_notes <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  at_boundary <- setdiff(fit$boundary, "model")
  c(
    sprintf(
      "%s of %s from %s.", counted(nrow(fit$labels), "label"), counted(fit$nobs, "item"),
      counted(sum(fit$oracles$n > 0L), "oracle")
    ),
    if (!is.null(fit$kernel)) {
      sprintf(
        "Gaussian kernel of rank %d: bandwidth %s, lambda %s.",
        fit$rank, number(fit$bandwidth), number(fit$lambda)
      )
    },
    if (!fit$overlap) {
      "The oracles' noise cannot be told from the model's: no item has two labels."
    } else if ("model" %in% fit$boundary) {
      "The model's noise is estimated at its boundary, zero."
    } else {
      sprintf("The model's noise has sd %s.", number(fit$sigma))
    },
    if (length(at_boundary) > 0L) {
      sprintf("Noise estimated at its lower boundary for: %s.", listing(at_boundary))
    },
    if (fit$overlap && fit$table$groups > 1L) {
      sprintf("The oracles form %d groups that share no item.", fit$table$groups)
    },
    if (length(fit$table$ignored) > 0L) {
      names <- as.character(fit$table$oracles[fit$table$ignored])
      sprintf("Given no weight, as their labels do not follow the items: %s.", listing(names))
    },
    if (fit$options$robust) flagged_note(fit$labels)
  )
}

# The columns that the fit estimated. Of many oracles, the extremes.
print_oracles <- function(quality, options, digits) {
  quality <- quality[setdiff(names(quality), c(
    if (!options$bias) "bias", if (!options$slope) "slope", if (!options$robust) "error_rate"
  ))]
  if (nrow(quality) > 15L) {
    cat(sprintf("The 5 most and least precise of %d oracles; see oracle_quality():\n", nrow(quality)))
    quality <- quality[order(-quality$weight)[c(1:5, nrow(quality) - 4:0)], ]
  } else {
    cat("Oracles:\n")
  }
  quality[c("weight", "agreement")] <- round(quality[c("weight", "agreement")], digits)
  print(quality, digits = digits, row.names = FALSE)
  cat("\n")
}
