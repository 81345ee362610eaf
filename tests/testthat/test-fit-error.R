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
  expect_gte(min(with(fit$forecast, error / error[1] * sqrt(labels / 60))), 1 - 1e-9)
})
