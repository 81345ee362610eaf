test_that("rows for a curve follow the columns that its labels have shown to matter", {
  set.seed(1)
  in_gap <- rowMeans(replicate(5, {
    x <- matrix(runif(6000), 1000)
    gap <- x[, 1] > 0.4 & x[, 1] < 0.55
    seen <- which(!gap)[1:120]
    fit <- oracle_fit(x[seen, ], sin(12 * x[seen, 1]) + rnorm(120, sd = 0.05), learner = "gp")
    c(
      taught = sum(gap[select_rows(fit, x, 6, exclude = seen)]),
      blind = sum(gap[select_rows(x, 6, learner = "gp", labelled = seen)])
    )
  }))
  expect_gte(in_gap[["taught"]], 3)
  expect_gt(in_gap[["taught"]], in_gap[["blind"]])
})

test_that("the loops ask again near a label that they have flagged", {
  set.seed(2)
  pool <- data.frame(x = rep(0:1, each = 30) + 1:60 / 1000)
  y <- pool$x + rnorm(60, sd = 0.02)
  rows <- c(1:3 * 8, 16:30 * 2)
  held <- data.frame(row = rows, label = y[rows])
  state <- loop_state(pool_inputs(~x, pool, TRUE), NULL, 1L, held, FALSE, NULL, TRUE)
  next_row <- function(flagged, method) {
    loop <- list2env(list(state = state, fit = list(labels = list(flagged = flagged))))
    ask_round(loop, list(
      selector = new_selector(state$design, method), ask = function(rows) y[rows],
      fit = function(...) NULL, record = function(...) NULL
    ), 1L)
    utils::tail(loop$state$requests$row, 1)
  }
  for (method in c("prediction", "gp")) {
    expect_lte(next_row(held$row < 0, method), 30)
    expect_gt(next_row(held$row > 30, method), 30)
  }
})

test_that("a curve's choice counts each label by its oracle's precision", {
  selector <- gp_selector(list(x = cbind(x = seq(-1, 1, length.out = 101)), usable = 1:101))
  noise <- list(model_var = 0, precision = c(1, 0.01), to_share = 0)
  pick <- function(oracle) {
    made <- list(row = c(10L, 25L, 40L, 62L, 77L, 92L), oracle = oracle)
    select_for_gp(selector, 1L, c(made, list(precision = noise$precision[oracle])), noise)
  }
  expect_gt(pick(rep(1:2, each = 3))$rows, 51)
  expect_lt(pick(rep(2:1, each = 3))$rows, 51)
  # The variance that is left is that of a Gaussian process with these noises.
  prior <- selector$prior
  kernel <- function(a, b) kernel_matrix(prior, curve_points(prior, a), curve_points(prior, b))
  at <- selector$x[c(10, 25, 40, 62, 77, 92), , drop = FALSE]
  cross <- kernel(at, selector$reference)
  explained <- cross * solve(kernel(at, at) + diag(0.1 / rep(noise$precision, each = 3)), cross)
  left <- diag(kernel(selector$reference, selector$reference)) - colSums(explained)
  expect_equal(pick(rep(1:2, each = 3))$path[6], mean(left), tolerance = 1e-5)
})

test_that("choosing after a fit warns of stray values, by their rows", {
  set.seed(3)
  fit <- robust_lm(y ~ x, data.frame(x = rnorm(40), y = rnorm(40)))
  expect_caution(rows <- select_rows(fit, data.frame(x = c(rnorm(99), 500)), 5), "row 100 ")
  expect_false(100 %in% rows)
})
