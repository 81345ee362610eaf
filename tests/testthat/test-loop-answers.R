for (name in c("active_lm", "active_fit")) {
  loop <- get(name)

  test_that(paste(name, "keeps away from where measurements fail"), {
    set.seed(1)
    pool <- data.frame(a = runif(1000), b = runif(1000))
    y <- replace(sin(4 * pool$a) + pool$b + rnorm(1000, sd = 0.1), pool$a > 0.7, NA)
    fit <- loop(~ a + b, pool, function(rows) y[rows], 60)
    expect_identical(fit$stopped, "budget")
    expect_lt(length(fit$skipped), 60 * 0.3 / 0.7)
  })

  test_that(paste(name, "applies the formula's left side once, also when it carries on"), {
    ask <- function(rows) housing$medv[rows]
    fit <- loop(log(medv) ~ rm, housing, ask, 20)
    more <- loop(log(medv) ~ rm, housing, ask, 20, labels = label_errors(fit))
    expect_equal(label_errors(more)$label, log(ask(label_errors(more)$row)))
    each <- loop(I(price / rm) ~ lstat, housing, ask, 20)
    expect_equal(label_errors(each)$label, with(housing, medv / rm)[label_errors(each)$row])
    lost <- expect_refusal(quietly(loop(log(y) ~ rm, housing, function(i) -i, 20)), "no `log")
    expect_equal(lost$labels$label, -lost$labels$row)
  })

  test_that(paste(name, "fits passes and grades as such"), {
    dear <- housing$medv > 22
    chance <- predict(quietly(loop(~ rm + lstat, housing, function(i) dear[i], 60)), housing)
    expect_true(all(chance >= 0 & chance <= 1))
    expect_gt(mean((chance > 0.5) == dear), 0.75)
    grade <- cut(housing$medv, c(0, 17, 25, 60), ordered_result = TRUE)
    expected <- predict(quietly(loop(~ rm + lstat, housing, function(i) grade[i], 60)), housing)
    expect_true(all(expected >= 1 & expected <= 3))
    expect_gt(cor(expected, as.integer(grade)), 0.7)
  })

  test_that(paste(name, "takes `range` and `robust`"), {
    ask <- function(rows) pmin(housing$medv[rows], 28)
    expect_lte(max(predict(loop(~rm, housing, ask, 40, range = c(0, 28)), housing)), 28)
    typo <- function(rows) replace(housing$medv[rows], 1, 500)
    expect_true(any(loop(~rm, housing, typo, 40)$labels$flagged))
    expect_false(any(quietly(loop(~rm, housing, typo, 40, robust = FALSE))$labels$flagged))
  })

  test_that(paste(name, "says what to do with several responses"), {
    expect_refusal(loop(~rm, housing, function(i) housing[i, 1:3], 20), "fit each response")
    expect_refusal(loop(cbind(a, b) ~ rm, housing, function(i) i, 20), "fit each response")
  })

  test_that(paste(name, "chooses its components"), {
    x <- spectra()$x
    fat <- spectra()$fat
    ask <- function(rows) fat[rows]
    fit <- quietly(loop(pool = x[1:172, ], ask = ask, budget = 60, components = "auto"))
    expect_lt(rmse(predict(fit, x[-(1:172), ]), fat[-(1:172)]), sd(fat) / 3)
    expect_identical(
      select_rows(x, 30, components = "auto"), select_rows(x, 30, components = 10)
    )
  })
}

test_that("the option hides a loop's progress bar", {
  shown <- function(option) {
    old <- options(labelwise.progress = option)
    on.exit(options(old))
    seen <- NULL
    active_fit(~rm, housing, budget = 10, ask = function(rows) {
      seen <<- running$task$shown
      housing$medv[rows]
    })
    seen
  }
  expect_false(shown(FALSE))
  expect_true(shown(NULL))
})

test_that("a campaign fits logical labels as passes", {
  for (range in list(c(-Inf, Inf), c(0, 1))) {
    campaign <- label_campaign(~ rm + lstat, housing, c("a", "b"), range = range)
    for (round in 1:3) {
      campaign <- request_labels(campaign, n = 25)
      batch <- open_requests(campaign)
      batch$label <- housing$medv[batch$row] + (batch$oracle == "a") > 22
      campaign <- record_labels(campaign, batch)
    }
    chance <- predict(quietly(oracle_fit(campaign)), housing)
    expect_true(all(chance >= 0 & chance <= 1))
    expect_output(print(summary(campaign)), "Spent 75")
  }
})
