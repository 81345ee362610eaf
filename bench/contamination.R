# Linear problems with wrong labels. Each case draws predictors `x`, labels `y`,
# the true slopes `theta`, and which labels are `clean`.

# `corrupt` gets the true labels of the rows that go wrong, and all the labels.
corrupted <- function(rate, corrupt, n = 200, p = 10) {
  function() {
    x <- matrix(rnorm(n * p), n)
    theta <- unit_vector(p)
    y <- drop(x %*% theta) + rnorm(n, sd = 0.5)
    wrong <- runif(n) < rate
    y[wrong] <- corrupt(y[wrong], y)
    list(x = x, y = y, theta = theta, clean = !wrong)
  }
}

# Stretches the noise to Student's t, and keeps the `normal` labels to compare.
heavy_tailed <- function(df) {
  function() {
    problem <- corrupted(0, function(y, all) y)()
    centre <- drop(problem$x %*% problem$theta)
    problem$normal <- problem$y
    problem$y <- centre + (problem$y - centre) * sqrt(df / rchisq(length(centre), df))
    problem
  }
}

# A fifth of the rows have their predictors moved, and keep their labels.
bad_leverage <- function(move) {
  function() {
    problem <- corrupted(0.2, function(y, all) y)()
    problem$x[!problem$clean, ] <- move(problem$x[!problem$clean, ])
    problem
  }
}

toy <- function(n, rate) function() toy_problem(n, rate)

contamination <- list(
  `toy, 0%` = toy(200, 0), `toy, 20%` = toy(200, 0.2), `toy, 40%` = toy(200, 0.4),
  `toy, 60%` = toy(200, 0.6), `toy, 70%` = toy(200, 0.7), `toy, 75%` = toy(200, 0.75),
  `toy, 80%` = toy(200, 0.8), `toy, 60 labels, 0%` = toy(60, 0),
  `toy, 60 labels, 20%` = toy(60, 0.2), `toy, 60 labels, 40%` = toy(60, 0.4),
  `toy, 60 labels, 50%` = toy(60, 0.5),
  `one-sided, 30%` = corrupted(0.3, function(y, all) y + rexp(length(y), 1 / 10)),
  `shifted by 6 sds, 30%` = corrupted(0.3, function(y, all) y + 3),
  `slipped decimals, 20%` = corrupted(0.2, function(y, all) 10 * y),
  `999, 30%` = corrupted(0.3, function(y, all) 999),
  `uniform guesses, 40%` = corrupted(0.4, function(y, all) runif(length(y), min(all), max(all))),
  `noise t, 3 df` = heavy_tailed(3), `noise Cauchy` = heavy_tailed(1),
  `leverage, shifted, 20%` = bad_leverage(function(x) x + 5),
  `leverage, times ten, 20%` = bad_leverage(function(x) 10 * x),
  `leverage, tight cluster, 20%` = bad_leverage(function(x) 5 + x / 10),
  `leverage, one column, 20%` = bad_leverage(function(x) cbind(x[, 1] + 10, x[, -1]))
)
