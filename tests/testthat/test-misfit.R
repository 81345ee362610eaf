flagged_share <- function(fit) mean(label_errors(fit)$flagged)

test_that("curved, two-humped and fanning real data are fitted as by lm(), with advice", {
  for (case in list(list(density ~ conc, DNase), list(depth ~ ., quakes))) {
    fit <- quietly(robust_lm(case[[1]], case[[2]]))
    expect_lt(sqrt(mean(residuals(fit)^2) / mean(residuals(lm(case[[1]], case[[2]]))^2)), 1.02)
    expect_lt(flagged_share(fit), 0.03)
    expect_output(print(fit), "Try a curve")
  }
  set.seed(1)
  spoilt <- transform(DNase, density = density + (1:176 %% 5 == 0) * rnorm(176, 0, 30))
  expect_equal(
    coef(robust_lm(density ~ conc, spoilt)), coef(lm(density ~ conc, DNase)), tolerance = 0.06
  )
})

test_that("a noisier group keeps its labels, and its interval covers", {
  set.seed(2)
  g <- rep(0:1, c(150, 50))
  for (noise in c(3, 10)) {
    covered <- replicate(200, {
      fit <- quietly(robust_lm(g + rnorm(200, 0, ifelse(g == 1, noise, 1)) ~ g))
      prod(confint(fit)[2, ] - 1) < 0
    })
    expect_gt(mean(covered), 0.88)
  }
})

test_that("skewed noise is not flagged", {
  set.seed(3)
  x <- rnorm(500)
  for (noise in list(rexp(500), rlnorm(500), -rchisq(500, 3))) {
    fit <- robust_lm(x + noise ~ x)
    expect_lt(flagged_share(fit), 0.02)
  }
  expect_output(print(robust_lm(x + rlnorm(500) ~ x)), "skewed noise")
})

test_that("repeated rows do not confirm each other", {
  set.seed(4)
  apart <- numeric(9)
  for (run in 1:9) {
    data <- data.frame(matrix(rnorm(150), 30))
    data$y <- rowSums(data) + rnorm(30)
    repeated <- data[rep(1:30, 5), ]
    plain <- coef(lm(y ~ ., repeated))
    apart[run] <- sum(abs(coef(quietly(robust_lm(y ~ ., repeated))) - plain)) / sum(abs(plain))
  }
  expect_lt(median(apart), 0.01)
  repeated$y[repeated$y == data$y[1]] <- 99
  expect_equal(which(label_errors(quietly(robust_lm(y ~ ., repeated)))$flagged), 1 + 30 * 0:4)
  wide <- matrix(rnorm(400), 20)[rep(1:20, 2), ]
  expect_caution(robust_lm(wide, rep(rnorm(20), 2)), "exact.*`components`")
})

test_that("clumps of errors are found, though together they near half", {
  set.seed(5)
  clump <- rep(1:2, 72)
  errors <- replicate(7, {
    x <- matrix(rnorm(1500), 300)
    clean <- 3 * rowSums(x) + rnorm(300)
    error <- function(wrong) {
      max(abs(coef(quietly(robust_lm(x, replace(clean, 1:144, wrong)))) - c(0, rep(3, 5))))
    }
    vapply(c(10, 30, 1000), \(by) c(error(clean[1:144] + by * clump), error(by * clump)), c(0, 0))
  })
  errors <- apply(errors, 1:2, median)
  expect_lt(max(errors[-2]), 0.4)
  # Codes of 10 and 20 lie among the sound labels, and those near the line are kept.
  expect_lt(errors[2], 0.8)
})

test_that("a second plausible fit is announced, and can be had", {
  set.seed(1)
  x <- runif(400, 0, 5)
  y <- x + rnorm(400, sd = 0.25)
  capped <- x > 3 & runif(400) < 0.6
  y[capped] <- runif(sum(capped), 1, 2.5)
  expect_caution(fit <- robust_lm(y ~ x), "also plausible.*follow the predictors")
  expect_output(print(fit), "also plausible")
  other <- update(fit, alternative = TRUE)
  expect_equal(coef(other), fit$alternative)
  expect_equal(other$alternative, coef(fit))
  readings <- c(coef(lm(y ~ x))[[2]], coef(lm(y ~ x, subset = !capped))[[2]])
  expect_equal(sort(c(coef(fit)[[2]], coef(other)[[2]])), readings, tolerance = 0.05)
  expect_refusal(robust_lm(quality ~ pH, redwine, alternative = TRUE), "no other is plausible")
  set.seed(6)
  said <- replicate(7, toString(capture_warnings(with(toy_problem(60, 0.55), robust_lm(x, y)))))
  expect_gt(mean(grepl("may have failed", said)), 0.5)
})
