test_that("the kernel of views and its gradient are those of plain R", {
  set.seed(1)
  x <- matrix(rlnorm(30 * 40), 30)
  kernel <- learner_kernels(x, "x")[[1]]
  kernel$logs <- rnorm(8)
  points <- curve_points(kernel, x)
  views <- lapply(split(1:100, rep(1:4, c(40, 40, 10, 10))), function(j) points[, j])
  expect_equal(unname(sapply(views, function(v) sum(v^2) / 30)), rep(1, 4), tolerance = 0.04)
  expect_equal(abs(cor(views[[4]], prcomp(scale(x))$x[, 1:10])), diag(10), ignore_attr = TRUE)
  m <- function(v, length) {
    r <- sqrt(3) * unname(as.matrix(dist(views[[v]]))) / length
    (1 + r) * exp(-r)
  }
  parts <- c(lapply(views, tcrossprod), list(m(2, 2), m(2, 0.7), m(3, 1.5)))
  plain <- 1 + Reduce(`+`, Map(`*`, parts, exp(kernel$logs[-3])))
  expect_equal(kernel_matrix(kernel, points, points[1:7, ]), plain[, 1:7], tolerance = 1e-6)
  expect_equal(kernel_diagonal(kernel, points), diag(plain))
  loss <- kernel_loss(kernel, list(points = points, y = rnorm(30), known = runif(30) / 10))
  slopes <- apply(1e-5 * diag(8), 1, function(h) {
    (loss(kernel$logs + h)$loss - loss(kernel$logs - h)$loss) / 2e-5
  })
  expect_equal(loss(kernel$logs)$gradient, slopes, tolerance = 1e-5)
})

test_that("a tuning that fails keeps the best parameters that it met", {
  kernel <- learner_kernels(cbind(1:20, (1:20)^2), "x")[[1]]
  data <- list(points = cbind(1:20, (1:20)^2), y = c(NaN, 1:19), known = numeric(20))
  expect_identical(kernel_mode(kernel, data, 10L), kernel$logs)
})

test_that("prices keep their tail, and their limits are positive and follow the level", {
  skip_on_cran()
  set.seed(2)
  runs <- replicate(30, {
    x <- matrix(rnorm(3300), 1100)
    y <- exp(5 + x[, 1] + 0.5 * x[, 2] + rnorm(1100, sd = 0.3))
    fit <- oracle_fit(x[1:100, ], y[1:100], learner = "gp")
    limits <- predict(fit, x[-(1:100), ], interval = "prediction")
    inside <- limits[, 2] < y[-(1:100)] & y[-(1:100)] < limits[, 3]
    high <- limits[, 1] > median(limits[, 1])
    expect_gt(min(limits), 0)
    expect_true(sigma(fit) > 0)
    width <- tapply(limits[, 3] - limits[, 2], high, median)
    c(
      flagged = sum(fit$labels$flagged), on_logs = sum(fit$learner$share[3:4]),
      covered = min(tapply(inside, high, mean)), widening = width[[2]] / width[[1]]
    )
  })
  expect_equal(median(runs["flagged", ]), 0)
  expect_gt(mean(runs["on_logs", ]), 0.5)
  expect_gt(mean(runs["covered", ]), 0.88)
  expect_gt(mean(runs["widening", ]), 2)
})

test_that("spectra need no components, and their limits are finite", {
  skip_on_cran()
  x <- spectra()$x
  fat <- spectra()$fat
  for (components in list(NULL, 15)) {
    fit <- active_fit(
      pool = x[1:172, ], ask = function(i) fat[i], budget = 60, components = components
    )
    for (interval in c("confidence", "prediction")) {
      limits <- predict(fit, x[-(1:172), ], interval = interval)
      expect_true(all(is.finite(limits)))
    }
    expect_lt(rmse(limits[, 1], fat[-(1:172)]), sd(fat) / 3)
    covered <- vapply(0:3, function(block) {
      rows <- 172 * block + 1:172
      ask <- function(i) fat[rows[i]]
      fit <- active_fit(pool = x[rows, ], ask = ask, budget = 60, components = components)
      limits <- predict(fit, x[-rows, ], interval = "prediction")
      mean(limits[, 2] < fat[-rows] & fat[-rows] < limits[, 3])
    }, 0)
    expect_gt(mean(covered), 0.9)
  }
})

test_that("the peak of an exact simulator is kept, and a typo beside it is not", {
  skip_on_cran()
  set.seed(4)
  runs <- apply(MARGIN = 1L, FUN = median, replicate(9, {
    pool <- data.frame(a = runif(500), b = runif(500))
    y <- with(pool, sin(5 * a) * b + 2 * exp(-((a - 0.6)^2 + (b - 0.4)^2) / 0.01))
    fit <- active_fit(~ a + b, pool, function(rows) y[rows], 120)
    rows <- fit$labels$row
    spoilt <- oracle_fit(pool[rows, ], replace(y[rows], 5, 12), learner = "gp")
    c(
      flagged = sum(fit$labels$flagged), peak = max(predict(fit, pool)) / max(y),
      caught = spoilt$labels$flagged[5], error = rmse(predict(spoilt, pool), y)
    )
  }))
  # The curve can overshoot at the peak's foot, where one miss looks like a typo.
  expect_lte(runs[["flagged"]], 1)
  expect_equal(runs[["peak"]], 1, tolerance = 0.1)
  expect_equal(runs[["caught"]], 1)
  expect_lt(runs[["error"]], 0.1)
})

test_that("far labels count as a feature of a curve only if they gather", {
  set.seed(6)
  x <- cbind(a = 1:80)
  y <- sin(x[, 1] / 10) + rnorm(80, sd = 0.05)
  flagged <- function(rows) {
    which(oracle_fit(x, replace(y, rows, y[rows] + 2), learner = "gp")$labels$flagged)
  }
  # A smooth curve cannot follow a step, so the label on each side of one may be flagged.
  expect_length(setdiff(flagged(31:38), c(30, 31, 38, 39)), 0)
  expect_equal(flagged(1:8 * 9), 1:8 * 9)
})

test_that("a third of the labels are not flagged for being far above a tight floor", {
  set.seed(5)
  flagged <- replicate(15, {
    x <- matrix(rbinom(40 * 60, 1, 0.3), 40)
    y <- exp(3 * x[, 1] + rnorm(40, sd = 0.4))
    sum(oracle_fit(x, y, learner = "gp")$labels$flagged)
  })
  # The noise is twenty times larger above the floor, and 0.6 of the 40 are flagged on average.
  expect_lt(mean(flagged), 1.2)
  expect_lte(max(flagged), 4)
})
