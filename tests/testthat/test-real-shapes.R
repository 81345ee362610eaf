# Skewed values of a line in `u`, read by three unequal oracles whose noise grows with the value.
skewed_panel <- function(n = 150) {
  data <- data.frame(u = rnorm(n))
  data$truth <- 3 * data$u + rlnorm(n, 2, 0.8)
  data$y <- data$truth + (1 + abs(data$truth) / 10) * sapply(c(0.3, 0.5, 1), rnorm, n = n, mean = 0)
  data
}

test_that("two humps leave the effect of a group that of lm()", {
  set.seed(1)
  g <- gl(2, 100)
  y <- ifelse(runif(200) < c(0.1, 0.4)[g], 80, 20) + rnorm(200, 0, 5)
  y <- y + matrix(rnorm(600, 0, 5), 200)
  ours <- coef(summary(oracle_fit(y ~ g)))
  plain <- coef(summary(lm(rowMeans(y) ~ g)))
  expect_equal(ours[, 1], plain[, 1], tolerance = 0.01)
  expect_equal(ours[2, 2], plain[2, 2], tolerance = 0.05)
})

test_that("losses have the mean of the same figures as gains", {
  set.seed(1)
  y <- rlnorm(200, 4, 1) * (1 + matrix(rnorm(600, 0, 0.2), 200))
  expect_equal(coef(oracle_fit(y ~ 1))[[1]], mean(y), tolerance = 0.005)
  expect_equal(coef(oracle_fit(-y ~ 1))[[1]], -mean(y), tolerance = 0.005)
})

test_that("sensors may have other units than the truth", {
  set.seed(1)
  data <- data.frame(rh = runif(1000, 30, 90))
  truth <- rlnorm(1000, 2.5, 0.5)
  data$known <- replace(truth, -(1:200), NA)
  sensors <- truth + 0.2 * data$rh + matrix(rnorm(2000), 1000)
  errors <- vapply(c(1, 100, 1000), function(unit) {
    fit <- oracle_fit(I(unit * sensors) ~ rh, data, truth = "known")
    sd((consensus_labels(fit)$estimate - truth)[-(1:200)])
  }, 0)
  expect_lt(errors[1], 0.8)
  expect_equal(errors[-1], errors[c(1, 1)], tolerance = 1e-3)
})

test_that("the coefficients are weighted least squares of the items' estimates", {
  set.seed(2)
  data <- skewed_panel()
  data$y[1:8] <- 500
  fit <- quietly(oracle_fit(y ~ u, data))
  estimate <- consensus_labels(fit)$estimate
  expect_equal(coef(fit), coef(lm(estimate ~ u, data, weights = fit$latent$weight)))
  # An item's weight follows from who labelled it, and not from its value.
  expect_lt(diff(range(log(fit$latent$weight[-(1:8)]))), 0.05)
})

test_that("a line follows the labels' units, origin and sign, in any order of rows and oracles", {
  set.seed(3)
  data <- skewed_panel()
  fit <- oracle_fit(y ~ u, data)
  for (unit in c(1e-3, -50)) {
    moved <- oracle_fit(I(1000 + unit * y[, 3:1]) ~ u, data[150:1, ])
    expect_equal((coef(moved) - c(1000, 0)) / unit, coef(fit), tolerance = 1e-3)
    expect_equal(vcov(moved) / unit^2, vcov(fit), tolerance = 1e-2)
    expect_equal(
      (rev(consensus_labels(moved)$estimate) - 1000) / unit, consensus_labels(fit)$estimate,
      tolerance = 1e-3
    )
  }
})

test_that("far items count in full in a line, a process and a learner", {
  set.seed(4)
  data <- data.frame(u = runif(200))
  truth <- data$u + rnorm(200, sd = 0.5) + 10 * (1:200 %% 12 == 0)
  noise <- matrix(rnorm(600, sd = 0.3), 200)
  data$y <- truth + noise - mean(noise)
  line <- function(x, y, weights) {
    coef <- lm.wfit(cbind(1, x), y, weights)$coefficients
    function(x) drop(cbind(1, x) %*% coef)
  }
  for (learner in list("linear", "gp", line)) {
    fit <- oracle_fit(y ~ u, data, learner = learner)
    # The far items add 0.8. A process also averages in a log-like scale, which gives them less.
    expect_lt(abs(mean(fitted(fit)) - mean(truth)), if (identical(learner, "gp")) 0.12 else 0.02)
    expect_false(any(label_errors(fit)$flagged))
  }
})

test_that("an end that is only inferred leaves the coefficients in the labels' units", {
  set.seed(5)
  u <- rnorm(300)
  y <- pmax(2 * u + rnorm(300) + matrix(rnorm(900, sd = 0.4), 300), 0)
  fit <- oracle_fit(y ~ u)
  expect_output(print(fit), "lower end 0")
  expect_equal(coef(fit), coef(lm(rowMeans(y) ~ u)), tolerance = 0.02)
  expect_equal(coef(oracle_fit(y ~ u, range = c(0, Inf)))[[2]], 2, tolerance = 0.1)
})

test_that("a spike within a long tail is no end", {
  tail <- c(rep(0:6, c(70, 70, 50, 30, 20, 15, 10)), 7:11, rep(12, 3), 14:20, 26)
  expect_identical(low_spike(-tail, 1, 10.5), -Inf)
  expect_identical(low_spike(-c(tail[tail <= 12], rep(12, 30), 500), 1, 10.5), -12)
})
