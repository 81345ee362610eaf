panel_labels <- function(n = 120) {
  rnorm(n, 10, 2) + matrix(rnorm(4 * n, rep(c(0, 1, -0.5, 0), each = n)), n)
}

test_that("on complete, clean labels the measures are the textbook's", {
  skip_if_not_installed("psych")
  set.seed(1)
  y <- panel_labels()
  found <- oracle_agreement(oracle_fit(y ~ 1))
  peer <- psych::ICC(y, lmer = FALSE)$results[c("ICC", "lower bound", "upper bound")]
  expect_equal(found$panel[1:2, -1], peer[2:3, ], ignore_attr = TRUE)
  expect_equal(found$panel[3, -1], peer[6, ], tolerance = 0.01, ignore_attr = TRUE)
  within <- mean(apply(y, 1, function(labels) dist(labels)^2))
  expect_equal(found$panel$estimate[4], 1 - within / mean(dist(c(y))^2))
  four <- found$panel$estimate[3]
  reached <- function(k) k / 4 * four / (1 + (k / 4 - 1) * four)
  expect_true(all(reached(found$labels_needed) >= c(0.8, 0.9)))
  expect_true(all(reached(found$labels_needed - 1) < c(0.8, 0.9)))
  apart <- y[, 1] - y[, 2]
  expect_equal(
    unlist(found$pairs[1, 4:6]), mean(apart) + c(0, -1, 1) * qnorm(0.975) * sd(apart),
    ignore_attr = TRUE
  )
  expect_output(print(found), "reliability of 0.8 takes")
  expect_plot(plot(found))
})

test_that("gaps and gross errors are allowed for, and logs give ratios", {
  set.seed(2)
  y <- panel_labels(1000)
  spoilt <- replace(y, sample(4000, 1600), c(rep(NA, 1400), rnorm(200, sd = 100)))
  clean <- oracle_agreement(oracle_fit(y ~ 1))$panel
  found <- oracle_agreement(oracle_fit(spoilt ~ 1))$panel
  expect_equal(found$estimate[-3], clean$estimate[-3], tolerance = 0.03)
  expect_true(all(found$low < found$estimate & found$estimate < found$high))
  expect_lt(max(abs(oracle_agreement(oracle_fit(y ~ 1))$pairs$error_correlation)), 0.12)
  ratios <- oracle_agreement(oracle_fit(exp(y) ~ 1, transform = "log"))
  expect_equal(ratios$pairs$difference[1], exp(mean(y[, 1] - y[, 2])))
  expect_plot(plot(ratios, c("oracle1", "oracle3")))
  expect_refusal(oracle_agreement(oracle_fit(y[, 1] ~ 1)), "two oracles")
})

test_that("intervals for biases, slopes and ranks cover, and p_above is calibrated", {
  set.seed(3)
  bias <- c(0, 1, -0.5, -0.5)
  slope <- c(1, 1.2, 0.9, 0.9)
  runs <- replicate(300, simplify = FALSE, {
    truth <- rnorm(110, 10, 2)
    y <- sapply(1:4, function(k) rnorm(110, bias[k] + slope[k] * truth, k / 2))
    fit <- quietly(oracle_lm(y ~ 1, slope = TRUE))
    list(
      oracles = oracle_quality(fit),
      items = cbind(consensus_labels(fit, cut = 11), truth, rank = rank(truth))
    )
  })
  oracles <- do.call(rbind, lapply(runs, `[[`, "oracles"))
  items <- do.call(rbind, lapply(runs, `[[`, "items"))
  expect_equal(mean(oracles$bias_low < bias & bias < oracles$bias_high), 0.95, tolerance = 0.03)
  expect_equal(mean(oracles$slope_low < slope & slope < oracles$slope_high), 0.95, tolerance = 0.03)
  expect_gt(with(items, mean(rank_low <= rank & rank <= rank_high)), 0.93)
  expect_equal(with(items, mean(truth[abs(p_above - 0.8) < 0.08] > 11)), 0.8, tolerance = 0.07)
})

test_that("one oracle's plot names nobody else", {
  set.seed(4)
  y <- `colnames<-`(panel_labels(), c("Annabel", "Boris", "Carmen", "Dimitri"))
  file <- tempfile(fileext = ".pdf")
  grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
  plot(oracle_fit(y ~ 1), oracles = "Boris")
  grDevices::dev.off()
  named <- function(name) any(grepl(name, readLines(file, warn = FALSE), useBytes = TRUE))
  expect_identical(vapply(colnames(y), named, NA, USE.NAMES = FALSE), c(FALSE, TRUE, FALSE, FALSE))
})

test_that("limits stay within their bounds, and a unanimous panel agrees fully", {
  # The example of Krippendorff's Computing Krippendorff's Alpha-Reliability.
  y <- cbind(
    c(1, 2, 3, 3, 2, 1, 4, 1, 2, NA, NA, NA), c(1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NA, 3),
    c(NA, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, NA), c(1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, NA)
  )
  alpha <- oracle_agreement(oracle_fit(y ~ 1, robust = FALSE))$panel[4L, ]
  expect_equal(alpha$estimate, 0.849, tolerance = 1e-3)
  expect_true(alpha$low > 0 && alpha$high < 1)
  unanimous <- oracle_agreement(suppressWarnings(oracle_fit(matrix(1:5, 20, 3) ~ 1)))
  expect_true(all(unanimous$panel[-1L] == 1))
  expect_equal(unname(unanimous$labels_needed), c(1, 1))
})
