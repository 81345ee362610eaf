test_that("the loop asks for select_rows()'s picks, and fits as robust_lm()", {
  set.seed(1)
  toy <- toy_problem(300, p = 3)
  batches <- list()
  ask <- function(rows) {
    batches[[length(batches) + 1]] <<- rows
    toy$y[rows]
  }
  fit <- active_lm(
    pool = toy$x, ask = ask, budget = 45, batch_size = 20,
    selection = "correlation", method = "screened"
  )
  rows <- unlist(batches)
  expect_identical(lengths(batches), c(20L, 20L, 5L))
  expect_identical(rows, select_rows(toy$x, 45, method = "correlation"))
  expect_identical(label_errors(fit)$row, rows)
  expect_equal(coef(fit), coef(robust_lm(toy$x[rows, ], toy$y[rows], method = "screened")))
  expect_identical(fit$history$labels, c(20L, 40L, 45L))
  expect_equal(fit$history$coefficients[3, ], coef(fit))
  expect_plot(plot(fit))

  refit <- update(fit, method = "mixture")
  expect_length(batches, 3)
  expect_equal(coef(refit), coef(robust_lm(toy$x[rows, ], toy$y[rows])))
  expect_equal(
    refit$history$expected_error[3],
    sqrt(mean(predict(refit, toy$x, se.fit = TRUE)$se.fit^2))
  )
  expect_length(coef(update(fit, components = 2)), 3)
  expect_refusal(update(fit, budget = 60), "`budget` cannot be updated")
  expect_refusal(update(fit, ~a), "matrix")
})

test_that("terms and levels come from the pool", {
  set.seed(2)
  pool <- mixed_data(120)
  ask <- function(rows) ifelse(pool$g[rows] == "w", NA, pool$y[rows])
  fit <- active_lm(~ poly(a, 2) + g, pool, ask, budget = 60, selection = "random")
  expect_identical(nobs(fit), 60L)
  expect_true(all(pool$g[fit$skipped] == "w"))
  expect_true(is.na(coef(fit)[["gw"]]))
  expect_identical(unname(is.na(predict(fit, pool))), pool$g == "w")
  expect_equal(fit$x[, 2], poly(pool$a, 2)[fit$labels$row, 1], ignore_attr = TRUE)
  expect_named(coef(update(fit, . ~ b)), c("(Intercept)", "b"))
  expect_output(print(fit), "rows\\s+skipped")
})

test_that("bad plans are refused before a label is bought", {
  never <- function(rows) stop("asked")
  expect_refusal(active_lm(~., redwine, never, 10), "`budget`.*`components`")
  expect_refusal(active_lm(~., redwine, never, 2000), "`budget` is 2000")
  expect_refusal(active_lm(~., redwine, never, 50, batchsize = 2), "`batchsize`")
  expect_refusal(active_lm(~., redwine, 1, 50), "`ask` must be a function")
  expect_refusal(active_lm(~., 1:3, never, 50), "`pool` must be a data frame")
  expect_refusal(active_lm(redwine, never, 50), "`formula`")
  expect_refusal(active_lm(~., redwine, never, 50, labels = 1), "`labels`")
})

test_that("the model frame holds the labelled rows, also of variables outside the pool", {
  set.seed(9)
  data <- mixed_data()
  outside <- rnorm(80)
  fit <- active_lm(~ a + outside, data, function(rows) data$y[rows], 20)
  rows <- label_errors(fit)$row
  expect_equal(c(model.frame(fit)[-1]), list(outside = outside[rows], `(label)` = data$y[rows]))
})

test_that("held labels and update() are checked against the pool", {
  set.seed(10)
  data <- mixed_data()
  data$b[1:40] <- NA
  fit <- active_lm(~a, data, function(rows) data$y[rows], 30)
  expect_refusal(update(fit, ~ . + b), "missing predictor")
  expect_refusal(update(fit, budget = 50), "cannot be updated")
  expect_refusal(robust_lm(y ~ a, data, offset = b), "in the formula")
})
