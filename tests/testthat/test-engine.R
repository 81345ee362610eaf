# The engine's problem for wide labels, with every kind of parameter, after a few steps.
engine_case <- function(y, robust, range = c(-Inf, Inf), z = NULL, group = integer(ncol(y))) {
  x <- cbind(`(Intercept)` = 1, u = seq(-1, 1, length.out = nrow(y)))
  colnames(y) <- letters[seq_len(ncol(y))]
  design <- list(x = x, y = y, rows = seq_len(nrow(y)), offset = 0 * x[, 1], z = z, w = z)
  options <- oracle_options(slope = TRUE, bias = TRUE, robust = robust, range = range, max_iter = 3)
  table <- oracle_table(design)
  labels <- engine_labels(table, label_scale(NULL, table, options), design, NULL, group)
  spec <- engine_spec(options)
  columns <- linear_mean(design, labels)$columns
  state <- fit_labels(labels, columns, spec)$state
  n <- nrow(y)
  # The knots and steps of the noise by level, and the loads, stay at zero.
  loads <- numeric(2 * 11 + 2 * (ncol(y) + 1))
  size <- length(state) - 3 * n - length(loads)
  list(
    labels = labels, robust = robust, theta = state[1:size],
    mean = state[size + n + length(loads) + 1:n],
    blocks = matrix(state[(4 + max(group)):(size - 1)], ncol(y) + 2),
    gross = labels$gross * dcauchy(labels$value, 0, state[size]),
    at = function(theta, mean, extra_var = 0.1) {
      state <- c(theta, numeric(n), loads, rep_len(mean, n), rep(extra_var, n))
      .Call(C_evaluate_labels, labels, columns, spec, list(state = state, gross = labels$gross))
    }
  )
}

rough_labels <- function(n) {
  y <- rnorm(n, seq(2, 4, length.out = n)) + matrix(rnorm(3 * n, sd = 0.6), n)
  replace(y, sample(3 * n, n / 5), runif(n / 5, -3, 9))
}

# The likelihood of label j at readings about t, as the model's equations state it.
label_likelihood <- function(case, j, t) {
  labels <- case$labels
  own <- case$blocks[labels$oracle[j], ]
  apart <- labels$value[j] - own[2] - own[3] * t
  side <- labels$code[j] %||% 0
  sound <- if (side == 0) {
    dnorm(apart, 0, exp(own[1]))
  } else {
    pnorm(-side * apart, 0, sqrt(exp(2 * own[1]) - 0.75 * labels$rounding[labels$oracle[j]]))
  }
  rate <- case$robust * plogis(own[4])
  (1 - rate) * sound + rate * case$gross[j]
}

# For each kind of model, how far its scores lie from its likelihood's differences.
score_errors <- function() {
  y <- rough_labels(60)
  scores <- pmin(pmax(round(y), 1), 5)
  z <- cbind(rnorm(60))
  cases <- list(
    engine_case(y, FALSE, z = z), engine_case(y, TRUE, z = z),
    engine_case(pmax(y, 2), FALSE, c(2, Inf)), engine_case(scores, TRUE, c(1, 5), z),
    engine_case(scores, FALSE, c(1, 5)), engine_case(y, FALSE, group = c(1L, 0L, 1L))
  )
  vapply(cases, function(case) {
    size <- length(case$theta)
    point <- c(case$theta + runif(size, 0.02, 0.1), case$mean)
    at <- function(point) case$at(point[1:size], point[-(1:size)])
    by_differences <- vapply(1:(size + 5), function(j) {
      step <- replace(0 * point, j, 1e-4)
      (at(point + step)$loglik - at(point - step)$loglik) / 2e-4
    }, 0)
    ours <- c(at(point)$score, at(point)$by_mean[1:5])
    max(abs(ours - by_differences) / (1 + abs(by_differences)))
  }, 0)
}

test_that("the scores are the likelihood's derivatives, for every kind of parameter", {
  set.seed(1)
  expect_lt(max(apply(replicate(3, score_errors()), 1, median)), 2e-3)
})

