#' Each group's mean: the leaderboard
#'
#' The mean true value of each group of items, such as the answers of each system, with its
#' interval, its range of ranks and its share above a cut. The intervals are for the population
#' from which the group's items were drawn.
#'
#' With `truth`, a group's `estimate` is the mean of its calibrated consensus, corrected by that
#' consensus's errors on the group's own known items (prediction-powered inference). It is unbiased
#' whatever the oracles do. Without `truth` it is what the panel would say on average, and an error
#' that all the oracles share is not seen. The intervals then include the doubt about the oracles'
#' biases, which matters where the groups have different oracles.
#'
#' `pooled` also draws on the other groups, by a random effect for each (the model of Fay and
#' Herriot). With `truth`, that effect lies about a line in the panel's mean. It is the better
#' guess where groups have few known values, but it has no interval.
#'
#' If the fit has a `cluster`, the intervals allow for it, and groups that share their clusters are
#' ranked by their paired differences.
#'
#' @param fit A fit from [oracle_fit()].
#' @param by The names of the columns that define the groups. By default all items are one group.
#' @param cut A pass mark, as for [consensus_labels()].
#' @param x The result of `consensus_means()`.
#' @inheritParams oracle_quality
#' @inheritParams labelwise_fit
#' @return A data frame with one row per group:
#'   * The `by` columns; `n`, its number of items; and `known`, how many have a known value.
#'   * `estimate`, from `low` to `high`. With `truth`, it is `NA` for a group without a known value.
#'   * `pooled`.
#'   * `rank_low`, `rank_high`: the interval for its rank, where 1 is the lowest.
#'   * With `cut`, `share`, from `share_low` to `share_high`: the share of its items above the cut.
#' @seealso [select_checks()]
#' @examples
#' set.seed(1)
#' answers <- data.frame(system = gl(4, 100))
#' quality <- rnorm(400, c(2.6, 3, 3.1, 3.6)[answers$system], 0.7)
#' answers$scores <- sapply(c(a = 0.5, b = 0.7, c = 1), simulate_oracle, truth = quality + 0.5)
#' answers$expert <- replace(quality, -sample(400, 60), NA)
#' fit <- oracle_fit(scores ~ system, answers, truth = "expert")
#' board <- consensus_means(fit, by = "system", cut = 3)
#' board
#' plot(board)
#' @export
consensus_means <- function(fit, by = NULL, cut = NULL, level = 0.95) {
  fit <- check_oracle_fit(fit)
  level <- check_level(level)
  columns <- item_columns(fit, by)
  rated <- rated_items(fit)
  group <- group_numbers(columns[rated, , drop = FALSE])
  values <- if (is.null(fit$known)) {
    panel_values(fit, rated, group, cut)
  } else {
    known_values_of(fit, rated, cut)
  }
  means_of <- function(value) {
    doubt <- if (is.null(fit$known)) group_bias_covariance(fit, rated, group, value$rise)
    group_means(value, group, fit$table$cluster[rated], level, doubt %||% 0)
  }
  means <- means_of(values$value)
  within <- function(x, ends) clamp(as.matrix(x), ends)
  ends <- if (is.null(fit$known)) fit$curve$ends else fit$scale$bounds
  ends <- if (is.null(ends)) c(-Inf, Inf) else from_model_scale(ends, fit$scale)
  panel <- rowsum(panel_fit(fit)$consensus$estimate[rated], group)[, 1L] / tabulate(group)
  result <- data.frame(
    columns[rated[match(seq_len(max(group)), group)], , drop = FALSE], n = tabulate(group),
    known = tabulate(group[!is.na(values$value$error)], max(group)), within(means$limits, ends),
    pooled = c(within(pooled_means(means, if (!is.null(fit$known)) panel), ends)),
    rank_range(means, level), row.names = NULL, check.names = FALSE
  )
  if (!is.null(cut)) {
    result[c("share", "share_low", "share_high")] <- within(means_of(values$above)$limits, 0:1)
  }
  structure(result, class = c("consensus_means", "data.frame"), about = list(
    by = names(columns), level = level, cut = cut, known = fit$known$count,
    clusters = length(unique(fit$table$cluster))
  ))
}

# The items that have a label, and were not withdrawn.
rated_items <- function(fit) {
  withdrawn <- fit[["listed"]]$item[fit[["listed"]]$withdrawn]
  which(fit$consensus$n > 0L & !fit$table$items %in% withdrawn)
}

# For the `rated` items' `value`, and for their lying `above` the cut: the calibrated `guess`, and
# its `error` where the truth is known, with that item's `weight`. No guess has seen its own truth.
known_values_of <- function(fit, rated, cut) {
  known <- fit$table$known
  truth <- known$truth[rated]
  weight <- known$weight[rated]
  part <- function(guess, truth) list(guess = guess, error = truth - guess, weight = weight)
  blind <- fit
  at <- match(fit$known$items$item, fit$table$items)
  blind$table$known$truth[] <- NA
  blind$consensus$estimate[at] <- fit$known$items$left_out
  errors <- fit$known$items$truth - fit$known$items$left_out
  blind$consensus$se[at] <- sqrt(mean(errors^2)) + 1e-300
  above <- function(fit) item_law(fit$scale, fit, cut)$p_above[rated]
  list(
    value = part(blind$consensus$estimate[rated], truth),
    above = if (!is.null(cut)) part(above(blind), above(fit) + 0 * truth)
  )
}

