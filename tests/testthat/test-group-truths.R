test_that("with one pass or fail for each item, a group's mean is its own rate", {
  data <- data.frame(s = gl(2, 200), ok = c(1:200 <= 60, 1:200 <= 180))
  means <- consensus_means(quietly(oracle_fit(ok ~ 1, data)), "s", cut = 0.5)
  expect_equal(means$estimate, c(0.3, 0.9))
  expect_equal(means$share, c(0.3, 0.9))
  expect_equal(means$high - means$estimate, 1.97 * sqrt(c(0.21, 0.09) / 200), tolerance = 0.05)
})

test_that("`by` reads the data as they were when fitted", {
  set.seed(1)
  d <- data.frame(s = gl(2, 1, 100))
  d$y <- 2 * (d$s == 2) + matrix(rnorm(200), 100)
  fit <- oracle_fit(y ~ 1, d)
  then <- consensus_means(fit, "s")
  d <- d[order(d$s), ]
  expect_identical(consensus_means(fit, "s"), then)
  checks <- select_checks(fit, 10, by = "s")
  expect_equal(as.integer(checks$s), 2 - checks$item %% 2)
})

test_that("the best of many nearly equal groups is within its interval for the rank", {
  set.seed(2)
  truth <- 1:50 / 1000
  covered <- replicate(400, {
    means <- rnorm(50, truth)
    rank_range(means, diag(50), rep(Inf, 50), 0.95, means)[[2]][50] == 50
  })
  expect_gt(mean(covered), 0.93)
})

test_that("withdrawn items are neither counted nor drawn", {
  set.seed(3)
  job <- label_campaign(~1, data.frame(id = 1:30), c("a", "b"), labels_per_item = 2, id = "id")
  job <- request_labels(job)
  batch <- open_requests(job)
  batch$label <- batch$row + rnorm(nrow(batch))
  fit <- oracle_fit(update(record_labels(job, batch), withdraw = 21:30))
  expect_equal(consensus_means(fit)$n, 20)
  expect_equal(consensus_means(fit)$estimate, 10.5, tolerance = 0.05)
  expect_setequal(select_checks(fit, 20)$item, 1:20)
})

test_that("joint tests on few clusters keep their level, or give none", {
  set.seed(1)
  noise <- data.frame(s = gl(8, 1, 96), g = gl(6, 16), y = rnorm(96))
  expect_true(is.na(anova(robust_lm(y ~ s, noise, cluster = "g"))$`Pr(>F)`[1]))
  design <- data.frame(s = gl(10, 1, 200), g = gl(20, 10))
  rejected <- replicate(150, {
    design$y <- rnorm(200) + rnorm(20)[design$g]
    anova(quietly(robust_lm(y ~ s, design, cluster = "g")))$`Pr(>F)`[1] < 0.05
  })
  expect_gt(mean(rejected), 0.005)
  expect_lt(mean(rejected), 0.1)
})

test_that("tidy() uses the covariance that it is given", {
  fit <- robust_lm(mpg ~ wt + I(1e6 * hp), mtcars)
  expect_equal(tidy(fit, vcov = 4 * vcov(fit))$std.error / tidy(fit)$std.error, rep(2, 3))
  expect_equal(tidy(fit, vcov = vcov), tidy(fit))
})
