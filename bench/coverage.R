# How often 95% intervals cover, and whether error probabilities are calibrated.
# An argument sets another number of runs than 1,000.
source("bench/common.R")
n_runs <- as.integer(c(commandArgs(trailingOnly = TRUE), 1000)[1])
p <- 5

within <- function(truth, low, high) mean((truth >= low & truth <= high) %in% TRUE)

# Shares of the coefficients, of new rows' means and of their true values.
regression_cover <- function(fit, theta) {
  new <- matrix(rnorm(50 * p), 50)
  centre <- drop(new %*% theta)
  limits <- confint(fit)
  narrow <- predict(fit, new, interval = "confidence")
  wide <- predict(fit, new, interval = "prediction")
  100 * c(
    coefficients = within(c(0, theta), limits[, 1], limits[, 2]),
    means = within(centre, narrow[, 2], narrow[, 3]),
    predictions = within(centre + rnorm(50, sd = 0.5), wide[, 2], wide[, 3])
  )
}

cases <- expand.grid(
  wrong = c(0, 0.2), labels = c(200, 60), rows = c("random", "active", "unequal noise"),
  stringsAsFactors = FALSE
)
publish("coverage-one", by_case(seq_len(nrow(cases)), function(i) {
  case <- cases[i, ]
  cover <- colMeans(runs(n_runs, function() {
    theta <- unit_vector(p)
    x <- matrix(rnorm(p * if (case$rows == "active") 400 else case$labels), ncol = p)
    # A subgroup, a third of the rows, is twice as noisy.
    noise <- rnorm(nrow(x), sd = 0.5 * (1 + (case$rows == "unequal noise") * (abs(x[, 1]) > 1)))
    y <- simulate_oracle(x %*% theta + noise, error_rate = case$wrong, error_sd = 30)
    regression_cover(theta = theta, if (case$rows == "active") {
      active_lm(x, ask = function(rows) y[rows], budget = case$labels, batch_size = case$labels / 4)
    } else {
      robust_lm(x, y)
    })
  }))
  if (case$rows == "unequal noise") cover[["predictions"]] <- NA
  c(case[3:1], as.list(cover))
}), digits = 1)

sds <- c(0.3, 0.6, 1.2)
three_oracles <- function(x, theta, rate, size) {
  truth <- drop(x %*% theta) + rnorm(nrow(x), sd = 0.5)
  labels <- lapply(sds, function(sd) simulate_oracle(truth, sd, error_rate = rate, error_sd = size))
  list(truth = truth, y = do.call(cbind, labels), gross = sapply(labels, attr, "gross"))
}

cases <- expand.grid(wrong = c(0, 0.2), items = c(200, 67, 20), rows = c("random", "selected"))
cases <- cases[cases$rows == "random" | cases$items < 200, ]
publish("coverage-several", by_case(seq_len(nrow(cases)), function(i) {
  case <- cases[i, ]
  cover <- colMeans(runs(n_runs, function() {
    theta <- unit_vector(p)
    x <- matrix(rnorm(300 * p), ncol = p)
    x <- x[if (case$rows == "random") seq_len(case$items) else select_rows(x, case$items), ]
    data <- three_oracles(x, theta, case$wrong, 30)
    fit <- oracle_lm(x, data$y, robust = case$wrong > 0)
    items <- consensus_labels(fit)
    quality <- oracle_quality(fit)
    c(regression_cover(fit, theta), 100 * c(
      estimate = mean(abs(items$estimate - data$truth) <= 1.96 * items$se),
      posterior = mean(abs(items$posterior - data$truth) <= 1.96 * items$posterior_se),
      `oracle sd` = within(sds, quality$sd_low, quality$sd_high)
    ))
  }))
  c(list(rows = case$rows, labels = 3 * case$items, wrong = case$wrong), as.list(cover))
}), digits = 1)

# Errors of sd 5 overlap the noise, so that many labels are doubtful.
judged <- list(
  robust_lm = function(x, theta) {
    y <- simulate_oracle(x %*% theta, 0.5, error_rate = 0.2, error_sd = 5)
    cbind(label_errors(robust_lm(x, y))$probability, attr(y, "gross"))
  },
  oracle_lm = function(x, theta) {
    data <- three_oracles(x, theta, 0.2, 5)
    cbind(label_errors(oracle_lm(x, data$y, robust = TRUE))$probability, c(t(data$gross)))
  }
)
publish("calibration", by_case(names(judged), function(name) {
  labels <- runs(n_runs, function() judged[[name]](matrix(rnorm(200 * p), 200), unit_vector(p)))
  bins <- cut(labels[, 1], c(0, 0.15, 0.25, 0.45, 0.55, 0.75, 0.85, 1), include.lowest = TRUE)
  c(list(fit = name), as.list(tapply(labels[, 2], bins, mean)))
}))
