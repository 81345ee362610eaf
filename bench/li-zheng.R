# The experiments of Li and Zheng at full length. The first table is in docs/papers.md, and the
# vignettes "redwine" and "labelling-errors" show the others.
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

n_runs <- 100

# The paper's three baselines, and the package's defaults, each with n labels.
baselines <- function(x, y, n) {
  random <- select_rows(x, n, method = "random")
  alice <- select_rows(x, n, method = "p-alice", intercept = FALSE)
  cbind(
    conventional = lm.fit(x[random, ], y[random])$coefficients,
    active = lm.wfit(x[alice, ], y[alice], attr(alice, "weights"))$coefficients,
    robust = coef(robust_lm(x[random, ], y[random], method = "uspacor", intercept = FALSE)),
    defaults = coef(loop(x, y, n, batch_size = n / 2))
  )
}

loop <- function(x, y, n, ...) {
  active_lm(pool = x, ask = function(rows) y[rows], budget = n, intercept = FALSE, ...)
}

matched <- function(...) loop(..., selection = "correlation")

# The root of each algorithm's mean squared error, and of its median.
summarised <- function(squares) {
  data.frame(
    algorithm = colnames(squares), nrmse = sqrt(colMeans(squares)),
    median = sqrt(apply(squares, 2, median)), runs = nrow(squares)
  )
}

ship("li-zheng-redwine", by_case(c(24, 36, 60, 120), function(n) {
  squares <- runs(n_runs, function() {
    data <- split_data(redwine)
    pool <- data$pool
    pick <- function(method, ...) select_rows(quality ~ ., pool, n, method = method, ...)
    robust <- function(rows, method) robust_lm(quality ~ ., pool[rows, ], method = method)
    alice <- pick("p-alice")
    weight <- attr(alice, "weights")
    fits <- list(
      conventional = lm(quality ~ ., pool[pick("random"), ]),
      active = lm(quality ~ ., pool[alice, ], weights = weight),
      robust = robust(pick("random"), "uspacor"),
      printed = active_lm(
        quality ~ ., pool, function(rows) pool$quality[rows], n, 12,
        selection = "correlation", method = "li-zheng", noise_sd = sigma(lm(quality ~ ., pool))
      ),
      repaired = robust(pick("correlation"), "screened"),
      unwhitened = robust(pick("correlation", whiten = FALSE), "screened"),
      defaults = robust(pick("prediction"), "mixture"),
      `whole pool` = lm(quality ~ ., pool)
    )
    score <- data$test$quality
    sapply(fits, function(fit) mean((predict(fit, data$test) - score)^2) / mean(score^2))
  })
  # One-sided paired t-tests that `ours` has a lower error than each baseline.
  p_value <- function(ours) {
    p <- apply(squares[, 1:3], 2, function(other) {
      t.test(squares[, ours], other, paired = TRUE, alternative = "less")$p.value
    })
    unname(p[colnames(squares)])
  }
  data.frame(
    labels = n, summarised(squares), p_printed = p_value("printed"),
    p_repaired = p_value("repaired")
  )
}))

# "informed" is the printed loop, told the true scales and a threshold of 0.2 error sds. "clean" is
# least squares on those of its labels that have no gross error.
ship("li-zheng-toy", by_case(c(0, 0.2, 0.4, 0.6, 0.7, 0.8), function(rate) {
  squares <- runs(n_runs, function() {
    toy <- toy_problem(500, rate)
    printed <- function(...) matched(toy$x, toy$y, 200, method = "li-zheng", noise_sd = 0.5, ...)
    repaired <- matched(toy$x, toy$y, 200, batch_size = 200, method = "screened")
    rows <- label_errors(repaired)$row
    clean <- rows[toy$clean[rows]]
    found <- cbind(
      baselines(toy$x, toy$y, 200),
      printed = coef(printed()), informed = coef(printed(
        error_rate = rate, error_mean = 0, error_sd = sqrt(1000), threshold = 0.2 * sqrt(1000)
      )),
      repaired = coef(repaired), clean = lm.fit(toy$x[clean, ], toy$y[clean])$coefficients
    )
    colSums((found - toy$theta)^2)
  })
  data.frame(wrong = rate, summarised(squares))
}))

# The second survey, with simulated students. Both loops have the paper's threshold of 16.
sizes <- c(16, 24, 32, 44, 60)
survey <- runs(n_runs, function() {
  grades <- function(rows) matrix(runif(rows * 6, 60, 100), rows)
  x <- grades(66)
  y <- simulate_oracle(rowMeans(x), 0.32, skill = 1.3, error_sd = 80)
  test <- grades(200)
  score <- rowMeans(test) + rnorm(200, sd = 0.32)
  printed <- matched(x, y, 60, batch_size = 1, method = "li-zheng", noise_sd = 0.32, threshold = 16)
  unlist(lapply(sizes, function(n) {
    found <- cbind(
      baselines(x, y, n), printed = printed$history$coefficients[n, ],
      repaired = coef(matched(x, y, n, batch_size = n, method = "screened", threshold = 16))
    )
    colMeans((test %*% found - score)^2) / mean(score^2)
  }))
})
ship("li-zheng-survey", by_case(sizes, function(n) {
  data.frame(labels = n, summarised(survey[, rep(sizes, each = ncol(survey) / length(sizes)) == n]))
}))
