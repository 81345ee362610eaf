consensus_error <- function(fit, truth) sqrt(mean((consensus_labels(fit)$estimate - truth)^2))

assays <- function(n = 300) {
  x <- rlnorm(n, 2, 1)
  read <- function(sd) x * exp(rnorm(n, 0, sd))
  data.frame(A = read(0.05), B = 1.1 * read(0.1), C = 0.9 * read(0.15), x = x, lx = log(x))
}

test_that("it is close to the fit with the options that made the labels", {
  set.seed(1)
  clean <- oracle_data(3000)
  spoil <- function(data) within(data, a[1:300] <- a[1:300] + rnorm(300, sd = 20))
  cases <- list(
    list(clean, c(FALSE, FALSE, FALSE)), list(spoil(clean), c(FALSE, FALSE, TRUE)),
    list(transform(clean, b = b + 1), c(TRUE, FALSE, FALSE)),
    list(spoil(transform(clean, b = 1.5 * b)), c(TRUE, TRUE, TRUE))
  )
  for (case in cases) {
    expect_silent(fit <- oracle_fit(cbind(a, b, c) ~ u + v, case[[1]]))
    right <- case[[2]]
    by_hand <- fit_wide(case[[1]], bias = right[1], slope = right[2], robust = right[3])
    found <- lapply(list(fit, by_hand), consensus_labels)
    # Only oracle_fit() lets an item's standard errors follow its level.
    errors <- names(found[[1]]) %in% c("se", "posterior_se")
    expect_equal(found[[1]][!errors], found[[2]][!errors], tolerance = 0.02)
    expect_equal(colMeans(found[[1]][errors]), colMeans(found[[2]][errors]), tolerance = 0.02)
  }
  expect_output(print(fit), "offset +slope +error_rate")
})

test_that("the user's choices are kept", {
  set.seed(2)
  data <- transform(oracle_data(), b = b + 2)
  quality <- oracle_quality(oracle_fit(cbind(a, b, c) ~ u, data, bias = FALSE, robust = FALSE))
  expect_true(all(quality$bias == 0, quality$slope == 1, quality$error_rate == 0))
  fit <- oracle_fit(data["u"], data[c("a", "b", "c")], robust = TRUE, reference = "a")
  expect_identical(oracle_quality(fit)$bias[1], 0)
  expect_refusal(oracle_fit(a ~ u, data, robust = "yes"), "`robust` must be TRUE or FALSE")
  expect_refusal(oracle_fit(a ~ u, data, transform = "sqrt"), "`transform` must be one of")
  expect_refusal(oracle_fit(a ~ u, data, rnage = 1:2), "`rnage` is not an argument")
})

test_that("reversed, rescaled, guessing and constant oracles do no harm", {
  set.seed(3)
  data <- oracle_data(1000, c(0.5, 0.5, 0.5, 0.3))
  alone <- consensus_error(oracle_fit(cbind(a, b, c) ~ 1, data), data$truth)
  odd <- list(2 - data$d, 50 + 20 * data$d, runif(1000, -3, 5), rep(1, 1000), rep(999, 1000))
  for (k in seq_along(odd)) {
    fit <- oracle_fit(cbind(a, b, c, odd = odd[[k]]) ~ 1, data)
    expect_lt(consensus_error(fit, data$truth), alone * if (k <= 2) 0.8 else 1.05)
  }
})

test_that("units, row order and oracle order do not matter, and no random number is used", {
  set.seed(4)
  y <- rnorm(150, 3.6) + matrix(rnorm(600, rep(c(0, 0.5, -0.5, 0), each = 150), 0.6), 150)
  y <- pmin(pmax(round(y), 1), 5)
  seed <- .Random.seed
  fit <- oracle_fit(y ~ 1)
  expect_identical(.Random.seed, seed)
  moved <- oracle_fit(I(1000 + 0.1 * y[150:1, 4:1]) ~ 1)
  expect_equal(
    10 * (rev(consensus_labels(moved)$estimate) - 1000), consensus_labels(fit)$estimate,
    tolerance = 1e-3
  )
})

test_that("a fit that is asked for logs answers in the user's units", {
  set.seed(5)
  data <- assays()
  fit <- oracle_fit(cbind(A, B, C) ~ 1, data, reference = "A", transform = "log")
  logged <- oracle_fit(log(cbind(A, B, C)) ~ 1, data, reference = "A", transform = "none")
  ours <- consensus_labels(fit)
  expect_equal(log(ours$estimate), consensus_labels(logged)$estimate, tolerance = 1e-3)
  expect_equal(ours$se / ours$estimate, consensus_labels(logged)$se, tolerance = 1e-2)
  limits <- function(fit) predict(fit, interval = "confidence")
  expect_equal(limits(fit), exp(limits(logged)), tolerance = 1e-3)
  expect_equal(c(logLik(fit)), c(logLik(logged)) - sum(log(data[1:3])), tolerance = 1e-4)
  expect_plot(plot(fit))
  expect_identical(glance(oracle_fit(cbind(A, B, C) ~ 1, data))$transform, "none")
})

test_that("noise that grows with a skewed value does not collapse onto one oracle", {
  set.seed(6)
  covered <- replicate(8, {
    data <- assays()
    fit <- quietly(oracle_lm(cbind(A, B, C) ~ 1, data, slope = TRUE, reference = "A", noise = ~lx))
    with(consensus_labels(fit), mean(abs(estimate - data$x) < 1.96 * se))
  })
  expect_gt(mean(covered), 0.92)
})

