test_that("thousands of picks are distinct, and as informative as random rows", {
  set.seed(20)
  x <- matrix(rt(27000, 6), 9000)
  rows <- quietly(select_rows(x, 4500, exclude = 1:10))
  expect_length(setdiff(rows, 1:10), 4500)
  variance <- function(rows) sum(diag(solve(crossprod(cbind(1, x[rows, ])))))
  expect_lt(variance(rows), 1.05 * variance(sample(9000, 4500)))
})

test_that("each pick lowers the expected pool error most, by a plain R statement", {
  set.seed(1)
  x <- cbind(1, matrix(rnorm(120), 60))
  w <- x %*% solve(chol(crossprod(x) / 60))
  points <- scale(x[, -1]) * sqrt(60 / 59)
  off_linear <- diag(60) - tcrossprod(w) / 60
  bend <- off_linear %*% exp(-as.matrix(dist(points))^2 / 4) %*% off_linear
  bend <- bend / mean(diag(bend))
  noise <- 1 + (rowSums(w^2) / 9)^2
  pool_error <- function(rows) {
    fit <- solve(crossprod(w[rows, , drop = FALSE]) + diag(0.5, 3), t(w[rows, , drop = FALSE]))
    covariance <- bend[rows, rows] + diag(noise[rows], length(rows))
    sum(diag(fit %*% covariance %*% t(fit))) + 10 * sum((fit %*% w[rows, ] - diag(3))^2)
  }
  rows <- integer()
  for (step in 1:15) {
    open <- setdiff(1:60, rows)
    rows <- c(rows, open[which.min(sapply(open, function(i) pool_error(c(rows, i))))])
  }
  expect_equal(select_rows(x[, -1], 15), rows)
})

test_that("chosen rows beat random ones on real data", {
  set.seed(2)
  excess <- rowMeans(replicate(10, {
    train <- sample(1599, 1100)
    error <- function(rows) {
      mean((redwine$quality - predict(lm(quality ~ ., redwine[train[rows], ]), redwine))[-train]^2)
    }
    c(error(select_rows(quality ~ ., redwine[train, ], 24)), error(1:24)) - error(1:1100)
  }))
  expect_lt(excess[1], 0.4 * excess[2])
})

test_that("rank is full as soon as the pool allows, beyond the shortlist too", {
  set.seed(3)
  for (n in c(200, 20000)) {
    pool <- data.frame(a = rnorm(n), g = sample(c("b", "c", "d", rep("a", n - 3))))
    rows <- select_rows(~ a + g, pool, 5)
    expect_equal(qr(model.matrix(~ a + g, pool)[rows, ])$rank, 5)
  }
  expect_length(unique(select_rows(~a, pool, 3500)), 3500)
})

test_that("slipped decimal points are named, and chosen last", {
  pool <- redwine[1:300, c("alcohol", "pH", "density")]
  pool$alcohol[c(7, 90)] <- pool$alcohol[c(7, 90)] * 10
  expect_caution(rows <- select_rows(pool, 300), "row 7 .`alcohol`., row 90")
  expect_setequal(rows[299:300], c(7, 90))
  expect_equal(rows[1:20], (1:300)[-c(7, 90)][select_rows(pool[-c(7, 90), ], 20)])

  pool$batch <- replace(rep("old", 300), 7, "new")
  expect_true(7 %in% suppressWarnings(select_rows(pool, 5)))
})

test_that("the loop makes up for labels lost to gross errors", {
  set.seed(4)
  pool <- data.frame(a = rnorm(300), g = rep(c("u", "v", "w"), 100))
  truth <- pool$a + rnorm(300, sd = 0.1)
  first <- select_rows(pool, 30)
  lost <- first[c(3, 8, 20)]
  ask <- function(rows) replace(truth, lost, c(99, -50, 70))[rows]
  fit <- active_lm(pool, ask = ask, budget = 40, batch_size = 30)
  expect_equal(
    label_errors(fit)$row[31:40],
    select_rows(pool, 10, labelled = setdiff(first, lost), exclude = lost)
  )
})
