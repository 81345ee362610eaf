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
  warnings <- capture_warnings(fit <- run(failing_oracle(function(rows) c(Inf, 5:13))))
  expect_match(warnings, "infinite", all = FALSE)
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

test_that("labels that are named by row land on those rows", {
  set.seed(1)
  pool <- redwine[sample(1599, 300), ]
  truth <- pool$alcohol + pool$pH
  sorted <- function(shape) function(rows) shape(sort(rows))
  asks <- list(
    sorted(function(rows) setNames(truth[rows], rows)),
    sorted(function(rows) setNames(truth[rows], rownames(pool)[rows])),
    sorted(function(rows) data.frame(y = truth, row.names = rownames(pool))[rows, , drop = FALSE]),
    sorted(function(rows) data.frame(row = rows, label = truth[rows])),
    function(rows) tapply(truth[rows], rows, mean),
    function(rows) setNames(truth[rows], rows)[-1],
    function(rows) setNames(truth[rows], seq_along(rows)),
    function(rows) setNames(truth[rows], letters[seq_along(rows)])
  )
  for (ask in asks) {
    labels <- label_errors(suppressWarnings(active_lm(~alcohol, pool, ask, 20)))
    expect_gt(nrow(labels), 17)
    expect_equal(labels$label, truth[labels$row])
  }
  muddled <- function(rows) setNames(truth[rows], c(rev(rows)[-1], 9999))
  expect_refusal(active_lm(~alcohol, pool, muddled, 20), "do not tell the rows apart")
})

test_that("conditions carry the labels, also when warnings are errors", {
  failing <- function() run(failing_oracle(function(rows) stop("server down")))
  caught <- tryCatch(failing(), warning = identity)
  expect_equal(caught$labels$label, redwine$quality[caught$labels$row])
  expect_equal(nrow(caught$labels), 20)
  before <- options(warn = 2)
  on.exit(options(before))
  error <- tryCatch(failing(), error = identity)
  expect_s3_class(error, "labelwise_error")
  expect_match(conditionMessage(error), "20 labels.*server down")
  expect_equal(error$labels, caught$labels)
  expect_equal(readRDS(sub(".*readRDS\\(\"(.*)\"\\).*", "\\1", error$message)), caught$labels)
})

test_that("a long loop chooses ahead, and still asks in batches and ends on a full fit", {
  set.seed(11)
  pool <- data.frame(a = runif(500), b = runif(500))
  y <- sin(4 * pool$a) + pool$b + rnorm(500, sd = 0.1)
  sizes <- integer()
  ask <- function(rows) {
    sizes <<- c(sizes, length(rows))
    y[rows]
  }
  curve <- active_fit(~., pool, ask, 93, batch_size = 5)
  expect_equal(sizes, c(rep(5, 18), 3))
  expect_equal(curve$history$labels, c(2:18 * 5, 93))
  expect_true(anyNA(curve$history$error))
  expect_equal(anyDuplicated(na.omit(curve$history$error)), 0)
  expect_length(unique(curve$labels$row), 93)
  expect_equal(curve$history$error[18], held_out_error(curve)[["error"]])
  line <- active_lm(~., pool, ask, 200, robust = FALSE)
  expect_equal(line$labels$row, select_rows(~., pool, 200))
  single <- active_lm(~., pool, ask, 120, batch_size = 1)
  expect_equal(single$history$coefficients[120, ], coef(single))
  between <- is.na(single$history$change[100:119])
  expect_true(any(between))
  expect_equal(is.na(single$history$sigma[100:119]), between)
  expect_equal(is.na(single$history$coefficients[100:119, 1]), between)
  early <- function(rows) if (length(sizes) < 17) ask(rows) else stop("gone")
  sizes <- integer()
  expect_caution(cut <- active_fit(~., pool, early, 200, batch_size = 5), "stopped early")
  expect_true(is.na(utils::tail(cut$history$error, 1)) && !anyNA(cut$forecast$error[1]))
  skipping <- active_lm(~., pool, function(rows) replace(y[rows], rows %% 90 == 0, NA), 300)
  expect_length(setdiff(skipping$labels$row, skipping$skipped), 300)
})
