flags <- function(fit) which(label_errors(fit)$flagged)

test_that("a slip beside a far larger one is flagged too", {
  wines <- redwine[1:200, ]
  wines$quality[c(5, 20)] <- c(55, 999)
  fit <- robust_lm(quality ~ alcohol + sulphates + pH, wines)
  expect_equal(flags(fit), c(5, 20))
  expect_equal(sigma(fit), sigma(lm(formula(fit), wines[-c(5, 20), ])), tolerance = 0.01)
})

test_that("a wrong standard at the end of eight is found, and growing noise is not", {
  set.seed(1)
  x <- 0:7
  found <- replicate(40, {
    y <- replace(9 - 0.6 * x + rnorm(8, sd = 0.04), 1, 8.1)
    growing <- 3 * 2^x * (1 + rnorm(8, sd = 0.05))
    c(1 %in% flags(quietly(robust_lm(y ~ x))), length(flags(quietly(robust_lm(growing ~ I(2^x))))))
  })
  expect_gt(mean(found[1, ]), 0.65)
  expect_lt(mean(found[2, ]), 0.5)
})

test_that("the interval of a mean covers under lognormal noise", {
  set.seed(2)
  covered <- replicate(400, {
    x <- rnorm(100)
    prod(confint(quietly(robust_lm(x + rlnorm(100) ~ x)))[1, ] - exp(0.5)) < 0
  })
  expect_gt(mean(covered), 0.8)
})

test_that("a loop states the error that it has, where the labels have two humps", {
  set.seed(3)
  pool <- data.frame(x = rnorm(1000))
  y <- ifelse(pool$x + rnorm(1000, 0, 0.6) > 0.8, 80, 20) + rnorm(1000, 0, 4)
  for (loop in list(active_lm, active_fit)) {
    fit <- quietly(loop(~x, pool, function(rows) y[rows], 80))
    error <- sqrt(mean((predict(fit, pool) - y)^2))
    expect_lt(error, 21.5)
    expect_gt(glance(fit)$rmse_high, 0.9 * error)
  }
  fit <- quietly(active_fit(~x, pool, function(rows) y[rows], 80, target_error = 10))
  expect_identical(fit$stopped, "budget")
})

test_that("the fit is continuous in a label, from the middle to far out", {
  set.seed(4)
  x <- rnorm(60)
  for (noise in list(rnorm(60), rlnorm(60))) {
    path <- vapply(seq(0, 20, by = 0.05), function(miss) {
      coef(quietly(robust_lm(x + replace(noise, 1, miss) ~ x)))[[1]]
    }, 0)
    expect_lt(max(abs(diff(path))), 0.1 * sd(noise) / sqrt(60))
  }
})

test_that("one oracle's labels are screened alike by robust_lm() and oracle_fit()", {
  set.seed(5)
  for (rate in c(0.05, 0.3, 0.6)) {
    toy <- toy_problem(150, rate, 4)
    fits <- list(quietly(robust_lm(toy$x, toy$y)), quietly(oracle_fit(toy$x, toy$y)))
    expect_equal(fits[[1]]$labels$probability, fits[[2]]$labels$probability, tolerance = 1e-3)
    expect_equal(coef(fits[[1]]), coef(fits[[2]]), tolerance = 1e-3)
  }
})

test_that("a code that all the oracles give, or an absurd predictor, does not bend the line", {
  set.seed(6)
  x <- rnorm(100)
  y <- x + rnorm(100, sd = 0.5) + matrix(rnorm(300, sd = 0.3), 100)
  plain <- coef(lm(rowMeans(y) ~ x, subset = -3))
  coded <- y
  coded[3, ] <- 999
  expect_lt(max(abs(coef(oracle_fit(coded ~ x)) - plain)), 0.02)
  for (wrong in c(30, 999, 1e7)) {
    fit <- oracle_fit(y ~ replace(x, 3, wrong))
    expect_lt(max(abs(coef(fit) - plain)), 0.02)
    item <- consensus_labels(fit)[3, ]
    expect_lt(max(abs(c(item$estimate, item$posterior) - mean(y[3, ]))), 0.1)
    expect_lt(item$se, 0.3)
  }
})

test_that("codes beyond a real hump do not come back with it", {
  set.seed(7)
  for (case in list(list(depth ~ ., quakes), list(Petal.Length ~ Sepal.Width, iris))) {
    data <- case[[2]]
    wrong <- sample(nrow(data), nrow(data) / 5)
    data[wrong, all.vars(case[[1]])[1]] <- 9999
    fit <- quietly(robust_lm(case[[1]], data))
    expect_true(all(wrong %in% flags(fit)))
  }
})

test_that("the rows of a long-tailed column, or of a design's top level, are not misplaced", {
  expect_length(flags(quietly(robust_lm(density ~ conc, DNase))), 0)
  set.seed(8)
  ratios <- replicate(60, {
    rows <- sample(506, 140)
    error <- function(fit) mean((predict(fit, housing[-rows, ]) - housing$medv[-rows])^2)
    error(quietly(robust_lm(medv ~ ., housing[rows, ]))) / error(lm(medv ~ ., housing[rows, ]))
  })
  expect_lt(mean(ratios), 1.12)
})

test_that("items whose several labels are all wrong do not excuse a lone error", {
  set.seed(9)
  x <- rnorm(200)
  y <- x + matrix(rnorm(400, sd = 0.3), 200)
  y[1:8, ] <- rnorm(16, sd = 30)
  y[101:200, 2] <- NA
  y[101:110, 1] <- 10 + 30 * runif(10)
  expect_true(all(101:110 %in% with(label_errors(quietly(oracle_fit(y ~ x))), row[flagged])))
})

test_that("where two fits are about as plausible, the interval reaches over both", {
  # In units of the gap between the two: the mean of all the labels, and that of the 60.
  at <- function(distance) {
    y <- c(qnorm(ppoints(60)), distance + qnorm(ppoints(30)))
    fit <- quietly(robust_lm(y ~ 1))
    c(coef(fit), sqrt(vcov(fit))) / mean(y)
  }
  found <- at(uniroot(function(distance) at(distance)[1] - 0.5, c(8, 60))$root)
  expect_equal(found[[1]], 0.5, tolerance = 0.2)
  expect_gt(found[[2]], 0.4)
})
