printed_loop <- function(toy, budget, ..., ask = function(rows) toy$y[rows], noise_sd = 0.5) {
  active_lm(
    pool = toy$x, ask = ask, budget = budget, selection = "correlation", method = "li-zheng",
    noise_sd = noise_sd, intercept = FALSE, ...
  )
}

test_that("the rounds match the paper's steps in R", {
  skip_if_not_installed("quantreg")
  set.seed(1)
  given <- list(
    list(), list(threshold = 6), list(target_rate = 0.05, cutoff = 3),
    list(error_rate = 0.3, error_mean = 0, error_sd = 30)
  )
  for (batch_size in c(5, 12)) {
    toy <- toy_problem(150, 0.3, p = 3)
    for (settings in given) {
      fit <- quietly(do.call(printed_loop, c(list(toy, 60, batch_size = batch_size), settings)))
      rows <- label_errors(fit)$row
      expect_equal(rows, c(select_rows(toy$x, 60, method = "correlation", intercept = FALSE)))
      reference <- do.call(reference_loop, c(
        list(toy$x[rows, ], toy$y[rows], fit$history$labels, noise_sd = 0.5), settings
      ))
      expect_equal(unname(coef(fit)), reference$coef, tolerance = 1e-6)
      expect_equal(fit$outliers, reference$outlier, tolerance = 1e-6)
      expect_equal(label_errors(fit)$flagged, reference$weight < 1)
      used <- reference$settings[c("threshold", "lambda", "error_rate")]
      found <- fit$settings[c("threshold", "lambda", "target_rate")]
      expect_equal(unname(found), unname(unlist(used)), tolerance = 1e-6)
    }
  }
})

test_that("each round is method l1 on the labels near the last fit, right or wrong", {
  set.seed(2)
  known <- list(noise_sd = 0.5, lambda = 0.01)
  for (rate in c(0.2, 0.7)) {
    toy <- toy_problem(300, rate)
    fit <- quietly(printed_loop(toy, 100, threshold = 6, lambda = 0.01))
    rows <- label_errors(fit)$row
    theta <- NULL
    for (n in seq(30, 100, by = 10)) {
      kept <- rows[1:n]
      if (n > 30) kept <- kept[abs(toy$y[kept] - toy$x[kept, ] %*% theta) < 6]
      data <- list(toy$x[kept, ], toy$y[kept], method = "l1", intercept = FALSE)
      theta <- coef(quietly(do.call(robust_lm, c(data, known))))
      expect_equal(fit$history$coefficients[n / 10, ], theta)
    }
    expect_equal(coef(fit), theta)
  }
})

test_that("a resumed or updated loop takes the same path", {
  set.seed(3)
  toy <- toy_problem(200, 0.4, p = 3)
  whole <- quietly(printed_loop(toy, 42, batch_size = 7))
  first <- quietly(printed_loop(toy, 21, batch_size = 7))
  resumed <- quietly(printed_loop(toy, 21, batch_size = 7, labels = label_errors(first)))
  other <- update(resumed, method = "screened")
  for (fit in quietly(list(resumed, update(resumed), update(other, method = "li-zheng")))) {
    expect_equal(fit$history$coefficients, whole$history$coefficients[4:6, ])
    expect_equal(fit[c("coefficients", "settings")], whole[c("coefficients", "settings")])
  }
  other <- quietly(update(whole, threshold = 9))
  expect_equal(coef(other), coef(quietly(printed_loop(toy, 42, batch_size = 7, threshold = 9))))
  # With far too low a noise, it flags more than its theory allows, or keeps only three.
  said <- capture_warnings(update(whole, noise_sd = 0.01))
  expect_match(said, "\"li-zheng\" flagged.*eq. 10|fit is exact", all = FALSE)
  expect_equal(update(whole, method = "mixture", noise_sd = NULL)$method, "mixture")
})

test_that("the fit holds every label, and has the usual methods", {
  set.seed(4)
  data <- mixed_data(120)
  label <- replace(data$y, seq(1, 120, by = 7), 99) + 10 * data$b
  ask <- function(rows) replace(label[rows], rows %% 11 == 0, NA)
  fit <- active_lm(
    ~ a + g + b + offset(10 * b), data, ask, 60, batch_size = 40, method = "li-zheng",
    noise_sd = 0.3
  )
  labels <- label_errors(fit)
  expect_equal(nobs(fit), 60)
  expect_null(weights(fit))
  expect_true(all(labels$flagged[labels$label > 90]))
  expect_equal(labels$expected, unname(predict(fit, data[labels$row, ])))
  clean <- lm(y ~ a + g + b, data[labels$row[labels$label < 90], ])
  expect_equal(coef(fit), coef(clean), tolerance = 0.1)
  expect_output(print(fit), "Method \"li-zheng\"")
  expect_output(print(summary(fit)), "no valid standard errors")
  expect_plot(plot(fit))
  expect_named(coef(quietly(update(fit, ~ . - g))), c("(Intercept)", "a", "b"))
})

test_that("a round keeps all labels when it cannot screen", {
  set.seed(5)
  toy <- toy_problem(60, 0, p = 2)
  for (fit in list(printed_loop(toy, 30, noise_sd = 5), printed_loop(toy, 30, threshold = 1e-12))) {
    rows <- label_errors(fit)$row
    expect_equal(fit$settings[["threshold"]], Inf)
    expect_equal(unname(coef(fit)), qr.solve(toy$x[rows, ], toy$y[rows]), tolerance = 0.1)
  }
})

test_that("bad input is refused before a label is asked for", {
  toy <- list(x = diag(3))
  refused <- function(pattern, ...) {
    expect_refusal(printed_loop(toy, 2, ask = function(rows) stop("asked"), ...), pattern)
  }
  refused("`noise_sd` must be given.*\"screened\" estimates", noise_sd = NULL)
  refused("`noise_sd` must be finite and above 0", noise_sd = 0)
  refused("`threshold` must be finite and above 0", threshold = -1)
  refused("`treshold` is not an argument", treshold = 1)
  refused("`batch_size`", batch_size = 0)
  expect_refusal(active_lm(toy$x, ask = identity, budget = 2, method = "zheng"), "\"li-zheng\"")
  expect_refusal(robust_lm(dist ~ speed, cars, method = "li-zheng"), "`method`.*li-zheng")
  expect_equal(loop_options(method = "l")$method, "l1")
})
