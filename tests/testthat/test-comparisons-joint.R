games_of <- function(value, a, b) {
  data.frame(a, b, won = value[a] - value[b] + rnorm(length(a)) > 0)
}

fit_games <- function(games, formula = won ~ 1, ...) {
  oracle_fit(formula, games, item = c("a", "b"), ...)
}

values <- function(fit) with(consensus_labels(fit), estimate[order(item)])

test_that("80 wins of 100 are a probit's, though the winner was always shown first", {
  fit <- fit_games(data.frame(a = "new", b = "old", j = 1:2, won = 1:100 <= 80), oracle = "j")
  apart <- consensus_labels(fit, against = "old")
  expect_equal(apart$estimate, c(qnorm(0.8), 0), tolerance = 0.02)
  expect_gt(apart$p_above[1], 0.999)
  chance <- predict(fit, data.frame(a = c("new", "old", NA), b = c("old", "new", "new")))
  expect_equal(unname(chance), c(0.8, 0.2, NA), tolerance = 0.02)
  expect_refusal(predict(fit, data.frame(a = "new", b = "odd")), "\"odd\", not among the items")
  expect_refusal(consensus_labels(fit, against = "odd"), "`against` has \"odd\"")
  expect_refusal(consensus_means(fit, by = "j"), "not a column")
  expect_output(print(fit), "best first.*new.*old")
})

test_that("the same games give the same values, however they are written", {
  set.seed(1)
  a <- sample(8, 600, TRUE)
  games <- games_of(rnorm(8), a, (a + sample(7, 600, TRUE) - 1) %% 8 + 1)
  plain <- values(fit_games(games))
  sorted <- with(games, data.frame(a = ifelse(won, a, b), b = ifelse(won, b, a), n = 1))
  expect_equal(values(fit_games(sorted, ~1)), plain, tolerance = 0.03)
  totals <- aggregate(n ~ a + b, sorted, sum)
  counted <- fit_games(totals, ~1, counts = "n")
  expect_equal(values(counted), values(fit_games(sorted, ~1)), tolerance = 1e-3)
  for (winner in list(sorted$a, ifelse(games$won, " A", "b"))) {
    games$winner <- as.character(winner)
    expect_equal(values(fit_games(games, winner ~ 1)), plain)
  }
  games$winner[1:2] <- c("Tie (both bad)", "draw")
  expect_equal(label_errors(fit_games(games, winner ~ 1))$label[1:2], c(0.5, 0.5))
  games$winner[3] <- "neither"
  expect_refusal(fit_games(games, winner ~ 1), "\"neither\" in row 3")
  expect_caution(oracle_fit(~1, totals, weights = n, item = c("a", "b")), "give them as `counts`")
  expect_refusal(fit_games(transform(totals, n = n / 2), ~1, counts = "n"), "`counts` must be")
})

test_that("differences have the covariance of glm(), also across a weak link", {
  set.seed(2)
  a <- sample(8, 3000, TRUE)
  b <- (a > 4) * 4 + (a + sample(3, 3000, TRUE) - 1) %% 4 + 1
  b[1:40] <- (a[1:40] + 3) %% 8 + 1
  games <- games_of(rnorm(8, sd = 0.4), a, b)
  apart <- outer(a, 2:8, "==") - outer(b, 2:8, "==")
  peer <- glm(games$won ~ 0 + apart, binomial("probit"))
  found <- consensus_labels(fit_games(games, bias = FALSE, robust = FALSE), against = 1)
  found <- found[match(2:8, found$item), ]
  expect_equal(found$estimate, unname(coef(peer)), tolerance = 0.03)
  expect_equal(found$se, unname(sqrt(diag(vcov(peer)))), tolerance = 0.03)
})

