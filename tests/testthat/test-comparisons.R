# Simulated judges, of whom the first `guessing` toss a coin.
contest <- function(n = 50, m = 1500, guessing = 0, ...) {
  items <- data.frame(id = paste0("i", 1:n), x = rnorm(n))
  items$value <- c(scale(0.6 * items$x + rnorm(n, sd = 0.8), scale = FALSE))
  a <- sample(n, m, TRUE)
  b <- (a + sample(n - 1, m, TRUE) - 1) %% n + 1
  judge <- sample(9, m, TRUE)
  won <- simulate_oracle(items$value[a], 1, (judge <= guessing) + 0, against = items$value[b], ...)
  list(items = items, votes = data.frame(a = items$id[a], b = items$id[b], judge, won = c(won)))
}

judge <- function(data, formula = won ~ 1, votes = data$votes, items = data$items, ...) {
  oracle_fit(formula, votes, item = c("a", "b"), oracle = "judge", items = items, ...)
}

test_that("equal oracles are a probit glm() on the differences of dummies", {
  set.seed(1)
  data <- contest(12, 4000)
  apart <- outer(data$votes$a, data$items$id, "==") - outer(data$votes$b, data$items$id, "==")
  peer <- glm(data$votes$won ~ 0 + apart[, -1], binomial("probit"))
  centring <- (diag(12) - 1 / 12)[, -1]
  found <- consensus_labels(judge(data, bias = FALSE, robust = FALSE))
  expect_equal(found$estimate, drop(centring %*% coef(peer)), tolerance = 0.02)
  expect_equal(found$se, sqrt(diag(centring %*% vcov(peer) %*% t(centring))), tolerance = 0.15)
  expect_equal(consensus_labels(judge(data))$estimate, found$estimate, tolerance = 0.03)
})

test_that("intervals for values, ranks and coefficients cover", {
  set.seed(2)
  found <- replicate(25, {
    data <- contest(m = 600)
    fit <- judge(data, won ~ x)
    own <- cbind(consensus_labels(fit), value = data$items$value, rank = rank(data$items$value))
    c(
      with(own, c(mean(low < value & value < high), mean(rank_low <= rank & rank <= rank_high))),
      prod(confint(fit)["x", ] - 0.6) < 0
    )
  })
  expect_equal(rowMeans(found)[1:2], c(0.95, 0.96), tolerance = 0.025)
  expect_gt(mean(found[3, ]), 0.85)
})

test_that("guessers are named and do little harm; a favoured side and ties are found", {
  set.seed(3)
  data <- contest(m = 3000, guessing = 3)
  error <- function(fit) sd(consensus_labels(fit)$estimate - data$items$value)
  fit <- judge(data)
  expect_output(print(fit), "the items: 1, 2, 3[.]")
  expect_lt(error(fit), 1.15 * error(judge(data, votes = subset(data$votes, judge > 3))))
  data <- contest(m = 3000, bias = 0.4, cuts = c(-0.3, 0.3))
  fit <- judge(data)
  expect_equal(oracle_quality(fit)$bias, rep(0.4, 9), tolerance = 0.2)
  expect_equal(fit$scale$cuts, c(-0.3, 0.3), tolerance = 0.12)
  expect_equal(oracle_quality(fit)$n, tabulate(data$votes$judge))
  expect_equal(
    mean(simulate(fit, seed = 1)[[1]] == 0.5), mean(data$votes$won == 0.5), tolerance = 0.15
  )
})

test_that("sides, rows and the items' order do not matter", {
  set.seed(4)
  data <- contest(20, 300)
  found <- consensus_labels(judge(data))
  swapped <- with(data$votes, data.frame(a = factor(b), b = factor(a), judge, won = !won))[300:1, ]
  other <- consensus_labels(judge(data, votes = swapped, items = NULL))
  expect_equal(other$estimate[match(found$item, other$item)], found$estimate, tolerance = 0.01)
  labels <- label_errors(judge(data))
  expect_equal(labels[c("item", "other", "oracle")], data$votes[1:3], ignore_attr = TRUE)
})

