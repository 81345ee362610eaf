test_that("samples far above their blanks keep their values, however much noisier they are", {
  set.seed(1)
  for (oracles in 2:3) {
    runs <- replicate(8, {
      truth <- rbinom(120, 1, 0.4) * rlnorm(120, 2)
      size <- 120 * oracles
      labels <- matrix(truth * exp(rnorm(size, sd = 0.1)) + rnorm(size, sd = 0.05), 120)
      fit <- quietly(oracle_fit(labels ~ 1))
      found <- consensus_labels(fit)
      c(
        mean(abs(found$estimate - truth)) / mean(abs(rowMeans(labels) - truth)),
        mean(label_errors(fit)$flagged), mean(found$low <= truth & truth <= found$high)
      )
    })
    expect_lt(mean(runs[1, ]), 1.2)
    expect_lt(mean(runs[2, ]), 0.05)
    expect_gt(mean(runs[3, ]), 0.85)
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

test_that("gross errors that meet on an item do not pass for the noise of its level", {
  set.seed(2)
  truth <- rnorm(400)
  y <- truth + matrix(rnorm(1200, sd = 0.4), 400)
  fit <- oracle_fit(replace(y, sample(1200, 240), rnorm(240, sd = 30)) ~ 1)
  expect_equal(oracle_quality(fit)$sd, rep(0.4, 3), tolerance = 0.15)
  expect_equal(oracle_quality(fit)$error_rate, rep(0.2, 3), tolerance = 0.15)
})

test_that("counts have Poisson's noise, and a zero that moves a little moves no other item", {
  set.seed(3)
  runs <- replicate(12, {
    y <- matrix(rpois(300, rlnorm(100, 0.5, 1)), 100)
    found <- consensus_labels(oracle_fit(y ~ 1))
    large <- rowMeans(y) > 5
    apart <- sum(abs(found$estimate - rowMeans(y))[large]) / sum(rowMeans(y)[large])
    wider <- mean(log(found$se / sqrt(rowMeans(y) / 3))[large])
    y[which(y == 0)[1]] <- 0.001
    moved <- (consensus_labels(oracle_fit(y ~ 1))$estimate - found$estimate) / found$se
    c(apart, wider, max(abs(moved[rowSums(y == 0.001) == 0])))
  })
  expect_lt(median(runs[1, ]), 0.02)
  expect_lt(abs(mean(runs[2, ])), 0.4)
  expect_lt(median(runs[3, ]), 0.2)
})

test_that("samples near a detection limit keep their values beside large ones", {
  set.seed(1)
  truth <- c(0.2, 0.4, 1, 2, 5, 10, 50, 200)
  y <- pmax(truth * exp(matrix(rnorm(96, 0, 0.05), 8)) + rnorm(96, 0, 0.15), 0.5)
  found <- consensus_labels(oracle_fit(y ~ 1, range = c(0.5, Inf)))
  expect_lt(max(abs(found$estimate / rowMeans(y) - 1)), 0.02)
  noise <- sqrt((0.05 * truth)^2 + 0.15^2)
  expect_lt(max(abs(log(found$se / (noise / sqrt(12))))[-(1:2)]), 0.5)
  expect_lt(found$high[2], max(y[2, ]))
})

test_that("a scale's spread does not vanish as a spike nears half of the labels", {
  rest <- c(1e-3 * 1:10, qexp(ppoints(90)))
  spreads <- vapply(60:140, function(zeros) scale_spread(c(numeric(zeros), rest)), 0)
  expect_gt(min(spreads), 0.14)
  expect_equal(scale_spread(c(rest, rep(999, 80))), label_spread(c(rest, rep(999, 80))))
})

test_that("two markers' rounding does not pass for noise that follows the level", {
  set.seed(13)
  for (top in c(5, 7)) {
    for (harsh in c(0, 1)) {
      truth <- rnorm(1500, (top + 1) / 2, top / 4)
      marks <- pmin(pmax(round(cbind(truth, truth - harsh) + rnorm(3000, sd = 0.3)), 1), top)
      fit <- oracle_fit(marks ~ 1, range = c(1, top))
      expect_equal(mean(oracle_quality(fit)$sd), sqrt(0.3^2 + 1 / 12), tolerance = 0.2)
      expect_equal(sigma(fit), top / 4, tolerance = 0.15)
    }
  }
})

test_that("the largest of skewed items are not drawn down to a quieter level", {
  set.seed(14)
  errors <- replicate(10, {
    truth <- rlnorm(100, 4, 1.3)
    y <- truth * matrix(rlnorm(200, -0.06, 0.35), 100)
    found <- consensus_labels(quietly(oracle_fit(y ~ 1)))
    top <- rank(rowMeans(y)) > 95
    c(sum(found$posterior[top]) / sum(truth[top]), sum(found$estimate[top]) / sum(y[top, ] / 2))
  })
  expect_gt(min(errors[1, ]), 0.5)
  expect_equal(mean(errors[2, ]), 1, tolerance = 0.1)
})
