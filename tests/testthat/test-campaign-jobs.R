panel <- c("A", "B", "C")

new_job <- function(pool, ...) label_campaign(~1, pool, panel, id = "id", labels_per_item = 2, ...)

# `mark` gives the columns of the open requests' labels.
mark_all <- function(job, mark) {
  batch <- open_requests(job)
  record_labels(job, cbind(batch, mark(batch)))
}

moderated <- function(n = 60, known = 20) {
  merit <- rpois(n, 11)
  data.frame(id = seq_len(n), merit, mod = replace(merit, -seq_len(known), NA))
}

generous <- function(pool, by = 3) {
  function(batch) list(label = pmin(round(rnorm(nrow(batch), pool$merit[batch$row] + by)), 20))
}

test_that("the summary and both fits give one list of marks, in the pool's order", {
  set.seed(1)
  pool <- transform(moderated(80, 25), id = sample(1000, 80))
  job <- request_labels(new_job(pool, truth = "mod", checks = 12, range = c(0, 20), cut = 10.5))
  batch <- open_requests(job)
  batch <- batch[batch$row != 50, ]
  job <- record_labels(job, cbind(batch, generous(pool)(batch)))
  marks <- consensus_labels(oracle_fit(job), cut = 10.5)
  expect_identical(consensus_labels(oracle_fit(job), cut = 10.5), marks)
  found <- summary(job)
  columns <- c("estimate", "se", "n", "low", "high", "p_above", "above")
  expect_identical(found$marking$marks[columns], marks[columns])
  expect_identical(marks$item, pool$id)
  expect_identical(which(is.na(marks$above)), 50L)
  expect_identical(marks$above, marks$p_above > 0.5)
  expect_equal(marks$estimate[1:25], pool$merit[1:25])
  expect_lt(abs(mean(marks$estimate - pool$merit, na.rm = TRUE)), 0.4)
  expect_plot(plot(job))
})

test_that("a quota is filled exactly, and further reviews go to its edge", {
  set.seed(2)
  pool <- data.frame(id = 1:100, merit = rnorm(100, 10, 3))
  mark <- function(batch) list(label = rnorm(nrow(batch), pool$merit[batch$row]))
  job <- mark_all(request_labels(new_job(pool, top = 0.2, budget = 210)), mark)
  fit <- oracle_fit(job)
  marks <- consensus_labels(fit, top = 20)
  expect_equal(c(sum(marks$above), sum(marks$p_above)), c(20, 20))
  expect_gt(min(marks$p_above[marks$above]), max(marks$p_above[!marks$above]))
  expect_gte(sum(marks$above & rank(-pool$merit) <= 20), 16)
  expect_identical(summary(job)$marking$marks$above, marks$above)
  expect_setequal(
    open_requests(request_labels(job))$row, order(-abs(marks$above - marks$p_above))[1:5]
  )
  expect_output(print(job), "about the quota")
  expect_true(all(consensus_labels(fit, top = 500)$above))
  expect_refusal(consensus_labels(fit, cut = 3, top = 2), "`top` and `cut`")
  expect_refusal(consensus_labels(fit, top = 2.5), "`top` must be a whole number")
  expect_refusal(update(job, cut = 3), "`top` and `cut`")
  expect_refusal(update(job, top = 0), "`top` must be")

  tied <- oracle_fit(cbind(c(1, 2, 4, 3, 9, 9, 5), c(2, 2, 3, 4, 8, 8, 6)) ~ 1)
  expect_caution(marks <- consensus_labels(tied, top = 1), "tie for the last")
  expect_false(any(marks$above))
})

test_that("checks come on top of the labels, and differ between markers", {
  set.seed(3)
  pool <- moderated()
  counts <- function(...) {
    tabulate(open_requests(request_labels(new_job(pool, truth = "mod", ...)))$row, 60)
  }
  expect_equal(counts(checks = 20), rep(3:2, c(20, 40)))
  expect_equal(sum(counts(checks = 6)[1:20] > 0), 18)
  expect_equal(counts(checks = 20, budget = 90)[21:60], rep(2, 40))
  expect_equal(counts(checks = 20, capacity = 30)[21:60], rep(2, 40))
  expect_equal(counts(criteria = c("content", "style")), rep(2, 60))
  expect_caution(job <- new_job(pool, truth = "mod"), "cannot calibrate.*`checks`")
  expect_silent(update(job, checks = 5))
})

