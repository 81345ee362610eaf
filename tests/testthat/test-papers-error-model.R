test_that("eq. 13 gives the known values and agrees with integrate()", {
  rates <- expected_error_rate(c(1.3, 2.2, 1, 0, -1), c(0.32, 0.5, 0.5, 2, 0.5))
  expect_lt(max(abs(rates - c(0.2619, 0.1458, 0.3566, 0.778, 0.7978))), 2e-4)
  direct <- integrate(function(e) plogis(e - 3) * 2 * dnorm(e, sd = 1.7), 0, Inf)
  expect_equal(expected_error_rate(3, 1.7), direct$value, tolerance = 1e-7)
  expect_equal(expected_error_rate(c(-Inf, 1, Inf), 0), c(1, plogis(-1), 0))
  expect_equal(expected_error_rate(1e6, 1e6), 2 * pnorm(-1), tolerance = 1e-6)
})

test_that("oracle_skill() inverts eq. 13 at any scale", {
  cases <- expand.grid(rate = c(1e-6, 0.26, 0.99), sd = c(0, 0.32, 1e4))
  skill <- oracle_skill(cases$rate, cases$sd)
  expect_equal(expected_error_rate(skill, cases$sd) / cases$rate, rep(1, 9))
  expect_equal(oracle_skill(c(0, 1), 1), c(Inf, -Inf))
})

test_that("the threshold solves eq. 16", {
  expect_equal(screening_threshold(0.26, 0.0528, 0.32, 80), 16, tolerance = 2e-3)
  gamma <- screening_threshold(0.8, 0.3, 0.5, 30, error_mean = 12)
  h <- diff(pnorm(c(-gamma, gamma), 12, sqrt(900.25))) / (2 * pnorm(gamma / 0.5) - 1)
  expect_equal(h / (h - 1 + 1 / 0.8), 0.3)
  expect_equal(screening_threshold(0.2, 0.3, 0.5, 30), Inf)
  expect_refusal(screening_threshold(0.8, 0.01, 0.5, 1), "target_rate.*out of reach")
})

test_that("bad settings are named", {
  expect_refusal(expected_error_rate(1, -1), "noise_sd.*at least 0")
  expect_refusal(expected_error_rate(1), "noise_sd.*missing")
  expect_refusal(oracle_skill(26, 1), "error_rate.*at most 1")
  expect_refusal(oracle_skill("a", 1), "error_rate.*numeric")
  expect_refusal(expected_error_rate(1:3, 1:2), "noise_sd.*length 1 or 3")
  expect_equal(expected_error_rate(numeric(), 1), numeric())
})

test_that("thresholds match the reference in R, at any scale", {
  cases <- expand.grid(
    error_rate = c(0.2, 0.8), target_rate = c(0.1, 0.5), noise_sd = 0.5, error_sd = c(30, 500),
    error_mean = c(-40, 0, 12)
  )
  reference <- unlist(.mapply(function(...) widest_threshold(list(...)), cases, NULL))
  for (unit in c(1e-30, 1, 1e30)) {
    scaled <- cbind(cases[1:2], unit * cases[3:5])
    expect_equal(do.call(screening_threshold, scaled) / unit, reference)
  }
  expect_equal(screening_threshold(numeric(), 0.1, 1, 30), numeric())
})
