spoilt_wines <- function() {
  wines <- redwine[1:200, ]
  wines$quality[c(5, 20)] <- c(55, 999)
  wines
}

test_that("least squares with the robustness weights is the fit, and without them `with_flagged`", {
  set.seed(1)
  wines <- transform(spoilt_wines(), prior = runif(200, 0.5, 2))
  wines$quality[7] <- NA
  fit <- robust_lm(quality ~ alcohol + pH, wines, weights = prior, na.action = na.exclude)
  wines$robustness <- weights(fit, "robustness")
  expect_equal(coef(lm(quality ~ alcohol + pH, wines, weights = prior * robustness)), coef(fit))
  expect_equal(weights(fit), replace(wines$prior, 7, NA))
  expect_equal(summary(fit)$with_flagged, coef(lm(quality ~ alcohol + pH, wines, weights = prior)))
  expect_output(print(summary(fit)), "If every label were sound")
  expect_output(print(fit), "mean label is 5.26 without them, and 10.5\\s+with them")
  expect_refusal(weights(fit, "working"), "`type`")
})

test_that("a fit to several oracles has a weight for each item", {
  set.seed(2)
  x <- rnorm(60)
  y <- x + rnorm(60) + matrix(rnorm(180, sd = 0.5), 60)
  y[1:20, 2:3] <- NA
  y[1, 1] <- y[30, 2] <- 99
  fit <- oracle_fit(y ~ x)
  weight <- weights(fit, "robustness")
  expect_lt(weight[[1]], 1e-3)
  expect_equal(coef(lm(consensus_labels(fit)$estimate ~ x, weights = weight)), coef(fit))
  expect_lt(max(abs(summary(fit)$with_flagged - coef(lm(rowMeans(y, na.rm = TRUE) ~ x)))), 0.2)
  expect_false(any(label_errors(oracle_fit(y ~ x, verified = c(1, 30)))$flagged))
})

test_that("verified labels are sound, however they are named", {
  wines <- transform(spoilt_wines(), checked = 1:200 == 5)[c("quality", "alcohol", "checked")]
  for (fitter in list(robust_lm, oracle_fit)) {
    fit <- quietly(fitter(quality ~ ., wines, verified = "checked"))
    expect_equal(label_errors(fit)$probability[5], 0)
    expect_equal(coef(quietly(fitter(quality ~ alcohol, wines, verified = 5))), coef(fit))
    same <- quietly(fitter(quality ~ alcohol, wines, verified = wines$checked, subset = 200:1))
    expect_equal(coef(same), coef(fit), tolerance = 1e-3)
    for (bad in list(0, 201, 1.5, NA_real_, TRUE, "quality", "absent", letters)) {
      expect_refusal(fitter(quality ~ alcohol, wines, verified = bad), "`verified`")
    }
  }
  expect_refusal(robust_lm(quality ~ alcohol, wines, verified = 5, method = "l1"), "`verified`")
  expect_refusal(robust_lm(quality ~ alcohol, wines, verified = 5, range = c(0, 10)), "`range`")
})

test_that("checking a few labels of a tail brings back the rest, and no code", {
  set.seed(3)
  x <- rnorm(200)
  y <- x + rnorm(200) + c(rnorm(20, 12, 2), numeric(180))
  y[200] <- 999
  for (fitter in list(robust_lm, oracle_fit)) {
    expect_gt(sum(label_errors(quietly(fitter(y ~ x)))$flagged), 18)
    expect_equal(which(label_errors(quietly(fitter(y ~ x, verified = 1:3)))$flagged), 200)
  }
})
