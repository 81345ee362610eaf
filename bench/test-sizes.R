# How often each test that the package reports rejects a true null hypothesis at 5%.
source("bench/common.R")

designs <- list(
  balanced = function() data.frame(g = gl(3, 1, 90), x = rnorm(90), site = rep(1:15, each = 6)),
  lopsided = function() {
    data.frame(g = factor(rep(1:3, c(140, 7, 3))), x = rexp(150), site = sample(25, 150, TRUE))
  }
)

# The null is that `g` has no effect. Only a fit with `cluster` is given errors that sites share.
three_labels <- function(y) sapply(c(a = 0.3, b = 0.6, c = 1), simulate_oracle, truth = y)

fits <- list(
  `lm()` = function(data) lm(y ~ x + g, data),
  `robust_lm()` = function(data) robust_lm(y ~ x + g, data),
  `robust_lm(), 10% gross` = function(data) {
    data$y <- as.vector(simulate_oracle(data$y, error_rate = 0.1, error_sd = 30))
    robust_lm(y ~ x + g, data)
  },
  `robust_lm(cluster)` = function(data) {
    robust_lm(y ~ x + g, transform(data, y = y + rnorm(25)[site]), cluster = "site")
  },
  `oracle_fit()` = function(data) oracle_fit(three_labels(data$y) ~ x + g, data),
  `oracle_fit(truth)` = function(data) {
    labels <- three_labels(data$y)
    known <- ifelse(seq_along(data$y) %% 2 == 0 | data$g != 1, data$y, NA)
    oracle_fit(labels ~ x + g, data, truth = known)
  },
  `oracle_fit(), pass or fail` = function(data) {
    passes <- three_labels(data$y) > median(data$y)
    oracle_fit(passes ~ x + g, data)
  },
  `oracle_lm()` = function(data) oracle_lm(three_labels(data$y) ~ x + g, data)
)

rejections <- function(design, fitter) {
  data <- design()
  data$y <- data$x + rnorm(nrow(data))
  fit <- suppressWarnings(fitter(data))
  table <- anova(fit)
  c(
    `summary()` = coef(summary(fit))["g3", 4L], `anova()` = table["g", "Pr(>F)"],
    `drop1()` = drop1(fit, test = "F")["g", "Pr(>F)"]
  ) < 0.05
}

cases <- expand.grid(fit = names(fits), design = names(designs), stringsAsFactors = FALSE)
publish("test-sizes", digits = 1, by_case(seq_len(nrow(cases)), function(k) {
  found <- runs(400, function() rejections(designs[[cases$design[k]]], fits[[cases$fit[k]]]))
  c(cases[k, ], 100 * colMeans(replace(found, is.na(found), FALSE)))
}))

# The comparisons of the oracles, and of groups, where none differs.
publish("finding-sizes", digits = 1, by_case(c(20, 200), function(n) {
  found <- runs(400, function() {
    data <- data.frame(g = gl(2, 1, n), t = rnorm(n))
    data$y <- data$t + matrix(rnorm(4 * n, sd = 0.6), n)
    fit <- suppressWarnings(oracle_fit(y ~ 1, data))
    rejects <- function(...) suppressWarnings(anova(...))[2L, "Pr(>Chisq)"] < 0.05
    c(
      `an oracle is named` = !any(grepl("No oracle clearly", capture.output(print(fit)))),
      `anova() of bias` = isTRUE(rejects(update(fit, bias = FALSE), update(fit, slope = FALSE))),
      `anova() of slope` = isTRUE(rejects(update(fit, slope = FALSE), fit)),
      `anova() of robust` = isTRUE(rejects(update(fit, robust = FALSE), fit)),
      `groups are ranked apart` = any(consensus_means(fit, "g")$rank_low > 1)
    )
  })
  c(items = n, as.list(100 * colMeans(found)))
}))
