# The pairs of oracle_agreement().

# The places `a` and `b` of every two of the labels `at` that two oracles gave one item. Only the
# `first` of those labels may be an `a`.
label_pairs <- function(table, at, first = seq_along(at)) {
  later <- later_labels(table, at)[first]
  a <- rep(at[first], later)
  b <- at[sequence(later, first + 1L)]
  apart <- table$oracle[a] != table$oracle[b]
  list(a = a[apart], b = b[apart])
}

later_labels <- function(table, at) {
  cumsum(tabulate(table$item[at], table$n_items))[table$item[at]] - seq_along(at)
}

# A row for each of the pairs of oracles who share most items. `describe` gives its columns from the
# oracles `first` and `second`, the places `a` and `b` of their labels among the `sound` ones, and a
# table `by_pair` in which each pair is an oracle. Pairs come in batches, to bound the memory.
describe_pairs <- function(table, sound, describe) {
  busiest <- order(-tabulate(table$oracle[sound], table$n_oracles))
  at <- sound
  while (sum(tabulate(table$item[at])^2) > 1e7 && length(busiest) > 2L) {
    busiest <- utils::head(busiest, max(length(busiest) %/% 2L, 2L))
    at <- at[table$oracle[at] %in% busiest]
  }
  oracle <- table$oracle[at]
  work <- vapply(split(later_labels(table, at), factor(oracle, seq_len(table$n_oracles))), sum, 0)
  rows <- data.frame()
  for (first in split(seq_along(at), as.integer(cumsum(work) %/% max(1e5, length(at)))[oracle])) {
    both <- label_pairs(table, at, first)
    if (length(both$a) == 0L) next
    key <- (table$oracle[both$a] - 1) * table$n_oracles + table$oracle[both$b] - 1
    keys <- sort(unique(key))
    pairs <- c(both, list(
      first = keys %/% table$n_oracles + 1, second = keys %% table$n_oracles + 1,
      by_pair = list(oracle = match(key, keys), n_oracles = length(keys))
    ))
    rows <- rbind(rows, data.frame(
      oracle1 = table$oracles[pairs$first], oracle2 = table$oracles[pairs$second],
      n = tabulate(pairs$by_pair$oracle), describe(pairs)
    ))
    rows <- rows[sort(utils::head(order(-rows$n), 10000L)), ]
  }
  `rownames<-`(rows, NULL)
}

# Every pair of oracles, from the mean of each one's labels of an item. Flagged labels count.
number_pairs <- function(fit, cells, level) {
  table <- fit$table
  keys <- label_keys(c(cells, table["oracles"]), cells$oracle)
  first <- match(keys, label_keys(table, table$oracle))
  cell <- replace(integer(length(table$item)), first, seq_along(first))
  describe_pairs(table, first, function(pairs) {
    limits <- agreement_limits(cells, cell[pairs$a], cell[pairs$b], pairs$by_pair, level)
    limits <- lapply(limits, from_model_scale, fit$scale)
    append(limits, list(error_correlation = do.call(error_correlations, c(list(fit), pairs))), 3L)
  })
}

# Bland and Altman's limits for one label of each oracle, from their cells `a` and `b`. Means of
# replicates hide part of each oracle's own variance, which is added back. The limits' intervals
# recover their variance from those of the mean and of each variance (Zou's MOVER).
agreement_limits <- function(cells, a, b, by_pair, level) {
  apart <- oracle_moments(by_pair, cells$mean[a] - cells$mean[b])
  hidden <- function(at) {
    own <- oracle_moments(by_pair, cells$squares[at], cells$n[at] - 1)
    share <- 1 - oracle_moments(by_pair, 1 / cells$n[at])$mean_a
    cbind(share * own$mean_a / pmax(own$mean_b, 1e-300), pmax(own$n * own$mean_b, 1))
  }
  own <- cbind(hidden(a), hidden(b))
  parts <- cbind(apart$var_a, own[, c(1L, 3L), drop = FALSE])
  df <- cbind(pmax(apart$n - 1, 1), own[, c(2L, 4L), drop = FALSE])
  var <- rowSums(parts)
  z <- qnorm((1 + level) / 2)
  reach <- z * sqrt(var)
  shift <- t_quantile(df[, 1L], level) * sqrt(apart$var_a / apart$n)
  margin <- function(side) {
    step <- sqrt(rowSums((parts * (df / qchisq((1 - side * level) / 2, df) - 1))^2))
    sqrt(shift^2 + (z * sqrt(pmax(var + side * step, 0)) - reach)^2)
  }
  lapply(list(
    difference = 0, lower_limit = -reach, upper_limit = reach,
    difference_low = -shift, difference_high = shift,
    lower_limit_low = -reach - margin(1), lower_limit_high = -reach + margin(-1),
    upper_limit_low = reach - margin(-1), upper_limit_high = reach + margin(1)
  ), `+`, apart$mean_a)
}

