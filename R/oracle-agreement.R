#' How well does the panel agree?
#'
#' Estimates the intraclass correlations, the reliability of the consensus, Krippendorff's alpha and
#' each pair's limits of agreement. Most calls need only `fit`.
#'
#' The measures come from the fit's sound labels, so they allow for gaps and leave out gross errors.
#' On complete, clean labels they are the textbook's. The limits of agreement keep the flagged
#' labels, since whether one method can replace another turns on them. Censored labels, and those
#' outside `range`, are left out of both.
#'
#' @section Measures:
#' * `icc_agreement` and `icc_consistency` are the intraclass correlations of one label: Shrout and
#'   Fleiss's ICC(2,1), which counts oracles' biases as disagreement, and ICC(3,1), which does not.
#'   With gaps, the mean squares are those of Henderson's third method.
#' * `reliability` is the share of the consensus's variance that is not error, by the fit's own
#'   weights. For equal oracles it is ICC(3,k).
#' * `alpha` is Krippendorff's, for an interval scale, with a jackknife interval.
#'
#' For a fit on logs, all are on logs. None can see an error that all oracles share.
#'
#' For grades, the measures are Krippendorff's ordinal `alpha`, Fleiss's `kappa` and the plain share
#' of `agreement`. They count guesses too, and each pair of oracles has its share of agreement and
#' Cohen's kappa. For comparisons, the one measure is the scale's `reliability`.
#'
#' @inheritParams oracle_quality
#' @inheritParams labelwise_fit
#' @param level The coverage of the intervals, and of the limits of agreement.
#' @param x The result of `oracle_agreement()`.
#' @param oracles The oracles whose pairs are plotted. By default, the six pairs with the most
#'   shared items.
#' @return A list, whose `plot()` is that of Bland and Altman:
#'   * `panel`: each `measure`, with its `estimate`, from `low` to `high`.
#'   * `labels_needed`: the labels per item, from oracles like these and weighted as in the fit,
#'     that would reach a reliability of 0.8 and of 0.9.
#'   * `pairs`: for `oracle1` and `oracle2` with `n` shared items, the mean `difference` (first less
#'     second), and the `lower_limit` and `upper_limit` of agreement. On logs these are ratios.
#'     Each has an interval, from `_low` to `_high`. The limits are for one label from each oracle.
#'     With replicates they follow Bland and Altman's method for a true value that stays the same,
#'     and the plot shows each item's means.
#'     `error_correlation` is that of their errors against the other oracles, and is `NA` if there
#'     are none. Only the 10,000 pairs with the most shared items are listed and, if items have very
#'     many labels, only those of the busiest oracles.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 2, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' agreement <- oracle_agreement(oracle_fit(labels ~ 1))
#' agreement
#' plot(agreement)
#' @export
oracle_agreement <- function(fit, level = 0.95) {
  fit <- panel_fit(check_oracle_fit(fit))
  refuse_material(fit, "fit", "a measure of agreement")
  panel_agreement(fit$scale, fit, check_level(level))
}

#' @export
panel_agreement.number_scale <- function(scale, fit, level) {
  value <- readings(fit)
  sound <- which(!is.na(value) & (fit$table$clean >= 0.5))
  labels <- list(
    item = fit$table$item[sound], oracle = fit$table$oracle[sound], value = value[sound],
    n_items = fit$table$n_items, n_oracles = fit$table$n_oracles
  )
  if (!any(diff(labels$item) == 0L & diff(labels$oracle) != 0L)) {
    stop_arg("fit", "has no item with sound labels from two oracles.")
  }
  cells <- replicate_cells(fit$table, value)
  pairs <- number_pairs(fit, cells, level)
  if (diff(range(labels$value)) == 0) {
    stop_arg("fit", "has sound labels that are all the same, so agreement cannot be measured.")
  }
  squares <- mean_squares(labels, fit$table$linked_sets)
  panel <- rbind(
    intraclass(squares, level), consensus_reliability(fit, squares$df, level),
    krippendorff_alpha(labels, level)
  )
  rownames(panel) <- c("icc_agreement", "icc_consistency", "reliability", "alpha")
  if (all(labels$value == ave(labels$value, labels$item, FUN = function(x) x[1L]))) panel[] <- 1
  count <- 1 / mean(1 / tabulate(match(labels$item, unique(labels$item))))
  agreement_result(
    panel, one_label(panel[3L, 1L], count), fit, pairs,
    labels = replace(labels, c("item", "oracle", "value"), cells[c("item", "oracle", "mean")]),
    n_flagged = sum(!is.na(value)) - length(sound)
  )
}

# Spearman and Brown's formula, from the reliability of `count` labels to that of one.
one_label <- function(reliability, count) reliability / (count - (count - 1) * reliability)

