bent <- function(x) sin(2 * x[, 1]) + x[, 2] * x[, 3]

bent_pool <- function(n) matrix(runif(4 * n, -1.7, 1.7), n, dimnames = list(NULL, letters[1:4]))

drawn <- function(x) {
  scale(apply(x, 2, function(v) asinh((v - median(v)) / (1.5 * mean(abs(v - median(v)))))))
}

plain_matern <- function(a, b, logs) {
  p <- ncol(a)
  value <- matrix(exp(logs[-(1:3)]), p)
  m <- function(r) (1 + sqrt(5) * r + 5 * r^2 / 3) * exp(-sqrt(5) * r)
  apart <- lapply(1:p, function(j) abs(outer(a[, j], b[, j], "-")))
  1 + exp(logs[1]) * tcrossprod(a, b) / p +
    exp(logs[2]) * m(sqrt(Reduce(`+`, Map(function(d, l) (d / l)^2, apart, value[, 1])))) +
    Reduce(`+`, Map(function(d, own, l) own * m(d / l), apart, value[, 2], value[, 3]))
}

test_that("the kernel, its gradient and its predictions are those of plain R", {
  set.seed(1)
  # Evenly spaced columns keep the default scale, which drawn() gives.
  x <- replicate(4, sample(seq(-1.7, 1.7, length.out = 40)))
  y <- bent(x) + rnorm(40, sd = 0.5)
  logs <- matern_prior(4L)$mean + rnorm(15, sd = 0.5)
  law <- list(logs = logs, components = 0)
  expect_equal(.Call(C_curve_covariance, x, x[1:5, ], law), plain_matern(x, x[1:5, ], logs))
  data <- list(points = x, y = y, known = runif(40) / 10)
  at <- function(logs) .Call(C_matern_loss, data, logs)
  slopes <- apply(1e-5 * diag(15), 1, function(h) (at(logs + h)$loss - at(logs - h)$loss) / 2e-5)
  expect_equal(at(logs)$gradient, slopes, tolerance = 1e-6)

  fit <- oracle_fit(x, y, learner = "gp", robust = FALSE)
  curve <- fit$learner
  k <- plain_matern(drawn(x), drawn(x), curve$logs)
  inverse <- solve(k + diag(curve$noise, 40))
  found <- curve_at(curve, cbind(1, x), TRUE)
  expect_equal(found$value, mean(y) + drop(k %*% inverse %*% (y - mean(y))), tolerance = 1e-3)
  expect_equal(found$se, sd(y) * sqrt(diag(k - k %*% inverse %*% k)), tolerance = 1e-3)

  plain <- Reduce(`+`, Map(function(member, share) {
    own <- member[["curve"]] %||% curve
    k <- kernel_matrix(own, own$anchors, own$anchors)
    inverse <- solve(k + diag(own$noise, 40))
    z <- to_warp(y, member$warp)
    weights <- drop(inverse %*% (z - mean(z)))
    value <- mean(z) + drop(k %*% weights)
    slope <- warp_slope(pmin(value, member$warp$cap %||% Inf), member$warp)
    share * unname(cbind(
      member_mean(member, z - weights / diag(inverse)), member_mean(member, value),
      slope * sd(z) * sqrt(diag(k - k %*% inverse %*% k))
    ))
  }, curve$members, curve$share))
  expect_equal(unname(fit$held_out$mean), plain[, 1], tolerance = 1e-3)
  found <- predict(fit, x, se.fit = TRUE)
  expect_equal(unname(found$fit), plain[, 2], tolerance = 1e-3)
  expect_equal(unname(found$se.fit), plain[, 3], tolerance = 1e-3)
})

test_that("it finds the columns that matter, through gross errors and in any units", {
  set.seed(2)
  x <- bent_pool(150)
  test <- bent_pool(500)
  y <- bent(x) + rnorm(150, sd = 0.2)
  fit <- oracle_fit(x, y, learner = "gp")
  error <- rmse(predict(fit, test), bent(test))
  expect_lt(error, 0.2)
  expect_identical(summary(fit)$importance$column[4], "d")
  limits <- predict(fit, test, interval = "prediction")
  expect_gt(
    mean(abs(bent(test) + rnorm(500, sd = 0.2) - limits[, 1]) < limits[, 3] - limits[, 1]), 0.92
  )
  moved <- oracle_fit(1e6 * x[150:1, ], 7 + 100 * y[150:1], learner = "gp")
  expect_equal((predict(moved, 1e6 * test) - 7) / 100, predict(fit, test), tolerance = 0.01)
  spoilt <- oracle_fit(x, replace(y, 1:30, rnorm(30, sd = 30)), learner = "gp")
  expect_lt(rmse(predict(spoilt, test), bent(test)), 1.5 * error)
  expect_plot(plot(fit, 4))
  expect_refusal(vcov(fit), "no coefficients")
})

