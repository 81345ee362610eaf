#' Each item's consensus label
#'
#' @description
#' Estimates each item's true value from its labels, with a standard error, an interval and a range
#' of ranks.
#'
#' Most calls need only `fit`. Add `cut` or `top` to decide which items pass, or `newdata` to score
#' new items.
#'
#' @inheritParams oracle_quality
#' @param cut A pass mark, in the labels' units. For grades, the name of the lowest that passes.
#' @param newdata New items to score from their labels and predictors, in the form that the fit was
#'   given. The oracles' parameters and any calibration stay as they are. Any subset of the oracles
#'   will do, and the intervals widen to match; a new oracle counts as a typical one.
#' @param top In place of `cut`, a quota: how many items pass or, if below 1, what share of those
#'   with a mark, rounded down.
#' @param against For comparisons, the id of one item. The result then has each item's difference
#'   from it, with its interval, and `p_above`, the chance that the item is the greater.
#' @return A data frame with one row per item. For a marking job that is every row of the pool, in
#'   order, with `NA` for an item that has no label or was withdrawn.
#'   * `item`: its id as given, or else its position in your data.
#'   * `estimate`, `se`: what its own labels say, without its predictors, so that it is fair as a
#'     final mark. For normal labels it is their weighted mean, corrected for each oracle's bias
#'     and slope (Ristovski et al., *Regression Learning with Multiple Noisy Oracles*, eq. 16).
#'     Gross errors are discounted, and `se` includes the uncertainty about its oracles. In
#'     [oracle_fit()], `se` follows the noise at the item's level, and `estimate` nears the plain
#'     mean of the corrected labels as they grow in number.
#'   * `n`: how many labels it has.
#'   * `posterior`, `posterior_se`: the best guess at its true value, which also draws on the
#'     regression, or with `~ 1` on the mean of all the items.
#'   * `low`, `high`: the interval about `estimate`.
#'   * `rank_low`, `rank_high`: the interval for its true value's rank, where 1 is the lowest.
#'     Where no chain of comparisons joins the items, they are ranked within each `set`.
#'   * With `cut`, `p_above`: the probability that its true value lies above that. This and the
#'     ranks rest on its own labels and the spread of all the items, not on its predictors.
#'   * `above`: the decision, which is `p_above > 0.5`. With `top`, `p_above` is the chance of
#'     belonging in the quota, and `above` fills it with the likeliest items. Items that tie for
#'     its last places are all left out, with a warning.
#'
#'   For grades, `estimate` is the chance of a pass or, with more than two grades, the expected
#'   position among them. `grade` is then the likeliest true grade, and `p_grade` is its chance. For
#'   comparisons, a difference of 1 is a typical oracle's noise, unless `truth` gives the scale.
#'
#'   When no item has two labels, only `estimate` can be known. Without `truth` or `reference`, the
#'   consensus is what the panel would say on average, and the intervals leave out any error that
#'   all the oracles share. With `truth`, `estimate` and `posterior` are both the known or the
#'   calibrated value; see [oracle_fit()].
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' fit <- oracle_fit(labels ~ 1)
#' head(consensus_labels(fit, cut = 25))
#'
#' # Two new items, of which the second has only one label.
#' consensus_labels(fit, newdata = data.frame(a = c(20, NA), b = c(23, 31), c = c(17, NA)))
#' @export
consensus_labels <- function(fit, level = 0.95, cut = NULL, newdata = NULL, top = NULL,
                             against = NULL) {
  fit <- check_oracle_fit(fit)
  if (!is.null(against)) {
    if (!is.null(c(cut, top)) || !is.null(newdata)) stop_arg("against", "goes with `level` alone.")
    return(differences_from(fit, against, check_level(level)))
  }
  if (!is.null(newdata)) fit <- with_new_items(fit, newdata)
  limits <- item_limits(fit$scale, fit, check_level(level))
  law <- item_law(fit$scale, fit, cut)
  marks <- c(fit$consensus, list(low = limits[, 1L], high = limits[, 2L]))
  listed <- if (is.null(newdata)) fit[["listed"]]
  if (!is.null(listed)) {
    at <- replace(match(listed$item, marks$item), listed$withdrawn, NA)
    law <- lapply(law, function(x) rep_len(x, length(marks$item))[at])
    marks <- lapply(marks, `[`, at)
    marks[c("item", "n")] <- list(listed$item, replace(marks$n, is.na(at), 0L))
  }
  list2DF(c(
    marks, item_ranks(fit$scale, fit, law, level),
    if (!is.null(cut)) list(p_above = law$p_above, above = law$p_above > 0.5),
    if (!is.null(top)) top_items(law, check_top(top, cut))
  ))
}

