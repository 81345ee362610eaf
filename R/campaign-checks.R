# A campaign's rows of known truth, which need no labels but can grade an oracle.

campaign_truth <- function(campaign, truth) {
  if (!is.null(truth)) {
    pool <- as.data.frame(campaign$pool)
    check_labels(read_key(truth, "truth", pool, nrow(pool)), "truth")
  }
}

known_rows <- function(campaign) intersect(which(!is.na(campaign$truth)), campaign$design$usable)

without_known_rows <- function(campaign) {
  if (!is.null(campaign$truth)) {
    campaign$design$usable <- setdiff(campaign$design$usable, known_rows(campaign))
  }
  campaign
}

# The known rows that the `asked` oracles still lack, spread over the true values. They take at
# most half of a batch of n, so that the rest can hide them.
plan_checks <- function(campaign, n, asked) {
  none <- data.frame(row = integer(), oracle = integer())
  known <- known_rows(campaign)
  if (length(known) == 0L || !isTRUE(campaign$checks > 0L)) {
    return(none)
  }
  known <- known[order(campaign$truth[known])]
  made <- standing_requests(campaign, TRUE)
  room <- oracle_room(campaign, made, asked)
  made <- made[made$row %in% known, ]
  checks <- do.call(rbind, c(list(
    cbind(none, turn = integer())
  ), lapply(which(room > 0), function(k) {
    fresh <- setdiff(known, made$row[made$oracle == k])
    lacking <- min(campaign$checks - sum(made$oracle == k & made$live), length(fresh), room[k])
    turn <- seq_len(max(lacking, 0L))
    data.frame(
      row = fresh[evenly_spaced(length(fresh), length(turn))], oracle = k + 0L * turn, turn
    )
  })))
  checks <- checks[order(checks$turn), c("row", "oracle")]
  affordable <- cumsum(campaign$oracles$cost[checks$oracle]) <= budget_left(campaign)
  checks[affordable & seq_len(nrow(checks)) <= ceiling(n / 2), ]
}

# Spreads the checks among the other requests, in no regular pattern.
interleave <- function(requests, checks) {
  place <- c(seq_len(nrow(requests)), nrow(requests) * (seq_len(nrow(checks)) * golden_ratio) %% 1)
  rbind(requests, checks)[order(place), ]
}
