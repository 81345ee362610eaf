hill <- function(seed = 1) {
  set.seed(seed)
  pool <- data.frame(a = runif(600, -2, 2), b = runif(600, -2, 2), c = rnorm(600))
  list(pool = pool, y = with(pool, 5 - (a - 0.7)^2 - (b + 0.5)^2 / 2 + rnorm(600, sd = 0.05)))
}

test_that("a loop finds most of the best rows, whichever way is up", {
  case <- hill()
  high <- active_fit(~., case$pool, function(rows) case$y[rows], 60, goal = "highest")
  expect_gte(sum(order(-case$y)[1:20] %in% high$best$row), 18)
  expect_named(high$best, c("row", "label", "estimate", "low", "high", "probability"))
  expect_equal(high$best$label, case$y[high$best$row])
  expect_false(is.unsorted(-high$best$estimate))
  expect_true(with(high$best, all(low < estimate & estimate < high)))
  low <- active_fit(~., case$pool, function(rows) -case$y[rows], 60, goal = "lowest")
  expect_identical(low$best$row[1:5], high$best$row[1:5])
  expect_output(print(low), "The lowest rows")
  expect_plot(plot(low))
})

test_that("a gross error does not win, and is shown with its doubt", {
  winners <- vapply(1:3, function(seed) {
    case <- hill(seed)
    typo <- select_rows(case$pool, 1, learner = "gp")
    y <- replace(case$y, typo, 50)
    fit <- active_fit(~., case$pool, function(rows) y[rows], 60, goal = "highest")
    expect_gt(fit$best$probability[fit$best$row == typo], 0.99)
    expect_output(print(fit), "neighbours contradict")
    case$y[fit$best$row[1]]
  }, 0)
  expect_gt(median(winners), 4.9)
})

test_that("any fit chooses what to measure next", {
  case <- hill()
  measured <- cbind(case$pool, y = case$y)[1:50, ]
  candidates <- case$pool[-(1:50), ]
  candidates$a[1] <- NA
  curve <- oracle_fit(y ~ ., measured, learner = "gp")
  line <- robust_lm(y ~ a + b + I(a^2) + I(b^2), measured)
  for (fit in list(curve, line)) {
    rows <- select_rows(fit, candidates, n = 10, goal = "highest")
    expect_gt(mean(case$y[50 + rows]), quantile(case$y, 0.9))
    expect_false(any(select_rows(fit, candidates, 10, goal = "highest", exclude = rows) %in% rows))
    expect_lt(mean(case$y[50 + select_rows(fit, candidates, 5, goal = "lowest")]), -2)
    expect_length(setdiff(select_rows(fit, candidates, 10), 1), 10)
  }
  # The rows that teach a curve most lie where it has no labels.
  left <- cbind(case$pool, y = case$y)[case$pool$a < 0, ]
  half <- oracle_fit(y ~ ., left[1:50, ], learner = "gp")
  expect_gte(sum(candidates$a[select_rows(half, candidates, 5)] > 0), 4)
  expect_refusal(select_rows(~., candidates, 5, goal = "highest"), "`goal` needs labels")
  expect_refusal(select_rows(curve, candidates, 5, method = "random"), "does not go with a fit")
  expect_refusal(select_rows(curve, candidates, 5, goal = "best"), "`goal` must be one of")
})

test_that("a campaign seeks the best rows too", {
  case <- hill()
  campaign <- label_campaign(~., case$pool, goal = "highest")
  for (round in 1:3) {
    campaign <- request_labels(campaign, n = 20)
    batch <- open_requests(campaign)
    batch$label <- case$y[batch$row]
    campaign <- record_labels(campaign, batch)
  }
  expect_gte(sum(order(-case$y)[1:20] %in% summary(campaign)$best$row), 16)
  expect_output(print(campaign), "The highest rows")
  expect_plot(plot(campaign))
  expect_refusal(label_campaign(~., case$pool, goal = "lowest", labels_per_item = 1), "`goal`")
})

test_that("in a large pool, the search reaches the best rows from a spread of them", {
  set.seed(9)
  x <- matrix(runif(6e4), 3e4)
  y <- -(x[, 1] - 0.3)^2 - (x[, 2] - 0.6)^2
  fit <- oracle_fit(x[1:60, ], y[1:60], learner = "gp")
  expect_lte(rank(-y)[select_rows(fit, x, 1, goal = "highest")], 30)
})

