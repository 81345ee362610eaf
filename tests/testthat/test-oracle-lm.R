test_that("without shrinkage the fit is nlme's maximum likelihood", {
  skip_if_not_installed("nlme")
  set.seed(1)
  complete <- as_long(oracle_data())
  repeated <- rbind(complete, transform(complete[101:250, ], score = score + rnorm(150, sd = 0.5)))
  for (long in list(complete, complete[runif(450) < 0.7, ], repeated)) {
    peer <- nlme::lme(
      score ~ u + v, long, ~ 1 | id,
      weights = nlme::varIdent(form = ~ 1 | rater), method = "ML",
      control = nlme::lmeControl(msTol = 1e-12, tolerance = 1e-10, msMaxIter = 500)
    )
    fit <- fit_long(long, shrink = FALSE)
    ratios <- coef(peer$modelStruct$varStruct, unconstrained = FALSE, allCoef = TRUE)
    expect_lt(abs(logLik(fit) - logLik(peer)), 1e-4)
    expect_equal(AIC(fit), AIC(peer), tolerance = 1e-6)
    expect_lt(max(abs(coef(fit) - nlme::fixef(peer))), 1e-4)
    expect_lt(max(abs(oracle_quality(fit)$sd - peer$sigma * ratios[letters[1:3]])), 1e-4)
    expect_lt(abs(sigma(fit) - sqrt(nlme::getVarCov(peer)[1])), 1e-4)
    expect_equal(vcov(fit), vcov(peer), tolerance = 1e-3)
  }
})

test_that("the fit satisfies eq. 14 to 16, with and without a prior", {
  set.seed(2)
  data <- oracle_data(60)
  y <- as.matrix(data[c("a", "b", "c")])
  x <- cbind(1, data$u, data$v)
  for (lambda in c(0, 20)) {
    fit <- fit_wide(data, shrink = FALSE, lambda = lambda, tol = 1e-7)
    var <- c(oracle_quality(fit)$sd, sigma(fit))^2
    t <- drop(y %*% (1 / var[1:3])) / sum(1 / var[1:3])
    ridge <- lambda * (var[4] + 1 / sum(1 / var[1:3])) * diag(c(0, 1, 1))
    expect_equal(consensus_labels(fit)$estimate, t, ignore_attr = TRUE)
    expect_equal(
      unname(coef(fit)), drop(solve(crossprod(x) + ridge, crossprod(x, t))),
      tolerance = 1e-6
    )
    all <- cbind(y, fitted(fit))
    m <- drop(all %*% (1 / var)) / sum(1 / var)
    expect_equal(var, unname(1 / sum(1 / var) + colMeans((all - m)^2)), tolerance = 1e-5)
    expect_equal(consensus_labels(fit)$posterior, unname(m))
  }
  wide <- matrix(rnorm(60 * 80), 60)
  expect_refusal(oracle_lm(wide, y), "60 labelled items.*`components`")
  expect_false(anyNA(coef(oracle_lm(wide, y, lambda = 50))))
  expect_length(coef(oracle_lm(wide, y, components = 2)), 3)
})

test_that("units, row order and oracle order do not matter", {
  set.seed(3)
  data <- oracle_data()
  seed <- .Random.seed
  fit <- fit_wide(data, slope = TRUE)
  expect_identical(.Random.seed, seed)
  other <- transform(data, u = u * 1e8, v = v * 1e-8)[150:1, ]
  other[c("a", "b", "c")] <- 1e9 + 100 * other[c("a", "b", "c")]
  moved <- oracle_lm(cbind(c, a, b) ~ u + v, other, slope = TRUE)
  expect_equal(coef(moved)[-1] * c(1e8, 1e-8) / 100, coef(fit)[-1], tolerance = 1e-5)
  expect_equal(oracle_quality(moved)$sd[c(2, 3, 1)] / 100, oracle_quality(fit)$sd, tolerance = 1e-4)
})

