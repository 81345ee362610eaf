test_that("the censored likelihood is that of survreg()", {
  skip_if_not_installed("survival")
  set.seed(1)
  x <- rnorm(400)
  y <- pmin(pmax(1 + 2 * x + rnorm(400), 0), 3)
  ends <- survival::Surv(replace(y, y == 0, NA), replace(y, y == 3, NA), type = "interval2")
  peer <- survival::survreg(ends ~ x, dist = "gaussian")
  fit <- oracle_lm(y ~ x, range = c(0, 3), shrink = FALSE)
  expect_equal(coef(fit), coef(peer), tolerance = 1e-5)
  expect_equal(fit$noise_bound, peer$scale, tolerance = 1e-5)
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-7)
  expect_equal(sqrt(diag(vcov(fit))), sqrt(diag(vcov(peer)))[1:2], tolerance = 0.01)
  expect_equal(predict(fit, type = "link"), predict(peer), tolerance = 1e-5, ignore_attr = TRUE)
  expected <- vapply(predict(peer)[1:5], function(mean) {
    integrate(function(t) pmin(pmax(t, 0), 3) * dnorm(t, mean, peer$scale), -20, 20)$value
  }, 0)
  expect_equal(unname(fitted(fit)[1:5]), expected, tolerance = 1e-3)
  expect_equal(coef(oracle_fit(y ~ x, range = c(0, 3))), coef(peer), tolerance = 0.01)
})

test_that("a detection limit is used, and does not clip the consensus", {
  set.seed(2)
  data <- oracle_data(3000, c(0.5, 0.5, 0.2))
  data$c <- pmax(data$c, 0.5)
  given <- oracle_fit(cbind(a, b, c) ~ 1, data, range = list(c = c(0.5, Inf)))
  undeclared <- consensus_labels(oracle_fit(cbind(a, b, c) ~ 1, data))$estimate
  expect_lt(sd(undeclared - data$truth) / sd(rowMeans(data[c("a", "b", "c")]) - data$truth), 1.05)
  expect_equal(oracle_quality(given)$sd, c(0.5, 0.5, 0.2), tolerance = 0.15)
  expect_lt(sqrt(mean((consensus_labels(given)$estimate - data$truth)^2)), 0.3)
  expect_output(print(given), "lower end 0.5 for some oracles")
})

test_that("labels outside `range` are gross errors, and a code is no end", {
  set.seed(3)
  y <- pmin(pmax(round(rnorm(200, 3.5) + matrix(rnorm(800, sd = 0.6), 200)), 1), 5)
  y[7, 2] <- 44
  expect_caution(fit <- oracle_fit(y ~ 1, range = c(1, 5)), "1 label outside `range`, in row 7")
  expect_identical(subset(label_errors(fit), flagged)$label, 44)
  expect_equal(coef(fit), coef(oracle_fit(replace(y, y == 44, NA) ~ 1, range = c(1, 5))))
  expect_true(all(abs(c(consensus_labels(fit)$estimate, fitted(fit)) - 3) <= 2))
  expect_true(all(simulate(fit, gross_errors = FALSE)[[1]] %in% 1:5))
  y[1:12, 3] <- 99
  inferred <- oracle_fit(y ~ 1)
  expect_true(all(inferred$scale$ends[, 2] != 99))
  labels <- label_errors(inferred)
  expect_true(all(labels$flagged[labels$label > 5]))
  expect_lt(mean(labels$flagged[labels$label <= 5]), 0.005)

  expect_refusal(oracle_fit(y ~ 1, range = c(5, 1)), "`range` must be the lowest")
  expect_refusal(oracle_fit(y ~ 1, range = "1-5"), "`range` must be numeric")
  expect_refusal(oracle_fit(y ~ 1, range = list(ann = 1:2)), "named by oracle")
  expect_refusal(oracle_fit(y ~ 1, range = c(200, 300)), "none of the labels")
  expect_refusal(oracle_fit(-y ~ 1, transform = "log"), "`transform`.*positive")
})

test_that("many ties do not collapse the consensus", {
  for (seed in 1:3) {
    set.seed(seed)
    z <- runif(100, 0, 80)
    y <- sapply(1:8, function(j) ifelse(runif(100) < 0.5, 0, round(z + rnorm(100, 0, 20))))
    fits <- list(quietly(oracle_lm(y ~ 1, robust = TRUE)), oracle_fit(y ~ 1))
    if (seed == 2) fits[[3]] <- quietly(oracle_gp(y ~ runif(100), robust = TRUE))
    for (fit in fits) expect_gt(cor(consensus_labels(fit)$estimate, z), cor(rowMeans(y), z) - 0.02)
  }
})

test_that("noise near the step is estimated, and a larger model is about as likely", {
  set.seed(4)
  z <- runif(8000, 1, 7)
  y <- sapply(c(0.05, 0.2, 0.35, 0.6), function(s) round(z + rnorm(8000, 0, s)))
  fit <- oracle_lm(y ~ 1, robust = TRUE)
  actual <- sqrt(c(0.05, 0.2, 0.35, 0.6)^2 + 1 / 12)
  expect_lt(max(abs(oracle_quality(fit)$sd / actual - 1)), 0.15)
  expect_no_warning(anova(oracle_lm(y ~ 1), fit))
  fit$loglik <- fit$loglik - 200
  expect_caution(table <- anova(oracle_lm(y ~ 1), fit), "lower likelihood")
  expect_lt(table$Chisq[2], 0)
})

test_that("an instrument is not given the step of a rater beside it", {
  set.seed(5)
  data <- transform(oracle_data(500, c(0.05, 0.1, 0.4, 0.4)), c = round(c), d = round(d))
  quality <- oracle_quality(oracle_fit(cbind(a, b, c, d) ~ 1, data))
  expect_lt(max(quality$sd[1:2]), 0.13)
  expect_equal(quality$sd[3:4], rep(sqrt(0.16 + 1 / 12), 2), tolerance = 0.1)
})
