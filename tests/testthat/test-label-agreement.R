test_that("samples far above their blanks keep their values, however much noisier they are", {
  set.seed(1)
  for (oracles in 2:3) {
    for (run in 1:3) {
      truth <- rbinom(120, 1, 0.4) * rlnorm(120, 2)
      size <- 120 * oracles
      labels <- matrix(truth * exp(rnorm(size, sd = 0.1)) + rnorm(size, sd = 0.05), 120)
      fit <- quietly(oracle_fit(labels ~ 1))
      found <- consensus_labels(fit)
      expect_lt(mean(abs(found$estimate - truth)) / mean(abs(rowMeans(labels) - truth)), 1.2)
      expect_lt(mean(label_errors(fit)$flagged), 0.05)
      expect_gt(mean(found$low <= truth & truth <= found$high), 0.85)
    }
  }
})

test_that("a new sample is scored as the fit's own were, and the best are not scaled up", {
  set.seed(4)
  truth <- rbinom(120, 1, 0.4) * rlnorm(120, 2)
  data <- data.frame(x = rnorm(120))
  data[c("a", "b")] <- truth * exp(rnorm(240, sd = 0.1)) + matrix(rnorm(240, sd = 0.05), 120)
  fit <- quietly(oracle_fit(cbind(a, b) ~ 1, data))
  found <- consensus_labels(fit, newdata = data.frame(a = 60, b = 70))
  expect_equal(found$estimate, 65, tolerance = 0.1)
  data[c("a", "b")] <- rlnorm(120) * exp(matrix(rnorm(240, sd = 0.1), 120))
  best <- best_rows(oracle_fit(cbind(a, b) ~ x, data), "highest")
  expect_equal(best$estimate, best$label, tolerance = 0.05)
})

test_that("gross errors that meet on an item by chance are not taken to agree", {
  set.seed(2)
  labels <- list(item = rep(1:2000, each = 2), overlap = TRUE)
  value <- ifelse(runif(4000) < 0.1, rnorm(4000, 30, 5), rnorm(4000))
  expect_gt(sum(rowsum(0 + (value > 10), labels$item) == 2), 10)
  expect_lt(agreeing_labels(value, labels)$chance, 0.05)
  value[1:600] <- rnorm(600, 30, 5)
  expect_gt(with(agreeing_labels(value, labels), chance * mean(middle[1:600])), 0.8)
})

test_that("a scale's spread does not vanish as a pile nears half of the labels", {
  set.seed(3)
  rest <- c(1e-3 * 1:10, rexp(90))
  spreads <- vapply(60:140, function(zeros) scale_spread(c(numeric(zeros), rest)), 0)
  expect_gt(min(spreads), 0.15)
  expect_equal(scale_spread(c(rest, rep(999, 80))), label_spread(c(rest, rep(999, 80))))
})