# The same without known values. Chances, and estimates that are drawn towards the mean of all the
# items, would draw the groups together. So each item is judged under its own group's normal law,
# and its `guess` is its influence on the group's mean. That has this `rise` with its true value.
panel_values <- function(fit, rated, group, cut) {
  own <- item_evidence(fit$scale, fit$latent[rated, ])
  if (!own$unbiased && !fit$overlap) {
    return(lone_grades(fit, rated, cut))
  }
  by_group <- function(x, w = 1 + 0 * x) (rowsum(w * x, group) / rowsum(w, group))[group]
  spread <- positive_or(var(own$value) / 2, 1e-300)
  for (step in 1:30) {
    weight <- 1 / (spread + own$var)
    centre <- by_group(own$value, weight)
    mean <- centre + spread * weight * (own$value - centre)
    sd <- sqrt(spread * weight * own$var)
    spread <- mean((mean - centre)^2 + sd^2) + 1e-300
  }
  part <- function(cut) {
    at <- function(mean, sd) expected_truth(fit$scale, fit, mean, sd, cut)
    step <- sqrt(spread) / 10
    rise <- (at(centre + step, sqrt(spread)) - at(centre - step, sqrt(spread))) / (2 * step)
    rise <- rise * weight / by_group(weight)
    list(guess = by_group(at(mean, sd)) + rise * (own$value - centre), rise = rise)
  }
  whole <- list(
    guess = fit$consensus$estimate[rated], rise = in_user_units(own$value, fit, FALSE)$slope
  )
  list(
    value = if (own$unbiased) whole else part(NULL),
    above = if (!is.null(cut)) part(cut)
  )
}

# With one grade for each item, nothing tells an oracle's noise from the items' spread, so the
# grades stand as given.
lone_grades <- function(fit, rated, cut) {
  grade <- (item_sums(fit$table$value, fit$table) / fit$consensus$n)[rated]
  part <- function(guess) list(guess = guess, rise = 0 * guess)
  above <- 0 + outer(grade, fit$scale$values[-1L], ">=")
  list(value = part(grade), above = if (!is.null(cut)) part(above_cut(fit$scale, above, cut)))
}

# Each group's mean `guess`, plus its mean `error`: the `limits`, and the `covariance` and `df`.
# `doubt` is a covariance that the means have besides.
group_means <- function(value, group, cluster, level, doubt = 0) {
  size <- max(group)
  sums <- function(x) rowsum(x, group)[, 1L]
  unit <- if (is.null(cluster)) seq_along(group) else match(cluster, cluster)
  cell <- unit * (size + 1) + group
  first <- !duplicated(cell)
  by_cell <- function(x) rowsum(x, cell, reorder = FALSE)[, 1L]
  of_cells <- function(x) rowsum(x, group[first])[, 1L]
  # A mean's influence from each cluster, and the variance of that. Few clusters say little on a
  # group's own variance, so it is drawn towards the other groups', as if by up to ten more.
  mean_of <- function(x, weight) {
    share <- weight / pmax(sums(weight), 1e-300)[group]
    mean <- sums(share * x)
    count <- of_cells(0 + (by_cell(weight) > 0))
    df <- pmax(count - 1, 0)
    influence <- by_cell(share * (x - mean[group])) * sqrt(count / pmax(df, 1))[group[first]]
    scale <- of_cells(by_cell(share)^2)
    own <- df * of_cells(influence^2) / pmax(scale, 1e-300)
    borrowed <- pmin(sum(df) - df, 10)
    list(
      mean = replace(mean, count == 0, NA), influence = influence, df = df + borrowed,
      var = scale * (own + borrowed * sum(own) / sum(df)) / (df + borrowed)
    )
  }
  found <- mean_of(value$guess, 1 + 0 * group)
  if (!is.null(value$error)) {
    seen <- !is.na(value$error)
    rest <- mean_of(replace(value$error, !seen, 0), replace(value$weight, !seen, 0))
    both <- of_cells(found$influence * rest$influence)
    var <- pmax(found$var + rest$var + 2 * both, pmin(found$var, rest$var))
    found <- list(
      mean = found$mean + rest$mean, influence = found$influence + rest$influence, var = var,
      df = (found$var + rest$var)^2 / (found$var^2 / found$df + rest$var^2 / rest$df + 1e-300)
    )
  }
  correlation <- diag(size)
  if (!is.null(cluster)) {
    influence <- matrix(0, length(unique(unit)), size)
    influence[cbind(match(unit, unique(unit)), group)[first, , drop = FALSE]] <- found$influence
    correlation <- crossprod(sweep(influence, 2L, sqrt(colSums(influence^2)) + 1e-300, "/"))
    diag(correlation) <- 1
  }
  covariance <- correlation * tcrossprod(sqrt(found$var)) + doubt
  var <- diag(covariance)
  found$df <- found$df * ifelse(found$var > 0, (var / found$var)^2, 1)
  reach <- ifelse(var == 0, 0, t_quantile(found$df, level) * sqrt(var))
  list(
    limits = data.frame(estimate = found$mean, low = found$mean - reach, high = found$mean + reach),
    covariance = covariance, df = found$df
  )
}

