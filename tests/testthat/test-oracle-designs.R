test_that("a job that is partly double-marked gets marks near the markers' own", {
  for (twice in c(20, 60, 80, 99, 120)) {
    set.seed(1)
    truth <- rnorm(200, 60, 10)
    marks <- round(truth + matrix(rnorm(400, 0, 5), 200))
    marks[-seq_len(twice), 2] <- NA
    fit <- oracle_fit(marks ~ 1)
    plain <- rowMeans(marks, na.rm = TRUE)
    expect_lt(rmse(consensus_labels(fit)$estimate, truth), 1.05 * rmse(plain, truth))
    expect_equal(oracle_quality(fit)$slope, c(1, 1), tolerance = 0.15)
  }
})

covers <- function(found, truth) mean(found$low < truth & truth < found$high)

# The fit's RMSE over the plain mean's, and its coverage.
beside_mean <- function(y, truth, fit = quietly(oracle_fit(y ~ 1))) {
  found <- consensus_labels(fit)
  c(
    ratio = rmse(found$estimate, truth) / rmse(rowMeans(y, na.rm = TRUE), truth),
    coverage = covers(found, truth)
  )
}

keep_labels <- function(y, kept) replace(y, !kept, NA)

test_that("a gap between two systems is not taken for a gap between their raters", {
  set.seed(1)
  system <- gl(2, 200)
  gaps <- replicate(15, {
    y <- rnorm(400, c(0, 1)[system], 0.7) + matrix(rnorm(1600, 0, 0.6), 400)
    y[11:200, 3:4] <- NA
    y[211:400, 1:2] <- NA
    means <- consensus_means(oracle_fit(y ~ 1, data.frame(system)), "system")
    c(diff(means$estimate), coef(oracle_fit(y ~ system))[[2]])
  })
  expect_lt(max(abs(rowMeans(gaps) - 1)), 0.1)

  # So too with many raters, each of whom has a bias.
  truth <- rnorm(600, rep(0:1, each = 300), 0.7)
  bias <- rnorm(40, 0, 0.3)
  y <- outer(truth, bias - ave(bias, gl(2, 20)), "+") + rnorm(24000, sd = 0.5)
  kept <- t(sapply(1:600, function(i) 1:40 %in% (sample(20, 3) + 20 * (i > 300))))
  kept[1:10 * 60, ] <- rep(1:40 %in% c(1, 2, 21), each = 10)
  estimate <- consensus_labels(oracle_fit(keep_labels(y, kept) ~ 1))$estimate
  expect_equal(mean(estimate[301:600]) - mean(estimate[1:300]), 1, tolerance = 0.15)
})

test_that("the doubt about the biases reaches items, coefficients and means", {
  set.seed(2)
  system <- gl(2, 100)
  covered <- replicate(120, {
    bias <- rep(c(1, -1), each = 2) * rnorm(1, sd = 0.3) + c(0.2, -0.2, 0.2, -0.2)
    truth <- rnorm(200, c(0, 0.5)[system], 0.7)
    y <- outer(truth, bias, "+") + rnorm(800, sd = 0.4)
    y[3:100, 3:4] <- NA
    y[103:200, 1:2] <- NA
    fit <- oracle_fit(y ~ system)
    clustered <- oracle_fit(y ~ system, cluster = rep(1:50, 4))
    inside <- function(limits) limits[2, 1] < 0.5 && 0.5 < limits[2, 2]
    c(
      covers(consensus_labels(fit), truth), inside(confint(fit)), inside(confint(clustered)),
      covers(consensus_means(fit, "system"), c(0, 0.5))
    )
  })
  expect_gt(min(rowMeans(covered)), 0.87)
})

test_that("the biases' joint covariance is that of the mixed model", {
  set.seed(3)
  y <- outer(rnorm(60), c(0.8, -0.5, 0.3, -0.6), "+") + rnorm(240, sd = 0.5)
  y[1:27, 3:4] <- NA
  y[31:60, 1:2] <- NA
  fit <- oracle_lm(y ~ 1, bias = TRUE)
  at <- which(!is.na(y), arr.ind = TRUE)
  at <- at[order(at[, 1]), ]
  v <- sigma(fit)^2 * outer(at[, 1], at[, 1], "==") + diag(fit$table$variance)
  x <- cbind(diag(4)[at[, 2], ], 1)
  prior <- c(rep((fit$frozen$unit * exp(fit$frozen$theta[6, 2]))^-2, 4), 0)
  centring <- diag(4) - outer(rep(1, 4), fit$frozen$joint$origin)
  expected <- centring %*% solve(crossprod(x, solve(v, x)) + diag(prior))[1:4, 1:4] %*% t(centring)
  ours <- fit$frozen$unit^2 * .Call(C_set_covariance, t(centring), fit$frozen$joint)
  expect_equal(ours, expected, tolerance = 0.1)
  expect_equal(fit$frozen$unit^2 * bias_variances(fit$frozen$joint, 1:4, 1:4, rep(1, 4), 4),
    diag(ours))
})

test_that("fixed pairs of markers are in doubt together, however many pairs there are", {
  set.seed(4)
  truth <- rnorm(1000, rep(rnorm(100, sd = 0.6), each = 10), 0.8)
  bias <- rnorm(200, sd = 0.4)
  long <- data.frame(id = rep(1:1000, 2), by = c(rep(1:100, each = 10), rep(101:200, each = 10)))
  long$y <- truth[long$id] + (bias - mean(bias))[long$by] + rnorm(2000, sd = 0.3)
  found <- consensus_labels(quietly(oracle_fit(y ~ 1, long, item = "id", oracle = "by")))
  expect_gt(covers(found, truth), 0.9)
  expect_lt(rmse(found$estimate, truth), 1.02 * rmse(tapply(long$y, long$id, mean), truth))
})

