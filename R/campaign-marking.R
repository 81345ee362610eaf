# The next requests of a marking job.

# For each usable row, how many more requests it needs.
labels_lacking <- function(campaign) {
  made <- standing_requests(campaign, FALSE)
  made <- made[made$live, ]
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

# Plans the whole job, so that its first n requests leave the rest possible; or else one request
# for each of `rows`.
plan_marking <- function(campaign, n, asked, avoid_cancelled, rows = NULL) {
  made <- standing_requests(campaign, avoid_cancelled)
  if (is.null(rows)) {
    rows <- campaign$design$usable
    # Rows that are begun or barred have the fewest oracles left to choose from.
    order <- order(-tabulate(made$row, nrow(campaign$design$x))[rows])
    rows <- rep(rows[order], labels_lacking(campaign)[order])
  }
  room <- pmin(oracle_room(campaign, made, asked), length(unique(rows)))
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

# With a `cut` and a budget, a finished job goes on with the rows whose side is most in doubt: a
# twentieth of the rows at a time, since each answer changes which those are.
plan_doubtful <- function(campaign, n, asked, avoid_cancelled) {
  fit <- working_fit(campaign)
  rows <- integer()
  if (!is.null(fit)) {
    side <- item_law(fit$scale, fit, campaign$cut)
    # One more label changes little where the item already has many.
    gain <- (pmin(side$p_above, 1 - side$p_above) + 1e-300) / sqrt(fit$consensus$n)
    if (!fit$overlap) gain <- -abs(fit$consensus$estimate - campaign$cut)
    rows <- fit$rows[fit$table$first][order(-gain)]
  }
  made <- standing_requests(campaign, avoid_cancelled)
  made <- made[asked[made$oracle] & first_of_pair(made), ]
  full <- tabulate(made$row, nrow(campaign$design$x)) >= sum(asked)
  rows <- intersect(rows[!full[rows]], campaign$design$usable)
  batch <- min(n, ceiling(length(campaign$design$usable) / 20))
  plan_marking(campaign, n, asked, avoid_cancelled, utils::head(rows, batch))
}

seeks_doubtful <- function(campaign) {
  !is.null(campaign$cut) && is.finite(campaign$budget) && !is.null(campaign$labels_per_item) &&
    !any(campaign$requests$status == "open") &&
    sum(labels_lacking(without_known_rows(campaign))) == 0
}

# The `marks` of a marking job, their usual `se` and `reliability`, and those `in_doubt`: the marks
# that may lie on either side of the cut or, without one, that are twice as uncertain as usual.
marking_summary <- function(campaign, fit) {
  if (!fit$overlap) {
    return(NULL)
  }
  marks <- consensus_labels(fit, cut = campaign$cut)
  marks <- list2DF(c(row_columns(campaign, fit$rows[fit$table$first]), marks[c(
    "estimate", "se", "n", "low", "high", if (!is.null(campaign$cut)) "p_above"
  )]))
  se <- median(marks$se, na.rm = TRUE)
  risk <- if (is.null(campaign$cut)) marks$se /
    (20 * se) else pmin(marks$p_above, 1 - marks$p_above)
  prior <- consensus_prior(fit$latent)
  list(
    marks = marks, se = se, reliability = prior$var / (prior$var + prior$noise), cut = campaign$cut,
    in_doubt = marks[utils::head(order(-risk), sum(risk > 0.1, na.rm = TRUE)), ],
    misplaced = if (!is.null(campaign$cut)) sum(risk, na.rm = TRUE)
  )
}