check_top <- function(top, cut) {
  if (!is.null(cut)) stop_arg("top", "and `cut` are two rules for one decision; give only one.")
  if (check_number(top, 0, open = TRUE) >= 1) check_count(top) else top
}

# The line lies where the quota's number of true values are expected above it.
top_items <- function(law, top) {
  known <- is.finite(law$mean + law$sd)
  places <- if (top < 1) floor(top * sum(known) + 1e-9) else top
  if (places == 0 || places >= sum(known)) {
    above <- ifelse(known, places > 0, NA)
    return(list(p_above = above + 0, above = above))
  }
  width <- positive_or(diff(range(law$mean[known])) + max(law$sd[known]), 1)
  law$sd <- pmax(law$sd, 1e-7 * width)
  excess <- function(line) sum(chance_beyond(law, line)[known]) - places
  ends <- range(law$mean[known]) + c(-1, 1) * width
  line <- stats::uniroot(excess, ends, extendInt = "downX", tol = 1e-12 * width)$root
  chance <- ifelse(known, chance_beyond(law, line), NA)
  odds <- pt((line - law$mean) / law$sd, law$df, log.p = TRUE)
  above <- rank(ifelse(known, signif(odds, 9L), NA), "keep", "max") <= places
  n <- sum(above[known])
  if (n < places) warn("Items tie for the last of %d places, so only %d are `above`.", places, n)
  list(p_above = chance, above = above)
}

# The mean and variance of `x` over the items, each counted by its chance of having a sound label.
item_moments <- function(x, latent) {
  weight <- latent$sound * is.finite(x + latent$estimate + latent$se)
  x <- x[which(weight > 0)]
  weight <- prop.table(weight[which(weight > 0)])
  mean <- sum(weight * x) / sum(weight)
  list(mean = mean, var = sum(weight * (x - mean)^2) / (1 - sum(weight^2)))
}

# The `mean` and `var` of the true values, and an estimate's mean `noise` variance. An item that
# the labels say next to nothing on counts as one of ten times the usual noise.
consensus_prior <- function(latent) {
  noise <- replace(latent$se^2, !is.finite(latent$estimate + latent$se), NA)
  noise <- item_moments(pmin(noise, 100 * median(noise, na.rm = TRUE)), latent)$mean
  total <- item_moments(latent$estimate, latent)
  list(mean = total$mean, var = max(total$var - noise, total$var / 100), noise = noise)
}

#' @export
item_law.number_scale <- function(scale, fit, cut = NULL) {
  if (!is.null(cut)) cut <- check_number(cut)
  if (is_material(fit)) {
    law <- list(mean = fit$latent$estimate, sd = fit$latent$se, df = fit$latent$df)
    if (!is.null(cut)) law$p_above <- chance_beyond(law, true_cut(cut, fit))
  } else if (is.null(fit$known)) {
    latent <- fit$latent
    prior <- fit[["prior"]] %||% consensus_prior(latent)
    share <- prior$var / (prior$var + latent$se^2)
    law <- list(
      mean = prior$mean + share * (latent$estimate - prior$mean), sd = sqrt(share) * latent$se,
      df = latent$df
    )
    if (!is.null(cut)) law$p_above <- panel_chance(law, fit, cut)
  } else {
    law <- list(mean = fit$consensus$estimate, sd = fit$consensus$se, df = Inf)
    if (!is.null(cut)) law$p_above <- chance_beyond(law, cut)
  }
  law
}

