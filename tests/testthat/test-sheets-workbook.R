skip_if_not_installed("writexl", "2.0.0")
skip_if_not_installed("readxl")

workbook_file <- function(sheets, file = tempfile(fileext = ".xlsx"), ...) {
  writexl::write_xlsx(sheets, file, ...)
  file
}

test_that("a workbook holds text as text, and lets only labels in range be typed", {
  ids <- c("007", "=1+1", "caf\u00e9", strrep("wide ", 8))
  file <- write_label_sheets(id_job(ids, range = c(0, 20)), tempfile(), format = "xlsx")
  expect_equal(basename(file), "ann.xlsx")
  expect_identical(readxl::read_xlsx(file, trim_ws = FALSE)$essay, ids)
  numbered <- write_label_sheets(id_job(1234567890123451), tempfile(), format = "xlsx")
  expect_identical(readxl::read_xlsx(numbered)$essay, "1234567890123451")

  part <- function(name) paste(readLines(unzip(file, name, exdir = tempfile()), warn = FALSE)[-1])
  xml <- part("xl/worksheets/sheet1.xml")
  expect_match(xml, "<sheetProtection sheet=\"1\"")
  expect_match(xml, "ySplit=\"1\"[^>]*state=\"frozen\"")
  expect_match(xml, "type=\"decimal\"[^>]*sqref=\"C2:C5\"><formula1>0</formula1><formula2>20<")
  expect_match(xml, "<col min=\"2\" max=\"2\" width=\"4[0-9]")
  expect_no_match(xml, "<f>")
  styles <- strsplit(sub(".*<cellXfs[^>]*>(.*)</cellXfs>.*", "\\1", part("xl/styles.xml")), "<xf ")
  unlocked <- grep("locked=\"0\"", styles[[1]][-1]) - 1
  columns <- regmatches(xml, gregexpr("<col [^>]*>", xml))[[1]]
  expect_equal(grep(sprintf("style=\"%d\"", unlocked), columns), 3)
  file <- write_label_sheets(id_job(c("a", "two\nlines")), tempfile(), format = "xlsx")
  expect_match(part("xl/worksheets/sheet1.xml"), "<row r=\"3\"[^>]* ht=\"30\"")
  long <- id_job(strrep("a", 4e4))
  expect_refusal(write_label_sheets(long, tempfile(), format = "xlsx"), "32,767")
})

test_that("a folder of both formats is read whole", {
  campaign <- id_job(sprintf("%03d", 1:6), c("ann", "bob"))
  dir <- tempfile()
  files <- write_label_sheets(campaign, dir, format = "xlsx")
  expect_identical(record_labels(campaign, read_label_sheets(dir)), campaign)
  filled <- lapply(lapply(files, readxl::read_xlsx), transform, label = as.numeric(essay) / 8)
  unlink(files)
  workbook_file(list(notes = data.frame(a = 1), marks = filled$ann), files[["ann"]])
  write.csv2(filled$bob, file.path(dir, "bob.csv"))
  workbook_file(data.frame(u = 1), file.path(dir, "pool.xlsx"))
  expect_caution(sheets <- read_label_sheets(dir, decimal = ","), "pool.xlsx")
  expect_equal(labels_now(record_labels(campaign, sheets)), 1:6 / 8)
  expect_refusal(read_label_sheets(file.path(dir, "pool.xlsx")), "no header")
})

test_that("workbooks are read by the rules of CSV files, with their true lines", {
  read <- function(...) read_label_sheets(workbook_file(data.frame(...), col_names = FALSE))
  request <- c(NA, "Marks", "Request", "bcdfg-1-bbb", NA, "bcdfg-2-bbb")
  found <- read(request, c(NA, NA, "LABEL ", "7,5", NA, "3"))
  expect_equal(found[c("label", "line")], data.frame(label = c(7.5, 3), line = c(4L, 6L)))
  expect_refusal(read(request, c(NA, NA, "label", "1", NA, "n/a")), "line 6.*not a number")
  expect_refusal(read(request, c(NA, NA, "mark", "1", NA, "2")), "no header")
  for (label in list(as.Date("2024-05-07"), TRUE, 1e100)) {
    file <- workbook_file(data.frame(request = "bcdfg-1-bbb", label = label))
    expect_refusal(read_label_sheets(file), "line 2.*not a number")
  }
  writeLines("request,label", file)
  expect_refusal(read_label_sheets(file), "could not be read as a workbook")
})
