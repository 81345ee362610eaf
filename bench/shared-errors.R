# Simulated oracles that share their mistakes, favour long answers, or meet hard items.
source("bench/common.R")

n <- 500
copies <- function(people = c(0.5, 0.5, 0.6), shared = 0.8, own = rep(0.2, 3)) {
  truth <- rnorm(n)
  error <- rnorm(n, sd = shared)
  y <- cbind(
    sapply(own, rnorm, n = n, mean = truth + error), sapply(people, rnorm, n = n, mean = truth)
  )
  colnames(y) <- c(paste0("m", seq_along(own)), paste0("p", seq_along(people)))
  list(truth = truth, y = y)
}

score <- function(fit, truth, rows = TRUE) {
  found <- consensus_labels(fit)[rows, ]
  c(
    mean((found$estimate - truth[rows])^2),
    mean(found$low <= truth[rows] & truth[rows] <= found$high),
    any(!is.na(oracle_quality(fit)$group))
  )
}

cases <- list(
  `3 copies, 3 people` = function() copies(), `3 copies, 1 person` = function() copies(0.5),
  `6 independent` = function() copies(shared = 0, own = c(0.2, 0.3, 0.8))
)
publish("shared-errors", by_case(names(cases), function(name) {
  found <- colMeans(runs(100, function() {
    data <- cases[[name]]()
    y <- data$y
    known <- replace(data$truth, -(1:50), NA)
    c(
      score(oracle_fit(y ~ 1), data$truth),
      score(oracle_fit(y ~ 1, groups = list(c("m1", "m2", "m3"))), data$truth),
      score(oracle_fit(y ~ 1, truth = known), data$truth, -(1:50)),
      score(oracle_lm(y ~ 1), data$truth), mean((rowMeans(y) - data$truth)^2)
    )
  }))
  cell <- function(at) sprintf("%.2f, %.0f%%", sqrt(found[at]), 100 * found[at + 1L])
  list(
    oracles = name, `plain mean` = sqrt(found[13L]), oracle_lm = cell(10L), oracle_fit = cell(1L),
    `with groups` = cell(4L), `with 50 known` = cell(7L), `group named, %` = 100 * found[3L]
  )
}))

publish("long-answers", by_case(list(NULL, ~len), function(bias) {
  found <- runs(200, function() {
    n <- 5000
    system <- gl(2, n / 2)
    quality <- rnorm(n, 3 - 0.2 * (system == 2), 0.8)
    len <- rnorm(n, system == 2)
    y <- quality + cbind(a = len / 2, b = len / 2, c = 0, d = 0) +
      sapply(c(0.4, 0.4, 0.6, 0.7), rnorm, n = n, mean = 0)
    human <- replace(rnorm(n, quality, 0.4), -sample(n, 150), NA)
    if (!is.null(bias)) environment(bias) <- environment()
    fit <- oracle_fit(y ~ system, truth = human, bias = bias)
    c(coef(fit)[[2L]], confint(fit)[2L, ], fit$known$worth)
  })
  list(
    bias = deparse(bias), estimate = mean(found[, 1L]),
    `effective size` = round(mean(found[, 4L]), -1),
    `covered, %` = 100 * mean(found[, 2L] < -0.2 & -0.2 < found[, 3L])
  )
}))

publish("hard-items", digits = 0, by_case(c("oracle_fit", "oracle_lm"), function(name) {
  found <- colMeans(runs(100, function() {
    truth <- rnorm(n, 10, 3)
    hard <- seq_len(n) <= n / 5
    y <- truth + matrix(rnorm(5 * n), n) * ifelse(hard, 3, 1)
    fit <- get(name)(y ~ 1)
    c(score(fit, truth, hard)[2L], score(fit, truth, !hard)[2L])
  }))
  list(fit = name, `hard items, %` = 100 * found[1L], `the others, %` = 100 * found[2L])
}))
