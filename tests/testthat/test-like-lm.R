# On clean labels from one oracle, oracle_lm() is least squares and robust_lm() is
# very close to it, so lm() is the reference for every way of writing a model.
awkward_data <- function(n = 150) {
  data <- data.frame(
    a = rnorm(n), b = runif(n, 1, 3), g = gl(3, 1, n, c("u", "v", "w")),
    grade = ordered(sample(c("low", "mid", "top"), n, TRUE)), text = sample(c("p", "q"), n, TRUE),
    flag = runif(n) > 0.5, day = as.Date("2020-01-01") + sample(300, n), count = rpois(n, 3),
    `odd name` = rnorm(n), w = runif(n, 0.9, 1.1), row.names = paste0("r", seq_len(n)),
    check.names = FALSE
  )
  data$m <- matrix(rnorm(2 * n), n)
  data$y <- 10 + data$a + runif(n, -0.5, 0.5)
  data$a[c(4, 9)] <- NA
  data
}

models <- alist(
  everything = f(y ~ ., data),
  less = f(y ~ . - m - day, data),
  polynomial = f(y ~ a + poly(b, 3), data),
  spline = f(y ~ a + splines::ns(b, 3) + splines::bs(count, 4), data),
  scaled = f(y ~ a + scale(b) + I(b^2) + cut(b, c(0, 2, 4)), data),
  offset = f(y ~ b + offset(a), data),
  interactions = f(y ~ a * g + b:text, data),
  nested = f(y ~ g / a, data),
  ordered = f(y ~ a + grade + flag, data),
  contrasts = f(y ~ a + C(g, sum), data),
  `odd name` = f(y ~ a + `odd name` * g, data),
  `changed labels` = f(sqrt(y) ~ a + m, data),
  `no intercept` = f(y ~ 0 + g + a, data),
  aliased = f(y ~ a + I(g == "u") + I(g == "v") + I(g == "w"), data),
  `emptied level` = f(y ~ a + g, data, subset = g != "v"),
  `rows by name` = f(y ~ a, data, subset = paste0("r", 100:11)),
  weights = f(y ~ a + b, data, weights = w),
  padded = f(y ~ a + g, data, weights = w, na.action = na.exclude),
  `no data` = with(data, f(y ~ a + g)),
  list = f(y ~ a + g, as.list(data)),
  data.table = f(y ~ a + text, data.table::as.data.table(data[names(data) != "m"])),
  tibble = f(y ~ a + text + m, tibble::as_tibble(data)),
  `inside a function` = (function(rows, degree, v) {
    f(y ~ a + poly(b, degree), rows, weights = v, subset = count < 2 * degree + 1)
  })(data, 2, data$w)
)

expect_like_lm <- function(ours, theirs, new, tolerance) {
  # The tolerance is relative, and many coefficients are near zero.
  for (method in list(\(fit) 1 + coef(fit), fitted, predict, \(fit) predict(fit, new))) {
    expect_equal(method(ours), suppressWarnings(method(theirs)), tolerance = tolerance)
  }
  for (method in list(nobs, weights, formula, terms, model.matrix)) {
    expect_equal(
      method(ours), method(theirs), ignore_formula_env = TRUE, ignore_attr = "dataClasses"
    )
  }
  expect_equal(lapply(model.frame(ours), as.vector), lapply(model.frame(theirs), as.vector))
  expect_equal(
    attributes(model.frame(ours))[c("row.names", "na.action")],
    attributes(model.frame(theirs))[c("row.names", "na.action")]
  )
  expect_identical(is.na(residuals(ours)), is.na(residuals(theirs)))
  expect_identical(is.na(vcov(ours)), is.na(vcov(theirs)))
  expect_identical(dimnames(coef(summary(ours))), dimnames(coef(summary(theirs))))
  expect_identical(rownames(anova(ours)), rownames(anova(theirs)))
}

for (name in names(models)) {
  test_that(paste("fits agree with lm():", name), {
    if (name == "tibble") skip_if_not_installed("tibble")
    set.seed(1)
    data <- awkward_data()
    fit <- function(f) eval(models[[name]])
    theirs <- fit(lm)
    new <- data[data$g != "v", ][c(1:5, 20), ]
    expect_like_lm(fit(robust_lm), theirs, new, 0.01)
    plain <- fit(oracle_lm)
    expect_like_lm(plain, theirs, new, 1e-6)
    expect_equal(confint(plain), confint(theirs), tolerance = 1e-5)
    expect_equal(anova(plain)$`Pr(>F)`, anova(theirs)$`Pr(>F)`, tolerance = 1e-4)
  })
}
