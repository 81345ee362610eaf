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
  expect_refusal(robust_lm(toy$x, cbind(toy$y, toy$y)), "oracle_fit")
  expect_refusal(robust_lm(quality ~ 0, redwine), "no coefficient")
  expect_caution(robust_lm(toy$x, toy$y, method = "l1", max_iter = 1, tol = 1e-12), "converge")
})

test_that("leverage and influence are lm()'s on clean labels, and ignore a gross error", {
  set.seed(21)
  data <- mixed_data(200)
  data$w <- runif(200, 0.5, 2)
  data$y <- with(data, 2 * a + runif(200, -1, 1) / sqrt(w))
  data$a[3] <- NA
  peer <- lm(y ~ a + g, data, weights = w, na.action = na.exclude)
  for (f in c(robust_lm, oracle_lm)) {
    fit <- f(y ~ a + g, data, weights = w, na.action = na.exclude)
    for (measure in c(hatvalues, rstandard, cooks.distance)) {
      expect_equal(unname(measure(fit)), unname(measure(peer)), tolerance = 1e-3)
    }
  }
  data$y[1] <- 99
  fit <- robust_lm(y ~ a + g, data)
  expect_gt(rstandard(fit)[[1]], 50)
  expect_lt(cooks.distance(fit)[[1]], 1e-6)
})

test_that("the number of components is chosen through gross errors", {
  set.seed(23)
  factors <- matrix(rnorm(320), 80) %*% diag(4:1)
  x <- factors %*% matrix(rnorm(240), 4) + matrix(rnorm(4800, sd = 0.1), 80)
  y <- replace(factors[, 4] + rnorm(80, sd = 0.3), 1:8, 50)
  fit <- robust_lm(x, y, components = "auto")
  expect_true(fit$rank %in% 5:10)
  expect_lt(sd(fitted(fit) - factors[, 4]), 0.15)
})

test_that("64-bit integers are numbers", {
  skip_if_not_installed("bit64")
  data <- data.frame(x = 1:30, y = 1:30 + rep(-1:1, 10))
  wide <- data.frame(lapply(data, bit64::as.integer64))
  fit <- robust_lm(y ~ x, wide)
  expect_equal(coef(fit), coef(robust_lm(y ~ x, data)))
  expect_equal(predict(fit, wide), fitted(fit))
  expect_equal(unname(coef(robust_lm(wide$x, wide$y))), unname(coef(fit)))
  expect_identical(select_rows(wide, 4), select_rows(data, 4))
})
