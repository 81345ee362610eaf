# Li and Zheng's toy problem: noise sd 0.5, Laplace errors of variance 1000.
toy_problem <- function(n = 200, rate = 0.2, p = 10) {
  x <- matrix(rnorm(n * p), n)
  theta <- rnorm(p)
  theta <- theta / sqrt(sum(theta^2))
  y <- simulate_oracle(drop(x %*% theta), 0.5, error_rate = rate, error_sd = sqrt(1000))
  list(x = x, y = as.vector(y), theta = theta, gross = attr(y, "gross"))
}

mixed_data <- function(n = 80) {
  data <- data.frame(
    a = rnorm(n), b = runif(n), g = factor(rep_len(c("u", "v", "w"), n))
  )
  data$y <- 1 + 2 * data$a - data$b + (data$g == "v") + rnorm(n, sd = 0.3)
  data
}

robust_methods <- c("mixture", "screened", "l1", "uspacor")

expect_refusal <- function(code, pattern) {
  expect_error(code, pattern, class = "labelwise_error")
}

expect_caution <- function(code, pattern) {
  expect_warning(code, pattern, class = "labelwise_warning")
}

# Draws on a null device, and checks that the graphical settings come back.
expect_plot <- function(code) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  grDevices::dev.control("enable")
  graphics::par(cex = 0.9)
  settings <- c("mfrow", "mar", "oma", "cex", "las", "xpd", "mgp")
  before <- graphics::par(settings)
  expect_silent(code)
  expect_gt(length(grDevices::recordPlot()[[1]]), 3)
  expect_equal(graphics::par(settings), before)
}

interrupt <- function() {
  stop(structure(list(message = "", call = NULL), class = c("interrupt", "condition")))
}

# Wide labels a, b, c, ... of a true value that is linear in u and v.
oracle_data <- function(n = 150, sd = c(0.3, 0.6, 1.2), model_sd = 0.5) {
  data <- data.frame(u = rnorm(n), v = rnorm(n))
  data$truth <- 1 + 2 * data$u - data$v + rnorm(n, sd = model_sd)
  data[letters[seq_along(sd)]] <- lapply(sd, function(s) data$truth + rnorm(n, sd = s))
  data
}

as_long <- function(wide, oracles = c("a", "b", "c")) {
  long <- data.frame(
    id = seq_len(nrow(wide)), wide[c("u", "v")], rater = rep(oracles, each = nrow(wide)),
    score = unlist(wide[oracles]), row.names = NULL
  )
  long[!is.na(long$score), ]
}

fit_wide <- function(data, ...) oracle_lm(cbind(a, b, c) ~ u + v, data, ...)

fit_long <- function(data, ...) oracle_lm(score ~ ., data, item = "id", oracle = "rater", ...)

rmse <- function(a, b) sqrt(mean((a - b)^2))

# 1,000 simulated spectra of 100 channels: six overlapping bands, of which the third is the `fat`.
spectra <- function() {
  set.seed(1)
  bands <- outer(1:6 * 14, 1:100, function(centre, channel) dnorm(channel, centre, 12))
  amounts <- matrix(rlnorm(6000, sd = 0.4), 1000)
  x <- amounts %*% bands + rnorm(1e5, sd = 1e-4)
  list(x = x, fat = 20 * amounts[, 3] + rnorm(1000, sd = 0.5))
}
