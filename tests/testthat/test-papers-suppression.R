test_that("the l1 solution meets the optimality conditions of eq. 9", {
  set.seed(1)
  toy <- toy_problem(80, 0.15, p = 4)
  # One error holds most of the residuals' length, so that even the largest lambda finds it.
  toy$y[1] <- toy$y[1] + 300
  away <- function(v) qr.resid(qr(cbind(1, toy$x)), v)
  for (lambda in c(0.12, 0.2, 0.5)) {
    v <- robust_lm(toy$x, toy$y, method = "l1", lambda = lambda, tol = 1e-12)$outliers
    gradient <- away(toy$y - v) / sqrt(sum(away(toy$y - v)^2))
    expect_gt(sum(v != 0), 0)
    expect_equal(gradient[v != 0], lambda * sign(v[v != 0]), tolerance = 1e-6)
    expect_lte(max(abs(gradient)), lambda * (1 + 1e-6))
  }
})

test_that("a small penalty reaches the least absolute deviations objective", {
  skip_if_not_installed("quantreg")
  set.seed(2)
  toy <- toy_problem()
  wine <- list(x = as.matrix(redwine[1:11]), y = redwine$quality)
  for (case in list(toy, wine)) {
    v <- robust_lm(case$x, case$y, method = "l1", lambda = 1e-3)$outliers
    peer <- suppressWarnings(quantreg::rq(case$y ~ case$x))
    expect_equal(sum(abs(v)), sum(abs(residuals(peer))), tolerance = 1e-8)
    expect_lt(max(abs(qr.resid(qr(cbind(1, case$x)), case$y - v))), 1e-8)
  }
})

test_that("eq. 18, 11 and 12 follow the given settings", {
  set.seed(3)
  toy <- toy_problem(100, 0.1, p = 3)
  fit <- robust_lm(
    toy$x, toy$y,
    method = "l1", noise_sd = 0.5, error_rate = 0.1, error_mean = 3, error_sd = 30
  )
  expect_equal(fit$settings[["lambda"]], 0.5 / (0.1 * sqrt(100 * 909)))
  v <- fit$outliers * (abs(fit$outliers) > 2 * 0.5)
  eq12 <- lm(toy$y - v ~ toy$x, weights = ifelse(v == 0, 1, 0.5))
  expect_equal(unname(coef(fit)), unname(coef(eq12)))
  expect_equal(label_errors(fit)$flagged, v != 0)
  none <- robust_lm(toy$x, toy$y, method = "l1", error_rate = 0)
  expect_equal(unname(coef(none)), unname(coef(lm(toy$y ~ toy$x))))
})

test_that("screening uses eq. 15 and survives 60% wrong labels", {
  set.seed(4)
  toy <- toy_problem(800, 0.6)
  fit <- robust_lm(toy$x, toy$y, method = "screened", intercept = FALSE)
  clean <- lm.fit(toy$x[!toy$gross, ], toy$y[!toy$gross])$coefficients
  expect_lt(sqrt(sum((coef(fit) - clean)^2)), 0.2)
  given <- update(
    fit,
    noise_sd = 0.5, error_rate = 0.6, error_sd = 30, error_mean = 0, target_rate = 0.2
  )
  expect_equal(given$settings[["threshold"]], screening_threshold(0.6, 0.2, 0.5, 30))
  expect_equal(update(fit, threshold = 4)$settings[["threshold"]], 4)
  expect_caution(update(fit, method = "l1"), "eq. 10")
})

test_that("uspacor at a given penalty is Huber regression", {
  set.seed(5)
  toy <- toy_problem(60, p = 3)
  v <- robust_lm(toy$x, toy$y, method = "uspacor", lambda = 1.5)$outliers
  gradient <- 2 * qr.resid(qr(cbind(1, toy$x)), toy$y - v)
  expect_equal(gradient[v != 0], 1.5 * sign(v[v != 0]), tolerance = 1e-6)
  expect_lte(max(abs(gradient)), 1.5 + 1e-6)
})

test_that("the papers' methods use the pseudoinverse, and give no intervals", {
  skip_if_not_installed("MASS")
  set.seed(6)
  toy <- toy_problem(6, 0)
  for (method in robust_methods[-1]) {
    expect_caution(fit <- robust_lm(toy$x, toy$y, method = method), "exact")
    expect_equal(unname(coef(fit)), drop(MASS::ginv(cbind(1, toy$x)) %*% toy$y))
  }
  fit <- robust_lm(quality ~ alcohol, redwine, method = "screened")
  expect_caution(limits <- confint(fit), "no valid standard errors")
  expect_true(all(is.na(limits)))
  expect_output(print(summary(fit)), "no valid standard errors")
  expect_refusal(logLik(fit), "no likelihood")
})

test_that("the C routines match the reference in R", {
  skip_if_not_installed("quantreg")
  given <- list(
    l1 = list(list(), list(lambda = 0.2), list(noise_sd = 0.4, cutoff = 3, error_mean = 5)),
    screened = list(list(), list(threshold = 4), list(noise_sd = 0.5, target_rate = 0.05)),
    uspacor = list(list(), list(lambda = 1.5), list(noise_sd = 0.7))
  )
  set.seed(7)
  for (rate in c(0, 0.15, 0.4)) {
    toy <- toy_problem(91, rate, p = 3)
    for (method in names(given)) {
      for (settings in given[[method]]) {
        arguments <- c(list(toy$x, toy$y, method = method), settings)
        fit <- quietly(do.call(robust_lm, c(arguments, tol = 1e-12)))
        reference <- do.call(reference_fit, arguments)
        expect_equal(unname(coef(fit)), unname(reference$coef), tolerance = 1e-6)
        expect_equal(fit$outliers, reference$outlier, tolerance = 1e-6)
        expect_equal(label_errors(fit)$flagged, reference$weight < 1)
        used <- unlist(reference$settings)[names(fit$settings)]
        expect_equal(fit$settings, used, tolerance = 1e-6)
      }
    }
  }
})
