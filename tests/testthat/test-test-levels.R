p_values <- function(table) setNames(table[["Pr(>F)"]], rownames(table))

test_that("true nulls are rejected at their level, in blocks and in a group of three", {
  skip_on_cran()
  set.seed(2)
  blocks <- expand.grid(trt = gl(2, 1), x = 1:50)
  g <- rep(0:1, c(197, 3))
  found <- replicate(300, c(
    p_values(anova(quietly(robust_lm(x + rnorm(100) ~ trt + x, blocks))))[["trt"]],
    coef(summary(quietly(robust_lm(rnorm(200) ~ g))))[["g", 4]]
  ))
  expect_lt(max(rowMeans(found < 0.05)), 0.085)
  expect_gt(min(rowMeans(found < 0.2)), 0.08)
})

test_that("one rare term does not take the degrees of freedom of the others", {
  set.seed(1)
  data <- expand.grid(s = gl(3, 1), g = 1:40, r = 1:2)
  data$y <- c(-2, 2, rnorm(38))[data$g] + as.integer(data$s) / 2 + rnorm(240)
  fit <- robust_lm(y ~ I(g < 3) + s, data, cluster = "g")
  plain <- lm(y ~ I(g < 3) + s, data)
  width <- function(fit, interval) apply(predict(fit, data[c(1, 30), ], interval = interval), 1, sd)
  expect_equal(width(fit, "prediction")[2], width(plain, "prediction")[2], tolerance = 0.15)
  expect_gt(width(fit, "confidence")[[1]], 5 * width(fit, "confidence")[[2]])
  expect_equal(p_values(drop1(fit))[["s"]], p_values(anova(fit))[["s"]])
  expect_refusal(step(fit, trace = 0), "`cluster`.*drop1")
  skip_if_not_installed("clubSandwich")
  null <- clubSandwich::constrain_zero(3:4)
  theirs <- clubSandwich::Wald_test(plain, null, "CR2", cluster = data$g)
  expect_equal(joint_df(fit, diag(4)[3:4, ]) - 1, theirs$df_denom, tolerance = 0.05)
  expect_equal(log(p_values(anova(fit))[["s"]]), log(theirs$p_val), tolerance = 0.1)
})

test_that("a loop's terms are tested without asking for labels again", {
  fit <- active_lm(~ rm + lstat, housing, function(rows) housing$medv[rows], 60)
  expect_equal(p_values(drop1(fit)), coef(summary(fit))[-1, 4], tolerance = 1e-6)
  expect_refusal(step(fit, trace = 0), "loop")
})

test_that("residuals have lm()'s types, and repeated rows count as they do there", {
  set.seed(3)
  data <- data.frame(x = rnorm(60), w = runif(60, 0.5, 2), apart = rnorm(60, sd = 0.1))
  data$y <- data$x + rnorm(60) / sqrt(data$w)
  fit <- robust_lm(y ~ x, data, weights = w, verified = 1:60)
  for (type in c("response", "working", "pearson", "deviance")) {
    expect_equal(residuals(fit, type), residuals(lm(y ~ x, data, weights = w), type))
  }
  expect_refusal(residuals(fit, "partial"), "`type`")
  rows <- sample(60, replace = TRUE)
  fit <- oracle_fit(cbind(y + apart, y - apart) ~ x, data, subset = rows)
  expect_equal(nobs(fit), 60)
  expect_lt(max(abs(coef(fit) - coef(lm(y ~ x, data, subset = rows)))), 0.03)
})

test_that("round ids are found however they are given, and blank grades are no labels", {
  set.seed(4)
  long <- data.frame(i = 1:30, o = rep(1:3 * 1e5, each = 30), y = rnorm(30) + rnorm(90))
  for (id in list(1e5, 100000L, "100000")) {
    fit <- quietly(oracle_fit(y ~ 1, long, item = "i", oracle = "o", reference = id))
    expect_equal(fit$oracles$bias[1], 0)
  }
  said <- replicate(2, ifelse(long$y[1:30] + rnorm(30) > 0, "yes", "no"))
  said[21:30, ] <- ""
  expect_refusal(oracle_fit(cbind(X1, X2) ~ 1, data.frame(said)), 'c\\("no", "yes"\\)')
  graded <- data.frame(lapply(data.frame(said), ordered, c("", "no", "yes")))
  expect_equal(nobs(quietly(oracle_fit(cbind(X1, X2) ~ 1, graded))), 20)
})
