test_that("results do not depend on the number of threads", {
  set.seed(1)
  toy <- toy_problem(30000, p = 7)
  labels <- cbind(toy$y, toy$x %*% toy$theta + rnorm(30000))[1:2100, ]
  results <- lapply(1:2, function(threads) {
    list(
      select_rows(toy$x, 20, threads = threads),
      select_rows(toy$x, 20, method = "correlation", threads = threads),
      robust_lm(toy$x, toy$y, threads = threads)[c("coefficients", "vcov_root", "labels")],
      fitted(oracle_gp(toy$x[1:2100, ], labels, robust = TRUE, rank = 40, threads = threads))
    )
  })
  expect_identical(results[[1]], results[[2]])
  expect_refusal(select_rows(toy$x, 5, threads = 0), "`threads`")
})

test_that("products, factors and kernels match plain R at awkward sizes", {
  set.seed(2)
  local_threads(2)
  for (n in c(1, 7, 259, 20011)) {
    for (p in c(1, 3, 6, 13)) {
      x <- matrix(rnorm(n * p), n)
      right <- matrix(rnorm(p * 5), p) * upper.tri(matrix(0, p, 5), diag = TRUE)
      expect_equal(.Call(C_product, x, right), x %*% right)
      expect_equal(.Call(C_mapped_norms, x, right), rowSums((x %*% right)^2))
      expect_equal(.Call(C_cross, x, x[, 1]), drop(crossprod(x, x[, 1])))
      expect_equal(crossprod(triangular_factor(x)), crossprod(x))
      kernel <- exp(-apply(right, 2, function(b) colSums((t(x) - b)^2)) / (2 * 0.8^2))
      expect_equal(
        .Call(C_gaussian, x, t(right), 0.8, diag(5)), matrix(kernel, n), tolerance = 1e-13
      )
    }
  }
})

test_that("medians and sorting of long vectors match R's", {
  set.seed(3)
  long <- list(
    rnorm(9000), round(rcauchy(9001), 1), rep_len(c(1:17, 500), 9216), sort(rexp(5000)),
    1e6 + sample(9000) / 4096
  )
  for (x in long) {
    table <- list(
      item = seq_along(x), oracle = rep(1L, length(x)), value = x,
      n_items = length(x), n_oracles = 1L
    )
    expect_identical(by_oracle_median(table, x), median(x))
  }
  for (step in c(1, 0.25)) {
    expect_equal(.Call(C_label_resolution, step * sample(1e6, 2e5)), step)
  }
})

test_that("a large robust fit, which takes short cuts, finds the truth and its error", {
  set.seed(4)
  toy <- toy_problem(20000, 0.4, p = 4)
  fit <- robust_lm(toy$x, toy$y)
  clean <- lm(toy$y ~ toy$x, subset = !toy$gross)
  expect_lt(max(abs(coef(fit) - coef(clean)) / sqrt(diag(vcov(clean)))), 1.5)
  expect_equal(sqrt(diag(vcov(fit))), sqrt(diag(vcov(clean))), tolerance = 0.15, ignore_attr = TRUE)
})

test_that("a forked child has threads of its own", {
  skip_on_os("windows")
  set.seed(4)
  x <- matrix(rnorm(4e5), 4e4)
  rows <- select_rows(x, 10, threads = 2)
  child <- parallel::mcparallel(select_rows(x, 10, threads = 2))
  expect_identical(parallel::mccollect(child, wait = FALSE, timeout = 60)[[1]], rows)
})

test_that("a routine's result can be changed without a copy", {
  skip_if_not(capabilities("profmem"))
  x <- .Call(C_copy_columns, diag(3), TRUE)
  tracemem(x)
  expect_silent(x[1] <- 2)
})
