test_that("high doses that agree with each other are a bend, with or without any one row", {
  slope <- function(fitter, data) coef(quietly(fitter(rate ~ conc + state, data)))[["conc"]]
  for (rows in c(list(1:23), as.list(-(1:23)))) {
    data <- Puromycin[rows, ]
    expect_equal(slope(robust_lm, data), slope(lm, data), tolerance = 0.25)
  }
})

test_that("codes among flat labels are flagged by every fit", {
  for (level in c(7, 0)) {
    flat <- data.frame(x = 1:40, y = replace(rep(level, 40), c(38, 40), 999))
    fits <- lapply(c("mixture", "l1", "screened", "uspacor"), function(method) {
      quietly(robust_lm(y ~ x, flat, method = method))
    })
    for (fit in c(fits, list(quietly(oracle_fit(y ~ x, flat))))) {
      expect_lt(max(abs(fitted(fit) - level)), 0.05)
      expect_identical(which(fit$labels$flagged), c(38L, 40L))
    }
  }
})

test_that("prediction intervals follow the weights, as lm()'s do", {
  set.seed(1)
  d <- data.frame(x = exp(runif(300, 0, 4)))
  d$y <- 5 + 3 * d$x + rnorm(300, sd = d$x / 2)
  fit <- robust_lm(y ~ x, d, weights = 1 / x^2)
  own <- predict(fit, interval = "prediction")
  expect_equal(mean(own[, "lwr"] < d$y & d$y < own[, "upr"]), 0.95, tolerance = 0.03)
  new <- data.frame(x = c(1, 10, 50))
  peer <- predict(lm(y ~ x, d, weights = 1 / x^2), new, interval = "pred", weights = ~ 1 / x^2)
  for (weights in list(NULL, ~ 1 / x^2, 1 / new$x^2)) {
    ours <- predict(fit, new, interval = "prediction", weights = weights)
    expect_equal(ours, peer, tolerance = 0.02)
  }
  expect_error(predict(fit, new, interval = "prediction", weights = 1:2), "`weights` must have 1")
  expect_error(predict(fit, new, interval = "prediction", weights = -1), "`weights`")
})

test_that("a long tail is part of the mean", {
  shares <- sapply(1:5, function(seed) {
    set.seed(seed)
    x <- rnorm(400)
    y <- rbinom(400, 1, 0.5) * exp(3 + 0.5 * x + rnorm(400))
    mean(fitted(quietly(robust_lm(y ~ x)))) / mean(y)
  })
  expect_gt(mean(shares), 0.93)
  expect_gt(min(shares), 0.8)
})

test_that("a column whose spread is tiny beside its mean keeps its slope", {
  set.seed(1)
  d <- data.frame(x = 1e9 + runif(50))
  d$y <- 2 * (d$x - 1e9) + rnorm(50, sd = 0.1)
  slope <- coef(lm(y ~ I(x - 1e9), d))[[2]]
  for (method in c("mixture", "l1", "screened", "uspacor")) {
    expect_equal(coef(quietly(robust_lm(y ~ x, d, method = method)))[[2]], slope, tolerance = 0.1)
  }
  expect_equal(coef(oracle_fit(y ~ x, d))[[2]], slope, tolerance = 0.05)
})

test_that("guesses do not flatten a line that is mostly censored", {
  slopes <- sapply(1:20, function(seed) {
    set.seed(seed)
    x <- rnorm(600)
    y <- pmin(pmax(x + rnorm(600, sd = 0.5), 0.7), 4)
    y[1:60] <- runif(60, 0.7, 4)
    coef(quietly(robust_lm(y ~ x, range = c(0.7, 4))))[[2]]
  })
  expect_equal(mean(slopes), 1, tolerance = 0.13)
  expect_lt(max(abs(slopes - 1)), 0.4)
})

