# oracle_agreement() for labels that are not numbers. Guesses count, as in the textbooks.

agreement_result <- function(measures, one, fit, pairs = NULL, ...) {
  needed <- function(odds) if (isTRUE(one > 0)) max(ceiling(odds * (1 - one) / one), 1) else Inf
  structure(list(
    panel = data.frame(
      measure = rownames(measures), estimate = measures[, 1L], low = measures[, 2L],
      high = measures[, 3L], row.names = NULL
    ),
    labels_needed = vapply(c(`0.8` = 4, `0.9` = 9), needed, 0), pairs = pairs,
    logged = fit$scale$transform == "log", oracles = fit$table$oracles, kind = fit$scale$name, ...
  ), class = "oracle_agreement")
}

# A statistic of the column sums of `parts`, which has a row per item, with its jackknife limits.
jackknifed <- function(parts, statistic, level, least = -1) {
  n <- nrow(parts)
  estimate <- statistic(rbind(colSums(parts)))
  se <- sd(statistic(sweep(-parts, 2L, colSums(parts), "+"))) * (n - 1) / sqrt(n)
  pmin(pmax(estimate + c(0, -1, 1) * t_quantile(n - 1, level) * se, least), 1)
}

#' @export
panel_agreement.grade_scale <- function(scale, fit, level) {
  table <- fit$table
  paired <- which(tabulate(table$item)[table$item] > 1L)
  if (length(paired) == 0L) stop_arg("fit", "has no item with labels from two oracles.")
  counts <- rowsum(outer(table$value[paired], scale$values, "==") + 0, table$item[paired])
  size <- rowSums(counts)
  parts <- cbind(1, rowSums(counts * (counts - 1)) / (size * (size - 1)), counts / size)
  share <- function(x) x[, 2L] / x[, 1L]
  kappa <- function(x) {
    chance <- rowSums((x[, -(1:2), drop = FALSE] / x[, 1L])^2)
    (share(x) - chance) / (1 - chance)
  }
  # The ordinal distance between two grades is the difference of their mean ranks.
  ranked <- list(
    item = table$item[paired], value = rank(table$value[paired]), n_items = table$n_items
  )
  measures <- rbind(
    alpha = krippendorff_alpha(ranked, level), kappa = jackknifed(parts, kappa, level),
    agreement = jackknifed(parts, share, level, 0)
  )
  pairs <- describe_pairs(table, seq_along(table$value), function(x) grade_pairs(table, scale, x))
  agreement_result(measures, measures[1L, 1L], fit, if (nrow(pairs) > 0L) pairs)
}

# For each pair of oracles: the share of their items on which they agree, and Cohen's kappa.
grade_pairs <- function(table, scale, pairs) {
  a <- table$value[pairs$a]
  b <- table$value[pairs$b]
  n <- tabulate(pairs$by_pair$oracle)
  counts <- function(value) {
    cell <- pairs$by_pair$oracle + length(n) * (match(value, scale$values) - 1L)
    matrix(tabulate(cell, length(n) * length(scale$values)) / n, length(n))
  }
  chance <- rowSums(counts(a) * counts(b))
  same <- oracle_moments(pairs$by_pair, (a == b) + 0)$mean_a
  list(agreement = same, kappa = ifelse(chance < 1, (same - chance) / (1 - chance), NA))
}

#' @export
panel_agreement.comparison_scale <- function(scale, fit, level) {
  latent <- fit$latent[!is.na(fit$latent$estimate), ]
  signal <- (latent$estimate - mean(latent$estimate))^2 * nrow(latent) / (nrow(latent) - 1)
  measures <- rbind(reliability = jackknifed(
    cbind(signal, signal + latent$se^2), function(x) x[, 1L] / x[, 2L], level, 0
  ))
  count <- length(fit$table$item) / nrow(latent)
  agreement_result(measures, one_label(measures[1L], count), fit)
}