test_that("predictors score items that were never compared, and truth sets the scale", {
  set.seed(5)
  data <- contest(80, 2000)
  data$votes <- subset(data$votes, a != "i1" & b != "i1")
  fit <- judge(data, won ~ x)
  expect_identical(consensus_labels(fit)$n[1], 0L)
  expect_equal(predict(fit, data$items)[[1]], sum(coef(fit) * c(1, data$items$x[1])))
  expect_equal(
    coef(update(fit, . ~ 1, data = data$votes, items = data$items))[[1]], 0, tolerance = 1e-3
  )
  expect_equal(augment(fit, data$items)$.estimate, consensus_labels(fit)$estimate)
  data$items$year <- replace(1900 + 30 * data$items$value, -(2:31), NA)
  found <- consensus_labels(judge(data, won ~ x, truth = "year"), cut = 1900)[-1, ]
  year <- 1900 + 30 * data$items$value[-1]
  expect_lt(sd(found$estimate - year), 10)
  expect_gt(mean(found$low <= year & year <= found$high), 0.9)
  expect_gt(mean((found$p_above > 0.5) == (year > 1900)), 0.85)
})

test_that("every option and method takes comparisons", {
  set.seed(6)
  data <- contest(40, 1600)
  data$votes$len <- rnorm(1600)
  data$items$gold <- replace(data$items$value, -(1:20), NA)
  options <- list(
    groups = list(1:2), robust = FALSE, bias = ~len, noise = ~len, reference = 1, truth = "gold",
    learner = "gp", weights = rep(1:2, 800)
  )
  for (pair in combn(names(options), 2, simplify = FALSE)) {
    fit <- do.call(oracle_fit, c(
      list(won ~ x, data$votes, item = c("a", "b"), oracle = "judge", items = data$items),
      options[pair]
    ))
    expect_true(fit$converged, label = toString(pair))
    expect_gt(cor(consensus_labels(fit)$estimate, data$items$value), 0.9, label = toString(pair))
  }
  for (fit in list(fit, judge(data, won ~ x, truth = "gold"), judge(data, won ~ x))) {
    expect_output(print(summary(fit)), "reliability of 0[.]9")
    expect_plot(plot(fit))
    expect_equal(c(nrow(augment(fit)), glance(fit)$n_labels), c(40, 1600))
  }
  expect_output(print(oracle_agreement(fit)), "reliability")
})

test_that("a winner is finite, gaps are named, and bad tables are refused", {
  votes <- data.frame(a = c("p", "p", "p", "q", "x"), b = c("q", "r", "q", "r", "y"), won = TRUE)
  votes$won[4:5] <- c(FALSE, 0.5)
  fit <- function(..., data = votes) oracle_fit(won ~ 1, data, item = c("a", "b"), ...)
  expect_caution(found <- consensus_labels(fit()), "do not connect the items.*2 sets")
  expect_true(all(abs(found$estimate) < 5) && which.max(found$estimate) == 1)
  expect_refusal(fit(data = transform(votes, won = 2)), "0.5 for a tie. Row 1 has 2")
  expect_refusal(fit(data = transform(votes, b = a)), "compares \"p\" with itself in row 1")
  expect_refusal(fit(items = data.frame(id = c("p", "q"))), "lacks \"r\", \"x\", \"y\"")
  expect_refusal(fit(items = data.frame(id = c("p", "p"))), "\"p\" twice")
  expect_refusal(fit(range = 0:1), "no meaning for comparisons")
  expect_refusal(oracle_fit(won ~ x, votes, item = c("a", "b")), "`items` is missing")
  expect_refusal(oracle_fit(won ~ 1, votes, item = "a", items = votes), "goes with comparisons")
})
