copying <- function(n = 400, people = c(0.5, 0.5, 0.6), shared = 0.8) {
  truth <- rnorm(n)
  y <- cbind(truth + rnorm(n, sd = shared) + matrix(rnorm(3 * n, sd = 0.2), n), sapply(
    people, rnorm, n = n, mean = truth
  ))
  colnames(y) <- c("m1", "m2", "m3", paste0("p", seq_along(people)))
  list(truth = truth, y = y)
}

models <- list(models = c("m1", "m2", "m3"))

test_that("a group's likelihood and consensus are those of its covariance matrix", {
  set.seed(1)
  y <- copying(150)$y
  y[sample(900, 100)] <- NA
  fit <- oracle_fit(y ~ 1, groups = models, bias = FALSE, robust = FALSE)
  own <- fit$oracles
  errors <- diag(own$variance - own$shared) + sqrt(outer(own$shared, own$shared))
  hardness <- fit$latent$hardness / mean(fit$latent$hardness)
  by_item <- sapply(1:150, function(i) {
    labels <- y[i, ]
    errors <- hardness[i] * errors
    at <- !is.na(labels)
    v <- errors[at, at] + sigma(fit)^2
    r <- labels[at] - coef(fit)
    weights <- solve(errors[at, at], rep(1, sum(at)))
    c(
      -(determinant(2 * pi * v)$modulus + sum(r * solve(v, r))) / 2,
      sum(weights * labels[at]) / sum(weights), sum(weights)^-0.5, mean(errors[at, at])
    )
  })
  expect_equal(c(logLik(fit)), sum(by_item[1, ]), tolerance = 1e-3)
  found <- consensus_labels(fit)
  expect_equal(found$se, by_item[3, ], tolerance = 1e-4)
  # The estimate then goes a part of the way to the plain mean, by the misfit.
  plain <- rowMeans(y, na.rm = TRUE)
  noise <- by_item[4, ] / by_item[3, ]^2 - 0.99
  misfit <- fit$frozen$misfit * (rowSums(!is.na(y)) - 1)
  expected <- by_item[2, ] + (plain - by_item[2, ]) * misfit / (misfit + noise)
  expect_equal(found$estimate, expected, tolerance = 1e-4)
  expect_lt(fit$frozen$misfit, 0.05)
  expect_identical(oracle_quality(fit)$group, rep(c("models", NA), each = 3))
  drawn <- simulate(fit, seed = 1)[[1]]
  expect_lt(sd(drawn[, 1] - drawn[, 2], TRUE), sd(drawn[, 1] - drawn[, 4], TRUE) / 2)
})

test_that("copies are found, also among gross errors, and lose their weight", {
  set.seed(2)
  data <- copying(2000)
  data$y[1:20, "p1"] <- rnorm(20, sd = 30)
  expect_silent(fit <- oracle_fit(data$y ~ 1))
  found <- consensus_labels(fit)
  expect_lt(sqrt(mean((found$estimate - data$truth)^2)), 0.32)
  expect_gt(mean(found$low < data$truth & data$truth < found$high), 0.92)
  expect_gt(sum(label_errors(fit)$flagged), 15)
  expect_output(print(fit), "m1, m2, m3 share an error of sd 0.[78]")
  y <- copying()$y
  expect_caution(oracle_lm(y ~ 1), "shared mistakes")
  expect_caution(oracle_gp(y ~ runif(400)), "shared mistakes")
})

test_that("beside one outsider, copies still lose their weight", {
  set.seed(3)
  data <- copying(people = 0.5)
  fit <- oracle_fit(data$y ~ 1)
  found <- consensus_labels(fit)
  expect_lt(sd(found$estimate - data$truth), 0.85 * sd(rowMeans(data$y) - data$truth))
  expect_gt(mean(found$low < data$truth & data$truth < found$high), 0.9)
  expect_output(print(fit), "m1, m2, m3 share an error")
})

test_that("careless oracles do not make copies of all the others", {
  set.seed(5)
  truth <- rnorm(200, 50, 10)
  careful <- round(truth + matrix(rnorm(800, sd = 5), 200))
  own <- round(rnorm(200, truth, 5))
  careless <- c(
    lapply(c(80, 110, 140, 170), function(count) replace(own, seq_len(count), 65)),
    lapply(1:2, function(count) replicate(count, round(rnorm(200, 30 + 0.4 * truth, 9))))
  )
  for (labels in careless) {
    y <- unname(cbind(careful, labels))
    fit <- quietly(oracle_fit(y ~ 1))
    expect_true(all(is.na(oracle_quality(fit)$group)))
    expect_lt(sd(consensus_labels(fit)$estimate - truth), sd(rowMeans(y) - truth))
  }
})

test_that("precise oracles are not taken for copies because another one guesses", {
  set.seed(6)
  cases <- expand.grid(careful = c(2, 3, 5), guessed = c(0.5, 0.8), sd = c(0.15, 0.3), run = 1:3)
  error <- mapply(function(careful, guessed, sd, run) {
    truth <- rnorm(200)
    y <- truth + matrix(rnorm(200 * (careful + 1), sd = sd), 200)
    y[, 1] <- ifelse(runif(200) < guessed, rnorm(200), y[, 1])
    estimate <- consensus_labels(quietly(oracle_fit(y ~ 1)))$estimate
    sigma(lm(truth ~ estimate)) / sigma(lm(truth ~ rowMeans(y[, -1])))
  }, cases$careful, cases$guessed, cases$sd, cases$run)
  expect_lt(median(error), 1.02)
  expect_lt(mean(error), 1.25)
})

