# The next requests of a marking job.

# For each usable row, how many more requests it needs.
labels_lacking <- function(campaign) {
  made <- standing_requests(campaign, FALSE)
  rows <- made$row[first_of_pair(made)]
  count <- tabulate(rows, nrow(campaign$design$x))[campaign$design$usable]
  pmax(campaign$labels_per_item - count, 0L)
}

# Shares out `total` so that the loads end as equal as `room` allows.
level_quotas <- function(total, load, room) {
  at_level <- function(level) pmin(pmax(level - load, 0), room)
  low <- 0
  high <- max(load) + total + 1
  while (high - low > 1) {
    middle <- (low + high) %/% 2
    if (sum(at_level(middle)) <= total) low <- middle else high <- middle
  }
  rising <- at_level(high) > at_level(low)
  at_level(low) + rising * (cumsum(rising) <= total - sum(at_level(low)))
}

marking_quotas <- function(total, load, room, cost, budget) {
  quota <- level_quotas(total, load, room)
  if (sum(quota * cost, na.rm = TRUE) > budget) {
    quota[] <- 0
    for (price in sort(unique(cost))) {
      quota <- quota + level_quotas(total - sum(quota), load, room * (cost %in% price))
    }
  }
  quota
}

# Plans the whole job, so that its first n requests leave the rest possible.
plan_marking <- function(campaign, n, asked, avoid_cancelled) {
  made <- standing_requests(campaign, avoid_cancelled)
  lacking <- labels_lacking(campaign)
  # Rows that are begun have the fewest oracles left to choose from.
  rows <- campaign$design$usable
  order <- order(!rows %in% made$row)
  rows <- rep(rows[order], lacking[order])
  room <- pmin(oracle_room(campaign, made, asked), sum(lacking > 0L))
  cost <- campaign$oracles$cost
  load <- tabulate(made$oracle[made$live], length(room))
  job <- list(
    n_rows = nrow(campaign$design$x), room = as.double(room),
    quota = as.double(marking_quotas(length(rows), load, room, cost, budget_left(campaign)))
  )
  requests <- list(row = c(made$row, rows), oracle = c(made$oracle, rep(1L, length(rows))))
  oracle <- .Call(C_assign_markers, job, requests, as.double(made$live))
  new <- data.frame(row = rows, oracle = oracle)
  new <- new[new$oracle > 0L, ]
  new[cumsum(cost[new$oracle]) <= budget_left(campaign) & seq_len(nrow(new)) <= n, ]
}
