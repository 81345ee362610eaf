error_ratio <- function(draw, runs = 50, trim = 0) {
  squares <- apply(MARGIN = 1, FUN = mean, trim = trim, replicate(runs, {
    toy <- draw()
    clean <- lm.fit(cbind(1, toy$x)[!toy$gross, ], toy$y[!toy$gross])
    fit <- suppressWarnings(robust_lm(toy$x, toy$y))
    colSums((cbind(coef(fit), coef(clean)) - c(0, toy$theta))^2)
  }))
  sqrt(squares[1] / squares[2])
}

test_that("the mixture nearly matches least squares on the clean labels", {
  set.seed(1)
  for (rate in c(0, 0.3, 0.6)) expect_lt(error_ratio(function() toy_problem(200, rate)), 1.35)
})

test_that("it does not rest on one kind of error", {
  set.seed(2)
  spoil <- list(
    function(toy) within(toy, y[gross] <- 999),
    function(toy) within(toy, y[gross] <- 10 * y[gross]),
    function(toy) within(toy, y[gross] <- y[gross] + rexp(40, 0.1))
  )
  ratio <- function(change) {
    error_ratio(function() change(within(toy_problem(200, 0), gross <- 1:200 <= 40)), trim = 0.04)
  }
  for (change in spoil) expect_lt(ratio(change), 1.5)
  # Rows that are all moved alike, and not far, may be real ones that the line misses.
  expect_lt(ratio(function(toy) within(toy, x[gross, ] <- x[gross, ] + 5)), 2.5)
})

test_that("it finds published outliers", {
  skip_if_not_installed("MASS")
  skip_if_not_installed("robustbase")
  flagged <- function(...) which(label_errors(quietly(robust_lm(...)))$flagged)
  phones <- flagged(calls ~ year, as.data.frame(MASS::phones))
  expect_true(all(15:20 %in% phones) && all(phones %in% 14:21))
  expect_true(all(c(11, 20, 30, 34) %in% flagged(log.light ~ log.Te, robustbase::starsCYG)))
  expect_equal(flagged(Y ~ ., robustbase::hbk), 1:10)
})

test_that("clean and tied labels are left alone", {
  fit <- robust_lm(quality ~ ., redwine)
  expect_lt(mean(label_errors(fit)$flagged), 0.05)
  expect_equal(fitted(fit), fitted(lm(quality ~ ., redwine)), tolerance = 0.002)

  set.seed(3)
  x <- rnorm(600)
  score <- findInterval(rank(x + rnorm(600)), c(0, 361, 450, 520, 570))
  fit <- robust_lm(score ~ x)
  expect_gt(sigma(fit), 0.5)
  expect_lt(mean(label_errors(fit)$flagged[score > 1]), 0.1)
})

test_that("the covariance is a sandwich", {
  set.seed(4)
  x <- rnorm(2000)
  y <- x + rnorm(2000, sd = 0.5 + 0.2 * (abs(x) > 1))
  plain <- lm(y ~ x)
  bread <- summary(plain)$cov.unscaled
  sandwich <- bread %*% crossprod(model.matrix(plain) * residuals(plain)) %*% bread
  expect_equal(vcov(robust_lm(y ~ x))[2, 2] / sandwich[2, 2], 1, tolerance = 0.05)
  expect_gt(sandwich[2, 2] / vcov(plain)[2, 2], 1.2)
})

test_that("intervals cover, and probabilities add up to the errors made", {
  set.seed(5)
  found <- replicate(60, {
    toy <- toy_problem(100, 0.2, 4)
    fit <- suppressWarnings(robust_lm(toy$x, toy$y))
    limits <- confint(fit)[-1, ]
    c(
      mean(limits[, 1] < toy$theta & toy$theta < limits[, 2]),
      mean(label_errors(fit)$probability - toy$gross)
    )
  })
  expect_gt(mean(found[1, ]), 0.9)
  # One error in twenty is too small to tell from noise, and does not count.
  expect_lt(abs(mean(found[2, ]) + 0.01), 0.01)
})

test_that("large data, whose starts compete on a sample, fit as well", {
  set.seed(6)
  expect_lt(error_ratio(function() toy_problem(5000, 0.5), 3), 1.3)
})

test_that("bounded labels with little signal are not taken for guesses", {
  set.seed(12)
  flagged <- replicate(10, {
    x <- rnorm(200)
    ranks <- rank(0.2 * x + rnorm(200))
    share <- function(y) mean(label_errors(quietly(robust_lm(y ~ x)))$flagged)
    c(share(ranks), share(runif(200)))
  })
  expect_lt(max(flagged), 0.05)
})

test_that("a poor model's ordinary residuals are not flagged, and uneven noise is named", {
  expect_false(any(label_errors(robust_lm(Sepal.Length ~ Sepal.Width, iris))$flagged))
  expect_output(print(robust_lm(weight ~ Time * Diet, ChickWeight)), "Try logs")
})

test_that("heaped labels are not taken for an exact fit, nor a common code for the truth", {
  set.seed(13)
  for (run in 1:5) {
    x <- rnorm(500)
    y <- 40 + 3 * x + rnorm(500, 0, 3)
    heaped <- ifelse(runif(500) < 0.6, round(y / 10) * 10, round(y))
    expect_equal(coef(robust_lm(heaped ~ x)), coef(lm(heaped ~ x)), tolerance = 0.005)
    expect_equal(coef(robust_lm(replace(y, 1:300, 999) ~ x))[[2]], 3, tolerance = 0.2)
  }
})

test_that("mostly rounded labels do not offer a flat line, at any share", {
  rounded <- function(n, share, fine) {
    x <- rnorm(n)
    y <- 40 + 3 * x + rnorm(n, 0, 3)
    data.frame(x, y = ifelse(runif(n) < share, round(y / 10) * 10, round(y, fine)))
  }
  set.seed(9009)
  data <- rounded(500, 0.6, 0)
  expect_equal(coef(robust_lm(y ~ x, data)), coef(lm(y ~ x, data)), tolerance = 0.005)
  cases <- expand.grid(n = c(100, 500), share = c(0.2, 0.4, 0.6, 0.8, 0.9, 0.97), fine = c(0, 3))
  apart <- vapply(seq_len(nrow(cases)), function(i) {
    apply(MARGIN = 1, FUN = median, replicate(3, {
      data <- do.call(rounded, cases[i, ])
      spoilt <- rbind(data, data.frame(x = rnorm(10), y = 40 + 100 * rnorm(10)))
      slope <- function(fitter, data) coef(quietly(fitter(y ~ x, data)))[[2]]
      abs(c(slope(robust_lm, data), slope(robust_lm, spoilt)) / slope(lm, data) - 1)
    }))
  }, c(0, 0))
  expect_lt(max(apart[1, ]), 0.1)
  expect_lt(max(apart[2, ]), 0.3)
})

test_that("a factor of many levels is fitted through gross errors", {
  set.seed(14)
  g <- gl(200, 30)
  clean <- rnorm(200, sd = 3)[g] + rnorm(6000)
  wrong <- 1:6000 %% 5 == 0
  fit <- robust_lm(replace(clean, wrong, 50 + rnorm(sum(wrong), sd = 10)) ~ g)
  expect_lt(max(abs(fitted(fit) - tapply(clean[!wrong], g[!wrong], mean)[g])), 0.3)
})
