test_that("a marker who does not read is exposed, and loses its weight", {
  set.seed(1)
  truth <- rnorm(3000, 5.5, 1.6)
  marks <- data.frame(
    essay = rep(1:3000, each = 2),
    marker = sprintf("m%02d", c(replicate(3000, sample(12, 2))))
  )
  marks$mark <- round(truth[marks$essay] + rnorm(6000, sd = 0.8))
  mark <- function(...) oracle_lm(mark ~ 1, marks, item = "essay", oracle = "marker", ...)
  expect_silent(mark())
  lazy <- marks$marker == "m07"
  marks$mark[lazy] <- sample(5:6, sum(lazy), TRUE)
  expect_caution(fit <- mark(), "Use oracle_fit")
  agreement <- oracle_quality(fit)$agreement
  expect_lt(agreement[7], 0.15)
  expect_gt(min(agreement[-7]), 0.6)
  expect_silent(fit <- mark(slope = TRUE))
  expect_lt(oracle_quality(fit)$weight[7], 0.002)
})

test_that("bias, scale and gross errors each draw one warning, which oracle_fit() cures", {
  set.seed(2)
  data <- oracle_data(200)
  expect_silent(fit_wide(data))
  wild <- replace(data$b, 1:10, 60 * (-1)^(1:10))
  for (b in list(data$b + 1.5, data$b * 2, wild)) {
    data$b <- b
    expect_match(capture_warnings(fit_wide(data)), "^The labels do not follow.*Use oracle_fit")
    expect_silent(oracle_fit(cbind(a, b, c) ~ u + v, data))
  }
})

test_that("labels that follow the paper's model draw no warning, however the items are spread", {
  set.seed(3)
  for (run in 1:12) {
    truth <- list(rnorm, rexp, function(n) rt(n, 3))[[run %% 3 + 1]](c(30, 400)[run %% 2 + 1])
    labels <- truth + outer(truth * 0 + 1, c(0.3, 0.5, 1)) * rnorm(3 * length(truth))
    expect_silent(oracle_lm(labels ~ 1))
  }
  # The regression explains the items fully.
  for (run in 1:6) {
    toy <- toy_problem(700, p = 3)
    labels <- cbind(toy$y, toy$x %*% toy$theta + rnorm(700))
    expect_silent(oracle_lm(toy$x, labels, robust = TRUE))
    expect_silent(oracle_gp(toy$x, labels, robust = TRUE, rank = 20))
  }
})