test_that("independent oracles form no group, and bad groups are named", {
  set.seed(4)
  for (run in 1:10) {
    y <- copying(200, shared = 0)$y
    expect_true(all(is.na(oracle_quality(oracle_fit(y ~ 1))$group)))
  }
  expect_refusal(oracle_fit(y ~ 1, groups = list(c("m1", "gpt"))), "names \"gpt\"")
  expect_refusal(oracle_fit(y ~ 1, groups = list("m1")), "two or more")
  expect_refusal(oracle_fit(y ~ 1, groups = c(models, models)), "twice")
  expect_refusal(oracle_fit(y ~ 1, groups = list(colnames(y))), "needs `truth`")
})

test_that("an interval widens with its item's disagreement", {
  set.seed(5)
  truth <- rnorm(6000, 10, 3)
  hard <- 1:6000 <= 1200
  y <- truth + matrix(rnorm(30000), 6000) * ifelse(hard, 3, 1)
  found <- consensus_labels(fit <- oracle_fit(y ~ 1))
  covered <- found$low < truth & truth < found$high
  expect_gte(mean(covered[hard]), 0.85)
  expect_lt(mean(covered), 0.98)
  expect_lt(mean(label_errors(fit)$flagged), 0.005)

  marks <- round(rnorm(300, 11, 3) + matrix(rnorm(600), 300))
  marks[1:2, ] <- c(2, 11, 19, 11)
  for (f in c(oracle_fit, oracle_lm)) {
    se <- consensus_labels(quietly(f(marks ~ 1)))$se
    expect_gt(se[1], 2 * se[2])
  }
})

test_that("copies are found among many oracles, wherever they stand", {
  set.seed(7)
  truth <- rnorm(500)
  y <- truth + matrix(rnorm(500 * 16, sd = 0.7), 500)
  y[, 16] <- y[, 15] + rnorm(500, sd = 0.02)
  for (order in list(1:16, 16:1)) {
    fit <- oracle_fit(y[, order] ~ 1)
    expect_identical(sort(order[!is.na(oracle_quality(fit)$group)]), 15:16)
    found <- consensus_labels(fit)
    expect_gt(mean(found$low < truth & truth < found$high), 0.9)
  }
})

test_that("a group's member with many gross errors throws no far item out of its labels", {
  set.seed(8)
  truth <- rt(400, 1.5) * rbinom(400, 1, 0.4)
  y <- truth + matrix(rnorm(2000, sd = 0.2), 400) * (1 + abs(truth)) * rexp(2000)
  y[cbind(1:400, sample(2, 400, TRUE))] <- NA
  found <- consensus_labels(quietly(oracle_fit(y ~ 1, groups = list(c("oracle1", "oracle2")))))
  expect_lt(max(abs(found$posterior) / (1 + apply(abs(y), 1, max, na.rm = TRUE))), 1.5)
  expect_lt(max(found$se / (1 + abs(truth))), 20)
})

test_that("three copies beside three people keep their coverage on 30 items", {
  set.seed(9)
  expect_gt(mean(replicate(600, {
    data <- copying(30)
    found <- consensus_labels(quietly(oracle_fit(data$y ~ 1)))
    mean(found$low < data$truth & data$truth < found$high)
  })), 0.87)
})

test_that("the best of many laboratories on a few items keep their weight", {
  set.seed(10)
  level <- log(c(10, 5, 48, 1900, 24, 48, 19, 600))
  sd <- c(0.01, 0.01, seq(0.03, 0.1, length.out = 27))
  for (run in 1:8) {
    y <- exp(level + sapply(sd, rnorm, n = 8, mean = 0))
    expect_true(all(is.na(oracle_quality(quietly(oracle_fit(y ~ 1, transform = "none")))$group)))
    quality <- oracle_quality(quietly(oracle_fit(y ~ 1, transform = "log")))
    expect_true(all(is.na(quality$group)))
    expect_gt(sum(quality$weight[1:2]), 2 / 29)
  }
})

test_that("workers who fail the same few items are no copies where passes are rare", {
  set.seed(11)
  errors <- replicate(12, {
    truth <- rnorm(600)
    y <- truth + matrix(rnorm(600 * 20, sd = 0.6), 600) > 1.6
    y[t(replicate(600, sample(20) > 3))] <- NA
    fit <- oracle_fit(y ~ 1)
    expect_true(fit$converged)
    expect_true(all(is.na(oracle_quality(fit)$group)))
    votes <- rowMeans(y, na.rm = TRUE)
    c(rmse(consensus_labels(fit)$estimate, truth > 1.6), rmse(votes, truth > 1.6))
  })
  expect_lt(mean(errors[1, ]), 1.1 * mean(errors[2, ]))
})

test_that("copies are found among labels that span decades, and only they", {
  set.seed(12)
  groups <- function(shared) {
    y <- exp(rnorm(300, sd = 2) + 0.15 * copying(300, shared = shared)$y)
    unname(which(!is.na(oracle_quality(quietly(oracle_fit(y ~ 1, transform = "none")))$group)))
  }
  expect_identical(groups(0.8), 1:3)
  expect_identical(groups(0), integer())
})
