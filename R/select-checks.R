#' Which items should the experts score next?
#'
#' Gives a random sample of the items whose true value is not yet known, for an expert to score.
#' Most calls need only `fit` and `n`. Add `by` if you will compare groups.
#'
#' Each item has the same chance, so the true values need no `truth_weights`. The draw is
#' systematic, from a random start: it is spread evenly over the groups and, within each, over the
#' consensus. It follows [set.seed()].
#'
#' If the fit has a `cluster`, whole clusters are drawn, as many as hold about `n` items. Intervals
#' need about 20 clusters, so one of over 12 items is drawn in parts, of a twentieth of `n`.
#'
#' @param fit A fit from [oracle_fit()].
#' @param n How many items to draw.
#' @param by The names of the columns whose groups are to be spread over, such as `"system"`.
#' @return A data frame with a row per item: its `item` id, the `by` columns and the cluster.
#' @seealso [consensus_means()]
#' @examples
#' set.seed(1)
#' answers <- data.frame(system = gl(4, 50), quality = rnorm(200))
#' answers$scores <- sapply(c(a = 0.5, b = 0.7, c = 1), simulate_oracle, truth = answers$quality)
#' select_checks(oracle_fit(scores ~ system, answers), 8, by = "system")
#' @export
select_checks <- function(fit, n, by = NULL) {
  fit <- check_oracle_fit(fit)
  n <- check_count(n)
  table <- fit$table
  columns <- item_columns(fit, by)
  open <- setdiff(rated_items(fit), which(!is.na(table$known$truth)))
  if (n > length(open)) {
    stop_arg(
      "n", "is %d, but only %s no known value.", n, paste(counted(length(open), "item"), "have")
    )
  }
  cluster <- (table$cluster %||% seq_len(table$n_items))[open]
  slice <- slice_numbers(columns)[open]
  unit <- cluster_parts(cluster, slice, max(n %/% 20L, 1L))
  # A cluster that spans groups belongs to none. The groups come in a random order.
  size <- tabulate(unit)
  own <- slice[match(seq_along(size), unit)]
  own <- sample.int(max(slice))[own] * (rowsum(0 + (slice != own[unit]), unit)[, 1L] == 0)
  level <- ave(fit$consensus$estimate[open], cluster)[match(seq_along(size), unit)]
  sorted <- order(own, level, runif(length(size)))
  # Each group starts at its own random place, or all would give their low items in the same draw.
  turned <- ave(seq_along(sorted), own[sorted], FUN = function(at) {
    at[(seq_along(at) + sample.int(length(at), 1L)) %% length(at) + 1L]
  })
  sorted <- sorted[turned]
  count <- max(round(n / mean(size)), 1)
  drawn <- open[unit %in% sorted[ceiling((seq_len(count) - runif(1L)) * length(size) / count)]]
  if (!is.null(table$cluster)) columns[[fit$keys$cluster %||% "cluster"]] <- table$cluster
  data.frame(
    item = table$items[drawn], columns[drawn, , drop = FALSE], row.names = NULL, check.names = FALSE
  )
}

# Numbers the parts of the clusters, which are random, and spread over the groups `slice`.
cluster_parts <- function(cluster, slice, most) {
  cluster <- match(cluster, unique(cluster))
  size <- tabulate(cluster)
  parts <- ifelse(size > 12L, ceiling(size / most), 1L)
  place <- integer(length(cluster))
  place[order(cluster, slice, runif(length(cluster)))] <- sequence(size)
  (cumsum(parts) - parts)[cluster] + place %% parts[cluster] + 1L
}
