#' Which items should the experts score next?
#'
#' Draws items whose true value is not yet known. Each has the same chance, so their true values
#' need no `truth_weights`. The draw is systematic, from a random start: it is spread evenly over
#' the groups and, within each, over the consensus. It follows [set.seed()].
#'
#' If the fit has a `cluster`, whole clusters are drawn, as many as hold about `n` items.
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
  unit <- (table$cluster %||% seq_len(table$n_items))[open]
  unit <- match(unit, unique(unit))
  slice <- slice_numbers(columns)[open]
  # A cluster that spans groups belongs to none. The groups come in a random order.
  size <- tabulate(unit)
  own <- slice[match(seq_along(size), unit)]
  own <- sample.int(max(slice))[own] * (rowsum(0 + (slice != own[unit]), unit)[, 1L] == 0)
  sorted <- order(own, rowsum(fit$consensus$estimate[open], unit)[, 1L] / size, runif(length(size)))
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