test_that("biases and slopes are recovered, about the average or a reference", {
  set.seed(4)
  data <- transform(oracle_data(2000), b = 3 + 0.5 * b, c = -1 + 1.5 * c)
  fit <- fit_wide(data, slope = TRUE, reference = "a")
  quality <- oracle_quality(fit)
  expect_equal(quality$bias, c(0, 3, -1), tolerance = 0.04)
  expect_equal(quality$slope, c(1, 0.5, 1.5), tolerance = 0.04)
  expect_equal(quality$sd, c(0.3, 0.6, 1.2), tolerance = 0.05)
  expect_equal(unname(coef(fit)), c(1, 2, -1), tolerance = 0.03)
  average <- oracle_quality(fit_wide(data, slope = TRUE))
  expect_equal(c(mean(average$bias), mean(average$slope)), c(0, 1), tolerance = 1e-6)
  expect_refusal(fit_wide(data, reference = "a"), "`reference` needs")
  expect_refusal(fit_wide(data, bias = TRUE, reference = "z"), "`reference`.*\"a\"")
})

test_that("three lucky labels do not win the weight", {
  set.seed(5)
  data <- oracle_data(200, c(0.5, 0.5, 0.5))
  lucky <- consensus_labels(fit_wide(data))$posterior
  data$d <- replace(lucky, -(1:3), NA)
  weight <- function(...) oracle_quality(oracle_lm(cbind(a, b, c, d) ~ u + v, data, ...))$weight[4]
  expect_lt(weight(), 0.4)
  expect_gt(weight(shrink = FALSE), 0.99)
})

test_that("variances at zero are reached in few steps, and reported", {
  set.seed(6)
  perfect <- oracle_data(1500, c(0, 0.5, 1))
  for (shrink in c(TRUE, FALSE)) {
    fit <- fit_wide(perfect, shrink = shrink)
    expect_lt(fit$iterations, 40)
    expect_gt(oracle_quality(fit)$weight[1], 0.9)
  }
  data <- oracle_data(14, model_sd = 0)
  data[c("a", "b", "c")] <- data$truth + qr.Q(qr(cbind(1, data$u, data$v)), TRUE)[, 4:6] %*%
    (diag(3) - 0.2)
  fit <- fit_wide(data)
  expect_true("model" %in% fit$boundary)
  expect_output(print(fit), "boundary")
  expect_true(all(is.finite(as.matrix(consensus_labels(fit)))))
})

test_that("one oracle is lm(), and says what it cannot identify", {
  set.seed(7)
  data <- oracle_data()
  w <- runif(150, 0.5, 2)
  fit <- quietly(oracle_lm(a ~ u + v + offset(v^2), data, weights = w, tol = 1e-8))
  plain <- lm(a ~ u + v + offset(v^2), data, weights = w)
  expect_equal(coef(summary(fit)), coef(summary(plain)), tolerance = 1e-5)
  expect_equal(fitted(fit), fitted(plain), tolerance = 1e-6)
  expect_true(is.na(sigma(fit)) && is.na(oracle_quality(fit)$sd))
  expect_output(print(fit), "sd [0-9.]+ about the regression")
})

test_that("constant columns, constant labels and no predictors work", {
  set.seed(8)
  data <- transform(oracle_data(1000), flat = 2)
  fit <- oracle_lm(cbind(a, b, c) ~ u + flat + v, data)
  expect_equal(coef(fit)[-3], coef(fit_wide(data)))
  expect_true(is.na(coef(fit)[["flat"]]))
  alone <- consensus_labels(oracle_lm(cbind(a, b, c) ~ 1, data))
  expect_lt(sd(alone$estimate - data$truth), 0.32)
  same <- suppressWarnings(fit_wide(transform(data, a = 4, b = 4, c = 4)))
  expect_equal(unname(coef(same)), c(4, 0, 0))
  expect_caution(fit_wide(data, max_iter = 1), "did not converge")
})
