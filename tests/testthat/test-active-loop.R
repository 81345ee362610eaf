failing_oracle <- function(fail, after = 2) {
  calls <- 0
  function(rows) {
    calls <<- calls + 1
    if (calls > after) fail(rows) else redwine$quality[rows]
  }
}

run <- function(ask, budget = 50, ...) active_lm(~ alcohol + pH, redwine, ask, budget, ...)

test_that("labels survive a failure, an interrupt and a bad answer", {
  failures <- list(
    "server down" = function(rows) stop("server down"),
    interrupted = function(rows) interrupt(),
    "3 labels for 10 rows" = function(rows) 1:3,
    text = function(rows) as.character(rows)
  )
  for (cause in names(failures)) {
    expect_caution(fit <- run(failing_oracle(failures[[cause]])), paste0("20 labels.*", cause))
    expect_equal(label_errors(fit)$label, redwine$quality[label_errors(fit)$row])
    expect_identical(nobs(fit), 20L)
  }
  expect_identical(fit$unrecorded$answer, as.character(fit$unrecorded$rows))
  truth <- function(rows) redwine[rows, "quality", drop = FALSE]
  expect_equal(coef(run(truth, 30, labels = label_errors(fit))), coef(run(truth)))
  expect_caution(fit <- run(failing_oracle(function(rows) c(Inf, 5:13))), "infinite")
  expect_identical(nobs(fit), 29L)
  expect_refusal(run(failing_oracle(stop, 0)), "`ask` gave no label")
})

test_that("labels too few to fit still come back", {
  expect_caution(
    expect_caution(fit <- run(failing_oracle(stop, 1), batch_size = 2), "2 labels"),
    "no fit yet"
  )
  expect_identical(nrow(label_errors(fit)), 2L)
  expect_true(all(is.na(c(coef(fit), predict(fit, redwine[1:2, ])))))
  expect_output(print(summary(fit)), "because of an error")
  expect_refusal(plot(fit), "no round")
})

test_that("the loop stops when coefficients settle, or rows run out", {
  fit <- run(function(rows) redwine$quality[rows], 500, stop_change = 0.05)
  change <- fit$history$change
  expect_identical(fit$stopped, "change")
  expect_identical(which(change < 0.05), length(change))
  expect_caution(run(failing_oracle(function(rows) rows * NA)), "skipped as many")
  ask <- function(rows) replace(redwine$quality, 1:3, NA)[rows]
  expect_caution(fit <- active_lm(~alcohol, redwine[1:20, ], ask, 20), "no row")
  expect_setequal(fit$skipped, 1:3)
})
