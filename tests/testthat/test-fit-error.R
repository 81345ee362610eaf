test_that("a line's held-out error is that of refitting without each row", {
  set.seed(1)
  d <- data.frame(x = rnorm(60), z = rnorm(60))
  d$y <- d$x + rnorm(60)
  left_out <- sapply(1:60, function(i) d$y[i] - predict(lm(y ~ x + z, d[-i, ]), d[i, ]))
  for (fit in list(robust_lm(y ~ x + z, d), oracle_fit(y ~ x + z, d))) {
    error <- glance(fit)
    expect_equal(error$rmse, sqrt(mean(left_out^2)), tolerance = 0.02)
    expect_true(error$rmse_low < error$rmse && error$rmse < error$rmse_high)
    expect_output(print(summary(fit)), "Held-out RMSE on new rows")
  }
  d$y[1] <- 999
  expect_equal(glance(robust_lm(y ~ x + z, d))$rmse, sqrt(mean(left_out[-1]^2)), tolerance = 0.03)
})

test_that("every kind of fit states an error near that on new rows", {
  set.seed(2)
  x <- matrix(rnorm(1150 * 4), 1150)
  y <- sin(x[, 1]) + x[, 2] + rnorm(1150, sd = 0.5)
  line <- function(x, y, weights) {
    coef <- lm.wfit(cbind(1, x), y, weights)$coefficients
    function(x) drop(cbind(1, x) %*% coef)
  }
  own <- 1:150
  panel <- y[own] + matrix(rnorm(300, sd = 0.5), 150)
  fits <- list(
    robust_lm(x[own, ], y[own], components = "auto"), oracle_fit(x[own, ], panel),
    oracle_fit(x[own, ], y[own], learner = "gp"), oracle_fit(x[own, ], y[own], learner = line),
    active_lm(pool = x, ask = function(rows) y[rows], budget = 150)
  )
  for (fit in fits) {
    expect_equal(glance(fit)$rmse, rmse(predict(fit, x[-own, ]), y[-own]), tolerance = 0.2)
  }
})

test_that("the history is what each round knew, and the forecast falls as a mean's at most", {
  set.seed(3)
  pool <- data.frame(a = runif(300), b = runif(300))
  run <- function(budget) active_fit(~., pool, function(i) sin(4 * pool$a[i]) * pool$b[i], budget)
  fit <- run(60)
  expect_equal(fit$history[1:2, ], run(40)$history)
  expect_equal(glance(fit)$rmse, fit$history$error[3])
  expect_lt(fit$easier, 1)
  # A label in doubt counts for less than one.
  worth <- sum(typical_variance(fit) / item_variances(fit))
  expect_gte(min(with(fit$forecast, error / error[1] * sqrt(1 + (labels - 60) / worth))), 1 - 1e-9)
})

test_that("a mean square has the chi-square limits of a variance, and rows count by their weight", {
  expect_equal(mean_square(rep(2, 10), rep(2, 10)), c(2, 20 / qchisq(c(0.975, 0.025), 10)))
  expect_equal(mean_square(c(1, 9, 1, NA), c(2, 1, 1, 9))[1], 3)
})

test_that("the loop knows its error on labels that are mostly tied", {
  for (case in list(c(seed = 4, batch = 10), c(seed = 7, batch = 25))) {
    set.seed(case[["seed"]])
    pool <- data.frame(x = rnorm(300), z = runif(300))
    y <- pmin(round(sin(2 * pool$x) + rnorm(300, 0, 0.3) + 5.5), 5)
    fit <- quietly(active_fit(
      ~ x + z, pool, function(rows) y[rows], 100, case[["batch"]],
      target_error = 0.1, progress = FALSE
    ))
    real <- sqrt(mean((predict(fit, pool) - y)^2))
    band <- utils::tail(fit$history, 1)
    expect_identical(fit$stopped, "budget")
    expect_true(band$low < real && real < band$high && band$high < 1)
  }
})

test_that("labels that are all alike do not meet a target", {
  pool <- data.frame(x = sin(1:100))
  fit <- quietly(active_fit(~x, pool, function(rows) 0 * rows + 5, 60, target_error = 0.1))
  expect_identical(fit$stopped, "budget")
  expect_true(all(is.na(fit$history$error)))
  expect_output(print(fit))
})

test_that("with known values, the error is that in the truth", {
  skip_on_cran()
  set.seed(4)
  learners <- rep(c("linear", "gp"), c(70, 8))
  errors <- sapply(learners, function(learner) {
    d <- data.frame(x = rnorm(300))
    truth <- d$x + rnorm(300)
    d$y <- 2 + truth / 2 + rnorm(300, sd = 0.2) + matrix(rnorm(600, sd = 0.3), 300)
    d$known <- replace(truth, -(1:150), NA)
    fit <- oracle_fit(y ~ x, d, truth = "known", learner = learner)
    expect_lt(rmse(fitted(fit), d$x), 0.3)
    unlist(glance(fit)[c("rmse", "rmse_low", "rmse_high")])
  })
  covered <- errors["rmse_low", ] < 1 & 1 < errors["rmse_high", ]
  expect_gt(mean(covered), 0.85)
  expect_gte(min(tapply(covered, learners, mean)), 0.7)
  expect_lt(max(abs(tapply(errors["rmse", ], learners, mean) - 1)), 0.08)
  expect_lt(max(tapply(errors["rmse_high", ], learners, mean)), 1.3)
})

test_that("a curve that was tuned on few labels does not flatter itself", {
  skip_on_cran()
  set.seed(5)
  ratios <- replicate(25, {
    x <- matrix(rnorm(425 * 8), 425)
    y <- x[, 1] + rnorm(425)
    fit <- quietly(oracle_fit(x[1:25, ], y[1:25], learner = "gp"))
    glance(fit)$rmse / rmse(predict(fit, x[-(1:25), ]), y[-(1:25)])
  })
  expect_equal(mean(ratios), 1, tolerance = 0.1)
})
