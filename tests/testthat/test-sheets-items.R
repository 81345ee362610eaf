test_that("a sheet that was sorted in part is refused at its line", {
  sort_some <- function(sheet) replace(sheet, -1, sheet[c(1, 3, 2, 4), -1])
  campaign <- id_job(101:104)
  expect_refusal(through_sheet(campaign, sort_some), "line 3 has essay \"103\".*for \"102\"")
  expect_refusal(through_sheet(campaign, sort_some, "title"), "line 3 has title \"On topic 3\"")
  expect_refusal(through_sheet(campaign, sort_some, "row"), "line 3 has row")
  no_id <- request_labels(label_campaign(~1, data.frame(u = 1:4), labels_per_item = 1))
  expect_refusal(through_sheet(no_id, sort_some), "line 3 has row \"3\"")
  expect_refusal(through_sheet(campaign, function(s) transform(s, essay = 999)), "line 2")
  expect_equal(labels_now(through_sheet(campaign, function(s) s[4:1, ])), 1:4)
  edited <- through_sheet(campaign, function(s) transform(s, title = "seen"), "title")
  expect_equal(labels_now(edited), 1:4)
})

test_that("ids that a spreadsheet reformatted pass, but not when exchanged", {
  cases <- list(
    list(c("007", "010"), c("7", "10")),
    list(c("1.10", "2.50"), c("1,1", "2.5")),
    list(c("1,000", "$2,500"), c("1000", "2500")),
    list(c("3,10", "4,50"), c("3,1", "4,5")),
    list(c(1e5, 2e6), c("1e+05", "2,000,000")),
    list(c("1E5", "2E3"), c("1.00E+05", "2000")),
    list(c(1234567890123451, 2234567890123459), c("1.23457E+15", "2234567890123450")),
    list(as.Date(c("2024-01-05", "2024-02-11")), c("1/5/24", "11.02.2024")),
    list(c("2024-01-05", "2024-02-11"), c("45296", "45333")),
    list(c("1-2", "MARCH4"), c("02-Jan", "4-Mar")),
    list(c("caf\u00e9", "th\u00e9"), c("cafe\u0301", "the\u0301")),
    list(c("true", "=a"), c("TRUE", "=a")),
    list(c("caf\u00e9", "th\u00e9"), c("caf\xe9", "th\u00c3\u00a9"))
  )
  for (case in cases) {
    shown_as <- function(cells) through_sheet(id_job(case[[1]]), function(s) replace(s, 2, cells))
    expect_equal(labels_now(shown_as(case[[2]])), 1:2)
    expect_refusal(shown_as(rev(case[[2]])), "line 2")
  }
  alike <- list(
    c("7", "007"), c("\u674e", "\u738b"), c("a-1", "A1"), 1234567890123450 + 1:2,
    paste0("1234567890123456789", 0:1), c("1", "1,000")
  )
  for (ids in alike) {
    expect_refusal(through_sheet(id_job(ids), function(s) replace(s, 2, rev(s$essay))), "line 2")
  }
})

test_that("a copy refuses the sheet of another copy's new oracle", {
  campaign <- label_campaign(~1, data.frame(u = 1:4), "ann", labels_per_item = 1)
  cy <- request_labels(update(campaign, oracles = "cy"))
  dee <- request_labels(update(campaign, oracles = "dee"))
  sheet <- transform(read_label_sheets(write_label_sheets(cy, tempfile())), label = 1:4)
  expect_refusal(record_labels(dee, sheet), "this copy")
  expect_equal(labels_now(record_labels(cy, sheet)), 1:4)
})

test_that("long numbers, prices and percentages may come back in a spreadsheet's form", {
  ids <- c("12345678901234567891", "98765432109876543211", "$5", "$500", "50%", "5%")
  campaign <- id_job(ids)
  back <- function(shown) {
    through_sheet(campaign, function(sheet) transform(sheet, essay = shown[match(essay, ids)]))
  }
  saved <- c("1.23456789012346E+019", "9.87654321098765E+19", "$5.00", "$500.00", "50.00%", "5.00%")
  expect_equal(labels_now(back(saved)), labels_now(back(ids)))
  # A workbook holds the nearest double to the 15 digits.
  stored <- sprintf("%.0f", as.numeric(saved[1:2]))
  expect_equal(labels_now(back(c(stored, ids[-(1:2)]))), labels_now(back(ids)))
  expect_equal(labels_now(back(c(ids[1:2], 5, 500, 0.5, 0.05))), labels_now(back(ids)))
  for (pair in list(1:2, 3:4, 5:6, c(3, 6))) {
    expect_refusal(back(replace(saved, pair, saved[rev(pair)])), "sorted")
  }
})
