# Simulated markers of 300 essays, in five grades.
graded <- function(n = 300, sd = c(0.5, 0.6, 0.7, 0.6), bias = c(0, 0.5, -0.5, 0)) {
  data <- data.frame(u = rnorm(n), len = rnorm(n))
  data$value <- 0.7 * data$u + rnorm(n, sd = 0.7)
  grade <- function(x) cut(x, c(-Inf, -1, -0.3, 0.4, 1.2, Inf), LETTERS[5:1], ordered_result = TRUE)
  data[letters[seq_along(sd)]] <- Map(function(s, b) grade(rnorm(n, data$value + b, s)), sd, bias)
  data$actual <- grade(data$value)
  data
}

test_that("one oracle is a probit glm(), or polr()", {
  set.seed(1)
  data <- graded(800)
  data$pass <- data$a > "C"
  peer <- glm(pass ~ u + len, binomial("probit"), data)
  fit <- oracle_fit(pass ~ u + len, data, robust = FALSE)
  expect_equal(coef(summary(fit))[, 1:2], coef(summary(peer))[, 1:2], tolerance = 0.01)
  expect_equal(fitted(fit), fitted(peer), tolerance = 0.01)
  expect_equal(c(logLik(fit)), c(logLik(peer)), tolerance = 1e-3)
  expect_equal(coef(oracle_fit(pass ~ u + len, data)), coef(peer), tolerance = 0.04)
  expect_equal(consensus_labels(fit)$estimate, data$pass + 0)
  skip_if_not_installed("MASS")
  peer <- MASS::polr(a ~ u + len, data, method = "probit", Hess = TRUE)
  fit <- oracle_fit(a ~ u + len, data, robust = FALSE)
  expect_equal(c(coef(summary(fit))[-1, 1:2]), c(coef(summary(peer))[1:2, 1:2]), tolerance = 0.02)
  expect_equal(fit$scale$cuts - coef(fit)[[1]], unname(peer$zeta), tolerance = 0.01)
})

test_that("chances of a pass are calibrated, and beat the votes among careless oracles", {
  skip_on_cran()
  set.seed(2)
  right <- covered <- specificity <- passed <- NULL
  for (run in 1:12) {
    truth <- rnorm(3000)
    y <- sapply(c(0.5, 0.7, 1, 5, 20), simulate_oracle, truth = truth, cuts = 0)
    fit <- oracle_fit(y ~ 1)
    found <- consensus_labels(fit)
    right <- c(right, (found$grade == (truth > 0))[abs(found$p_grade - 0.8) < 0.08])
    expect_lt(mean((found$estimate - (truth > 0))^2), 0.8 * mean((rowMeans(y) - (truth > 0))^2))
    expect_gt(mean(found$low <= (truth > 0) & (truth > 0) <= found$high), 0.95)
    quality <- oracle_quality(fit)
    actual <- colMeans(y[truth > 0, ])
    covered <- c(covered, quality$sensitivity_low < actual & actual < quality$sensitivity_high)
    specificity <- cbind(specificity, quality$specificity)
    passed <- cbind(passed, unname(colMeans(y[truth < 0, ])))
  }
  expect_equal(rowMeans(specificity), 1 - rowMeans(passed), tolerance = 0.03)
  expect_equal(mean(right), 0.8, tolerance = 0.08)
  expect_gt(mean(covered), 0.8)
  expect_output(print(fit), "Hardly following the items.*oracle4,\\s+oracle5")
  expect_equal(consensus_labels(oracle_fit(y + 0 ~ 1))$estimate, found$estimate)
})

test_that("an oracle who passes nearly all gets the least weight", {
  set.seed(3)
  truth <- rnorm(600)
  y <- cbind(sapply(c(0.6, 0.8, 1), simulate_oracle, truth = truth, cuts = 0.2), runif(600) < 0.98)
  expect_identical(which.min(oracle_quality(oracle_fit(y ~ 1))$weight), 4L)
})

test_that("levels are matched by name, and the order of rows, oracles and grades does not matter", {
  set.seed(4)
  data <- graded(1200)
  data$b[data$b == "E"] <- "D"
  fit <- oracle_fit(cbind(a, b, c, d) ~ u, data)
  found <- consensus_labels(fit, cut = "B")
  expect_gt(mean(found$grade == data$actual), mean(data$a == data$actual))
  expect_gt(mean((found$p_above > 0.5) == (data$actual >= "B")), 0.88)
  expect_equal(found$p_above, consensus_labels(fit, cut = 3.5)$p_above)
  other <- transform(data, b = droplevels(b), c = factor(c, levels(c), ordered = FALSE))[1200:1, ]
  moved <- consensus_labels(oracle_fit(other["u"], other[c("d", "b", "c", "a")]))
  expect_equal(rev(moved$estimate), found$estimate, tolerance = 1e-3)
  data[letters[1:4]] <- lapply(data[letters[1:4]], ordered, LETTERS[1:5])
  flipped <- consensus_labels(oracle_fit(cbind(a, b, c, d) ~ u, data))
  expect_equal(6 - flipped$estimate, found$estimate, tolerance = 0.01)
})