# The mean squares of items, of oracles and of errors, each given the others, with their `df` and
# the effective `size` of an item and of an oracle. Alternating means fit the two-way model.
mean_squares <- function(labels, sets) {
  y <- labels$value - mean(labels$value)
  count <- pmax(tabulate(labels$item, labels$n_items), 1L)
  by_item <- function(x) x - (item_sums(x, labels) / count)[labels$item]
  by_oracle <- function(x) x - oracle_moments(labels, x)$mean_a[labels$oracle]
  residual <- by_item(y)
  within <- c(sum(by_oracle(y)^2), sum(residual^2))
  for (step in 1:200) {
    before <- sum(residual^2)
    residual <- by_item(by_oracle(residual))
    if (before - sum(residual^2) <= 1e-7 * before) break
  }
  levels <- c(length(unique(labels$item)), length(unique(labels$oracle)))
  df <- c(levels - sets, length(y) - sum(levels) + sets)
  df[df < 1] <- NA
  list(
    value = c(within - sum(residual^2), sum(residual^2)) / df, df = df,
    size = (length(y) - rev(levels)) / df[1:2]
  )
}

# A row each for agreement and consistency, with limits from the F distribution; for agreement, on
# Satterthwaite's degrees of freedom.
intraclass <- function(squares, level) {
  ms <- squares$value
  k <- squares$size[1L]
  n <- squares$size[2L]
  at <- function(df) {
    ms[1L] / c(1, suppressWarnings(qf((1 + c(1, -1) * level) / 2, squares$df[1L], df)))
  }
  agreement <- function(items) {
    (items - ms[3L]) / (items + (k - 1) * ms[3L] + k * (ms[2L] - ms[3L]) / n)
  }
  rho <- agreement(ms[1L])
  parts <- c(k * rho * ms[2L], (n * (1 - rho) + k * rho * (n - 1)) * ms[3L])
  items <- at(squares$df[3L])
  rbind(
    agreement(at(sum(parts)^2 / sum(parts^2 / squares$df[2:3]))),
    (items - ms[3L]) / (items + (k - 1) * ms[3L])
  )
}

consensus_reliability <- function(fit, df, level) {
  error <- 1 - consensus_share(fit)
  1 - error * c(1, qf((1 + c(1, -1) * level) / 2, df[1L], df[3L]))
}

krippendorff_alpha <- function(labels, level) {
  y <- labels$value - mean(labels$value)
  count <- tabulate(labels$item, labels$n_items)
  paired <- count > 1L
  sum <- item_sums(y, labels)[paired]
  squares <- item_sums(y^2, labels)[paired]
  count <- count[paired]
  parts <- cbind(count, sum, squares, (count * squares - sum^2) / (count - 1))
  disagreement <- function(x) x[, 4L] / x[, 1L] / ((x[, 3L] - x[, 2L]^2 / x[, 1L]) / (x[, 1L] - 1))
  alpha <- 1 - disagreement(rbind(colSums(parts)))
  without <- disagreement(sweep(-parts, 2L, colSums(parts), "+"))
  se <- sd(without, na.rm = TRUE) * (length(count) - 1) / sqrt(length(count))
  # Fisher's transformation keeps the limits between -1 and 1.
  reach <- t_quantile(length(count) - 1, level) * se / max(1 - alpha^2, 1e-12)
  c(alpha, tanh(atanh(min(max(alpha, -1), 1)) + c(-1, 1) * reach))
}

#' @rdname oracle_agreement
#' @export
print.oracle_agreement <- function(x, digits = 3L, ...) {
  print(x$panel, digits = digits, row.names = FALSE)
  cat("\n")
  print_notes(if (is.finite(x$labels_needed[[1L]])) {
    sprintf(
      "A reliability of 0.8 takes %s per item, and 0.9 takes %s.",
      counted(x$labels_needed[[1L]], "label"), format(x$labels_needed[[2L]])
    )
  } else {
    "The oracles agree no more than by chance, so more of their labels would not help."
  })
  cat("\n")
  ends <- grepl("_(low|high)$", names(x$pairs))
  print_table(if (x$logged) "Pairs, as ratios" else "Pairs", x$pairs[!ends], digits)
  if (any(ends)) {
    limits <- x$pairs[c(1:2, grep("limit_", names(x$pairs)))]
    names(limits) <- sub("limit_", "", names(limits))
    print_table("Intervals of the limits", limits, digits)
  }
  if (isTRUE(x[["n_flagged"]] > 0L)) {
    print_notes(sprintf(
      "The pairs include %s, which the measures above leave out. Set a known slip to NA.",
      counted(x$n_flagged, "flagged label")
    ))
  }
  invisible(x)
}
