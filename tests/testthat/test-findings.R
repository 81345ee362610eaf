marked <- function(bias = 0, sd = 0.6) {
  truth <- rnorm(300, 3)
  y <- mapply(function(b, s) rnorm(300, truth + b, s), rep_len(bias, 6), rep_len(sd, 6))
  `colnames<-`(pmin(pmax(round(y), 1), 5), letters[1:6])
}

test_that("a print names the oracles that differ, and none among equals", {
  set.seed(1)
  equals <- replicate(20, capture_output(print(oracle_fit(marked() ~ 1, range = c(1, 5)))))
  # Offsets and sds are each tested at 5%.
  expect_gte(mean(grepl("No oracle clearly differs", equals)), 0.8)
  y <- marked(c(-1, 0, 0, 0, 0, 0), c(0.6, 1.5, 0.6, 0.6, 0.6, 0.6))
  y[, "c"] <- sample(5, 300, TRUE)
  y[, "d"] <- 6 - y[, "d"]
  shown <- capture_output(print(oracle_fit(y ~ 1, range = c(1, 5))))
  for (line in c("Lower than the rest: a.", "Noisier: b.", "items: c.", "backwards: d.")) {
    expect_match(shown, line, fixed = TRUE)
  }
})

test_that("errors and offsets on a scale with ends are in the labels' units", {
  set.seed(2)
  found <- replicate(7, {
    y <- marked(c(-1, 0, 0, 0, 0, 0), c(0.6, 8, 0.6, 0.6, 0.6, 0.6))
    quality <- oracle_quality(oracle_fit(y ~ 1, range = c(1, 5)))
    c(max(quality$error), (quality$offset[1L] - quality$offset[3L]) / mean(y[, 1L] - y[, 3L]))
  })
  expect_lt(max(found[1L, ]), 2.5)
  expect_equal(median(found[2L, ]), 1, tolerance = 0.15)
})

test_that("the plots of offsets and items draw, or say what they need", {
  set.seed(3)
  pdf(NULL)
  on.exit(dev.off())
  y <- marked(c(-1, 0))
  for (fit in list(oracle_fit(y ~ 1), oracle_fit(y > 3 ~ 1))) {
    expect_silent(plot(fit, 5:6, cut = 0.5))
  }
  expect_error(plot(oracle_lm(marked() ~ 1), 5), "needs `bias`")
  expect_match(own_sentence(c(-1, -2, 0)), "On 3 items you score 1 lower")
})

test_that("of many oracles, a generous one stands out even if it hardly follows the items", {
  set.seed(31)
  y <- rnorm(80) + matrix(rnorm(80 * 35, sd = 0.5), 80)
  y[, 35] <- rnorm(80, 2, 0.5)
  fit <- oracle_fit(y ~ 1)
  expect_output(print(fit), "Higher than the rest: oracle35")
  expect_plot(plot(fit, 5))
})

test_that("an item whose only label is a gross error does not widen the items' spread", {
  set.seed(32)
  y <- rnorm(120, 20, 3) + matrix(rnorm(360), 120)
  y[1:4, ] <- cbind(rep(250, 4), NA, NA)
  shown <- capture_output(print(quietly(oracle_fit(y ~ 1))))
  spread <- as.numeric(sub(".*with\\s+sd\\s+([0-9.]+),.*", "\\1", shown))
  expect_gte(spread, 2)
  expect_lt(spread, 4)
})

test_that("the other items do not jump as an item's only label becomes a gross error", {
  set.seed(33)
  y <- rnorm(15) + matrix(rnorm(60, 0, 0.7), 15)
  y[c(2, 20, 38)] <- 15
  path <- vapply(seq(2, 7, by = 0.1), function(label) {
    fit <- quietly(oracle_fit(rbind(y, c(label, NA, NA, NA)) ~ 1))
    c(consensus_share(fit), fit$latent$sound[16])
  }, numeric(2))
  expect_gt(path[2, 1], 0.5)
  expect_lt(path[2, ncol(path)], 0.5)
  expect_lt(max(abs(diff(path[1, ]))), 0.035)
})