test_that("a campaign in grades chooses rows for a line, a curve or the best", {
  set.seed(8)
  pool <- data.frame(a = runif(300), b = runif(300))
  merit <- 2 * pool$a + pool$b
  grades <- c("low", "fair", "good")
  for (how in list(list(), list(learner = "gp"), list(goal = "highest"))) {
    campaign <- do.call(label_campaign, c(list(~., pool, c("ann", "bob"), grades = grades), how))
    for (round in 1:3) {
      campaign <- request_labels(campaign, n = 20)
      batch <- open_requests(campaign)
      batch$label <- grades[findInterval(rnorm(20, merit[batch$row], 0.3), c(1, 2)) + 1]
      campaign <- record_labels(campaign, batch)
    }
    predicted <- predict(oracle_fit(campaign), pool)
    expect_gt(cor(predicted, merit), 0.85)
    expect_true(all(predicted >= 1 & predicted <= 3))
    expect_output(print(summary(campaign)), "60 labels")
    expect_plot(plot(campaign))
  }
  expect_gt(mean(merit[summary(campaign)$best$row[1:5]]), 2.3)
})

test_that("a column that spans decades is searched as its log would be", {
  set.seed(10)
  pool <- data.frame(rate = 10^runif(1000, -6, -1), b = runif(1000))
  loss <- (log10(pool$rate) + 4.5)^2 / 4 + (pool$b - 0.5)^2
  y <- loss + rnorm(1000, sd = 0.02)
  search <- function(formula) active_fit(formula, pool, function(rows) y[rows], 60, goal = "lowest")
  fit <- search(~ rate + b)
  expect_lte(rank(loss)[fit$best$row[1]], 30)
  expect_gte(sum(order(loss)[1:20] %in% fit$best$row), 15)
  expect_identical(search(~ I(7 - 1000 * rate) + b)$best$row[1:5], fit$best$row[1:5])
})

test_that("a column's scale is a log only where that spaces it more evenly", {
  x <- cbind(ppoints(200), qnorm(ppoints(200)), 10^(5 * ppoints(200)), rep(c(0, 10^(0:3)), 40))
  z <- drawn_in(x, learner_kernels(x, "x")[[1]]$tails)
  expect_gt(min(diag(cor(z, x))[1:2]), 0.99)
  expect_gt(min(diag(cor(z, apply(x, 2, rank)))[3:4]), 0.99)
})

test_that("a code that fills a region does not win, unless the user allows it", {
  case <- hill()
  y <- replace(case$y, case$pool$a < quantile(case$pool$a, 0.3), 999)
  search <- function(y, ...) active_fit(~., case$pool, function(rows) y[rows], 60, ...)
  expect_warning(fit <- search(y, goal = "highest"), "Taken as a code.*999")
  expect_equal(fit$best$label[1], 5, tolerance = 0.05)
  expect_equal(unique(fit$best$probability[fit$best$label == 999]), 1)
  expect_lt(sum(fit$best$label == 999), 15)
  expect_output(print(fit), "look like a code")
  expect_warning(search(-y, goal = "lowest"), "Taken as a code.*-999")
  expect_gt(quietly(search(y, goal = "highest", robust = FALSE))$best$label[1], 900)
  expect_false(any(is_code(fit, replace(fit$state, "range", list(c(0, 1000))), "highest")))
  campaign <- request_labels(label_campaign(~., case$pool, goal = "highest"), 30)
  batch <- open_requests(campaign)
  campaign <- record_labels(campaign, cbind(batch, label = y[batch$row]))
  expect_lt(summary(campaign)$best$label[1], 6)
  expect_null(range_without_codes(c(1:9, 999), 1:10))
  expect_null(range_without_codes(c(1:9, 20, 20), 1:11))
  expect_equal(range_without_codes(c(-99, -99, 1:9, 999, 999), 1:13), c(-49, 504))
})

test_that("chosen rows give no mean of their pool", {
  case <- hill()
  fit <- active_fit(~., case$pool, function(rows) case$y[rows], 30, goal = "highest")
  expect_refusal(consensus_means(fit), "`fit` is of rows that were chosen")
  labelled <- function(pool) {
    campaign <- request_labels(label_campaign(~., pool), 30)
    batch <- open_requests(campaign)
    oracle_fit(record_labels(campaign, cbind(batch, label = case$y[batch$row])))
  }
  expect_refusal(consensus_means(labelled(case$pool)), "no sample")
  expect_equal(consensus_means(labelled(case$pool[1:30, ]))$n, 30)
})

test_that("a row whose label is flagged as too low does not lead the best rows", {
  case <- hill()
  y <- replace(case$y, order(-case$y)[c(1, 3, 5)], -50)
  fit <- quietly(active_fit(~., case$pool, function(rows) y[rows], 60, goal = "highest"))
  expect_gt(sum(fit$best$label == -50), 0)
  expect_gt(min(fit$best$label[1:10]), 4)
})
