# The engine's problem for wide labels, with every kind of parameter.
engine_case <- function(y, robust, range = NULL, z = NULL, group = NULL) {
  x <- cbind(`(Intercept)` = 1, u = seq(-1, 1, length.out = nrow(y)))
  colnames(y) <- letters[seq_len(ncol(y))]
  design <- list(x = x, y = y, rows = seq_len(nrow(y)), offset = 0 * x[, 1], z = z, w = z)
  options <- oracle_options(TRUE, TRUE, robust, NULL, TRUE, 1e-3, 3L, "none", range)
  problem <- oracle_problem(oracle_table(design), design, options, "none", linear_mean(design))
  if (!is.null(group)) problem <- problem$regroup(group, FALSE)
  found <- run_engine(problem, engine_settings(options))
  list(labels = problem$labels, found = found, columns = environment(problem$mean$fit)$columns)
}

rough_labels <- function(n) {
  y <- rnorm(n, seq(2, 4, length.out = n)) + matrix(rnorm(3 * n, sd = 0.6), n)
  replace(y, sample(3 * n, n / 5), runif(n / 5, -3, 9))
}

test_that("the gradient is the objective's derivative, for every kind of parameter", {
  set.seed(1)
  y <- rough_labels(60)
  scores <- pmin(pmax(round(y), 1), 5)
  z <- cbind(rnorm(60))
  cases <- list(
    engine_case(y, FALSE, z = z), engine_case(y, TRUE, z = z),
    engine_case(pmax(y, 2), FALSE, c(2, Inf)), engine_case(scores, TRUE, c(1, 5), z),
    engine_case(scores, TRUE, c(1, 5)), engine_case(scores, FALSE, c(1, 5)),
    engine_case(y, FALSE, z = z, group = c(1L, 0L, 1L))
  )
  expect_gt(cases[[5]]$labels$n_kinds, 0)
  for (case in cases) {
    at <- function(point) {
      .Call(C_evaluate_labels, case$labels, case$columns, case$found$settings, point, rep(0.1, 60))
    }
    point <- c(case$found$coef, case$found$theta)
    point <- point + runif(length(point), 0.02, 0.1)
    by_differences <- vapply(seq_along(point), function(j) {
      step <- replace(0 * point, j, 1e-4)
      (at(point + step)$loss - at(point - step)$loss) / 2e-4
    }, 0)
    expect_lt(max(abs(at(point)$gradient - by_differences) / (1 + abs(by_differences))), 2e-3)
  }
})

test_that("scores give the same loss on shared nodes as on each item's own", {
  set.seed(3)
  scores <- pmin(pmax(round(rough_labels(400)), 1), 5)
  # The few items of a very precise oracle are left off the lattice.
  scores <- cbind(scores, c(scores[1:12, 1], rep(NA, 388)))
  for (robust in c(FALSE, TRUE)) {
    case <- engine_case(scores, robust, c(1, 5))
    point <- c(case$found$coef, replace(case$found$theta, 5, 0.01))
    at <- function(labels) {
      .Call(C_evaluate_labels, labels, case$columns, case$found$settings, point, numeric(400))
    }
    shared <- at(case$labels)
    own <- at(replace(case$labels, "n_kinds", 0L))
    expect_false(identical(shared$loss, own$loss))
    expect_equal(shared$loss, own$loss, tolerance = 1e-6)
    expect_equal(shared$gradient, own$gradient, tolerance = 1e-3)
  }
})

test_that("the item integral is that of integrate()", {
  set.seed(2)
  y <- rough_labels(25)
  scores <- pmin(pmax(round(y), 1), 5)
  for (case in list(
    engine_case(y, TRUE), engine_case(scores, TRUE, c(1, 5)), engine_case(scores, FALSE, c(1, 5))
  )) {
    labels <- case$labels
    found <- case$found
    theta <- matrix(found$theta[-1], 4)
    likelihood <- function(j, t) {
      k <- labels$oracle[j]
      reading <- theta[k, 2] + (1 + theta[k, 3]) * t
      cell <- isTRUE(labels$low[j] < labels$high[j])
      width <- if (cell) min(labels$high[j] - labels$low[j], labels$step[k]) else 0
      var <- theta[k, 1]^2 + if (cell) (width / 25)^2 else labels$step[k]^2 / 12
      part <- function(sd, df) {
        if (!cell) {
          return(dt((labels$value[j] - reading) / sd, df) / sd)
        }
        pt((labels$high[j] - reading) / sd, df) - pt((labels$low[j] - reading) / sd, df)
      }
      if (!found$settings$robust) {
        return(part(sqrt(var), Inf))
      }
      guess <- plogis(theta[k, 6])
      slip <- part(sqrt(exp(theta[k, 5]) + 25 * (var + width^2 / 12)), 3)
      gross <- (1 - guess) * slip + guess * labels$habit[j]
      plogis(-theta[k, 4]) * part(sqrt(var), Inf) + plogis(theta[k, 4]) * gross
    }
    # Under the last two priors, most labels are far away.
    priors <- list(c(0.2, 0.9), c(-3, 0.4), c(1.5, 0.1))
    for (prior in priors[c(TRUE, rep(found$settings$robust, 2))]) {
      moments <- sapply(1:25, function(i) {
        density <- function(t) {
          Reduce(`*`, lapply(which(labels$item == i), likelihood, t), dnorm(t, prior[1], prior[2]))
        }
        moment <- function(power) {
          piece <- function(from) {
            integrate(function(t) t^power * density(t), from, from + 1, abs.tol = 1e-20)$value
          }
          sum(vapply(-7:6, piece, 0))
        }
        c(moment(0), moment(1) / moment(0))
      })
      ours <- evaluate_labels(labels, found, prior[1], prior[2]^2)
      expect_equal(ours$loglik, sum(log(moments[1, ])), tolerance = 1e-5)
      expect_equal(ours$posterior, moments[2, ], tolerance = 1e-4)
    }
  }
})

test_that("many labels that agree far from the prior outweigh it", {
  set.seed(4)
  y <- rnorm(40) + matrix(rnorm(320, sd = 0.05), 40)
  case <- engine_case(replace(y, sample(320, 10), 20), TRUE)
  near <- evaluate_labels(case$labels, case$found, case$found$posterior, 1)
  far <- evaluate_labels(case$labels, case$found, case$found$posterior + 7, 1)
  expect_equal(far$posterior, near$posterior, tolerance = 0.02)
  expect_equal(near$loglik - far$loglik, 40 * 7^2 / 2, tolerance = 0.01)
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
  expect_equal(
    coef(summary(oracle_lm(a ~ u + v, data, weights = w, robust = TRUE)))[, 1:2],
    coef(summary(robust_lm(a ~ u + v, data, weights = w)))[, 1:2],
    tolerance = 2e-3
  )
})
