for (method in robust_methods) {
  test_that(paste(method, "recovers the truth, whatever the units and order"), {
    set.seed(1)
    toy <- toy_problem(150, p = 4)
    seed <- .Random.seed
    fit <- robust_lm(toy$x, toy$y, method = method)
    expect_identical(.Random.seed, seed)
    expect_true(fit$converged)
    expect_lt(max(abs(coef(fit) - c(0, toy$theta))), 0.15)
    expect_equal(sigma(fit), 0.5, tolerance = 0.2)
    expect_gt(mean(label_errors(fit)$flagged == toy$gross), 0.9)

    units <- c(1e-8, 1, 1e8, -2)
    scaled <- robust_lm(toy$x %*% diag(units), 1e3 * toy$y + 1e9, method = method)
    expect_equal(coef(scaled)[-1] * units / 1e3, coef(fit)[-1], tolerance = 1e-4)
    order <- sample(150)
    shuffled <- robust_lm(toy$x[order, ], toy$y[order], method = method)
    expect_equal(coef(shuffled), coef(fit), tolerance = 1e-4)
  })

  test_that(paste(method, "copes with exact, constant and tied labels"), {
    x <- 1:12
    exact <- robust_lm(x, 3 * x, method = method)
    expect_equal(unname(coef(exact)), c(0, 3))
    expect_false(any(label_errors(exact)$flagged))
    expect_equal(unname(coef(robust_lm(x, rep(7, 12), method = method))), c(7, 0))
    set.seed(2)
    scores <- sample(5, 600, TRUE, c(6, 1, 1, 1, 1))
    tied <- robust_lm(rnorm(600), scores, method = method)
    expect_gt(sigma(tied), 0.5)
    expect_lt(mean(label_errors(tied)$flagged[scores > 1]), 0.6)
  })
}

test_that("on clean data the mixture is least squares", {
  set.seed(3)
  data <- mixed_data(300)
  w <- runif(300, 0.5, 2)
  data$y <- 2 * data$a + rnorm(300) / sqrt(w)
  fit <- robust_lm(y ~ ., data, weights = w)
  plain <- lm(y ~ ., data, weights = w)
  expect_equal(coef(fit), coef(plain), tolerance = 2e-3)
  expect_equal(sigma(fit), sigma(plain), tolerance = 2e-3)
  expect_equal(c(logLik(fit)), c(logLik(plain)), tolerance = 1e-3)
  expect_equal(sqrt(diag(vcov(fit))), sqrt(diag(vcov(plain))), tolerance = 0.15)
})

test_that("settings and sizes are checked", {
  set.seed(4)
  toy <- toy_problem(60)
  expect_refusal(robust_lm(toy$x[1:8, ], toy$y[1:8]), "`components`")
  expect_refusal(robust_lm(toy$x, toy$y, lambda = 1), "`lambda` applies only")
  expect_refusal(robust_lm(toy$x, toy$y, method = "l1", noise_sd = 0), "noise_sd")
  expect_refusal(robust_lm(toy$x, toy$y, maxiter = 1), "`maxiter`")
  expect_refusal(robust_lm(toy$x, cbind(toy$y, toy$y)), "oracle_lm")
  expect_refusal(robust_lm(quality ~ 0, redwine), "no coefficient")
  expect_caution(fit <- robust_lm(toy$x, toy$y, max_iter = 1, tol = 1e-12), "converge")
  expect_true(all(is.na(coef(summary(fit))[, 4])))
})