test_that("under random assignment a harsh marker is still corrected", {
  set.seed(5)
  found <- rowMeans(replicate(40, {
    truth <- rnorm(400)
    y <- outer(truth, seq(-0.8, 0.8, length.out = 8), "+") + rnorm(3200, sd = 0.5)
    beside_mean(keep_labels(y, with_another(dealt(y), 1:40)), truth)
  }))
  expect_lt(found[["ratio"]], 0.8)
  expect_gt(found[["coverage"]], 0.92)
})

test_that("a class of wider spread does not pass for a teacher of steeper slope", {
  set.seed(6)
  truth <- rnorm(400, 0, rep(c(0.4, 1, 1.5, 0.7), each = 100))
  y <- truth + matrix(rnorm(2000, 0, 0.4), 400)
  y <- keep_labels(y, with_another(col(y) == rep(1:4, each = 100), sample(400, 50), 5))
  fit <- oracle_fit(y ~ 1)
  expect_lt(beside_mean(y, truth, fit)[["ratio"]], 1.05)
  expect_lt(max(oracle_quality(fit)$sd), 0.75)
})

test_that("good raters who get only the hard items are not rated the noisiest", {
  set.seed(7)
  truth <- rnorm(400)
  hard <- 1:400 <= 130
  y <- truth + outer(ifelse(hard, 3, 1), c(0.2, 0.2, 0.4, 0.4, 0.4)) * rnorm(2000)
  y <- keep_labels(y, with_another(dealt(y, 3:5), which(!hard), 3:5) | (hard & col(y) <= 2))
  fit <- oracle_fit(y ~ 1)
  expect_lt(beside_mean(y, truth, fit)[["ratio"]], 1)
  expect_lt(max(oracle_quality(fit)$sd[1:2]), min(oracle_quality(fit)$sd[3:5]))
  expect_equal(consensus_labels(fit, newdata = y)$se, consensus_labels(fit)$se, tolerance = 0.02)
})

test_that("a marker who is called in by the other marks seems neither biased nor exact", {
  set.seed(8)
  truth <- rnorm(5000)
  y <- truth + matrix(rnorm(15000, sd = 0.5), 5000)
  apart <- abs(y[, 1] - y[, 2])
  failed <- keep_labels(y[, 1:2], cbind(TRUE, y[, 1] < -0.6))
  for (given in list(keep_labels(y, cbind(TRUE, TRUE, apart > quantile(apart, 0.75))), failed)) {
    fit <- oracle_fit(given ~ 1)
    found <- beside_mean(given, truth, fit)
    expect_lt(found[["ratio"]], 1.02)
    expect_gt(found[["coverage"]], 0.92)
    expect_lt(max(abs(oracle_quality(fit)$offset)), 0.1)
  }
})

test_that("intervals cover when the noise rests on a few double marks", {
  set.seed(9)
  expect_gt(mean(replicate(60, {
    truth <- rnorm(20)
    y <- truth + matrix(rnorm(40, sd = 0.5), 20)
    beside_mean(keep_labels(y, cbind(TRUE, 1:20 <= 3)), truth)[["coverage"]]
  })), 0.9)
})

test_that("with more oracles than one team holds, their order hardly matters", {
  set.seed(10)
  y <- outer(rnorm(300), rnorm(60, sd = 0.4), "+") + rnorm(18000, sd = 0.5)
  y <- keep_labels(y, t(replicate(300, 1:60 %in% sample(60, 3))))
  one <- consensus_labels(oracle_fit(y ~ 1))
  other <- consensus_labels(oracle_fit(y[300:1, 60:1] ~ 1))[300:1, ]
  expect_equal(other[c("estimate", "se")], one[c("estimate", "se")], tolerance = 1e-3,
    ignore_attr = TRUE)
})

test_that("a fit that has run away starts again from the plain answer", {
  set.seed(11)
  y <- cbind(a = 1, b = 1, c = 1)[rep(1, 50), ] * rnorm(50) + rnorm(150, sd = 0.4)
  design <- list(x = cbind(`(Intercept)` = rep(1, 50)), y = y, rows = 1:50, offset = numeric(50))
  options <- oracle_options(extended = TRUE)
  table <- oracle_table(design)
  labels <- engine_labels(table, label_scale(NULL, table, options), design, NULL)
  problem <- list(table = table, labels = labels, model = linear_mean(design, labels))
  spec <- engine_spec(options)
  sound <- finish_problem(problem, spec)
  expect_null(sound$restarted)
  slopes <- 3 + 2 * 5 + 1:3
  for (poison in list(c(1e16, 1e-16, 1e-16), NaN)) {
    problem$found <- sound$found
    problem$found$state <- replace(sound$found$state, c(1, slopes), c(36, rep_len(poison, 3)))
    again <- finish_problem(problem, replace(spec, "max_iter", 20L))
    expect_true(again$restarted)
    expect_equal(again$found$response, sound$found$response, tolerance = 0.01)
  }
})

test_that("a rater who only gives the ends of the scale is not taken for exact", {
  set.seed(21)
  found <- replicate(8, {
    truth <- rnorm(300, -10, 35)
    y <- pmin(pmax(round(truth + matrix(rnorm(2400, sd = 25), 300), -1), 0), 100)
    y[, 1] <- 100 * (y[, 1] > 20)
    y[t(replicate(300, sample(8) > 3))] <- NA
    fit <- quietly(oracle_fit(y ~ 1, range = c(0, 100)))
    c(sigma(fit), oracle_quality(fit)$weight[1], oracle_quality(fit)$slope[1])
  })
  expect_lt(max(found[1, ]), 70)
  expect_lt(max(found[2, ]), 0.5)
  expect_lt(max(abs(found[3, ])), 20)
})