panel_chance <- function(law, fit, cut) {
  unbounded <- true_cut(cut, replace(fit, "item_link", list(NULL)))
  freed(chance_beyond(law, true_cut(cut, fit)), chance_beyond(law, unbounded), fit$latent)
}

# A cut in the labels' units, on the scale of the true values.
true_cut <- function(cut, fit) {
  cut <- to_model_scale(check_number(cut), fit$scale)
  link <- fit[["item_link"]]
  beyond <- (cut >= link$ends[2L]) - (cut < link$ends[1L])
  if (isTRUE(beyond != 0)) beyond * Inf else truth_behind(cut, if (fit$overlap) link)
}

chance_beyond <- function(law, cut) {
  ifelse(law$sd == 0, law$mean > cut, pt((law$mean - cut) / law$sd, law$df)) + 0
}

rank_columns <- function(limits) list(rank_low = limits[, 1L], rank_high = limits[, 2L])

# An item's rank is one more than the number of others below it. That is uncertain because its own
# value is, and because theirs are; the two add in squares.
rank_limits <- function(law, level) {
  known <- which(is.finite(law$mean + law$sd))
  limits <- matrix(NA_integer_, length(law$mean), 2L)
  n <- length(known)
  if (n == 0L) {
    return(limits)
  }
  mean <- law$mean[known]
  sd <- pmax(law$sd[known], 1e-300)
  reach <- qt((1 + level) / 2, rep_len(law$df, length(law$mean))[known])
  own <- mean + outer(reach * sd, -1:1)
  grid <- if (n <= 100L) c(own) else quantile(own, 0:300 / 300, names = FALSE)
  others <- order(mean)[evenly_spaced(n, 1000L)]
  below <- matrix(pnorm(outer(-mean[others], grid, "+") / sd[others]), length(others))
  at <- function(sums) {
    sums <- sums * n / length(others)
    flat <- diff(range(grid)) == 0
    matrix(if (flat) sums[1L] else approx(grid, sums, own, ties = base::mean, rule = 2L)$y, n, 3L)
  }
  count <- at(colSums(below)) - pnorm((own - mean) / sd)
  variance <- pmax(at(colSums(below * (1 - below)))[, 2L] - 0.25, 0)
  half <- sqrt(
    (count[, c(1L, 3L), drop = FALSE] - count[, 2L])^2 + qnorm((1 + level) / 2)^2 * variance
  )
  limits[known, ] <- as.integer(
    pmin(pmax(round(1 + count[, 2L] + sweep(half, 2L, c(-1, 1), "*")), 1), n)
  )
  limits
}

#' @export
item_limits.number_scale <- function(scale, fit, level) {
  if (is.null(fit$known)) {
    reach <- qt((1 + level) / 2, fit$latent$df) * fit$latent$se
    ends <- fit$latent$estimate + outer(reach, c(-1, 1))
    ends <- from_model_scale(freed(along_link(ends, fit[["item_link"]]), ends, fit$latent), scale)
    estimate <- fit$consensus$estimate
    return(cbind(pmin(ends[, 1L], estimate), pmax(ends[, 2L], estimate)))
  }
  truth <- fit$table$known$truth
  limits <- conformal_limits(fit$known$interval, level)
  if (is.null(limits) && anyNA(truth)) {
    warn(
      "%s too few for %g%% intervals, which need %d; `low` and `high` are NA.",
      paste(
        counted(nrow(fit$known$items), "known value"),
        if (is.null(fit$clusters)) "with labels are" else "in so few clusters are"
      ), 100 * level,
      as.integer(ceiling(level / (1 - level) - 1e-9))
    )
  }
  limits <- limits %||% matrix(NA_real_, length(truth), 2L)
  limits[!is.na(truth), ] <- truth[!is.na(truth)]
  limits
}
