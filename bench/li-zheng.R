# The experiments of Li and Zheng at full length.
source("bench/common.R")

publish("redwine", by_case(c(24, 36, 60, 120), function(n) {
  errors <- runs(100, function() {
    data <- split_data(redwine)
    error <- function(rows) {
      mean((predict(lm(quality ~ ., data$pool[rows, ]), data$test) - data$test$quality)^2)
    }
    pick <- function(...) error(select_rows(quality ~ ., data$pool, n, ...))
    c(
      whole = error(TRUE), random = pick(method = "random"),
      `eq. 4 as printed` = pick(method = "correlation", whiten = FALSE),
      `eq. 4 whitened` = pick(method = "correlation")
    )
  })
  test <- t.test(errors[, 4], errors[, "random"], paired = TRUE)
  c(
    list(labels = n), colMeans(errors)[-1] / mean(errors[, "whole"]),
    `p, whitened against random` = format.pval(test$p.value, 2)
  )
}))

# The paper's loop to the letter: each round screens with the last estimate. It
# is told the true scales, uses the paper's threshold of 0.2 error sds, and does
# not screen until it has three labels per coefficient.
literal_loop <- function(toy, rows, rate) {
  threshold <- 0.2 * sqrt(1000)
  theta <- NULL
  for (n in seq(30, length(rows), by = 10)) {
    kept <- rows[seq_len(n)]
    if (!is.null(theta)) kept <- kept[abs(toy$y[kept] - toy$x[kept, ] %*% theta) < threshold]
    theta <- coef(robust_lm(
      toy$x[kept, , drop = FALSE], toy$y[kept],
      method = "l1", intercept = FALSE,
      noise_sd = 0.5, error_rate = rate / 4, error_mean = 0, error_sd = sqrt(1000)
    ))
  }
  theta
}

publish("toy-loop", by_case(c(0, 0.2, 0.4, 0.6, 0.7), function(rate) {
  errors <- runs(100, function() {
    toy <- toy_problem(500, rate)
    fit <- active_lm(
      pool = toy$x, ask = function(rows) toy$y[rows], budget = 200,
      selection = "correlation", method = "screened", intercept = FALSE
    )
    rows <- label_errors(fit)$row
    clean <- rows[toy$clean[rows]]
    found <- cbind(
      clean = lm.fit(toy$x[clean, ], toy$y[clean])$coefficients,
      `"screened" loop` = coef(fit), `literal loop` = literal_loop(toy, rows, rate)
    )
    colSums((found - toy$theta)^2)
  })
  rmse <- sqrt(colMeans(errors))
  c(list(wrong = sprintf("%d%%", 100 * rate)), rmse[-1] / rmse[["clean"]])
}))
