test_that("rows that an export has repeated count once", {
  set.seed(1)
  long <- data.frame(id = 1:60, by = rep(1:3, each = 60))
  reading <- rnorm(60)[long$id] + rnorm(180, sd = 0.5)
  for (y in list(reading, round(reading), reading > 0)) {
    long$y <- y
    fit <- function(rows) oracle_fit(y ~ 1, long[rows, ], item = "id", oracle = "by")
    expect_caution(repeated <- fit(c(1:60, 1:120, 1:180)), "count once: 180")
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
