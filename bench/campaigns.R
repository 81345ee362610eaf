# Campaigns that are told no oracle's noise, beside fixed plans with the same
# budget. An argument sets another number of runs than 100.
source("bench/common.R")
n_runs <- as.integer(c(commandArgs(trailingOnly = TRUE), 100)[1])
budget <- 500
settings <- list(
  `expert, crowd of sd 1` = list(sd = c(expert = 0.2, crowd = 1), cost = c(10, 1)),
  `expert, crowd of sd 5` = list(sd = c(expert = 0.2, crowd = 5), cost = c(10, 1)),
  `sd 0.3, 1 and 5` = list(sd = c(a = 0.3, b = 1, c = 5), cost = c(2, 2, 2))
)

one_run <- function(setting) {
  x <- matrix(rnorm(20000), 2000)
  theta <- rnorm(10)
  truth <- drop(x %*% theta) + rnorm(2000, sd = 0.5)
  clean <- sapply(setting$sd, simulate_oracle, truth = truth)
  spoilt <- replace(clean, TRUE, simulate_oracle(c(clean), error_rate = 0.15, error_sd = 30))
  error <- function(fit) c(all = coef(fit)[[1]]^2, slopes = 0) + sum((coef(fit)[-1] - theta)^2)
  fixed_plan <- function(oracles) {
    oracle <- rep_len(oracles, budget)
    rows <- which(cumsum(setting$cost[oracle]) <= budget)
    error(lm(clean[cbind(rows, oracle[rows])] ~ x[rows, ]))
  }
  run_campaign <- function(labels) {
    campaign <- label_campaign(
      x, oracles = setNames(setting$cost, names(setting$sd)), budget = budget
    )
    while (nrow(batch <- open_requests(campaign <- request_labels(campaign, 20))) > 0) {
      batch$label <- labels[cbind(batch$row, match(batch$oracle, colnames(labels)))]
      campaign <- record_labels(campaign, batch)
    }
    campaign
  }
  c(
    error(oracle_fit(run_campaign(clean))),
    error(oracle_fit(run_campaign(spoilt), robust = TRUE)),
    fixed_plan(seq_along(setting$sd)), sapply(seq_along(setting$sd), fixed_plan)
  )
}

publish("campaigns", by_case(names(settings), function(name) {
  found <- runs(n_runs, function() one_run(settings[[name]]))
  all <- found[, c(TRUE, FALSE)]
  errors <- unname(colMeans(all))
  slopes <- unname(colMeans(found[, c(FALSE, TRUE)]))
  list(
    oracles = name, `/ best single oracle` = errors[1] / min(errors[-(1:3)]),
    `the same, slopes alone` = slopes[1] / min(slopes[-(1:3)]),
    `/ oracles in turn` = errors[1] / errors[3], `15% gross errors / clean` = errors[2] / errors[1],
    `the same, median` = median(all[, 2]) / median(all[, 1])
  )
}))