test_that("late items join, and a withdrawn one gives up its place", {
  set.seed(4)
  pool <- moderated(70, 5)
  pool$mod[70] <- pool$merit[70]
  job <- request_labels(new_job(pool[1:60, ], truth = "mod", checks = 5, top = 10))
  before <- open_requests(job)
  job <- update(job, pool = pool)
  expect_identical(open_requests(job), before)
  job <- request_labels(job)
  expect_equal(tabulate(open_requests(job)$row, 70)[61:70], c(rep(2, 9), 0))
  job <- update(job, withdraw = 61)
  expect_equal(summary(job)$reserved, nrow(before) + 16)
  job <- mark_all(job, function(batch) list(label = rnorm(nrow(batch), pool$merit[batch$row])))
  best <- which.max(summary(job)$marking$marks$estimate)
  job <- update(job, withdraw = best)
  marks <- summary(job)$marking$marks
  expect_setequal(which(is.na(marks$estimate)), c(61, best))
  expect_equal(sum(marks$above, na.rm = TRUE), 10)
  expect_caution(request_labels(job), "every row has its labels")
  expect_refusal(request_labels(job, rows = 61), "withdrawn: 61")
  expect_refusal(update(job, withdraw = 99), "`withdraw`.*not in the pool")
  expect_refusal(update(job, pool = pool[-3, ]), "lacks the earlier items 3")
  expect_caution(turned <- update(job, pool = pool[70:1, ]), "keep their rows")
  expect_identical(turned$pool$id, pool$id)

  essays <- essay_pool(50)
  chosen <- run_campaign(label_campaign(~ poly(u, 2), essays[1:30, ], "ann"), rounds = 1)
  later <- update(chosen, pool = essays)
  expect_equal(coef(oracle_fit(later)), coef(oracle_fit(chosen)))
  expect_true(any(open_requests(request_labels(later))$row > 30))
  expect_refusal(update(chosen, pool = essays[50:1, ]), "start with the earlier rows")
})

test_that("a marker who has left gets no sheet, and the summary lists what is left open", {
  set.seed(5)
  job <- update(request_labels(new_job(moderated(30))), oracles = c("A", "B"))
  expect_caution(files <- write_label_sheets(job, tempfile()), "no sheet: \"C\".*20 open")
  expect_named(files, c("A", "B"))
  expect_equal(summary(job)$left_open$oracle, rep("C", 20))
  expect_output(print(summary(job)), "hold 20 open requests.*Left open")
})

test_that("a job runs in grades, through sheets and in any letter case", {
  set.seed(6)
  grades <- c("F", "D", "C", "B", "A")
  merit <- rnorm(90)
  grade <- function(x) grades[findInterval(x, c(-1, -0.3, 0.3, 1)) + 1]
  job <- request_labels(new_job(data.frame(id = 1:90), grades = grades, cut = "c", budget = 185))
  files <- write_label_sheets(job, tempfile())
  for (file in files) {
    sheet <- read.csv(file, check.names = FALSE, fileEncoding = "UTF-8-BOM")
    expect_equal(names(sheet)[3], "label: [one of F/D/C/B/A]")
    sheet[[3]] <- tolower(grade(rnorm(nrow(sheet), merit[sheet$id], 0.3)))
    write.csv2(sheet, file, row.names = FALSE)
  }
  labels <- read_label_sheets(files)
  done <- record_labels(job, labels)
  own <- record_labels(job, do.call(rbind, lapply(files, read.csv2)))
  expect_identical(labels_now(own), labels_now(done))
  log <- as.data.frame(done)
  expect_identical(log$label, ordered(toupper(labels$label), grades))
  expect_identical(update(record_labels(done, log), labels = log), done)
  marks <- summary(done)$marking$marks
  direct <- oracle_fit(label ~ 1, log[order(log$id), ], item = "id", oracle = "oracle")
  expect_equal(marks$p_above, consensus_labels(direct, cut = "C")$p_above, tolerance = 0.01)
  expect_gt(mean(marks$above == (merit > -0.3)), 0.85)
  expect_output(print(summary(done)), "cut of C")
  expect_plot(plot(done))
  expect_equal(nrow(open_requests(request_labels(done))), 5)
  expect_refusal(record_labels(job, transform(labels, label = "E")), "\"E\" in .*line 2.*none of")
  expect_identical(new_job(job$pool, grades = 9:1, cut = 4)$cut, "4")
  expect_refusal(update(job, cut = "Z"), "`cut`.*none of the grades")
  expect_refusal(new_job(job$pool, grades = c("a", "A")), "`grades` must be")
  expect_refusal(new_job(job$pool, grades = grades, range = 0:1), "does not go with a range")

  pool <- data.frame(id = 1:90, mod = replace(ifelse(merit > 0, "Pass", "Fail"), 31:90, NA))
  two <- new_job(pool, grades = c("fail", "pass"), truth = "mod", checks = 10, cut = "pass")
  two <- mark_all(request_labels(two), function(batch) {
    list(label = ifelse(rnorm(nrow(batch), merit[batch$row], 0.3) > 0, "PASS", "fail"))
  })
  expect_equal(summary(two)$marking$marks$above[1:30], merit[1:30] > 0)
  skip_if_not_installed("writexl", "2.0.0")
  book <- write_label_sheets(job, tempfile(), format = "xlsx")
  expect_identical(record_labels(job, read_label_sheets(book)), job)
  expect_identical(readxl::read_xlsx(book[[1]], "grades")$grade, c("F", "D", "C", "B", "A"))
})

