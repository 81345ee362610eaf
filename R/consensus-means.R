#' Each group's mean: the leaderboard
#'
#' @description
#' Estimates the mean true value of each group of items, such as the answers of each system, with
#' its interval and its range of ranks. The intervals are for the population from which the group's
#' items were drawn.
#'
#' Most calls need only `fit` and `by`. Add `cut` for each group's share above a pass mark.
#'
#' @details
#' With `truth`, a group's `estimate` is the mean of its calibrated consensus, corrected by that
#' consensus's errors on the group's own known items (prediction-powered inference). The consensus
#' counts as far as it follows that group's known values, so the mean is sound whatever the oracles
#' do. Without `truth` it is what the panel would say on average, and an error
#' that all the oracles share is not seen. The intervals then include the uncertainty about the
#' oracles' biases, which matters where the groups have different oracles.
#'
#' `pooled` also draws on the other groups, by a random effect for each (the model of Fay and
#' Herriot). With `truth`, that effect lies about a line in the panel's mean. It is the better
#' guess where groups have few known values, but it has no interval.
#'
#' If the fit has a `cluster`, the intervals allow for it, and groups that share their clusters are
#' ranked by their paired differences. Of more than 300 groups, each is ranked among an even sample
#' of the others.
#'
#' Rows that a loop or a campaign chose are no sample of their pool, so their fit is refused. Use
#' the mean of [predict()] over the pool instead. That does not apply once the whole pool has
#' labels, nor to a campaign with `labels_per_item`.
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
  if (isTRUE(fit[["chosen"]]) || !is.null(fit[["best"]]) && rows_were_chosen(fit$state)) {
    stop_arg(
      "fit", "is of rows that were chosen, which are no sample of their pool. %s",
      "For the pool's mean, average predict(fit, pool), or label rows drawn at random."
    )
  }
  columns <- item_columns(fit, by)
  rated <- rated_items(fit)
  slice <- slice_numbers(columns[rated, , drop = FALSE])
  values <- if (is.null(fit$known)) {
    panel_values(fit, rated, slice, cut)
  } else {
    known_values_of(fit, rated, slice, cut)
  }
  means_of <- function(value) {
    biases <- slice_bias_covariance(fit, rated, slice, value$rise)
    doubt <- function(at) biases(at) + diag(value[["doubt"]][at] %||% 0, length(at))
    compared_means(slice_means(value, slice, fit$table$cluster[rated]), doubt, level)
  }
  means <- means_of(values$value)
  within <- function(x, ends) clamp(as.matrix(x), ends)
  ends <- if (is.null(fit$known)) (fit[["item_link"]] %||% fit$link)$ends else fit$scale$bounds
  ends <- if (is.null(ends)) c(-Inf, Inf) else from_model_scale(ends, fit$scale)
  panel <- rowsum(panel_fit(fit)$consensus$estimate[rated], slice)[, 1L] / tabulate(slice)
  result <- data.frame(
    columns[rated[match(seq_len(max(slice)), slice)], , drop = FALSE], n = tabulate(slice),
    known = tabulate(slice[!is.na(values$value$error)], max(slice)), within(means$limits, ends),
    pooled = c(within(pooled_means(means, if (!is.null(fit$known)) panel), ends)),
    means$ranks, row.names = NULL, check.names = FALSE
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
