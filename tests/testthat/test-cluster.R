clustered_rows <- function(clusters = 30) {
  g <- rep(seq_len(clusters), each = 10)
  x <- rnorm(clusters)[g]
  data.frame(g, x, y = x + rnorm(clusters)[g] + rnorm(length(g)))
}

test_that("the clusters' sandwich is CR2, with Satterthwaite's degrees of freedom", {
  skip_if_not_installed("clubSandwich")
  set.seed(1)
  rows <- transform(clustered_rows(9)[-(1:7), ], z = rnorm(83))
  plain <- lm(y ~ x + z, rows)
  found <- cluster_sandwich(model.matrix(plain), rep(1, 83), residuals(plain), rows$g)
  peer <- clubSandwich::coef_test(plain, "CR2", cluster = rows$g)
  covariance <- found$map %*% found$covariance %*% t(found$map)
  expect_equal(sqrt(diag(covariance)), peer$SE, ignore_attr = TRUE)
  expect_equal(found$df, peer$df_Satt, ignore_attr = TRUE)
})

test_that("a robust slope's interval covers with clusters, whatever they are called", {
  set.seed(2)
  covered <- replicate(150, {
    limits <- confint(robust_lm(y ~ x, clustered_rows(), cluster = "g"))[2L, ]
    limits[1L] < 1 && limits[2L] > 1
  })
  expect_gt(mean(covered), 0.91)
  rows <- clustered_rows()
  shuffled <- transform(rows, g = paste("site", 100 - g))[sample(300), ]
  expect_equal(
    confint(robust_lm(y ~ x, shuffled, cluster = ~g)),
    confint(robust_lm(y ~ x, rows, cluster = "g")),
    tolerance = 1e-3
  )
})

test_that("a mean and an offset from eight known threads cover", {
  set.seed(3)
  covered <- replicate(60, {
    g <- rep(1:40, each = 8)
    q <- 3 + rnorm(40, 0, 0.7)[g] + rnorm(320, 0, 0.4)
    y <- q + rnorm(40, 0, 0.5)[g] + matrix(rnorm(960, 0, 0.4), 320)
    known <- ifelse(g %in% sample(40, 8), q, NA)
    fit <- suppressWarnings(oracle_fit(y ~ 1, truth = known, cluster = g))
    offset <- oracle_quality(fit)[1L, c("offset_low", "offset_high")] - mean(y[, 1L] - q)
    c(prod(confint(fit) - 3), prod(offset)) < 0
  })
  expect_gt(min(rowMeans(covered)), 0.88)
})

test_that("a learner never sees the cluster that it predicts", {
  set.seed(4)
  folds <- learner_folds(rnorm(60), matrix(rnorm(60)), rep(letters[1:12], 5))
  expect_true(all(matrix(folds, 12) == folds[1:12]))
  expect_setequal(folds, 0:4)
})

test_that("random-effect terms and bad clusters are refused by name", {
  set.seed(5)
  rows <- clustered_rows(5)
  expect_error(robust_lm(y ~ x + (1 | g), rows), "cluster = \"g\"")
  expect_error(oracle_fit(cbind(y, x) ~ (1 | g), rows), "cluster = \"g\"")
  expect_error(robust_lm(y ~ x, rows, cluster = rep(1, 50)), "one cluster")
  long <- transform(rows, id = rep(1:25, 2), who = rep(1:2, each = 25))
  expect_error(
    oracle_fit(y ~ 1, long, item = "id", oracle = "who", cluster = "g"), "rows 1 and 26 differ"
  )
})