test_that("criteria have their own truth and cut, and a total allows for a marker's halo", {
  set.seed(7)
  pool <- data.frame(id = 1:400, content = rnorm(400, 10, 3), style = rnorm(400, 5, 2))
  mark <- function(batch, by = 0) {
    halo <- rnorm(nrow(batch))
    lapply(pool[batch$row, -1] + halo + by, rnorm, n = nrow(batch), sd = 0.3)
  }
  weights <- c(content = 2, style = 1)
  start <- function(...) request_labels(new_job(pool["id"], criteria = names(weights), ...))
  job <- mark_all(start(weights = weights, cut = c(total = 25, style = 4)), mark)
  total <- consensus_labels(oracle_fit(job, criterion = weights), cut = 25)
  truth <- 2 * pool$content + pool$style
  covered <- replicate(5, {
    again <- consensus_labels(oracle_fit(mark_all(start(), mark), criterion = weights))
    again$low < truth & truth < again$high
  })
  expect_equal(mean(covered), 0.95, tolerance = 0.04)
  expect_equal(median(total$se), sqrt((9 + 5 * 0.09) / 2), tolerance = 0.1)
  found <- summary(job)
  expect_identical(found$marking$marks$p_above, total$p_above)
  expect_identical(consensus_labels(oracle_fit(job), cut = 25), total)
  style <- consensus_labels(oracle_fit(job, criterion = "style"), cut = 4)
  expect_identical(found$criteria$style$marks$above, style$above)
  expect_output(print(job), "On style: In doubt about the cut of 4")

  known <- lapply(pool[-1], replace, 41:400, NA)
  job <- mark_all(start(truth = known, checks = 20), function(batch) mark(batch, 3))
  style <- consensus_labels(oracle_fit(job, criterion = "style"))
  expect_equal(style$estimate[1:40], pool$style[1:40])
  expect_lt(abs(mean(style$estimate - pool$style)), 0.5)
  expect_equal(consensus_labels(oracle_fit(job, criterion = weights))$estimate[1:40], truth[1:40])
  expect_refusal(update(job, cut = c(stile = 3, total = 9)), "`cut` must be named by")
  expect_caution(update(job, cut = c(stile = 3)), "no criterion")
  expect_equal(update(job, cut = c(`50%` = 3))$cut, 3)
  expect_refusal(update(job, truth = c(stile = "id")), "`truth` must be named by")
  expect_refusal(oracle_fit(job, criterion = c(2, 1)), "`criterion` must be named by")
  expect_refusal(new_job(pool, weights = weights), "`weights` needs a campaign with `criteria`")
})

test_that("a stored job of format 2 opens, and goes on", {
  stored <- readRDS(test_path("fixtures", "campaign-2.rds"))
  expect_equal(as.data.frame(stored$campaign), stored$log)
  expect_equal(open_requests(stored$campaign), stored$open)
  expect_equal(summary(stored$campaign)$marking$marks$estimate[1:6], stored$campaign$pool$mod[1:6])
  job <- request_labels(update(stored$campaign, pool = data.frame(id = 1:32)))
  expect_gte(min(tabulate(c(stored$log$row, open_requests(job)$row), 32)), 2)
})

test_that("a changed answer on several criteria is shown in its grades", {
  job <- request_labels(label_campaign(
    ~1, data.frame(id = 1:3), "ann", labels_per_item = 1, grades = c("C", "B", "A"),
    criteria = c("content", "style")
  ))
  answers <- transform(open_requests(job), content = "C", style = "B")
  job <- record_labels(job, answers)
  expect_refusal(record_labels(job, transform(answers, content = "A")), "A B in place of C B")
})
