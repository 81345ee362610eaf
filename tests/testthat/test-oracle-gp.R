wave_data <- function(n = 200, sd = c(0.1, 0.3, 1)) {
  data <- data.frame(x = runif(n, 0, 20))
  data[c("a", "b", "c")] <- lapply(sd, function(s) sin(data$x) + rnorm(n, sd = s))
  data
}

gaussian_kernel <- function(a, b, bandwidth) exp(-outer(a, b, "-")^2 / (2 * bandwidth^2))

test_that("given its settings, the fit is the paper's iteration", {
  set.seed(1)
  data <- wave_data(80, c(0.2, 0.4, 0.8))
  data[-1] <- data[-1] + 5 + rnorm(80, sd = 0.5)
  fit <- oracle_gp(
    cbind(a, b, c) ~ x, data,
    bandwidth = 1.5, lambda = 2, standardise = FALSE, shrink = FALSE
  )
  y <- as.matrix(data[-1])
  kernel <- gaussian_kernel(data$x, data$x, 1.5)
  var <- rep(1, 4)
  for (step in 1:1500) {
    t <- drop(y %*% (1 / var[1:3])) / sum(1 / var[1:3])
    system <- kernel + diag(2 * (var[4] + 1 / sum(1 / var[1:3])), 80)
    a <- solve(system, t - mean(t))
    all <- cbind(y, mean(t) + kernel %*% a)
    var <- 1 / sum(1 / var) + colMeans((all - drop(all %*% (1 / var)) / sum(1 / var))^2)
  }
  expect_equal(c(oracle_quality(fit)$sd, sigma(fit)), unname(sqrt(var)), tolerance = 1e-4)
  k <- gaussian_kernel(c(3, 11, 40), data$x, 1.5)
  found <- predict(fit, data.frame(x = c(3, 11, 40)), se.fit = TRUE)
  expect_equal(unname(found$fit), drop(mean(t) + k %*% a), tolerance = 1e-5)
  expect_equal(unname(found$se.fit^2), (1 - diag(k %*% solve(system, t(k)))) / 2, tolerance = 1e-4)
})

test_that("tuning maximises the marginal likelihood of all the labels", {
  set.seed(2)
  data <- wave_data(60, c(0.2, 0.4, 0.8))
  data[-1] <- data[-1] + rnorm(60, sd = 0.3)
  data$b[1:20] <- NA
  fit <- oracle_gp(cbind(a, b, c) ~ x, data, shrink = FALSE)
  given <- which(!is.na(data[-1]), arr.ind = TRUE)
  x <- scale(data$x)[given[, 1]]
  y <- data[-1][given] - predict(fit, data.frame(x = 1e6))
  loglik <- function(logs) {
    p <- exp(logs)
    v <- gaussian_kernel(x, x, p[1]) / p[2] + p[3]^2 * outer(x, x, "==") + diag(p[3 + given[, 2]]^2)
    -(determinant(2 * pi * v)$modulus[1] + sum(y * solve(v, y))) / 2
  }
  ours <- log(c(fit$bandwidth, fit$lambda, sigma(fit), oracle_quality(fit)$sd))
  expect_equal(c(logLik(fit)), loglik(ours), tolerance = 1e-3)
  expect_lt(-optim(ours, function(p) -loglik(p), method = "BFGS")$value - loglik(ours), 0.1)
})

test_that("a sine curve and its oracles are recovered, at any rank and in any units", {
  set.seed(3)
  data <- wave_data(300)
  grid <- data.frame(x = seq(1, 19, 0.25))
  expect_silent(fit <- oracle_gp(cbind(a, b, c) ~ x, data))
  expect_lt(sd(predict(fit, grid) - sin(grid$x)), 0.04)
  expect_equal(oracle_quality(fit)$sd, c(0.1, 0.3, 1), tolerance = 0.1)
  expect_output(print(summary(fit)), "bandwidth")
  exact <- predict(fit, grid, se.fit = TRUE)
  expect_equal(predict(update(fit, rank = 60), grid, se.fit = TRUE), exact, tolerance = 0.03)
  moved <- oracle_gp(cbind(1e-6 * data$x, 7)[300:1, ], 1e9 + 50 * data[300:1, c(4, 2, 3)])
  expect_equal(
    (predict(moved, cbind(1e-6 * grid$x, 7)) - 1e9) / 50, unname(exact$fit), tolerance = 1e-3
  )
  expect_equal(update(fit, bandwidth = 0.4)$bandwidth, 0.4)
  expect_equal(update(fit, lambda = 3)$lambda, 3)
  shifted <- oracle_gp(cbind(a, b, c) + x^2 ~ x + offset(x^2), data)
  expect_equal(predict(shifted, grid) - grid$x^2, exact$fit, tolerance = 0.01)
})

test_that("what cannot be fitted is refused at once", {
  set.seed(4)
  data <- wave_data(6000)
  expect_refusal(oracle_gp(a ~ x, data, rank = Inf), "limit of 5,000")
  expect_refusal(kernel_rank(NULL, 1e6), "over 2 GB.*rank = 250")
  expect_refusal(oracle_gp(a ~ 1, data), "oracle_lm")
  expect_refusal(oracle_gp(a ~ x, data[1:2, ]), "needs three")
  expect_refusal(oracle_gp(a ~ x, data, bandwidth = 0), "`bandwidth`")
})

test_that("a larger exact fit, tuned at low rank, ends with eq. 25 on every item", {
  set.seed(8)
  x <- runif(850, 0, 10)
  y <- sin(x) + rnorm(850, sd = 0.3)
  fit <- oracle_gp(x, y)
  expect_equal(fit$rank, 850)
  kernel <- exp(-outer(x, x, "-")^2 / (2 * (fit$bandwidth * sd(x))^2))
  smoother <- kernel %*% solve(kernel + diag(fit$lambda * fit$noise_bound^2, 850))
  expect_equal(unname(fitted(fit)), mean(y) + drop(smoother %*% (y - mean(y))), tolerance = 1e-4)
  expect_equal(
    unname(predict(fit, x, se.fit = TRUE)$se.fit^2), (1 - rowSums(smoother * kernel)) / fit$lambda,
    tolerance = 1e-3
  )
  expect_refusal(confint(fit), "no coefficients")
})
