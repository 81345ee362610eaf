test_that("estimates, posteriors and predictions on logs all average to the mean label", {
  set.seed(1)
  y <- exp(rnorm(2000, 2, 0.8) + matrix(rnorm(4000, 0, 0.6), 2000))
  fit <- oracle_fit(y ~ 1)
  found <- consensus_labels(fit)
  means <- c(mean(found$estimate), mean(found$posterior), predict(fit)[[1]])
  expect_equal(means, rep(mean(y), 3), tolerance = 0.02)
  limits <- predict(fit, interval = "prediction")[1, ]
  expect_equal(unname(limits[2:3]), qlnorm(c(0.025, 0.975), 2 + 0.18, 0.8), tolerance = 0.08)
})

test_that("logs are weighed within a range and with zeros, and keep the mean label", {
  set.seed(2)
  reading <- exp(rnorm(500, 2.3, 1.2) + matrix(rnorm(1500, 0, 0.4), 500))
  y <- pmin(round(reading), 100)
  fit <- oracle_fit(y ~ 1, range = c(0, 100))
  found <- consensus_labels(fit)
  expect_true(any(y == 0) && any(y == 100))
  expect_identical(fit$scale$transform, "log")
  expect_equal(mean(found$estimate), mean(y), tolerance = 0.02)
  expect_true(all(found$low >= 0 & found$high <= 100 + 1e-9))
})

test_that("ratings on a few points are not taken for logs", {
  set.seed(3)
  for (run in 1:10) {
    y <- pmin(pmax(round(rnorm(100, runif(1, 2, 4)) + matrix(rnorm(400, 0, 0.6), 100)), 1), 5)
    expect_identical(oracle_fit(y ~ 1, range = c(1, 5))$scale$transform, "none")
  }
})

test_that("the consensus does not jump where the likelier scale changes", {
  set.seed(4)
  truth <- rlnorm(25, 3, 0.5)
  error <- matrix(rnorm(50, 0, 0.12), 25)
  powers <- seq(0, 2, by = 0.02)
  fits <- lapply(powers, function(power) {
    y <- truth + 20 * (truth / 20)^power * error
    oracle_fit(y ~ 1)
  })
  logged <- vapply(fits, function(fit) fit$scale$transform == "log", NA)
  at <- which(diff(logged) != 0)
  expect_length(at, 1)
  sides <- lapply(fits[at + 0:1], consensus_labels, cut = 20)
  expect_lt(max(abs(sides[[1]]$estimate - sides[[2]]$estimate) / sides[[1]]$se), 0.15)
  expect_lt(max(abs(log(sides[[1]]$se / sides[[2]]$se))), 0.1)
  expect_lt(max(abs(sides[[1]]$high - sides[[2]]$high) / sides[[1]]$se), 0.3)
  expect_lt(max(abs(sides[[1]]$p_above - sides[[2]]$p_above)), 0.03)

  fit <- fits[[at]]
  expect_output(print(fit), "of its weight to a fit on logs")
  scored <- consensus_labels(fit, newdata = fit$y)
  expect_equal(scored[c("estimate", "high")], sides[[1]][c("estimate", "high")], tolerance = 1e-3)
  negative <- consensus_labels(fit, newdata = rbind(c(-1, -2), c(20, 21)))
  expect_true(all(is.finite(negative$high)))
  expect_lt(consensus_labels(fit, newdata = rbind(c(-1, -2)))$estimate, 0)
})

test_that("an end that was only inferred does not hold an item that is marked beyond it", {
  set.seed(1)
  y <- pmax(round(rnorm(100, 3.6, 0.6) + matrix(rnorm(300, 0, 0.4), 100)), 3)
  new <- consensus_labels(oracle_fit(y ~ 1), newdata = matrix(1, 1, 3), cut = 2.5)
  within <- consensus_labels(oracle_fit(rbind(y, y, y, 1) ~ 1), cut = 2.5)[301, ]
  for (found in list(new, within)) {
    expect_equal(found$estimate, 1, tolerance = 0.2)
    expect_lt(found$low, 1)
    expect_lt(found$p_above, 0.05)
  }
})
