test_that("nested least-squares fits give lm()'s F test", {
  set.seed(1)
  data <- mixed_data()
  ours <- anova(oracle_lm(y ~ a, data), oracle_lm(y ~ poly(a, 2) + g, data))
  theirs <- anova(lm(y ~ a, data), lm(y ~ poly(a, 2) + g, data))
  expect_equal(
    as.matrix(ours), as.matrix(theirs[names(ours)]), tolerance = 1e-4, ignore_attr = TRUE
  )
})

test_that("a gross error does not sway the test, which matches the t test", {
  set.seed(2)
  data <- mixed_data()
  data$y[3] <- 999
  fit <- robust_lm(y ~ a + g + b, data)
  expect_equal(anova(fit)["b", "F value"], coef(summary(fit))["b", "t value"]^2)
  expect_equal(anova(update(fit, . ~ . - b), fit)$F[2], anova(fit)["b", "F value"])
  expect_lt(anova(fit)["b", "Pr(>F)"], 1e-6)
  expect_output(print(anova(fit)), "Response: y")
  expect_equal(rownames(anova(robust_lm(as.matrix(data[1:2]), data$y))), c("a", "b", "Residuals"))
  data$noise <- rnorm(80)
  expect_named(
    coef(step(robust_lm(y ~ a + b + noise + g, data), trace = 0, k = 8)),
    c("(Intercept)", "a", "b", "gv", "gw")
  )

  expect_refusal(anova(fit, update(fit, . ~ a)), "smallest to the largest")
  expect_refusal(anova(fit, update(fit, subset = -1)), "same labels")
  expect_refusal(anova(fit, test = "F"), "same labels")
  expect_refusal(anova(update(fit, method = "l1")), "no valid standard errors")
})

test_that("oracle options are compared by their likelihood ratio", {
  set.seed(3)
  data <- transform(oracle_data(), b = b + 0.3)
  plain <- suppressWarnings(fit_wide(data))
  biased <- fit_wide(data, bias = TRUE)
  table <- anova(plain, biased)
  expect_equal(table$Df[2], 2)
  skip_if_not_installed("nlme")
  peer <- function(fixed) {
    noise <- nlme::varIdent(form = ~ 1 | rater)
    logLik(nlme::lme(fixed, as_long(data), ~ 1 | id, weights = noise, method = "ML"))
  }
  ratio <- 2 * c(peer(score ~ u + v + rater) - peer(score ~ u + v))
  expect_equal(table$Chisq[2], ratio, tolerance = 0.02)
  expect_lt(table$`Pr(>Chisq)`[2], 0.01)
  expect_refusal(anova(biased, plain), "smallest")
  expect_refusal(anova(oracle_gp(a ~ u, data)), "kernel fit")
})
