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
  expect_caution(fit <- mark(), "oracle \"m07\" hardly agree.*slope = TRUE")
  agreement <- oracle_quality(fit)$agreement
  expect_lt(agreement[7], 0.15)
  expect_gt(min(agreement[-7]), 0.6)
  expect_silent(fit <- mark(slope = TRUE))
  expect_lt(oracle_quality(fit)$weight[7], 0.002)
})

test_that("bias, scale and gross errors each draw their own advice", {
  set.seed(2)
  data <- oracle_data(200)
  expect_silent(fit_wide(data))
  expect_caution(fit_wide(transform(data, b = b + 1.5)), "\"b\".*`bias = TRUE`")
  expect_caution(fit_wide(transform(data, b = b * 2)), "\"b\".*`slope = TRUE`")
  data$b[1:10] <- 60 * (-1)^(1:10)
  expect_caution(fit_wide(data), "\"b\".*`robust = TRUE`")
})
