below <- function(y, limit) ifelse(y < limit, paste0("<", limit), as.character(y))

test_that("precision and z scores are those of the analysis of variance", {
  set.seed(1)
  d <- data.frame(lab = rep(1:12, each = 3))
  d$y <- 10 + rnorm(12)[d$lab] + rnorm(36, 0, 0.5)
  squares <- anova(lm(y ~ factor(lab), d))[, 3L]
  fit <- oracle_fit(y ~ 1, d, oracle = "lab", robust = FALSE)
  found <- summary(fit)$precision
  expect_equal(found$repeatability^2, squares[2L])
  expect_equal(found$reproducibility^2, squares[2L] - diff(squares) / 3)
  expect_equal(label_errors(fit)$z, (d$y - mean(d$y)) / found$reproducibility, tolerance = 1e-3)
  expect_equal(oracle_quality(fit)$repeatability, as.double(tapply(d$y, d$lab, sd)))
  expect_equal(unname(predict(fit)), mean(d$y), tolerance = 1e-3)
  expect_output(print(summary(fit)), "One material")
})

test_that("stated uncertainties give a random-effects meta-analysis", {
  set.seed(2)
  d <- data.frame(lab = 1:20, u = runif(20, 0.2, 1))
  d$y <- rnorm(20, 5, sqrt(1 + d$u^2))
  centre <- function(between) weighted.mean(d$y, 1 / (between + d$u^2))
  loss <- function(between) {
    var <- between + d$u^2
    sum(log(var) + (d$y - centre(between))^2 / var) + log(sum(1 / var))
  }
  fit <- oracle_fit(y ~ 1, d, oracle = "lab", noise_sd = "u", robust = FALSE)
  expect_equal(unname(coef(fit)), centre(optimize(loss, c(0, 9))$minimum), tolerance = 1e-4)
  expect_error(update(fit, noise_sd = -d$u), "positive sd", class = "labelwise_error")
})

test_that("known sds give Deming's slope, and two oracles alone are not told apart", {
  set.seed(3)
  truth <- rnorm(100, 10, 2)
  a <- truth + rnorm(100, 0, 0.3)
  b <- 1.1 * truth + rnorm(100, 0, 0.6)
  fit <- oracle_fit(cbind(a, b) ~ 1, reference = "a", noise_sd = c(a = 0.3, b = 0.6))
  apart <- var(b) - 4 * var(a)
  deming <- (apart + sqrt(apart^2 + 16 * cov(a, b)^2)) / (2 * cov(a, b))
  expect_equal(oracle_quality(fit)$slope[2L], deming, tolerance = 0.01)
  expect_output(print(update(fit, noise_sd = NULL)), "Two oracles alone")
  expect_error(update(fit, noise_sd = c(z = 1)), "named by oracle", class = "labelwise_error")
})

test_that("labels that state limits are censored", {
  skip_if_not_installed("survival")
  set.seed(4)
  x <- rnorm(200)
  y <- 2 + x + rnorm(200, 0, 0.7)
  limit <- rep(c(1.1, 1.6), 100)
  text <- below(y, limit)
  tobit <- survival::survreg(
    survival::Surv(pmax(y, limit), y >= limit, type = "left") ~ x, dist = "gaussian"
  )
  expect_equal(coef(robust_lm(text ~ x)), coef(tobit), tolerance = 0.03)
  expect_equal(coef(oracle_fit(text ~ x)), coef(tobit), tolerance = 0.03)
  expect_equal(
    read_censored(c("< 0,5", ">200", "1,25", NA), "y"),
    list(value = c(0.5, 200, 1.25, NA), side = c(-1, 1, 0, 0))
  )
  expect_error(robust_lm(replace(text, 3, "ND") ~ x), "\"ND\".*needs its limit")
})

test_that("a campaign keeps the limits on its sheets", {
  set.seed(5)
  campaign <- request_labels(label_campaign(~rm, housing), n = 30)
  batch <- open_requests(campaign)
  file <- tempfile(fileext = ".csv")
  label <- c("< 15", housing$medv[batch$row[-1L]])
  utils::write.csv(data.frame(request = batch$request, label), file, row.names = FALSE)
  campaign <- record_labels(campaign, read_label_sheets(file))
  errors <- label_errors(oracle_fit(campaign))
  expect_equal(errors$label[errors$censored == "<"], 15)
  expect_error(record_labels(campaign, transform(batch[1L, ], label = 15)), "in place of <15")
})

test_that("limits of agreement follow Bland and Altman's method for replicates", {
  set.seed(6)
  d <- expand.grid(item = 1:40, oracle = c("a", "b"), replicate = 1:3)
  d$y <- rnorm(40, 0, 5)[d$item] + rep(rnorm(80), 3) + rnorm(240)
  d$y[41L] <- d$y[41L] + 15
  means <- tapply(d$y, d[1:2], mean)
  within <- colMeans(tapply(d$y, d[1:2], var))
  apart <- means[, 1L] - means[, 2L]
  pairs <- oracle_agreement(oracle_fit(y ~ 1, d, item = "item", oracle = "oracle"))$pairs
  expect_equal(pairs$n, 40)
  expect_equal(pairs$upper_limit, mean(apart) + qnorm(0.975) * sqrt(var(apart) + sum(within) / 1.5))
  expect_true(pairs$upper_limit_low < pairs$upper_limit)
})

test_that("two laboratories that nearly tie do not make a third an outlier", {
  labels <- label_errors(oracle_fit(Conc ~ 1, subset(MASS::coop, Spc == "S1"), oracle = "Lab"))
  expect_false(any(labels$flagged[labels$oracle %in% c("L1", "L2", "L3", "L5")]))
  expect_true(all(labels$flagged[labels$oracle == "L4"]))
})