test_that("the covariance of many items is near the exact one", {
  set.seed(3)
  a <- sample(600, 6000, TRUE)
  games <- games_of(rnorm(600, sd = 0.5), a, (a + sample(20, 6000, TRUE) - 1) %% 600 + 1)
  fit <- fit_games(games, bias = FALSE, robust = FALSE)
  x <- outer(games$a, fit$table$items, "==") - outer(games$b, fit$table$items, "==")
  z <- drop(x %*% fit$latent$estimate) * (2 * games$won - 1)
  ratio <- dnorm(z) / pnorm(z)
  near <- fit$sigma^2 + 0.01
  bonds <- (1 / near - 1 / (near + 3)) / drop(abs(x) %*% colSums(abs(x)))
  exact <- solve(crossprod(x * sqrt(ratio * (z + ratio) + bonds)) + diag(600) / 5 / (near + 3))
  expect_equal(fit$latent$se, sqrt(diag(exact) - mean(exact)), tolerance = 0.1)
})

test_that("judges with two votes each do not stretch the scale", {
  set.seed(4)
  value <- qnorm(ppoints(6))
  a <- sample(6, 3000, TRUE)
  games <- games_of(value, a, (a + sample(5, 3000, TRUE) - 1) %% 6 + 1)
  fit <- fit_games(cbind(games, judge = sample(rep(1:1500, 2))), oracle = "judge")
  expect_equal(values(fit), value, tolerance = 0.15)
})

test_that("a cluster of games widens the intervals as far as its games repeat each other", {
  set.seed(5)
  a <- sample(4, 200, TRUE)
  once <- games_of(rnorm(4, sd = 0.4), a, (a + sample(3, 200, TRUE) - 1) %% 4 + 1)
  once$id <- 1:200
  four <- fit_games(once[rep(1:200, 4), ], cluster = "id")
  expect_equal(four$latent$se, fit_games(once)$latent$se, tolerance = 0.12)
})

test_that("items that nothing connects are ranked apart", {
  games <- data.frame(a = c("p", "x"), b = c("q", "y"), n = 30)
  found <- consensus_labels(quietly(fit_games(games, ~1, counts = "n")))
  expect_equal(found$set, c(1, 1, 2, 2))
  expect_equal(found$rank_high, c(2, 1, 2, 1))
})

test_that("the values and their errors are those of BradleyTerry2's probit model", {
  skip_if_not_installed("BradleyTerry2")
  set.seed(6)
  a <- sample(7, 2000, TRUE)
  games <- games_of(rnorm(7, sd = 0.6), a, (a + sample(6, 2000, TRUE) - 1) %% 7 + 1)
  peer <- BradleyTerry2::BTabilities(BradleyTerry2::BTm(
    games$won + 0, factor(games$a), factor(games$b), family = binomial("probit")
  ))
  found <- consensus_labels(fit_games(games), against = 1)
  found <- found[order(found$item), c("estimate", "se")]
  expect_equal(as.matrix(found), unclass(peer)[, 1:2], tolerance = 0.04, ignore_attr = TRUE)
})

test_that("columns of winners and losers keep their judges' care", {
  set.seed(7)
  a <- sample(12, 1500, TRUE)
  b <- (a + sample(11, 1500, TRUE) - 1) %% 12 + 1
  judge <- rep(1:5, 300)
  won <- (judge > 1) * (a - b) / 4 + rnorm(1500) > 0
  sorted <- data.frame(a = ifelse(won, a, b), b = ifelse(won, b, a), judge)
  fit <- fit_games(sorted, ~1, oracle = "judge")
  plain <- fit_games(data.frame(a, b, won, judge), oracle = "judge")
  expect_equal(values(fit), values(plain), tolerance = 0.02)
  expect_lt(oracle_quality(fit)$weight[1], 0.05)
  expect_plot(plot(fit))
  expect_plot(plot(fit, cut = 0))
})

test_that("judges of unequal care do not stretch the values, and chances are the panel's", {
  set.seed(21)
  value <- seq(-0.8, 0.8, length.out = 6)
  runs <- replicate(5, {
    games <- expand.grid(a = 1:6, b = 1:6, j = 1:400)
    games <- games[games$a != games$b, ][sort(sample(12000, 6000)), ]
    care <- rnorm(400, 1, 0.5)
    games$won <- care[games$j] * (value[games$a] - value[games$b]) + rnorm(6000) > 0
    fit <- fit_games(games, oracle = "j")
    unname(c(values(fit), predict(fit, data.frame(a = 6, b = 1:5))))
  })
  expect_equal(rowMeans(runs)[1:6], value, tolerance = 0.1)
  apart <- value[6] - value[1:5]
  expected <- pnorm(apart / sqrt(1 + 0.25 * apart^2))
  expect_lt(max(abs(rowMeans(runs)[-(1:6)] - expected)), 0.025)
})

