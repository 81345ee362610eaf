markers <- setNames(rep(0.5, 6), paste0("m", 1:6))

marking_job <- function(n = 120, ...) {
  label_campaign(~1, essay_pool(n), names(markers), id = "key", labels_per_item = 2, ...)
}

test_that("barred pairs are never requested, by any round or oracle", {
  set.seed(1)
  bars <- data.frame(key = sprintf("e%04d", c(1:60, 1:30)), oracle = rep(c("m1", "m2"), c(60, 30)))
  job <- request_labels(marking_job(barred = bars))
  expect_lte(diff(range(table(open_requests(job)$oracle))), 1)
  expect_caution(
    job <- update(job, barred = data.frame(row = 1:100, oracle = "new")), "not yet among"
  )
  job <- request_labels(update(cancel_requests(job), oracles = c(names(markers), "new")))
  open <- open_requests(job)
  expect_equal(nrow(open), 240)
  expect_equal(nrow(merge(open, bars)), 0)
  expect_true(all(open$row[open$oracle == "new"] > 100))
  expect_caution(job <- update(job, barred = open[1, ]), "now cancelled")
  again <- open_requests(request_labels(job))
  expect_equal(c(nrow(again), nrow(merge(again[-1], open[1, -1]))), c(240, 0))

  chosen <- label_campaign(
    ~ u + v, essay_pool(30), c("ann", "bob"), barred = data.frame(row = 1:25, oracle = "ann")
  )
  log <- as.data.frame(run_campaign(chosen))
  expect_setequal(log$row[log$oracle == "ann"], 26:30)
  expect_refusal(
    marking_job(barred = data.frame(row = 7, oracle = names(markers)[-1])), "too few.*e0007"
  )
  expect_refusal(
    marking_job(barred = data.frame(key = "x", oracle = "m1")), "`barred`.*not in the pool"
  )
})

test_that("second opinions come from oracles who have not seen the item", {
  set.seed(2)
  job <- run_campaign(marking_job(20), markers, Inf)
  for (round in 1:4) job <- request_labels(job, rows = c(4, 17))
  seen <- rbind(open_requests(job)[c("row", "oracle")], as.data.frame(job)[c("row", "oracle")])
  expect_setequal(seen$oracle[seen$row == 4], names(markers))
  expect_equal(anyDuplicated(seen), 0)
  expect_caution(request_labels(job, rows = 4), "left for: e0004")
  expect_refusal(request_labels(job, rows = 21), "`rows`")
})

test_that("what is left of the budget goes to the items in doubt", {
  set.seed(3)
  job <- run_campaign(marking_job(200, cut = 5, budget = 460), markers, Inf)
  found <- summary(job)
  marks <- found$marking$marks
  expect_equal(sum(marks$n), 460)
  distance <- abs(job$pool$truth[marks$row] - 5)
  expect_lt(mean(distance[marks$n > 2]), mean(distance) / 2)
  expect_output(print(found), "standard error of about 0.3.*Items in doubt")
  expect_plot(plot(job))
  expect_refusal(label_campaign(~u, essay_pool(), cut = 5), "`cut` needs a marking job")
})

test_that("the log keeps rounds, times and further columns, and a drift is corrected", {
  set.seed(4)
  job <- marking_job(300)
  for (round in 1:6) {
    job <- request_labels(job, 100)
    batch <- transform(answers(job, markers), minutes = round)
    job <- record_labels(
      job, transform(batch, label = label + (oracle == "m1") * (round - 3.5) * 1.2)
    )
  }
  log <- as.data.frame(job)
  expect_identical(log$minutes, log$round)
  expect_lt(max(abs(difftime(log$time, Sys.time(), units = "mins"))), 10)
  fit <- oracle_fit(job, bias = ~round)
  effects <- fit$bias_effects$estimate
  expect_equal(effects[1] - mean(effects[-1]), 1.2, tolerance = 0.1)
  expect_equal(oracle_quality(fit)$sd[1], 0.5, tolerance = 0.3)
})

test_that("criteria share a sheet, and each has its own range and fit", {
  set.seed(5)
  job <- request_labels(marking_job(40, criteria = list(Content = c(0, 20), style = c(1, 5))))
  files <- write_label_sheets(job, tempfile())
  for (file in files) {
    sheet <- read.csv(file, check.names = FALSE, fileEncoding = "UTF-8-BOM")
    row <- match(sheet$key, job$pool$key)
    sheet[c("label: Content", "label: style")] <- list(row / 2, 1 + row %% 5)
    write.csv2(sheet, file, row.names = FALSE)
  }
  marks <- read_label_sheets(files)
  done <- record_labels(job, marks)
  expect_identical(record_labels(done, as.data.frame(done)), done)
  log <- as.data.frame(done)
  expect_equal(
    log[c("Content", "style")], data.frame(Content = log$row / 2, style = 1 + log$row %% 5)
  )
  fit <- quietly(oracle_fit(done, criterion = "style"))
  expect_identical(sort(label_errors(fit)$label), sort(log$style))
  expect_refusal(oracle_fit(done), "`criterion` must be one of")
  expect_refusal(record_labels(job, transform(marks, style = 9)), "outside the range from 1 to 5")
  expect_refusal(record_labels(job, transform(marks, style = NA)), "none for style")
  expect_refusal(record_labels(done, transform(marks, style = 2)), "replace = TRUE")
  expect_refusal(marking_job(criteria = c("a", "A")), "`criteria` must be distinct")
  skip_if_not_installed("writexl", "2.0.0")
  expect_named(
    read_label_sheets(write_label_sheets(job, tempfile(), format = "xlsx")), names(marks)
  )
})
