test_that("a model among the oracles does not pass for exact", {
  set.seed(1)
  homes <- housing
  model <- fitted(lm(medv ~ rm + lstat, homes))
  homes$y <- round(cbind(homes$medv + matrix(rnorm(1012, 0, 2), 506), model), 1)
  fit <- oracle_fit(y ~ rm + lstat, homes)
  found <- consensus_labels(fit)
  expect_lt(rmse(found$estimate, homes$medv), 0.8 * rmse(rowMeans(homes$y), homes$medv))
  expect_gt(mean(found$low < homes$medv & homes$medv < found$high), 0.88)
  drawn <- unname(apply(homes$y[, 1:2] - homes$medv, 2, sd))
  expect_equal(oracle_quality(fit)$sd[1:2], drawn, tolerance = 0.1)
  printed <- paste(capture.output(print(fit)), collapse = " ")
  expect_match(printed, "follow the predictors.*: model")
  expect_no_match(printed, "lower boundary")
})

test_that("a model is found on a few skewed items with many columns", {
  set.seed(2)
  ratios <- replicate(20, {
    data <- data.frame(u = rnorm(40), g = gl(8, 1, 40))
    truth <- rnbinom(40, mu = exp(1 + data$u / 2), size = 1)
    line <- lm(truth ~ u + g, data)
    y <- cbind(truth, truth, fitted(line)) +
      sigma(line) * sapply(c(0.4, 0.4, 0.05), rnorm, n = 40, mean = 0)
    colnames(y) <- c("a", "b", "model")
    rmse(consensus_labels(oracle_fit(y ~ u + g, data))$estimate, truth) / rmse(rowMeans(y), truth)
  })
  expect_lte(sum(ratios > 1.5), 1)
  expect_lt(mean(ratios), 1)
})

test_that("a sound oracle beside copies is no model", {
  set.seed(3)
  x <- rnorm(2000)
  truth <- 2 * x + rnorm(2000, sd = 0.3)
  copies <- rnorm(2000, sd = 0.8) + matrix(rnorm(6000, sd = 0.2), 2000)
  y <- truth + cbind(copies, matrix(rnorm(4000, sd = 0.3), 2000))
  fit <- oracle_fit(y ~ x)
  expect_identical(is.na(oracle_quality(fit)$group), rep(c(FALSE, TRUE), 3:2))
  expect_equal(oracle_quality(fit)$sd[4:5], c(0.3, 0.3), tolerance = 0.2)
  expect_lt(rmse(consensus_labels(fit)$estimate, truth), 0.5 * rmse(rowMeans(y), truth))
})

test_that("a cheap model does not take over a campaign", {
  set.seed(1)
  model <- fitted(lm(medv ~ lstat, housing))
  best <- lm(medv ~ rm + lstat, housing)
  found <- replicate(7, {
    campaign <- label_campaign(~ rm + lstat, housing, c(ann = 4, bob = 4, model = 1), 300)
    for (round in 1:10) {
      campaign <- quietly(request_labels(campaign))
      open <- open_requests(campaign)
      if (nrow(open) == 0) break
      read <- housing$medv[open$row] + rnorm(nrow(open), 0, 2)
      open$label <- ifelse(open$oracle == "model", model[open$row], read)
      campaign <- record_labels(campaign, open)
    }
    fit <- quietly(oracle_fit(campaign))
    c(
      mean(as.data.frame(campaign)$oracle == "model"),
      abs(coef(fit)[["rm"]] - coef(best)[["rm"]]) / diff(confint(fit)["rm", ]),
      abs(log(summary(campaign)$expected_error / rmse(predict(fit, housing), fitted(best))))
    )
  })
  expect_lt(mean(found[1, ]), 0.5)
  expect_lt(mean(found[2, ]), 0.5)
  expect_lt(mean(found[3, ]), log(3))
})

test_that("a model that explains half of the items does not shrink the coefficients", {
  set.seed(11)
  apart <- replicate(5, {
    x <- rnorm(400)
    truth <- x + rnorm(400)
    labels <- cbind(truth + matrix(rnorm(800, sd = 0.4), 400), x)
    coef(quietly(oracle_fit(labels ~ x)))[[2]] - coef(lm(truth ~ x))[[2]]
  })
  expect_lt(abs(mean(apart)), 0.04)
})

test_that("a model that explains little of the items sets neither the level nor the slope", {
  set.seed(12)
  apart <- replicate(8, {
    x <- rnorm(300)
    truth <- exp(0.4 * x + 0.7 * rnorm(300))
    labels <- cbind(truth + matrix(rnorm(600, sd = 0.3), 300), 1.38 + 0.55 * x)
    coef(quietly(oracle_fit(labels ~ x))) - coef(lm(truth ~ x))
  })
  expect_lt(max(abs(rowMeans(apart))), 0.025)
})
