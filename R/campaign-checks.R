# A campaign's rows of known truth, which need no labels but can grade an oracle.

# A matrix with a column for each criterion. `known_from` keeps the names of the pool's columns.
with_known_values <- function(campaign, truth) {
  campaign[c("truth", "known_from")] <- NULL
  if (is.null(truth)) {
    return(campaign)
  }
  criteria <- names(campaign$criteria)
  pool <- as.data.frame(campaign$pool)
  named <- is.list(truth) || (is.character(truth) && length(truth) < nrow(pool))
  parts <- if (named && !is.null(criteria) && length(c(names(truth), truth[-1L])) > 0L) {
    as.list(check_criteria_named(truth, criteria, "truth"))[criteria]
  } else {
    list(truth)[seq_len(max(length(criteria), 1L))]
  }
  campaign$truth <- do.call(cbind, lapply(unname(parts), function(part) {
    values <- read_key(part %||% rep(NA, nrow(pool)), "truth", pool, nrow(pool))
    check_labels(job_grade_values(campaign, values, "truth"), "truth")
  }))
  if (all(lengths(parts) <= 1L) && is.character(unlist(parts))) campaign$known_from <- truth
  campaign
}

# The rows that are known on every criterion or, with `partly`, on some.
known_rows <- function(campaign, partly = FALSE) {
  known <- !is.na(campaign$truth %||% matrix(NA))
  intersect(which(rowSums(known) >= if (partly) 1L else ncol(known)), campaign$design$usable)
}

without_known_rows <- function(campaign) {
  if (!is.null(campaign$truth)) {
    campaign$design$usable <- setdiff(campaign$design$usable, known_rows(campaign))
  }
  campaign
}

# Calibration takes three known rows with labels.
warn_uncalibrated <- function(campaign) {
  known <- known_rows(campaign, TRUE)
  made <- standing_requests(campaign, FALSE)
  seen <- sum(known %in% made$row[made$live] | !known %in% known_rows(campaign))
  seen <- min(seen + max(campaign$checks, 0) * sum(campaign$oracles$active), length(known))
  if (!is.null(campaign$truth) && seen < 3L) {
    warn(
      "`truth` cannot calibrate the labels: oracles will see %s, and that takes 3. %s",
      counted(seen, "known row"),
      if (length(known) < 3L) "Give more known values." else "Send them some with `checks`."
    )
  }
}

# The known rows that the `asked` oracles still lack. Each gets one from every stretch of the true
# values: the least used, since calibration gains more from a new row than from a repeated one.
# They take at most half of a batch of n, so that the rest can hide them.
plan_checks <- function(campaign, n, asked) {
  checks <- data.frame(row = integer(), oracle = integer(), turn = integer())
  known <- known_rows(campaign, TRUE)
  if (length(known) == 0L || !isTRUE(campaign$checks > 0L)) {
    return(checks[1:2])
  }
  known <- known[order(rowMeans(campaign$truth[known, , drop = FALSE], na.rm = TRUE))]
  made <- standing_requests(campaign, TRUE)
  room <- oracle_room(campaign, made, asked)
  made <- made[made$row %in% known, ]
  for (k in which(room > 0)) {
    fresh <- setdiff(known, made$row[made$oracle == k])
    lacking <- min(campaign$checks - sum(made$oracle == k & made$live), length(fresh), room[k])
    if (lacking <= 0L) next
    place <- (seq_along(fresh) - 0.5) * lacking / length(fresh)
    used <- count_in(fresh, c(made$row[made$live], checks$row))
    best <- order(floor(place), used, abs(place %% 1 - 0.5))
    row <- fresh[best[!duplicated(floor(place)[best])]]
    checks <- rbind(checks, data.frame(row, oracle = k, turn = seq_along(row)))
  }
  checks <- checks[order(checks$turn), c("row", "oracle")]
  affordable <- cumsum(campaign$oracles$cost[checks$oracle]) <= budget_left(campaign)
  checks[affordable & seq_len(nrow(checks)) <= ceiling(n / 2), ]
}

# Spreads the checks among the other requests, in no regular pattern.
interleave <- function(requests, checks) {
  place <- c(seq_len(nrow(requests)), nrow(requests) * (seq_len(nrow(checks)) * golden_ratio) %% 1)
  rbind(requests, checks)[order(place), ]
}
