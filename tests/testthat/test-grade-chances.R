test_that("items that every rater fails are failed, however rare failures are", {
  for (seed in 1:4) {
    set.seed(seed)
    y <- matrix(xor(runif(500) > 0.02, runif(1500) < 0.1), 500)
    fit <- oracle_fit(y ~ 1)
    expect_lt(max(consensus_labels(fit)$estimate[rowSums(y) == 0]), 0.3)
    expect_lt(consensus_labels(fit, newdata = matrix(FALSE, 1, 3))$estimate, 0.3)
  }
})

test_that("the two classes' rates are those that made the labels", {
  set.seed(1)
  passes <- runif(3000) < 0.6
  rates <- cbind(c(0.05, 0.3, 0.1, 0.2), c(0.7, 0.95, 0.9, 0.8))
  y <- t(rates[, passes + 1]) > runif(12000)
  fit <- oracle_fit(y ~ 1)
  expect_lt(max(abs(fit$scale$classes$rate[1:4, ] - rates)), 0.04)
  odds <- qlogis(0.6) + y %*% log(rates[, 2] / rates[, 1]) +
    (!y) %*% log((1 - rates[, 2]) / (1 - rates[, 1]))
  expect_lt(rmse(consensus_labels(fit)$estimate, passes), 1.03 * rmse(plogis(odds), passes))
})

test_that("a rater who reverses the grades is turned round", {
  set.seed(1)
  agreement <- replicate(8, {
    truth <- rnorm(60)
    y <- matrix(findInterval(truth + rnorm(180, 0, 0.4), -2:1 + 0.5), 60)
    y[, 3] <- 4 - y[, 3]
    fit <- oracle_fit(cbind(X1, X2, X3) ~ 1, data.frame(lapply(data.frame(y), ordered, 0:4)))
    expect_identical(sign(oracle_quality(fit)$slope), c(1, 1, -1))
    cor(consensus_labels(fit)$estimate, truth)
  })
  expect_gt(mean(agreement), 0.93)
})

test_that("a grade that the fit never saw is still that grade", {
  set.seed(1)
  grade <- function(y) data.frame(lapply(data.frame(y), ordered, 1:7, c(LETTERS[6:1], "A*")))
  y <- pmin(pmax(round(rnorm(100, 4, 0.7) + matrix(rnorm(300, 0, 0.4), 100)), 3), 5)
  fit <- oracle_fit(cbind(X1, X2, X3) ~ 1, grade(y))
  found <- consensus_labels(fit, newdata = grade(matrix(c(1, 7), 2, 3)), cut = "D")
  expect_identical(as.character(found$grade), c("F", "A*"))
  expect_lt(found$p_above[1], 0.1)
})

test_that("a batch in which every label is a pass has an answer", {
  for (y in list(matrix(TRUE, 30, 3), matrix(FALSE, 30, 3))) {
    expect_silent(fit <- oracle_fit(y ~ 1))
    expect_lt(max(abs(consensus_labels(fit)$estimate - y[1])), 0.02)
    expect_gt(abs(consensus_labels(fit, newdata = !y[1:2, ])$estimate[1] - y[1]), 0.8)
    expect_output(print(summary(fit)), "90 labels")
  }
  middle <- data.frame(a = ordered(rep("B", 20), c("C", "B", "A")))
  found <- consensus_labels(oracle_fit(cbind(a, b = a) ~ 1, middle))
  expect_true(all(found$grade == "B" & found$p_grade > 0.9))
})

test_that("copies are found among passes and fails", {
  skip_on_cran()
  set.seed(2)
  runs <- rowMeans(replicate(20, {
    truth <- rnorm(600)
    y <- truth + cbind(rnorm(600, 0, 0.7) + matrix(rnorm(1200, 0, 0.15), 600),
      matrix(rnorm(1200, 0, 0.7), 600)) > 0
    fit <- oracle_fit(y ~ 1)
    found <- consensus_labels(fit)
    c(
      weight = sum(oracle_quality(fit)$weight[1:2]), claimed = mean(found$p_grade),
      right = mean(found$grade == (truth > 0))
    )
  }))
  expect_lt(runs[["weight"]], 0.55)
  expect_equal(runs[["claimed"]], runs[["right"]], tolerance = 0.05)
  good <- rnorm(2000) + matrix(rnorm(8000, 0, rep(c(0.3, 0.8), each = 4000)), 2000) > 0
  expect_gt(sum(oracle_quality(oracle_fit(good ~ 1))$weight[1:2]), 0.6)
})

test_that("one oracle's passes give chances that are as good as a probit regression's", {
  wines <- redwine[1:11]
  good <- redwine$quality >= 6
  rows <- select_rows(wines, n = 100)
  peer <- glm(good[rows] ~ ., binomial("probit"), wines[rows, ])
  expect_lt(
    rmse(predict(oracle_fit(wines[rows, ], good[rows]), wines), good),
    1.03 * rmse(predict(peer, wines, type = "response"), good)
  )
})