# Each group's posterior mean, if the groups vary about a constant, or about a line in `along`.
# That is averaged over the sd of the groups, whose prior is flat.
pooled_means <- function(means, along = NULL) {
  y <- means$limits$estimate
  seen <- which(is.finite(y + diag(means$covariance)))
  if (length(seen) < 2L || sd(y[seen]) == 0) {
    return(ifelse(is.na(y), mean(y, na.rm = TRUE), y))
  }
  noise <- diag(means$covariance)[seen] + 1e-12 * var(y[seen])
  x <- cbind(1, standardise(cbind(along %||% matrix(0, length(y), 0L))))
  prior <- diag(c(0, rep(0.25, ncol(x) - 1L)) / var(y[seen]), ncol(x))
  fits <- vapply((1:40 - 0.5) / 20 * sd(y[seen]), function(sd) {
    w <- 1 / (noise + sd^2)
    own <- x[seen, , drop = FALSE]
    information <- crossprod(own * w, own) + prior
    coef <- solve(information, crossprod(own, w * y[seen]))
    mean <- drop(x %*% coef)
    residual <- y[seen] - mean[seen]
    loss <- sum(w * residual^2 - log(w)) + sum(coef * prior %*% coef) + log(det(information))
    c(-loss / 2, replace(mean, seen, mean[seen] + sd^2 * w * residual))
  }, numeric(length(y) + 1L))
  chance <- exp(fits[1L, ] - max(fits[1L, ]))
  drop(fits[-1L, ] %*% chance) / sum(chance)
}

# A group's rank is above those of the groups that are clearly lower, and below those that are
# clearly higher. The level is shared among its comparisons, by Sidak's rule.
rank_range <- function(means, level) {
  y <- means$limits$estimate
  var <- diag(means$covariance)
  apart <- sqrt(pmax(outer(var, var, "+") - 2 * means$covariance, 0))
  level <- level^(1 / max(sum(!is.na(y)) / 2, 1))
  above <- outer(y, y, "-") > t_quantile(outer(means$df, means$df, pmin), level) * apart
  data.frame(
    rank_low = 1L + as.integer(rowSums(above, na.rm = TRUE)),
    rank_high = length(y) - as.integer(colSums(above, na.rm = TRUE))
  )
}

#' @rdname consensus_means
#' @export
print.consensus_means <- function(x, digits = 3L, ...) {
  about <- attr(x, "about")
  table <- as.data.frame(x)
  if (!is.null(about)) {
    table <- table[order(-table$pooled), names(x) != "known" | !is.null(about$known)]
  }
  print(table, digits = digits, row.names = FALSE)
  if (!is.null(about)) {
    cat("\n")
    print_notes(c(
      basis_note(about),
      sprintf("Intervals are at %g%%, and rank 1 is the lowest.", 100 * about$level),
      if (about$clusters > 0L) sprintf("They allow for %s.", counted(about$clusters, "cluster")),
      if (anyNA(x$estimate)) "A group without a known value has only a pooled value."
    ))
  }
  invisible(x)
}

basis_note <- function(about) {
  if (is.null(about$known)) {
    return("The means are the panel's, and leave out any error that all its oracles share.")
  }
  sprintf("The means are those of the truth, and rest on %s.", counted(about$known, "known value"))
}

#' @rdname consensus_means
#' @export
plot.consensus_means <- function(x, ...) {
  about <- attr(x, "about")
  if (is.null(about)) stop_arg("x", "must have all the columns of consensus_means().")
  table <- as.data.frame(x)[order(x$pooled), ]
  names <- if (length(about$by) > 0L) do.call(paste, unname(table[about$by])) else "All items"
  shares <- !is.null(about$cut)
  old <- split_panels(
    1L, 1L + shares, mar = c(4.5, 2, 2.5, 1), oma = c(1.5, name_margin(names) - 2, 0, 0)
  )
  on.exit(graphics::par(old))
  means <- table[c("estimate", "low", "high")]
  draw_intervals(means, names, list(
    xlim = range(means, table$pooled, finite = TRUE), xlab = "Mean (crosses: pooled)",
    main = sprintf("Means, with %g%% intervals", 100 * about$level)
  ), "groups", ...)
  graphics::points(table$pooled, seq_along(names), pch = 4L, col = colours[["gross"]])
  if (shares) {
    draw_intervals(table[c("share", "share_low", "share_high")], NULL, list(
      xlim = 0:1, xlab = "Share of items",
      main = paste(if (is.numeric(about$cut)) "Above" else "At least", format(about$cut))
    ), "groups", ...)
  }
  graphics::mtext(basis_note(about), 1L, 0.2, outer = TRUE, cex = 0.8)
  invisible(x)
}
