# The largest move of the slope, in standard errors, as the `last` labels join one at a time. They
# are ordinary, and one of them lies at the end of the scale.
largest_jump <- function(n, gross, censored, rounded, last = 4L) {
  size <- n + last
  x <- rnorm(size)
  y <- 3 * x + rnorm(size, 0, 2) + 50 * rnorm(size) * (seq_len(size) <= gross * n)
  y <- ifelse(runif(size) < rounded, 5 * round(y / 5), y)
  end <- qnorm(censored, 0, sqrt(13))
  x[n + 2L] <- end / 3
  y <- pmax(replace(y, n + 2L, end), end)
  slopes <- vapply(n:size, function(k) {
    fit <- quietly(robust_lm(x[1:k], y[1:k], range = c(end, Inf)))
    c(coef(fit)[[2]], sqrt(vcov(fit)[2, 2]))
  }, c(0, 0))
  max(abs(diff(slopes[1L, ])) / slopes[2L, -(last + 1L)])
}

test_that("one more ordinary label moves the fit little, whatever the size and shares", {
  skip_on_cran()
  set.seed(1)
  # The sizes cross those at which the iteration and the search change how they work.
  cases <- expand.grid(
    n = c(40, 198, 998), gross = c(0, 0.15), censored = c(0.001, 0.1, 0.5), rounded = c(0, 0.6)
  )
  jumps <- do.call(mapply, c(largest_jump, cases))
  # Least squares itself moves by up to about 6 / sqrt(n) standard errors. Gross errors that
  # lie at the end beside sound labels can leave two maxima of the likelihood.
  jumps <- jumps * sqrt(cases$n)
  expect_lt(max(jumps[cases$gross == 0]), 12)
  expect_lte(sum(jumps >= 12), 1)
})