test_that("the item integral is that of a fine grid", {
  set.seed(2)
  y <- rough_labels(25)
  scores <- pmin(pmax(round(y), 0), 7)
  t <- seq(-40, 40, by = 0.005)
  for (case in list(
    engine_case(y, TRUE), engine_case(scores, TRUE, c(0, 7)), engine_case(scores, FALSE, c(0, 7))
  )) {
    labels <- case$labels
    far <- case$robust * plogis(case$theta[2])
    # Under the last two priors, most labels are far away.
    priors <- list(c(0.2, 0.9), c(-3, 0.4), c(1.5, 0.1))
    for (prior in priors[c(TRUE, rep(case$robust, 2))]) {
      moments <- sapply(1:25, function(i) {
        own <- which(labels$item == i)
        each <- lapply(own, label_likelihood, case = case, t = t)
        # An item is far out only if a label that is not at an end confirms it.
        gross <- plogis(case$blocks[labels$oracle[own], 4]) * case$gross[own]
        unconfirmed <- ifelse((labels$code[own] %||% (0 * own)) == 0, as.list(gross), each)
        density <- (1 - far) * dnorm(t, prior[1], prior[2]) * Reduce(`*`, each) +
          far * dt(t / 3, 5) / 3 * (Reduce(`*`, each) - Reduce(`*`, unconfirmed))
        c(0.005 * sum(density), sum(t * density) / sum(density))
      })
      ours <- case$at(replace(case$theta, 1, log(prior[2])), prior[1], 0)
      expect_equal(ours$loglik, sum(log(moments[1, ])), tolerance = 1e-5)
      expect_equal(ours$posterior, moments[2, ], tolerance = 1e-4)
    }
  }
})

test_that("a group's error is integrated out beside ends and gross errors", {
  set.seed(5)
  truth <- rnorm(40, 3)
  y <- truth + cbind(rnorm(40, sd = 0.6)) %*% c(1, 1, 0, 0) + rnorm(160, sd = 0.4)
  y <- pmin(replace(y, c(3, 50, 99), -9), 4)
  case <- engine_case(y, TRUE, c(-Inf, 4), group = c(1L, 1L, 0L, 0L))
  t <- seq(-8, 8, by = 0.04)
  blur <- 0.04 * dnorm(outer(t, t, "-"), 0, exp(case$theta[4]))
  moments <- sapply(1:40, function(i) {
    each <- lapply(4 * i - 3:0, label_likelihood, case = case, t = t)
    density <- dnorm(t) * drop(blur %*% (each[[1]] * each[[2]])) * each[[3]] * each[[4]]
    c(0.04 * sum(density), sum(t * density) / sum(density))
  })
  ours <- case$at(replace(case$theta, 1:2, c(0, -30)), 0, 0)
  expect_equal(ours$loglik, sum(log(moments[1, ])), tolerance = 0.01)
  expect_lt(sort(abs(ours$posterior - moments[2, ]))[39], 0.08)
})

test_that("labels that agree far from the prior are believed", {
  set.seed(4)
  truth <- c(rnorm(97), 8, 15, -40)
  y <- truth + matrix(rnorm(400, sd = 0.2), 100)
  fit <- oracle_fit(y ~ 1)
  expect_false(any(label_errors(fit)$flagged))
  expect_equal(consensus_labels(fit)$posterior[98:100], truth[98:100], tolerance = 0.03)
  fit <- oracle_fit(cbind(z_font, z_pfor, z_salv, z_wikl) ~ 1, redshift)
  expect_lt(mean(label_errors(fit)$flagged), 0.05)
  expect_lt(max(oracle_quality(fit)$error_rate), 0.1)
})

test_that("a weight next to 1 changes next to nothing", {
  set.seed(3)
  data <- oracle_data()
  data$a[1:25] <- rnorm(25, sd = 30)
  for (formula in c(a ~ u + v, cbind(a, b, c) ~ u + v)) {
    fit <- oracle_lm(formula, data, robust = TRUE)
    nudged <- oracle_lm(formula, data, weights = c(1 + 1e-9, rep(1, 149)), robust = TRUE)
    expect_equal(coef(summary(nudged)), coef(summary(fit)), tolerance = 1e-5)
  }
  data$w <- runif(150, 0.5, 2)
  ours <- oracle_lm(a ~ u + v, data, weights = w, robust = TRUE)
  mixture <- robust_lm(a ~ u + v, data, weights = w)
  expect_equal(coef(ours), coef(mixture), tolerance = 0.005)
  expect_equal(sqrt(diag(vcov(ours))), sqrt(diag(vcov(mixture))), tolerance = 0.2)
})