test_that("errors that only a curve can show are flagged, however many they are", {
  set.seed(2)
  u <- runif(300, 0, 6)
  sound <- 3 * sin(u) + rnorm(300, 0, 0.15)
  error <- 3 * sample(c(-1, 1), 300, TRUE)
  for (count in c(5, 30, 31, 60, 90)) {
    wrong <- seq_along(u) <= count
    y <- sound + error * wrong
    for (fit in list(oracle_fit(y ~ u, learner = "gp"), oracle_gp(y ~ u, robust = TRUE))) {
      flagged <- label_errors(fit)$flagged[order(label_errors(fit)$row)]
      expect_true(all(flagged[wrong]))
      expect_lte(sum(flagged[!wrong]), 3)
      expect_lt(rmse(fitted(fit), 3 * sin(u)), 0.06)
    }
  }
})

test_that("a peak that a line takes for errors belongs to the curve", {
  set.seed(8)
  u <- runif(200, 0, 6)
  truth <- 10 * exp(-((u - 3) / 0.3)^2)
  y <- truth + rnorm(200, 0, 0.2)
  for (fit in list(oracle_fit(u, y, learner = "gp"), oracle_gp(u, y, robust = TRUE))) {
    expect_lte(sum(label_errors(fit)$flagged), 1)
    expect_lt(rmse(fitted(fit), truth), 0.15)
  }
})

test_that("a curve does not settle on one hump of the labels", {
  skip_if_not_installed("MASS")
  for (case in list(list(eruptions ~ waiting, faithful), list(duration ~ waiting, MASS::geyser))) {
    for (fit in list(
      quietly(oracle_gp(case[[1]], case[[2]], robust = TRUE)),
      oracle_fit(case[[1]], case[[2]], learner = "gp", robust = TRUE)
    )) {
      expect_lt(mean(label_errors(fit)$flagged), 0.03)
      expect_lt(sd(residuals(fit)), sigma(lm(case[[1]], case[[2]])))
    }
  }
})

test_that("any learner is cross-fitted, and trained on the cleaned labels", {
  for (package in c("ranger", "mgcv", "glmnet")) skip_if_not_installed(package)
  skip_on_cran()
  set.seed(3)
  test <- bent_pool(500)
  noise <- c(0.2, 0.5, 1)
  learners <- list(
    function(x, y, weights) {
      forest <- ranger::ranger(
        x = x, y = y, case.weights = weights, num.trees = 100, num.threads = 1
      )
      function(x) predict(forest, x, num.threads = 1)$predictions
    },
    function(x, y, weights) {
      model <- mgcv::gam(y ~ s(a, k = 6) + b:c, data = data.frame(x, y), weights = weights)
      function(x) predict(model, data.frame(x))
    },
    function(x, y, weights) {
      model <- glmnet::glmnet(x, y, weights = weights, lambda = 0.01)
      function(x) predict(model, x)
    }
  )
  for (learner in learners) {
    excess <- sds <- NULL
    for (run in 1:4) {
      x <- bent_pool(300)
      clean <- bent(x) + sapply(noise, rnorm, n = 300, mean = 0)
      y <- replace(clean, sample(900, 180), rnorm(180, sd = 30))
      fit <- oracle_fit(x, y, learner = learner)
      weight <- (y == clean) * rep(noise^-2, each = 300)
      kept <- rowSums(weight) > 0
      best <- rowSums(weight * y) / rowSums(weight)
      ideal <- learner(x[kept, ], best[kept], rep(1, sum(kept)))(test)
      excess[run] <- rmse(predict(fit, test), bent(test)) - 1.1 * rmse(ideal, bent(test))
      sds <- cbind(sds, oracle_quality(fit)$sd)
    }
    # The ideal knows the oracles' noise, and which labels are gross errors.
    expect_lt(mean(excess), 0.03)
    expect_equal(rowMeans(sds), noise, tolerance = 0.2)
  }
  expect_false(anyNA(predict(fit, test, interval = "prediction")))
})

