with_errors <- function(data, rate = 0.2) {
  for (oracle in c("a", "b", "c")) {
    labels <- simulate_oracle(data[[oracle]], error_rate = rate, error_sd = 30)
    data[[oracle]] <- as.vector(labels)
    data$gross <- cbind(data$gross, attr(labels, "gross"))
  }
  data
}

test_that("a robust fit is close to the plain fit to the clean labels", {
  set.seed(1)
  found <- replicate(12, {
    data <- with_errors(oracle_data(400))
    fit <- fit_wide(data, robust = TRUE)
    data[c("a", "b", "c")][data$gross] <- NA
    clean <- fit_wide(data)
    own <- oracle_quality(fit)
    c(
      moved = max(abs(coef(fit) - coef(clean)) / sqrt(diag(vcov(clean)))),
      sd = mean(abs(own$sd / oracle_quality(clean)$sd - 1)),
      rate = mean(abs(own$error_rate / colMeans(data$gross) - 1)),
      right = mean(label_errors(fit)$flagged == c(t(data$gross)))
    )
  })
  expect_lt(mean(found["moved", ]), 0.7)
  expect_lt(mean(found["sd", ]), 0.08)
  expect_lt(mean(found["rate", ]), 0.1)
  expect_gt(mean(found["right", ]), 0.96)
})

test_that("it does not depend on units or on the order of rows and oracles", {
  set.seed(2)
  data <- with_errors(oracle_data())
  fit <- fit_wide(data, robust = TRUE, bias = TRUE)
  other <- oracle_lm(I(7 + 100 * cbind(c, a, b)) ~ u + v, data[150:1, ], robust = TRUE, bias = TRUE)
  expect_equal(coef(other), 100 * coef(fit) + c(7, 0, 0), tolerance = 1e-3)
})

test_that("one robust oracle is close to robust_lm()", {
  set.seed(3)
  data <- with_errors(oracle_data())
  fit <- oracle_lm(a ~ u + v, data, robust = TRUE)
  single <- robust_lm(a ~ u + v, data)
  expect_equal(coef(fit), coef(single), tolerance = 5e-3)
  expect_equal(label_errors(fit)$probability, label_errors(single)$probability, tolerance = 0.06)
})

test_that("an oracle that guesses, or always says the same, gets no weight", {
  set.seed(4)
  data <- with_errors(oracle_data(600))
  data$guess <- runif(600, -4, 6)
  data$same <- 1
  formula <- cbind(a, b, c, guess, same) ~ u + v
  expect_caution(fit <- oracle_lm(formula, data, robust = TRUE), "Use oracle_fit")
  expect_output(print(fit), "no weight.*same")
  fit <- oracle_fit(formula, data)
  expect_lt(max(oracle_quality(fit)$weight[4:5]), 0.002)
  expect_equal(coef(fit), coef(oracle_fit(cbind(a, b, c) ~ u + v, data)), tolerance = 0.03)
  expect_equal(nrow(label_errors(fit)), 3000)
})

test_that("a robust curve is close to the clean one", {
  set.seed(5)
  data <- data.frame(x = runif(200, 0, 10))
  data[c("a", "b", "c")] <- lapply(c(0.1, 0.3, 1), function(sd) sin(data$x) + rnorm(200, sd = sd))
  fit <- oracle_gp(cbind(a, b, c) ~ x, with_errors(data), robust = TRUE)
  expect_lt(sqrt(mean((fitted(fit) - sin(data$x))^2)), 0.05)
  expect_equal(oracle_quality(fit)$sd, c(0.1, 0.3, 1), tolerance = 0.2)
})

test_that("on redshift the consensus beats the mean, the median and every oracle", {
  labels <- as.matrix(redshift[-1])
  error <- function(estimate) mean(abs(estimate - redshift$z_spec), na.rm = TRUE)
  peers <- cbind(labels, rowMeans(labels, na.rm = TRUE), apply(labels, 1, median, na.rm = TRUE))
  fit <- suppressWarnings(oracle_lm(labels ~ 1, robust = TRUE))
  expect_lt(error(consensus_labels(fit)$estimate), 0.98 * min(apply(peers, 2, error)))
})

test_that("noise that depends on the input matches glmmTMB", {
  skip_if_not_installed("glmmTMB")
  set.seed(6)
  data <- oracle_data(300)
  data$b <- data$truth + rnorm(300, sd = 0.6 * exp(data$u / 2))
  long <- as_long(data)
  fit <- fit_long(long, noise = ~u, shrink = FALSE)
  peer <- suppressWarnings(
    glmmTMB::glmmTMB(score ~ u + v + (1 | id), long, dispformula = ~ 0 + rater + rater:u)
  )
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-6)
  expect_equal(coef(fit), glmmTMB::fixef(peer)$cond, tolerance = 1e-4)
  # From version 1.1.10, glmmTMB models the log sd rather than the log variance.
  to_variance <- 1 + (utils::packageVersion("glmmTMB") >= "1.1.10")
  expect_equal(
    c(fit$noise_coefficients), to_variance * unname(glmmTMB::fixef(peer)$disp),
    tolerance = 1e-3
  )
  expect_output(print(summary(fit)), "Log variance")
  expect_refusal(fit_long(long, noise = "u"), "one-sided formula")
})

test_that("a lone expert's gross errors are not taken for its noise in a noisy crowd", {
  skip_on_cran()
  set.seed(11)
  noise <- replicate(400, {
    x <- matrix(rnorm(850), 85)
    oracle <- rep(c("expert", "crowd"), c(40, 45))
    item <- c(1:40, 1:5, 41:80)
    y <- rnorm(85, rowSums(x[item, ]), ifelse(oracle == "expert", 0.5, 5))
    y[1:9] <- y[1:9] + c(4, -5, 6, -7, 8, -9, 10, 20, -30)
    fit <- suppressWarnings(oracle_lm(x[item, ], y, item = item, oracle = oracle, robust = TRUE))
    sqrt(sigma(fit)^2 + oracle_quality(fit)$sd[2]^2)
  })
  expect_gt(mean(noise < 1), 0.82)
})

test_that("gross errors neither flatten the regression nor draw the consensus to the plain mean", {
  set.seed(12)
  found <- apply(MARGIN = 1, FUN = median, replicate(13, {
    data <- with_errors(oracle_data(400))
    fit <- oracle_fit(cbind(a, b, c) ~ u + v, data)
    sound <- rowSums(data$gross) == 0
    error <- rmse(consensus_labels(fit)$estimate[sound], data$truth[sound])
    c(coef(fit)[["u"]] - coef(lm(truth ~ u + v, data))[["u"]], sigma(fit), error)
  }))
  expect_lt(abs(found[1]), 0.02)
  expect_equal(found[2], 0.5, tolerance = 0.06)
  expect_lt(found[3], 1.2 / sqrt(sum(1 / c(0.3, 0.6, 1.2)^2)))
})
