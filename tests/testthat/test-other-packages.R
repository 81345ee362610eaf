# The items with a high `x` have more labels.
long_study <- function(n = 120) {
  items <- data.frame(id = seq_len(n), x = rnorm(n), site = gl(n / 6, 6), arm = gl(2, 1, n))
  items$truth <- items$x + rnorm(n / 6)[items$site] + rnorm(n)
  long <- items[rep(seq_len(n), ifelse(items$x > 0, 5, 2)), ]
  long$rater <- sequence(table(long$id))
  long$y <- long$truth + rnorm(nrow(long), sd = 0.1)
  list(items = items, long = long)
}

fit_study <- function(formula, study, ...) {
  oracle_fit(formula, study$long, item = "id", oracle = "rater", ...)
}

test_that("sandwich's covariances of a long table are those of its items", {
  skip_if_not_installed("sandwich")
  set.seed(1)
  study <- long_study()
  fit <- fit_study(y ~ x, study, robust = FALSE)
  peer <- lm(truth ~ x, study$items)
  same <- function(ours, theirs) expect_equal(diag(ours), diag(theirs), tolerance = 0.05)
  same(sandwich::vcovHC(fit), sandwich::vcovHC(peer))
  same(sandwich::sandwich(fit), sandwich::sandwich(peer))
  same(sandwich::vcovCL(fit, study$long$site), sandwich::vcovCL(peer, study$items$site))
  expect_refusal(sandwich::vcovBS(fit), "not the rows of its data")
  wide <- oracle_fit(cbind(a, b, c) ~ u + v, oracle_data())
  expect_equal(sqrt(diag(sandwich::vcovBS(wide, R = 100))), sqrt(diag(vcov(wide))), tolerance = 0.2)
  expect_refusal(sandwich::vcovHC(fit_study(y > 0 ~ x, study)), "has grades")
})

test_that("clubSandwich is refused by name", {
  skip_if_not_installed("clubSandwich")
  fit <- robust_lm(quality ~ alcohol, redwine[1:60, ])
  expect_refusal(clubSandwich::coef_test(fit, "CR2", cluster = gl(10, 6)), "Fit it with `cluster`")
})

test_that("emmeans's responses are those of predict(), on every scale", {
  skip_if_not_installed("emmeans")
  set.seed(2)
  study <- long_study()
  study$long$price <- exp(study$long$y)
  fits <- list(
    fit_study(y > 1 ~ arm, study), fit_study(price ~ arm, study),
    fit_study(price ~ arm, study, transform = "log"),
    fit_study(pmin(y, 1) ~ arm, study, range = c(-Inf, 1)),
    robust_lm(pmin(truth, 1) ~ arm, study$items, range = c(-Inf, 1))
  )
  for (fit in fits) {
    found <- summary(emmeans::emmeans(fit, "arm", type = "response"))
    own <- predict(fit, data.frame(arm = gl(2, 1)), se.fit = TRUE, interval = "confidence")
    expect_equal(as.matrix(found[c(2, 5, 6, 3)]), cbind(own$fit, own$se.fit), ignore_attr = TRUE)
  }
})

test_that("insight, and so marginaleffects, gets each item once", {
  skip_if_not_installed("insight")
  set.seed(3)
  study <- long_study()
  found <- insight::get_data(fit_study(y ~ poly(x, 2), study))
  expect_equal(found[names(study$items)], study$items, ignore_attr = TRUE)
})

test_that("an additive model from parsnip is a learner", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("mgcv")
  set.seed(4)
  d <- data.frame(x = runif(120, 0, 6), arm = gl(2, 60))
  d$y <- sin(d$x) + rnorm(120, sd = 0.2)
  fit <- oracle_fit(y ~ x + arm, d, learner = parsnip::gen_additive_mod())
  expect_lt(rmse(fitted(fit), sin(d$x)), 0.1)
})