test_that("a parsnip model is a learner, and a broken learner is named", {
  set.seed(4)
  data <- oracle_data(60)
  fit <- function(learner) oracle_fit(cbind(a, b, c) ~ u + v, data, learner = learner)
  expect_refusal(fit(function(x, y, weights) stop("no memory")), "`learner` failed: no memory")
  expect_refusal(fit(function(x, y, weights) 3), "`learner` must return a function")
  expect_refusal(fit(function(x, y, weights) function(x) 1:2), "`learner` must predict one")
  expect_refusal(fit("forest"), "`learner` must be one of")
  skip_if_not_installed("parsnip", "1.0.0")
  expect_equal(fitted(fit(parsnip::linear_reg())), fitted(fit("linear")), tolerance = 0.01)
})

test_that("each pick most lowers the pool's variance, and groups are picked whole", {
  set.seed(5)
  x <- bent_pool(60)
  rows <- select_rows(x, 4, learner = "gp", labelled = 7)
  k <- plain_matern(drawn(x), drawn(x), matern_prior(4L)$mean)
  explained <- function(at) sum(k[at, ] * solve(k[at, at] + diag(0.1, length(at)), k[at, ]))
  greedy <- 7
  for (pick in 1:4) {
    open <- setdiff(1:60, greedy)
    greedy <- c(greedy, open[which.max(vapply(open, function(i) explained(c(greedy, i)), 0))])
  }
  expect_equal(rows, greedy[-1])
  pool <- data.frame(x[rep(1:60, 3), ] + rnorm(720, sd = 0.01), jar = paste0("j", 1:60))
  picked <- select_rows(~., pool, 6, group = "jar", labelled = 61)
  expect_equal(as.vector(table(pool$jar[picked])), rep(3, 6))
  expect_false("j1" %in% pool$jar[picked])
  expect_refusal(select_rows(~., pool, 61, group = "jar"), "only 60 groups")
})

test_that("the loop beats random rows, knows its error, and stops when told", {
  skip_on_cran()
  set.seed(6)
  run <- function(...) active_fit(pool = x, ask = function(rows) y[rows], progress = FALSE, ...)
  ratios <- NULL
  for (draw in 1:5) {
    x <- bent_pool(1000)
    y <- bent(x) + rnorm(1000, sd = 0.1)
    fit <- run(budget = 80)
    error <- rmse(predict(fit, x), y)
    ratios[draw] <- error / rmse(predict(oracle_fit(x[1:80, ], y[1:80], learner = "gp"), x), y)
    # The estimate rests on some 40 squared errors, and its log has an sd of about 0.2.
    expect_lt(abs(log(fit$history$error[4] / error)), 0.6)
  }
  expect_lt(mean(ratios), 1)
  expect_true(all(diff(fit$forecast$error) < 0))
  expect_plot(plot(fit))
  expect_plot(plot(fit, which = 4))
  early <- run(budget = 300, target_error = 0.6)
  expect_identical(early$stopped, "target")
  expect_true(early$converged)
  expect_output(print(run(budget = 300, learner = "linear", stop_gain = 0.05)), "hardly help")
  lost <- expect_refusal(quietly(active_fit(
    pool = x, ask = function(rows) if (length(rows) > 1) 1:3 else stop("gone"), budget = 7,
    batch_size = 3,
    progress = FALSE, learner = function(x, y, weights) stop("broken")
  )), "broken")
  expect_equal(nrow(lost$labels), 6)
})

test_that("a campaign with a curve does not blame the misfit on its oracles", {
  set.seed(7)
  pool <- data.frame(bent_pool(600))
  pool$truth <- 5 * bent(pool)
  campaign <- label_campaign(~ a + b + c, pool, c(ann = 3, bob = 1), budget = 400, learner = "gp")
  campaign <- run_campaign(campaign, c(ann = 0.5, bob = 2), n = 40)
  found <- summary(campaign)
  expect_equal(found$oracles$sd, c(0.5, 2), tolerance = 0.3)
  expect_equal(anyDuplicated(as.data.frame(campaign)[c("row", "oracle")]), 0)
  expect_lt(rmse(predict(oracle_fit(campaign), pool), pool$truth), 0.8)
  expect_true(all(found$forecast$low < found$forecast$high))
  expect_plot(plot(campaign))
})
