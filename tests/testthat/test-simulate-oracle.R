test_that("labels have the stated bias, noise and errors", {
  set.seed(1)
  y <- simulate_oracle(numeric(4e4), 0.5, 0.2, error_sd = 30, error_mean = 5, bias = 2)
  gross <- attr(y, "gross")
  expect_equal(mean(gross), 0.2, tolerance = 0.03)
  expect_equal(c(mean(y[!gross]), sd(y[!gross])), c(2, 0.5), tolerance = 0.01)
  expect_equal(c(mean(y[gross]), sd(y[gross])), c(7, 30), tolerance = 0.05)
})

test_that("skill places errors by eq. 3", {
  set.seed(2)
  y <- simulate_oracle(numeric(4e4), 2, skill = 1, error_sd = 0)
  gross <- attr(y, "gross")
  expect_equal(mean(gross), expected_error_rate(1, 2), tolerance = 0.02)
  found <- coef(glm(gross ~ abs(y), family = binomial))
  expect_equal(unname(found), c(-1, 1), tolerance = 0.05)
  expect_refusal(simulate_oracle(1, 1, error_rate = 0.1, skill = 1), "skill")
})

test_that("missing values and names pass through", {
  expect_equal(c(simulate_oracle(c(a = 1, b = NA))), c(a = 1, b = NA))
  expect_refusal(simulate_oracle("a"), "truth.*text")
})