# Against the consensus of the others, two oracles' errors share that consensus's own, which is
# taken off. Within a group, the fit's shared error says it.
error_correlations <- function(fit, a, b, by_pair, first, second) {
  table <- fit$table
  value <- true_scale_labels(fit)
  weight <- (table$clean >= 0.5 & table$counted) * fit$oracles$slope[table$oracle]^2 /
    table$variance
  unused <- !is.finite(weight * value)
  weight[unused] <- value[unused] <- 0
  rest <- function(x) item_sums(x, table)[table$item[a]] - x[a] - x[b]
  precision <- rest(weight)
  precision[precision < 1e-8 * (weight[a] + weight[b])] <- NA
  others <- rest(weight * value) / precision
  errors <- oracle_moments(by_pair, value[a] - others, value[b] - others)
  common <- oracle_moments(by_pair, 1 / precision)$mean_a
  own <- fit$oracles$variance / fit$oracles$slope^2
  r <- (errors$cov - common) / sqrt(own[first] * own[second])
  r[errors$n < 10] <- NA
  shared <- fit$oracles$shared / fit$oracles$variance
  grouped <- which(
    fit$oracles$group[first] > 0L & fit$oracles$group[first] == fit$oracles$group[second]
  )
  r[grouped] <- sqrt(shared[first] * shared[second])[grouped]
  r[table$original[first] == table$original[second]] <- 1
  pmin(pmax(r, -1), 1)
}

#' @rdname oracle_agreement
#' @export
plot.oracle_agreement <- function(x, oracles = NULL, ...) {
  if (!is.null(x$kind)) {
    stop_arg(
      "x", "holds %s, for which Bland and Altman's plot has no meaning; plot the fit.", x$kind
    )
  }
  pairs <- x$pairs
  if (!is.null(oracles)) {
    named <- (pairs$oracle1 %in% oracles) + (pairs$oracle2 %in% oracles)
    pairs <- pairs[named >= min(length(oracles), 2L), ]
    if (nrow(pairs) == 0L) stop_arg("oracles", "must name oracles that share items.")
  }
  pairs <- pairs[sort(utils::head(order(-pairs$n), 6L)), ]
  layout <- rev(grDevices::n2mfrow(nrow(pairs)))
  old <- split_panels(layout[1L], layout[2L], mar = c(4, 4, 2.5, 0.5))
  on.exit(graphics::par(old))
  labels <- x$labels
  in_units <- if (x$logged) exp else identity
  for (k in seq_len(nrow(pairs))) {
    names <- c(as.character(pairs$oracle1[k]), as.character(pairs$oracle2[k]))
    both <- label_pairs(labels, which(as.character(x$oracles)[labels$oracle] %in% names))
    apart <- in_units(labels$value[both$a] - labels$value[both$b])
    lines <- unlist(pairs[k, c("difference", "lower_limit", "upper_limit")])
    ends <- as.double(unlist(pairs[k, grep("limit_", names(pairs))]))
    draw(list(
      x = in_units((labels$value[both$a] + labels$value[both$b]) / 2), y = apart, pch = 16L,
      col = grDevices::adjustcolor(colours[["clean"]], 0.5),
      ylim = range(apart, lines, if (pairs$n[k] > 5L) ends, finite = TRUE),
      log = if (x$logged) "xy" else "", xlab = "Mean of the two",
      ylab = if (x$logged) "Ratio" else "Difference",
      main = paste(names, collapse = if (x$logged) " / " else " - ")
    ), ...)
    across <- graphics::grconvertX(0:1, "npc")
    draw_band(across, ends[c(1L, 1L)], ends[c(2L, 2L)])
    draw_band(across, ends[c(3L, 3L)], ends[c(4L, 4L)])
    graphics::abline(h = lines, lty = c(1L, 2L, 2L))
  }
  invisible(x)
}