test_that("one label from a passer-by moves nothing, and is flagged", {
  set.seed(7)
  z <- rnorm(100, 50, 10)
  data <- data.frame(
    id = c(rep(1:100, 3), 1), u = runif(100)[c(rep(1:100, 3), 1)], label = c(z + rnorm(300), 999),
    rater = c(rep(c("a", "b", "c"), each = 100), "visitor")
  )
  for (f in c(oracle_lm, oracle_gp, oracle_fit)) {
    fit <- f(label ~ u, data, item = "id", oracle = "rater", bias = TRUE, robust = TRUE)
    expect_lt(consensus_error(fit, z), 0.7)
    expect_identical(which(label_errors(fit)$flagged), 301L)
  }
})

test_that("following oracle_lm()'s advice helps", {
  set.seed(8)
  data <- oracle_data(300, c(0.5, 0.5, 0.5))
  data[c("truth", "a", "b", "c")] <- data[c("truth", "a", "b", "c")] - mean(data$truth)
  cases <- list(
    bias = within(data, {
      b <- replace(b + 1.5, 1:150, NA)
      c <- c - 1.5
    }),
    slope = transform(data, b = 1.6 * b, c = 0.4 * c),
    slope = transform(data, c = rnorm(300, sd = 0.2), b = replace(b, 1:200, NA)),
    robust = within(data, b[1:10] <- 60 * (-1)^(1:10)),
    transform = with(assays(), data.frame(a = A, b = B / 1.1, c = C / 0.9, truth = x))
  )
  for (k in seq_along(cases)) {
    option <- names(cases)[k]
    expect_caution(before <- oracle_lm(cbind(a, b, c) ~ 1, cases[[k]]), "Use oracle_fit")
    logs <- if (option == "transform") "log"
    expect_silent(after <- oracle_fit(cbind(a, b, c) ~ 1, cases[[k]], transform = logs))
    error <- function(fit) {
      estimate <- consensus_labels(fit)$estimate
      truth <- cases[[k]]$truth
      if (option == "transform") sd(log(estimate / truth)) else 1 - cor(estimate, truth)
    }
    expect_lt(error(after), if (is.null(logs)) error(before) else 1.05 * error(before))
  }
})

test_that("a fit that stalls names the cause", {
  fit <- list(converged = FALSE, iterations = 0L, labels = list(label = c(3, 50, 700, 6e18)))
  expect_caution(warn_unconverged(fit, 1000L), "no step raised.*transform = \"log\"")
  expect_caution(warn_unconverged(replace(fit, "iterations", 9L), 9L), "raise `max_iter`")
})

test_that("a campaign is fitted within its range", {
  set.seed(9)
  pool <- essay_pool(3000)
  campaign <- request_labels(
    label_campaign(~1, pool, c("ann", "bob"), labels_per_item = 2, id = "key", range = c(3, 7))
  )
  batch <- answers(campaign, c(ann = 0.5, bob = 0.5))
  batch$label <- pmin(pmax(round(batch$label + (batch$oracle == "bob")), 3), 7)
  fit <- oracle_fit(record_labels(campaign, batch))
  by_hand <- oracle_fit(label ~ 1, batch, item = "key", oracle = "oracle", range = c(3, 7))
  expect_equal(consensus_labels(fit), consensus_labels(by_hand))
  expect_equal(diff(oracle_quality(fit)$offset), 1, tolerance = 0.2)
  expect_refusal(oracle_fit(campaign), "no labels yet")
  expect_refusal(oracle_fit(campaign, pool), "`data` does not go with a campaign")
})

test_that("errors in proportion to the value leave the consensus on the panel's mean", {
  set.seed(11)
  median <- rlnorm(12000, 3, 1)
  y <- median * matrix(rlnorm(96000, 0, 0.6), 12000)
  mean <- median * exp(0.6^2 / 2)
  fit <- oracle_fit(y ~ 1)
  found <- consensus_labels(fit, cut = 20)
  plain <- rowMeans(y)
  expect_equal(coef(fit)[[1]], mean(y), tolerance = 0.05)
  expect_lt(rmse(found$estimate / mean, 1), 1.01 * rmse(plain / mean, 1))
  by_t <- abs(plain - mean) < qt(0.975, 7) * apply(y, 1, sd) / sqrt(8)
  expect_gte(mean(found$low < mean & mean < found$high), mean(by_t) - 0.025)
  expect_gt(mean(found$above == (plain > 20)), 0.98)
  # A label on the edge of being flagged may fall either way.
  scored <- consensus_labels(fit, newdata = y)$estimate
  expect_gt(mean(abs(scored / found$estimate - 1) < 0.01), 0.95)
  asked <- consensus_labels(oracle_fit(y ~ 1, transform = "log"))
  expect_lt(abs(mean(log(asked$estimate / median))), 0.03)
})

test_that("raters who give a few labels that hardly vary do not flatten the items", {
  set.seed(12)
  truth <- rnorm(120, 50, 12)
  labels <- data.frame(item = c(replicate(200, sample(120, 6))), rater = rep(1:200, each = 6))
  idle <- labels$rater <= 15
  labels$y <- rnorm(200, 0, 12)[labels$rater] +
    ifelse(idle, rnorm(1200, 50, 2.5), rnorm(1200, truth[labels$item], 25))
  fit <- quietly(oracle_fit(y ~ 1, labels, item = "item", oracle = "rater"))
  expect_gt(sigma(fit), 6)
  found <- consensus_labels(fit)
  plain <- tapply(labels$y, labels$item, mean)[as.character(found$item)]
  expect_lt(sd(found$estimate - truth[found$item]), 1.05 * sd(plain - truth[found$item]))
})
