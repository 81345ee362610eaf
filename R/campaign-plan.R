# The next requests of a campaign that chooses its rows: second opinions first,
# then an oracle for each remaining request, then a row for each of those.

trial_labels <- 5L
shared_rows <- 8L
second_opinion_share <- 0.02

plan_labels <- function(campaign, n, asked, avoid_cancelled) {
  made <- standing_requests(campaign, avoid_cancelled)
  purse <- list(
    room = oracle_room(campaign, made, asked), left = budget_left(campaign),
    cost = campaign$oracles$cost
  )
  if (n == 0 || !any(can_pay(purse))) {
    return(data.frame(row = integer(), oracle = integer()))
  }
  beliefs <- oracle_beliefs(campaign)
  made$doubt <- beliefs$doubt[match(made$request, beliefs$request)]
  checks <- second_opinions(made, beliefs, purse, n)
  for (k in checks$oracle) purse <- pay(purse, k)
  tried <- tabulate(c(made$oracle[made$live], checks$oracle), length(asked))
  oracle <- choose_oracles(n - nrow(checks), beliefs, purse, tried)

  several <- sum(campaign$oracles$active | tried > 0L) > 1L
  crew <- if (several) c(beliefs$crew, to_share = shared_rows) else lone_oracle
  trusted <- c(made$live & (is.na(made$doubt) | made$doubt <= 0.5), rep(TRUE, nrow(checks)))
  made <- rbind(made[c("row", "oracle")], checks)
  made$precision <- trusted * crew$precision[if (several) made$oracle else 1L]
  crew$precision <- rep_len(crew$precision, length(asked))
  shortlist <- new_shortlist(campaign$design, pool_space(campaign$design))
  new <- data.frame(row = select_prediction(shortlist, oracle, made, crew), oracle = oracle)
  rbind(checks, new[!is.na(new$row), ])
}

can_pay <- function(purse) purse$room > 0 & purse$cost <= purse$left

pay <- function(purse, k) {
  purse$room[k] <- purse$room[k] - 1
  purse$left <- purse$left - purse$cost[k]
  purse
}

# For doubtful labels that stand alone on their row, the least certain first.
second_opinions <- function(made, beliefs, purse, n) {
  checks <- data.frame(row = integer(), oracle = integer())
  live <- made[made$live, ]
  doubtful <- live$doubt > 0.3 & !is.na(live$doubt)
  later <- duplicated(live$row)
  spent <- sum(live$cost[later & live$row %in% live$row[doubtful & !later]])
  allowed <- second_opinion_share * sum(live$cost)
  alone <- live[doubtful & !live$row %in% live$row[duplicated(live$row)], ]
  for (row in utils::head(alone$row[order(alone$doubt)], min(ceiling(n / 2), nrow(alone)))) {
    others <- setdiff(which(can_pay(purse)), made$oracle[made$row == row])
    if (length(others) == 0L) next
    k <- others[which.max(beliefs$value[others])]
    if (spent > 0 && spent + purse$cost[k] > allowed) break
    checks[nrow(checks) + 1L, ] <- c(row, k)
    spent <- spent + purse$cost[k]
    purse <- pay(purse, k)
  }
  checks
}

# Multiples of the golden ratio fill any shares evenly, whatever the batch size.
choose_oracles <- function(n, beliefs, purse, tried) {
  oracle <- integer()
  able <- NULL
  # A trial may not use more than an oracle's share of half the budget.
  affordable <- purse$left / (2 * sum(can_pay(purse)) * purse$cost)
  trial <- pmin(trial_labels, tried + pmax(affordable, tried == 0L))
  while (length(oracle) < n && any(can_pay(purse))) {
    if (!identical(able, which(can_pay(purse)))) {
      able <- which(can_pay(purse))
      reach <- cumsum(spending_shares(beliefs, able) / purse$cost[able])
    }
    untried <- able[tried[able] + 1 <= trial[able]]
    k <- if (length(untried) > 0L) {
      untried[which.min(tried[untried])]
    } else {
      able[findInterval((sum(tried) * golden_ratio) %% 1 * max(reach), reach) + 1L]
    }
    oracle[length(oracle) + 1L] <- k
    tried[k] <- tried[k] + 1L
    purse <- pay(purse, k)
  }
  oracle
}
