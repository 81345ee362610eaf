test_that("rows that an export has repeated are harmless", {
  set.seed(1)
  long <- data.frame(id = 1:60, by = rep(1:3, each = 60))
  reading <- rnorm(60)[long$id] + rnorm(180, sd = 0.5)
  for (y in list(reading, round(reading), reading > 0)) {
    long$y <- y
    fit <- function(rows) oracle_fit(y ~ 1, long[rows, ], item = "id", oracle = "by")
    expect_silent(repeated <- fit(c(1:60, 1:120, 1:180)))
    columns <- c("estimate", "se", "low", "high")
    expect_equal(consensus_labels(repeated)[columns], consensus_labels(fit(1:180))[columns])
    expect_equal(nrow(label_errors(repeated)), 360)
  }
})

test_that("an oracle's true repeats count, though many of them tie", {
  set.seed(2)
  long <- data.frame(id = rep(1:200, 2))
  long$y <- round(rnorm(200, 10, 3)[long$id] + rnorm(400, sd = 0.4))
  expect_silent(fit <- oracle_fit(y ~ 1, long, item = "id"))
  expect_equal(oracle_quality(fit)$sd, sqrt(0.4^2 + 1 / 12), tolerance = 0.15)
})

test_that("a rater who is stuck on one mark moves no item, even on a few", {
  set.seed(3)
  moved <- replicate(20, {
    y <- pmin(pmax(round(rnorm(20, 3.3, 0.9) + matrix(rnorm(60, 0, 0.7), 20)), 1), 5)
    y[1, ] <- c(3, 2, 5)
    consensus_labels(oracle_fit(cbind(4, y) ~ 1))$estimate -
      consensus_labels(oracle_fit(y ~ 1))$estimate
  })
  expect_lt(sqrt(mean(moved^2)), 0.05)
  expect_lt(max(abs(moved[1, ])), 0.25)
})

# Three oracles read each item five times. An oracle's repeats share an error of sd 0.5.
replicated <- function(n) {
  truth <- rnorm(n, sd = 2)
  long <- expand.grid(id = seq_len(n), by = 1:3, again = 1:5)
  long$y <- truth[long$id] + rnorm(3 * n, sd = 0.5) + rnorm(15 * n, sd = 0.3)
  list(truth = truth, long = long, fit = oracle_fit(y ~ 1, long, item = "id", oracle = "by"))
}

test_that("five repeats each do not count as five oracles", {
  set.seed(4)
  held <- replicate(4, with(replicated(300), {
    found <- consensus_labels(fit)
    found$low < truth & truth < found$high
  }))
  expect_equal(mean(held), 0.95, tolerance = 0.03)
  study <- replicated(300)
  found <- consensus_labels(study$fit)
  expect_equal(mean(found$se), sqrt((0.5^2 + 0.3^2 / 5) / 3), tolerance = 0.08)
  expect_equal(oracle_quality(study$fit)$sd, rep(sqrt(0.5^2 + 0.3^2), 3), tolerance = 0.08)
})

test_that("simulated repeats share their error", {
  set.seed(5)
  study <- replicated(200)
  drawn <- array(simulate(study$fit, gross_errors = FALSE)[[1]], c(200, 3, 5))
  expect_equal(sd(drawn[, , 1] - drawn[, , 2]), 0.3 * sqrt(2), tolerance = 0.1)
  expect_equal(sd(drawn[, 1, ] - drawn[, 2, ]), sqrt(2 * (0.5^2 + 0.3^2)), tolerance = 0.12)
})

test_that("the interval of an oracle's sd rests on its items, and not on its repeats", {
  set.seed(6)
  sd <- sqrt(0.5^2 + 0.3^2)
  held <- replicate(25, with(oracle_quality(replicated(25)$fit), sd_low < sd & sd < sd_high))
  expect_gt(mean(held), 0.9)
})

test_that("repeats that share no error converge", {
  set.seed(21)
  data <- expand.grid(item = 1:50, oracle = 1:3, run = 1:3)
  sds <- replicate(8, {
    data$y <- 3 * rnorm(50)[data$item] + rnorm(450)
    fit <- quietly(oracle_fit(y ~ 1, data, item = "item", oracle = "oracle"))
    expect_true(fit$converged)
    mean(oracle_quality(fit)$sd)
  })
  expect_equal(mean(sds), 1, tolerance = 0.08)
})
