test_that("the factor has the chi-square limits of a variance, and rows count by their share", {
  ten <- rep(2, 10)
  expect_equal(error_factor(ten, ten, ten), c(2, 20 / qchisq(c(0.975, 0.025), 10)))
  expect_equal(error_factor(c(1, 3, NA), c(1, 1, 1), c(3, 1, 9))[1], 3)
  expect_equal(pool_shares(cbind(c(0, 10)), cbind(c(1, 2, 4, 9))), c(5, 3) / 8)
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
