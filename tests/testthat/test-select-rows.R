brute_eq4 <- function(x, n) {
  target <- crossprod(x) / nrow(x)
  picks <- integer()
  for (j in seq_len(n)) {
    held <- crossprod(x[picks, , drop = FALSE])
    miss <- apply(x, 1, function(z) sum(((held + tcrossprod(z)) / j - target)^2))
    picks[j] <- which.min(replace(miss, picks, Inf))
  }
  picks
}

test_that("correlation matching is eq. 4, pick for pick", {
  set.seed(1)
  x <- matrix(rexp(1200), 300) %*% diag(c(1, 3, 0.2, 8))
  pick <- function(...) select_rows(x, 30, method = "correlation", ...)
  expect_identical(pick(whiten = FALSE, intercept = FALSE), brute_eq4(x, 30))
  expect_identical(pick(whiten = FALSE), brute_eq4(cbind(1, x), 30))
  expect_identical(pick(), brute_eq4(qr.Q(qr(cbind(1, x))), 30))
  wine <- unname(as.matrix(redwine[1:300, 1:11]))
  expect_identical(
    select_rows(wine, 20, method = "correlation", whiten = FALSE),
    brute_eq4(cbind(1, wine), 20)
  )
})

for (method in c("prediction", "correlation")) {
  test_that(paste(method, "continues, and ignores units and row order"), {
    set.seed(2)
    x <- matrix(rnorm(1000), 250)
    pick <- function(x, n = 25, ...) select_rows(x, n, method = method, ...)
    seed <- .Random.seed
    rows <- pick(x)
    expect_identical(.Random.seed, seed)
    expect_identical(pick(x, 15, labelled = rows[1:10]), rows[11:25])
    expect_identical(pick(x, 23, labelled = rows[1:2]), rows[3:25])
    expect_identical(pick(x %*% diag(c(1e-8, 1, 1e8, -3)) + 1e-7), rows)
    order <- sample(250)
    expect_identical(order[pick(x[order, ])], rows)
    expect_false(any(pick(x, exclude = rows[1:5]) %in% rows[1:5]))
  })
}

test_that("p-alice weights are a power of the leverage, and it beats random", {
  x <- as.matrix(redwine[1:11])
  q <- qr.Q(qr(cbind(1, x)))
  set.seed(3)
  rows <- select_rows(x, 30, method = "p-alice", labelled = 1:5)
  weights <- c(attr(rows, "weights"), attr(rows, "labelled_weights"))
  expect_equal(cor(log(weights), log(rowSums(q^2))[c(rows, 1:5)]), -1)
  variance <- function(rows, w = rep(1, length(rows))) {
    sum(solve(crossprod(q[rows, ], w * q[rows, ]), t(w * q[rows, ]))^2)
  }
  random <- replicate(20, variance(select_rows(x, 35, method = "random")))
  expect_lt(variance(c(rows, 1:5), weights), median(random))
})

test_that("p-alice keeps the draw of least variance on the paper's grid", {
  x <- as.matrix(redwine[1:200, 1:4])
  q <- qr.Q(qr(cbind(1, x)))
  leverage <- rowSums(q^2)
  set.seed(5)
  draws <- lapply(c(0:3 / 10, 40:60 / 100, 7:10 / 10), function(power) {
    rows <- order(rexp(200) / leverage^power)[1:15]
    w <- leverage[rows]^-power
    list(rows, w / mean(w), sum(solve(crossprod(q[rows, ], w * q[rows, ]), t(w * q[rows, ]))^2))
  })
  best <- draws[[which.min(sapply(draws, `[[`, 3))]]
  set.seed(5)
  expect_equal(select_rows(x, 15, method = "p-alice"), structure(best[[1]], weights = best[[2]]))
})

test_that("with replacement, a small grid gives any number of runs", {
  grid <- data.frame(x = -2:2)
  set.seed(6)
  hows <- lapply(c("prediction", "correlation", "p-alice", "random"), function(m) list(method = m))
  for (how in c(hows, list(list(learner = "gp")))) {
    how$replace <- TRUE
    pick <- function(...) do.call(select_rows, c(list(~ x + I(x^2), grid, ...), how))
    expect_setequal(pick(200, labelled = c(1, 1), exclude = 2), c(1, 3:5))
    expect_equal(as.vector(pick(3, labelled = 1:5, exclude = 1:4)), c(5, 5, 5))
    expect_length(pick(0), 0)
    expect_refusal(pick(1, exclude = 1:5), "`n` is 1.*0 rows")
  }
  rows <- select_rows(~ x + I(x^2), grid, 30, replace = TRUE)
  x <- model.matrix(~ x + I(x^2), grid)
  expect_lte(sum(diag(solve(crossprod(x[rows, ]) / 30, crossprod(x) / 5))), 3 + 1e-9)
  expect_false(1 %in% select_rows(~x, grid, 8, replace = TRUE, labelled = rep(1, 10)))
  pairs <- select_rows(~x, grid[rep(1:5, each = 2), , drop = FALSE], 7, group = gl(5, 2),
                       replace = TRUE)
  expect_equal(pairs[c(FALSE, TRUE)] - pairs[c(TRUE, FALSE)], rep(1, 7))
  fit <- robust_lm(y ~ x, data.frame(x = rep(-2:2, 4), y = rep(-2:2, 4) + rnorm(20, sd = 0.1)))
  expect_equal(select_rows(fit, grid, 8, goal = "highest", replace = TRUE), rep(5, 8))
  expect_refusal(select_rows(~x, grid, 3, replace = NA), "`replace`")
})

test_that("random methods follow the seed and never repeat a row", {
  for (method in c("random", "p-alice")) {
    draw <- function() {
      set.seed(4)
      select_rows(~., redwine[1:30, ], 25, method = method, labelled = 1:5)
    }
    expect_identical(draw(), draw())
    expect_setequal(draw(), 6:30)
  }
})

test_that("bad requests are named", {
  expect_refusal(select_rows(~., redwine, 1600), "`n` is 1600.*1,599 rows")
  expect_refusal(select_rows(~., redwine, 2.5), "`n`.*whole")
  expect_refusal(select_rows(~., redwine), "`n` is missing")
  expect_refusal(select_rows(~., redwine, 5, metod = "random"), "`metod`")
  expect_refusal(select_rows(~., redwine, 5, "random"), "name the extra")
  expect_refusal(select_rows(~., redwine, 5, method = "best"), "`method`.*one of")
  expect_refusal(select_rows(~., redwine, 5, labelled = 0), "`labelled`")
  expect_refusal(select_rows(~., redwine, 5, labelled = 1.5), "`labelled`.*whole")
  expect_refusal(select_rows(~., redwine, 5, method = "random", whiten = FALSE), "whiten")
  expect_refusal(select_rows(redwine, redwine, 5), "`data` goes with a formula")
  expect_identical(select_rows(redwine, 0), integer())
})
