# The next requests of a campaign that chooses its rows: second opinions first,
# then an oracle for each remaining request, then a row for each of those.

trial_labels <- 5L
shared_rows <- 8L
second_opinion_share <- 0.02

plan_labels <- function(campaign, n, asked, avoid_cancelled) {
  made <- standing_requests(campaign, avoid_cancelled)
  limits <- list(
    room = oracle_room(campaign, made, asked), left = budget_left(campaign),
    cost = campaign$oracles$cost
  )
  if (n == 0 || !any(can_pay(limits))) {
    return(data.frame(row = integer(), oracle = integer()))
  }
  fit <- working_fit(campaign)
  if (!is.null(fit)) fit <- panel_fit(fit)
  beliefs <- oracle_beliefs(campaign, fit)
  made$probability <- beliefs$probability[match(made$request, beliefs$request)]
  seconds <- second_opinions(made[made$row %in% campaign$design$usable, ], beliefs, limits, n)
  for (k in seconds$oracle) limits <- pay(limits, k)
  tried <- tabulate(c(made$oracle[made$live], seconds$oracle), length(asked))
  oracle <- choose_oracles(n - nrow(seconds), beliefs, limits, tried)

  several <- sum(campaign$oracles$active | tried > 0L) > 1L
  noise <- if (several) c(beliefs$noise, to_share = shared_rows) else lone_oracle
  trusted <- c(
    made$live & (is.na(made$probability) | made$probability <= 0.5), rep(TRUE, nrow(seconds))
  )
  made <- rbind(made[c("row", "oracle")], seconds)
  made$precision <- trusted * noise$precision[if (several) made$oracle else 1L]
  noise$precision <- rep_len(noise$precision, length(asked))
  row <- if (is_linear(campaign$learner) && is.null(campaign[["goal"]])) {
    select_prediction(
      new_shortlist(campaign$design, pool_space(campaign$design)), oracle, made, noise
    )
  } else {
    # Only shared rows tell an oracle's noise from what a curve has yet to learn.
    noise$to_share <- several * max(shared_rows, sum(made$precision > 0) / (3 * length(asked)))
    promise <- row_promise(fit, campaign$design, campaign[["goal"]])
    select_for_gp(gp_selector(campaign$design), oracle, made, noise, fit$learner, promise)$rows
  }
  new <- data.frame(row = row, oracle = oracle)
  rbind(seconds, new[!is.na(new$row), ])
}

can_pay <- function(limits) limits$room > 0 & limits$cost <= limits$left

pay <- function(limits, k) {
  limits$room[k] <- limits$room[k] - 1
  limits$left <- limits$left - limits$cost[k]
  limits
}

# For doubtful labels that stand alone on their row, the least certain first.
second_opinions <- function(made, beliefs, limits, n) {
  seconds <- data.frame(row = integer(), oracle = integer())
  live <- made[made$live, ]
  doubtful <- live$probability > 0.3 & !is.na(live$probability)
  later <- duplicated(live$row)
  spent <- sum(live$cost[later & live$row %in% live$row[doubtful & !later]])
  allowed <- second_opinion_share * sum(live$cost)
  alone <- live[doubtful & !live$row %in% live$row[duplicated(live$row)], ]
  for (row in utils::head(alone$row[order(alone$probability)], min(ceiling(n / 2), nrow(alone)))) {
    others <- setdiff(which(can_pay(limits)), made$oracle[made$row == row])
    if (length(others) == 0L) next
    k <- others[which.max(beliefs$value[others])]
    if (spent > 0 && spent + limits$cost[k] > allowed) break
    seconds[nrow(seconds) + 1L, ] <- c(row, k)
    spent <- spent + limits$cost[k]
    limits <- pay(limits, k)
  }
  seconds
}

# Multiples of the golden ratio fill any shares evenly, whatever the batch size.
choose_oracles <- function(n, beliefs, limits, tried) {
  oracle <- integer()
  able <- NULL
  # A trial may not use more than an oracle's share of half the budget.
  affordable <- limits$left / (2 * sum(can_pay(limits)) * limits$cost)
  trial <- pmin(trial_labels, tried + pmax(affordable, tried == 0L))
  while (length(oracle) < n && any(can_pay(limits))) {
    if (!identical(able, which(can_pay(limits)))) {
      able <- which(can_pay(limits))
      reach <- cumsum(spending_shares(beliefs, able) / limits$cost[able])
    }
    untried <- able[tried[able] + 1 <= trial[able]]
    k <- if (length(untried) > 0L) {
      untried[which.min(tried[untried])]
    } else {
      able[findInterval((sum(tried) * golden_ratio) %% 1 * max(reach), reach) + 1L]
    }
    oracle[length(oracle) + 1L] <- k
    tried[k] <- tried[k] + 1L
    limits <- pay(limits, k)
  }
  oracle
}