test_that("labels without an order, and options without a meaning, are named", {
  set.seed(5)
  data <- graded(40)
  fit <- function(...) oracle_fit(cbind(a, b) ~ 1, transform(data, ...))
  expect_refusal(fit(b = as.character(b)), "`b`, which are text.*ordered\\(b, levels = c\\(\"A\"")
  expect_refusal(fit(b = factor(as.character(b))), "order cannot be known")
  expect_refusal(fit(b = ordered(b, LETTERS[1:5])), "do not settle the order")
  expect_refusal(fit(b = as.integer(b)), "`b` are not a factor")
  expect_refusal(fit(a = ordered("A"), b = ordered("A")), "one level only")
  expect_refusal(oracle_fit(cbind(a, b) ~ 1, data, range = c(1, 5)), "`range` has no meaning for")
  expect_refusal(oracle_fit(cbind(a, b) ~ 1, data, transform = "log"), "no meaning for grades")
  expect_refusal(oracle_fit(cbind(a, b) ~ 1, data, truth = rep("Z", 40)), "`truth` has \"Z\"")
  expect_refusal(consensus_labels(fit(), cut = "Z"), "none of the grades")
  expect_refusal(plot(oracle_agreement(fit())), "no meaning")
  # The paper's fits, and 0 and 1 on a longer scale, are still numbers.
  y <- cbind(data$a > "C", data$b > "C") + 0
  expect_null(consensus_labels(oracle_fit(y ~ 1, range = c(0, 10)))$grade)
  expect_null(consensus_labels(quietly(oracle_lm(y ~ 1)))$grade)
})

test_that("known grades calibrate the chances, which stay within 0 and 1", {
  set.seed(6)
  data <- data.frame(system = gl(3, 500))
  value <- rnorm(1500, c(-1, 0, 2.5)[data$system])
  data$y <- sapply(c(0.5, 0.7, 1), simulate_oracle, truth = value, cuts = -0.8)
  data$gold <- replace(value > 0, -sample(1500, 150), NA)
  fit <- oracle_fit(y ~ system, data, truth = "gold")
  found <- consensus_labels(fit)
  known <- !is.na(data$gold)
  expect_identical(found$grade[known], data$gold[known])
  expect_equal(mean(found$estimate), mean(value > 0), tolerance = 0.1)
  expect_gt(mean(consensus_labels(oracle_fit(y ~ system, data))$estimate), mean(value > 0) + 0.1)
  all <- c(unlist(found[c("estimate", "low", "high")]), predict(fit, interval = "confidence"))
  expect_true(all(all >= 0 & all <= 1))
  expect_equal(oracle_quality(fit)$specificity, 1 - colMeans(data$y[value < 0, ]), tolerance = 0.15)
})

test_that("every option and method takes grades", {
  set.seed(7)
  data <- graded(200)
  data$gold <- replace(data$actual, -(1:50), NA)
  options <- list(
    groups = list(c("a", "b")), robust = FALSE, bias = ~len, noise = ~len, reference = "a",
    truth = "gold", learner = "gp", weights = rep(1:2, 100)
  )
  for (pair in combn(names(options), 2, simplify = FALSE)) {
    fit <- do.call(oracle_fit, c(list(cbind(a, b, c, d) ~ u, data), options[pair]))
    expect_true(fit$converged, label = toString(pair))
    expect_gt(cor(consensus_labels(fit)$estimate, data$value), 0.9, label = toString(pair))
  }
  for (fit in list(fit, oracle_fit(cbind(a, b, c, d) ~ u, data, truth = "gold"))) {
    expect_output(print(summary(fit)), "among the grades E < D")
    expect_plot(plot(fit))
    expect_equal(nrow(augment(fit)), 200)
    drawn <- xtfrm(simulate(fit, seed = 1)[[1]])
    expect_equal(mean(drawn), mean(label_errors(fit)$label), tolerance = 0.1)
    expect_equal(mean(label_errors(fit)$expected), mean(label_errors(fit)$label), tolerance = 0.02)
  }
  fit <- oracle_fit(cbind(a, b, c, d) ~ u, data)
  expect_equal(sum(hatvalues(fit)), 2)
  expect_lt(anova(update(fit, . ~ 1), fit)$`Pr(>F)`[2], 1e-6)
})

test_that("agreement is that of the textbooks", {
  # Krippendorff's example in Computing Krippendorff's Alpha-Reliability: ordinal alpha is 0.815.
  y <- data.frame(
    a = c(1, 2, 3, 3, 2, 1, 4, 1, 2, NA, NA, NA), b = c(1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NA, 3),
    c = c(NA, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, NA), d = c(1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, NA)
  )
  y[] <- lapply(y, factor)
  found <- oracle_agreement(quietly(oracle_fit(cbind(a, b, c, d) ~ 1, y)))
  expect_equal(found$panel$estimate[1], 0.815, tolerance = 1e-3)
  set.seed(8)
  data <- graded(100)
  found <- oracle_agreement(oracle_fit(cbind(a, b) ~ 1, data))
  same <- mean(data$a == data$b)
  pooled <- sum((table(c(data$a, data$b)) / 200)^2)
  own <- sum(table(data$a) * table(data$b)) / 100^2
  expect_equal(found$panel$estimate[2:3], c((same - pooled) / (1 - pooled), same))
  expect_equal(found$pairs$kappa, (same - own) / (1 - own))
  expect_output(print(found), "kappa")
})

test_that("a narrow majority of many voters is not taken for certain", {
  set.seed(9)
  narrow <- unlist(replicate(8, simplify = FALSE, {
    truth <- rnorm(100, sd = 0.7)
    y <- replicate(90, truth + rnorm(100) > 0)
    consensus_labels(oracle_fit(y ~ 1))$estimate[abs(rowMeans(y) - 0.6) < 0.03]
  }))
  expect_gt(length(narrow), 24)
  expect_gt(min(narrow), 0.5)
  expect_lt(mean(narrow), 0.75)
})

test_that("one oracle's grades take a curve", {
  set.seed(10)
  data <- data.frame(u = runif(200, -3, 3))
  data$pass <- 2 * cos(data$u) + rnorm(200) > 0
  fit <- quietly(oracle_fit(pass ~ u, data, learner = "gp"))
  expect_lt(mean(abs(predict(fit) - pnorm(2 * cos(data$u)))), 0.12)
})