test_that("real judges with a taste for ties do not pass for guessers", {
  skip_if_not_installed("BradleyTerry2")
  votes <- na.omit(BradleyTerry2::CEMS$preferences)
  fit <- oracle_fit(win1 + tied / 2 ~ 1, votes, item = c("school1", "school2"), oracle = "student")
  expect_lt(mean(label_errors(fit)$flagged), 0.01)
  shares <- aggregate(win1 ~ school1 + school2, votes, mean)
  expect_lt(sqrt(mean((predict(fit, shares) - shares$win1)^2)), 0.05)
})

test_that("a summary shows the leaderboard, and a clear lean is told", {
  set.seed(22)
  games <- expand.grid(a = 1:5, b = 1:5, round = 1:60)
  games <- games[games$a != games$b, ]
  games$won <- (games$a - games$b) / 3 + 0.4 + rnorm(1200) > 0
  shown <- capture_output(print(summary(fit_games(games))))
  lean <- as.double(sub(".*best first.*Being the first item is worth (0[.][0-9]+).*", "\\1", shown))
  plain <- glm(won ~ I(a - b), binomial("probit"), games)
  expect_equal(lean, coef(plain)[[1]], tolerance = 0.2)
  expect_no_match(shown, "Intercept")
})

test_that("judges who nearly always call a tie leave the values as they are", {
  set.seed(23)
  value <- seq(-1.5, 1.5, length.out = 10)
  for (judges in c(5, 100)) {
    games <- expand.grid(a = 1:10, b = 1:10, round = 1:60)
    games <- games[games$a != games$b, ]
    games$j <- sample(judges, 5400, replace = TRUE)
    reading <- value[games$a] - value[games$b] + rnorm(5400)
    margin <- ifelse(games$j <= judges / 5, 4, 0.3)
    games$won <- (reading > -margin) / 2 + (reading > margin) / 2
    fit <- fit_games(games, oracle = "j")
    expect_equal(values(fit), value, tolerance = 0.12)
    expect_equal(sum(label_errors(fit)$flagged), 0)
    expect_equal(mean(predict(fit, games)), mean(games$won == 1), tolerance = 0.08)
  }
})

test_that("naming equal judges, whose slopes a ladder cannot show, leaves its values alone", {
  set.seed(24)
  value <- seq(-2, 2, length.out = 30)
  apart <- replicate(16, {
    a <- sample(29, 900, replace = TRUE)
    games <- games_of(value, a, pmin(a + sample(2, 900, replace = TRUE), 30))
    games$j <- sample(5, 900, replace = TRUE)
    unnamed <- values(fit_games(games))
    mean(abs(values(fit_games(games, oracle = "j")) - unnamed)) / mean(abs(unnamed))
  })
  expect_lt(quantile(apart, 0.75), 0.1)
  expect_lt(mean(apart), 0.1)
})

test_that("the pairs of a ranking count for no more than the ranking", {
  set.seed(11)
  study <- function(view_sd, ...) {
    value <- rnorm(20)
    value <- value - mean(value)
    games <- merge(setNames(data.frame(t(combn(20, 2))), c("a", "b")), data.frame(judge = 1:10))
    view <- value + matrix(rnorm(200, sd = view_sd), 20)
    games$won <- with(games, view[cbind(a, judge)] - view[cbind(b, judge)]) >
      rnorm(nrow(games), sd = sqrt(max(1 - 2 * view_sd^2, 0)))
    fit <- oracle_fit(won ~ 1, games, item = c("a", "b"), oracle = "judge", bias = FALSE, ...)
    with(consensus_labels(fit), c(mean(low < value[item] & value[item] < high), mean(se)))
  }
  ranked <- rowMeans(replicate(30, study(sqrt(0.5))))
  apart <- rowMeans(replicate(30, study(0)))
  expect_gt(min(ranked[1], apart[1]), 0.89)
  expect_lt(apart[2], 0.135)
  expect_gt(mean(replicate(20, study(sqrt(0.5), cluster = "judge")[1])), 0.93)
})
