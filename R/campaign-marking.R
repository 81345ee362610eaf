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

# What a job decides: the `cut` or `top` of its main mark, then the cuts of its other criteria.
job_decisions <- function(campaign) {
  cuts <- as.list(campaign$cut)
  main <- if (is.null(campaign$weights)) names(campaign$criteria)[1L] else "total"
  own <- if (is.null(names(cuts))) rep(TRUE, length(cuts)) else names(cuts) == main
  first <- list(
    criterion = main_criterion(campaign), cut = unname(unlist(cuts[own])), top = campaign$top
  )
  c(list(first), Map(list, criterion = names(cuts)[!own], cut = cuts[!own]))
}

read_cut <- function(cut, campaign) {
  one <- function(cut) {
    if (is.null(campaign$grades) || length(cut) != 1L || is.na(cut)) {
      return(check_number(cut))
    }
    as.character(job_grades(campaign, job_grade_values(campaign, cut, "cut")))
  }
  total <- if (!is.null(campaign$weights)) "total"
  # A single cut may carry a name of its own, as one from quantile() does.
  for_all <- length(cut) == 1L && !any(names(cut) %in% c(names(campaign$criteria), total))
  if (for_all && !is.null(campaign$criteria) && any(grepl("^[[:alpha:]]", names(cut)))) {
    warn("`cut` is named \"%s\", which is no criterion, so it holds for all.", names(cut))
  }
  if (is.null(campaign$criteria) || for_all) {
    return(if (is.null(total)) one(cut) else check_number(cut))
  }
  cuts <- as.list(check_criteria_named(cut, c(names(campaign$criteria), total), "cut"))
  Map(function(cut, name) if (name %in% total) check_number(cut) else one(cut), cuts, names(cuts))
}

# For each row, the chance that a decision is wrong. Where no item has two labels that is unknown,
# and the marks nearest to the line come first.
decision_risk <- function(decision, campaign) {
  fit <- if (!is.null(c(decision$cut, decision$top))) marks_fit(campaign, decision$criterion)
  if (is.null(fit)) {
    return(rep(NA_real_, nrow(campaign$pool)))
  }
  marks <- quietly(consensus_labels(fit, cut = decision$cut, top = decision$top))
  if (fit$overlap) {
    return(abs(marks$above - marks$p_above))
  }
  line <- decision$cut
  if (is.character(line)) line <- job_grade_values(campaign, line) - 0.5
  share <- if (isTRUE(decision$top >= 1)) decision$top / sum(marks$n > 0) else decision$top
  line <- line %||% quantile(marks$estimate, max(1 - share, 0), na.rm = TRUE)
  1 / rank(abs(marks$estimate - line), "keep")
}

# With a decision and a budget, a finished job goes on with the rows whose side is most in doubt: a
# twentieth of the rows at a time, since each answer changes which those are.
plan_doubtful <- function(campaign, n, asked, avoid_cancelled) {
  risks <- lapply(unname(job_decisions(campaign)), decision_risk, campaign)
  # One more label changes little where the item already has many.
  count <- tabulate(current_labels(campaign)$row, nrow(campaign$pool))
  rows <- order(-(do.call(pmax, c(risks, na.rm = TRUE)) + 1e-300) / sqrt(count), na.last = NA)
  made <- standing_requests(campaign, avoid_cancelled)
  made <- made[asked[made$oracle] & first_of_pair(made), ]
  full <- tabulate(made$row, nrow(campaign$design$x)) >= sum(asked)
  rows <- intersect(rows[!full[rows]], campaign$design$usable)
  batch <- min(n, ceiling(length(campaign$design$usable) / 20))
  plan_marking(campaign, n, asked, avoid_cancelled, utils::head(rows, batch))
}

seeks_doubtful <- function(campaign) {
  !is.null(c(campaign$cut, campaign$top)) && is.finite(campaign$budget) &&
    !any(campaign$requests$status == "open") &&
    sum(labels_lacking(without_known_rows(campaign))) == 0
}

# The `marks` of a marking job, their usual `se` and `reliability`, and those `in_doubt`: the marks
# that may lie on either side of the cut or, without one, that are twice as uncertain as usual.
marking_summary <- function(decision, campaign, fit = marks_fit(campaign, decision$criterion)) {
  if (!isTRUE(fit$overlap)) {
    return(NULL)
  }
  marks <- quietly(consensus_labels(fit, cut = decision$cut, top = decision$top))
  shown <- c("estimate", "se", "n", "low", "high", "grade", "p_grade", "p_above", "above")
  marks <- list2DF(c(
    row_columns(campaign, seq_len(nrow(marks))), marks[intersect(shown, names(marks))]
  ))
  se <- median(marks$se[marks$se > 0 | all(marks$se == 0, na.rm = TRUE)], na.rm = TRUE)
  decided <- !is.null(c(decision$cut, decision$top))
  risk <- if (decided) abs(marks$above - marks$p_above) else marks$se / (20 * se)
  list(
    marks = marks, se = se, reliability = consensus_share(fit), cut = decision$cut,
    in_doubt = marks[utils::head(order(-risk), sum(risk > 0.1, na.rm = TRUE)), ],
    misplaced = if (decided) sum(risk, na.rm = TRUE), top = decision$top
  )
}
