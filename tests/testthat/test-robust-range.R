test_that("with `range` it is a censored regression on the labels that it keeps", {
  skip_if_not_installed("survival")
  set.seed(22)
  x <- rnorm(400)
  y <- pmax(1 + 2 * x + rnorm(400), 0)
  peer <- survival::survreg(
    survival::Surv(y, y > 0, type = "left") ~ x, subset = -(1:6), dist = "gaussian"
  )
  y[1:6] <- c(-9, 80, 90, 100, 300, 999)
  expect_caution(fit <- robust_lm(y ~ x, range = c(0, Inf)), "1 label outside `range`, in row 1")
  expect_equal(coef(fit), coef(peer), tolerance = 0.01)
  expect_identical(which(label_errors(fit)$flagged), 1:6)
  expect_equal(predict(fit), fitted(fit))
  expect_gte(min(fitted(fit), simulate(fit)[[1]]), 0)
  expect_refusal(robust_lm(y ~ x, range = 0:1, method = "l1"), "`range` applies only")
})

test_that("on clean labels it matches survreg() and its sandwich, with weights and an offset", {
  skip_if_not_installed("survival")
  set.seed(1)
  x <- rnorm(1000)
  shift <- runif(1000)
  w <- sample(c(0.5, 2), 1000, TRUE)
  y <- pmin(pmax(shift + 2 * x + rnorm(1000) / sqrt(w), 0.5), 3)
  low <- sqrt(w) * (replace(y, y == 0.5, NA) - shift)
  high <- sqrt(w) * (replace(y, y == 3, NA) - shift)
  peer <- survival::survreg(
    survival::Surv(low, high, type = "interval2") ~ 0 + sqrt(w) + I(sqrt(w) * x),
    dist = "gaussian", robust = TRUE
  )
  fit <- robust_lm(y ~ x + offset(shift), weights = w, range = c(0.5, 3))
  jacobian <- sum(log(w[y > 0.5 & y < 3])) / 2
  expect_equal(unname(coef(fit)), unname(coef(peer)), tolerance = 0.005)
  expect_equal(sigma(fit), peer$scale, tolerance = 0.005)
  expect_equal(c(logLik(fit)), c(logLik(peer)) + jacobian, tolerance = 0.001)
  expect_equal(unname(diag(vcov(fit)) / diag(vcov(peer))[1:2]), c(1, 1), tolerance = 0.1)
  expect_output(print(summary(fit)), "sandwich")
})

test_that("whole-number scores give the slope behind them, and fitted values are their means", {
  set.seed(2)
  x <- rnorm(2000)
  y <- pmin(pmax(round(4.5 + x + rnorm(2000, 0, 0.6)), 1), 5)
  fit <- robust_lm(y ~ x, range = c(1, 5))
  expect_equal(unname(coef(fit)), c(4.5, 1), tolerance = 0.02)
  expect_lt(max(abs(tapply(residuals(fit), findInterval(x, -1:1), mean))), 0.06)
})

test_that("one label at an end leaves the fit, its sandwich, misfit and second fit alone", {
  set.seed(3)
  x <- runif(2000, -2, 2)
  y <- x + rnorm(2000, 0, 0.5 + 0.5 * abs(x))
  free <- robust_lm(y ~ x)
  ended <- robust_lm(y ~ x, range = c(min(y), Inf))
  se <- sqrt(diag(vcov(free)))
  expect_lt(max(abs(coef(ended) - coef(free)) / se), 0.2)
  expect_equal(unname(sqrt(diag(vcov(ended))) / se), c(1, 1), tolerance = 0.05)
  expect_gt(se[[2]], 1.15 * sqrt(vcov(lm(y ~ x))[2, 2]))
  expect_output(print(robust_lm(density ~ conc, DNase, range = c(0.011, Inf))), "Try a curve")
  expect_caution(robust_lm(depth ~ ., quakes, range = c(0, 680)), "also plausible")
})

test_that("intervals cover with many labels at an end and gross errors", {
  set.seed(4)
  covered <- replicate(60, {
    x <- rnorm(150)
    y <- pmax(2 * x + rnorm(150) + 20 * rnorm(150) * (runif(150) < 0.15), 0)
    prod(confint(quietly(robust_lm(y ~ x, range = c(0, Inf))))[2, ] - 2) < 0
  })
  expect_gt(mean(covered), 0.88)
})

test_that("a code at an end is a gross error", {
  set.seed(5)
  x <- rnorm(1000)
  fit <- robust_lm(replace(50 + 10 * x + rnorm(1000, 0, 3), 1:200, 0) ~ x, range = c(0, 100))
  expect_equal(unname(coef(fit)), c(50, 10), tolerance = 0.01)
  expect_true(all(label_errors(fit)$flagged[1:200]))
})

test_that("labels at the ends do not diverge, and an open scale is announced", {
  set.seed(1)
  x <- rnorm(60)
  noise <- rnorm(60)
  y <- (x + noise > 0) + 0
  expect_caution(fit <- robust_lm(y ~ x, range = c(0, 1)), "cannot fix the scale")
  expect_lt(max(abs(fitted(fit) - fitted(glm(y ~ x, binomial("probit"))))), 0.07)
  for (label in list(y, (x > 0) + 0, rep(1, 60), c(0.4, y[-1]))) {
    expect_caution(fit <- robust_lm(label ~ x, range = c(0, 1)), "cannot fix the scale")
    expect_lt(max(abs(c(coef(fit), sigma(fit)))), 10)
    expect_true(fit$converged)
  }
  g <- gl(3, 20)
  y <- pmax(c(-9, 2, 3)[g] + noise, 0)
  expect_caution(fit <- robust_lm(y ~ g, range = c(0, Inf)), "only on labels at the ends")
  expect_lt(max(abs(coef(fit))), 10)
  expect_refusal(robust_lm(y ~ g, range = c(50, 60)), "holds none")
})

test_that("a censored fit does not depend on units or row order", {
  set.seed(6)
  x <- rnorm(200)
  y <- pmax(x + rnorm(200, 0, 0.5) + 10 * rnorm(200) * (runif(200) < 0.1), 0)
  fit <- robust_lm(y ~ x, range = c(0, Inf))
  turned <- robust_lm(rev(7 - 1e4 * y) ~ rev(x), range = c(-Inf, 7))
  expect_equal(unname(fitted(turned)), unname(rev(7 - 1e4 * fitted(fit))), tolerance = 1e-3)
})

test_that("gross errors are found among labels that are censored and only partly rounded", {
  set.seed(9)
  for (run in 1:3) {
    x <- rnorm(900)
    y <- 3 * x + rnorm(900, 0, 2) + 50 * rnorm(900) * (1:900 <= 135)
    y <- pmax(ifelse(runif(900) < 0.6, 5 * round(y / 5), y), 0)
    expect_true(all(quietly(robust_lm(y ~ x, range = c(0, Inf)))$labels$flagged[y > 30]))
  }
})