test_that("several columns of labels get both kinds of advice", {
  expect_error(robust_lm(cbind(mpg, hp) ~ wt, mtcars), "oracle_fit\\(\\).*several responses")
  expect_error(robust_lm(mpg ~ wt, mtcars, method = "li-zheng"), "use active_lm")
})

test_that("a fit on components gives the coefficients of the original columns", {
  fit <- quietly(robust_lm(mpg ~ ., mtcars, components = 3))
  original <- coef(fit, original = TRUE)
  expect_named(original, c("(Intercept)", names(mtcars)[-1]))
  expect_equal(drop(model.matrix(mpg ~ ., mtcars) %*% original), fitted(fit))
  whole <- quietly(robust_lm(mpg ~ wt + hp, mtcars, components = 2))
  plain <- quietly(robust_lm(mpg ~ wt + hp, mtcars))
  skip_if_not_installed("generics")
  expect_equal(generics::tidy(whole, original = TRUE), generics::tidy(plain), tolerance = 0.05)
})

test_that("prices with a floor and a long tail keep their mean, either way up", {
  set.seed(1)
  prices <- 300 + c(rlnorm(500, 6.2, 0.5), rlnorm(1000, 8.2, 0.7))
  for (y in list(prices, -prices)) {
    for (fit in list(quietly(robust_lm(y ~ 1)), quietly(oracle_fit(y ~ 1)))) {
      expect_equal(mean(fitted(fit)), mean(y), tolerance = 0.03)
      expect_lt(mean(fit$labels$flagged), 0.005)
    }
  }
})

test_that("rows with wrongly scaled predictors do not pass for a bend", {
  slopes <- sapply(1:12, function(seed) {
    set.seed(seed)
    x <- matrix(rnorm(2000), 200)
    y <- drop(x %*% rep(0.3, 10)) + rnorm(200, sd = 0.5)
    x[1:30, ] <- 10 * x[1:30, ]
    fit <- quietly(robust_lm(x, y))
    coef(fit)[-1]
  })
  expect_equal(mean(slopes), 0.3, tolerance = 0.12)
  set.seed(1)
  for (rows in list(1, 1:3, 1:20)) {
    for (by in c(10, 1e3, 1e6)) {
      x <- rnorm(100, 10, 2)
      y <- x + rnorm(100)
      x[rows] <- by * x[rows]
      plain <- lm(y ~ x, subset = -rows)
      expect_equal(coef(quietly(robust_lm(y ~ x)))[[2]], coef(plain)[[2]], tolerance = 0.05)
      expect_equal(coef(quietly(oracle_fit(y ~ x)))[[2]], 1, tolerance = 0.2)
    }
  }
})

test_that("many rows with symmetric errors show no misfit, and many on a curve do", {
  for (seed in 1:4) {
    set.seed(seed)
    x <- matrix(rnorm(2e4 * 20), 2e4)
    y <- drop(x %*% rep(0.22, 20)) + rnorm(2e4, sd = rep(c(0.5, 0.5, 0.5, 0.5, 30), 4e3))
    expect_true(is.na(robust_lm(x, y)$misfit))
  }
  y <- exp(x[, 1]) + rnorm(2e4, sd = 0.3)
  expect_lt(mean(robust_lm(x[, 1:2], y)$labels$flagged), 0.005)
})

test_that("a far label that might be sound is flagged, and leaves the line alone", {
  set.seed(1)
  moved <- replicate(60, {
    x <- rnorm(15)
    skewed <- 5 + x + rlnorm(15, 0, 0.8)
    piled <- replace(rep(5, 15), 2:3, c(4, 3))
    vapply(list(replace(skewed, 1, 999), replace(piled, 1, 50), replace(piled, 1, 999)), \(y) {
      fit <- quietly(robust_lm(y ~ x))
      expect_true(fit$labels$flagged[1])
      sound <- summary(lm(y ~ x, subset = -1))$coefficients
      max(abs(coef(fit) - sound[, 1]) / sound[, 2])
    }, 0)
  })
  expect_lt(max(moved), 5)
  expect_lt(mean(moved), 1)
})
