skip_if_not_installed("writexl", "2.0.0")
skip_if_not_installed("readxl")
skip_if_not_installed("xml2")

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

# The workbook with these rows of XML in its worksheet. Its styles 1 to 3 show 65%, 65.0% and 65"%".
workbook_of_rows <- function(rows) {
  skip_if(Sys.which("zip") == "")
  dir <- tempfile()
  unzip(workbook_file(data.frame(a = 1)), exdir = dir)
  old <- setwd(dir)
  on.exit(setwd(old))
  xml <- c("<worksheet><sheetData>", rows, "</sheetData></worksheet>")
  writeLines(xml, "xl/worksheets/sheet1.xml")
  writeLines(c(
    "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='0.0%'/>",
    "<numFmt numFmtId='165' formatCode='0&quot;%&quot;'/></numFmts>",
    "<cellStyleXfs><xf numFmtId='9'/></cellStyleXfs><cellXfs>",
    sprintf("<xf numFmtId='%d'/>", c(0, 9, 164, 165)), "</cellXfs></styleSheet>"
  ), "xl/styles.xml")
  file <- tempfile(fileext = ".xlsx")
  zip(file, ".", "-qr1")
  file
}

text_cell <- function(x) sprintf("<c t='inlineStr'><is><t>%s</t></is></c>", x)
label_rows <- function(cells, header = text_cell("label")) {
  requests <- c("request", sprintf("bcdfg-%d-bbb", seq_along(cells)))
  paste0("<row>", text_cell(requests), c(header, cells), "</row>")
}

test_that("percentages and errors are no labels, and all of them are named", {
  cells <- c(
    "<c s='3'><v>65</v></c>", "<c s='1'/>", "<c><f>1+1</f><v>2</v></c>", "<c s='1'><v>0.65</v></c>",
    "<c r='B6' s='2'><v>0.07</v></c>", "<c t='e'><f>1/0</f><v>#DIV/0!</v></c>",
    "<c t=\"e\"><f t='shared' si='0'/><v>#N/A</v></c>"
  )
  expect_equal(read_label_sheets(workbook_of_rows(label_rows(cells[1:3])))$label, c(65, NA, 2))
  expect_refusal(
    read_label_sheets(c(workbook_of_rows(label_rows(cells)), sheet_file(c(
      "request,label: a,label: b", "bcdfg-1-bbb,x,1", "bcdfg-2-bbb,1,y"
    )))),
    paste0(
      "line 5, the label \"65%\".*\"7%\" on line 6, \"#DIV/0!\" on line 7, \"#N/A\" on line 8",
      ".*line 2, the label \"x\".*line 3, the label \"y\""
    )
  )
})

test_that("a worksheet of too many cells is refused before it is read", {
  header <- paste0(text_cell("label"), "<c r='AZ1'><v>1</v></c>")
  rows <- label_rows("<c><v>4</v></c>", header)
  far <- "<row r='1048576'><c r='B1048576'%s</row>"
  expect_equal(read_label_sheets(workbook_of_rows(c(rows, sprintf(far, " s='1'/>"))))$label, 4)
  stray <- workbook_of_rows(c(rows, sprintf(far, "><v>1</v></c>")))
  expect_refusal(read_label_sheets(stray), "500,000 cells.*row 1048576 and column AZ")
  empty <- workbook_of_rows(c(rows, rep(paste0("<row>", strrep("<c/>", 1e4), "</row>"), 700)))
  expect_refusal(read_label_sheets(empty), "500,000 cells")

  # The same in a process that may not take 1 GB. A threaded BLAS would reserve much of that.
  skip_on_cran()
  skip_on_os(c("windows", "mac"))
  skip_if(nzchar(Sys.getenv("LD_PRELOAD")), "sanitizers reserve more than the cap")
  script <- sheet_file(c(
    "for (file in commandArgs(TRUE)) tryCatch(labelwise::read_label_sheets(file),",
    "labelwise_error = function(e) writeLines(conditionMessage(e)))"
  ))
  rscript <- shQuote(file.path(R.home("bin"), "Rscript"))
  capped <- paste("ulimit -v 1000000; OPENBLAS_NUM_THREADS=1", rscript, script, stray, empty)
  expect_length(grep("500,000 cells", system(capped, intern = TRUE)), 2)
})

test_that("text that looks like a workbook's escape comes back as it was", {
  ids <- c("tile_x0042_y0002.png", "_x0041_x0042_", "_x005F_")
  campaign <- id_job(ids)
  sheet <- readxl::read_xlsx(write_label_sheets(campaign, tempfile(), format = "xlsx"))
  expect_identical(sheet$essay, ids)
  unescaped <- read_label_sheets(workbook_file(transform(sheet, label = 1:3)))
  expect_equal(labels_now(record_labels(campaign, unescaped)), 1:3)
})

test_that("a sheet with criteria is recorded as readxl or read.csv() gives it", {
  campaign <- id_job(c("a", "b"), criteria = c("content", "Use of words"))
  sheet <- readxl::read_xlsx(write_label_sheets(campaign, tempfile(), format = "xlsx"))
  sheet[3:4] <- list(1:2, 3:4)
  for (table in list(sheet, data.frame(sheet))) {
    log <- as.data.frame(record_labels(campaign, table))
    expect_equal(c(log$content, log$`Use of words`), 1:4)
  }
})

test_that("a comma sheet that a spreadsheet took for one column is named as such", {
  for (header in c("request,key,label;", "\"request,key,label\";mark", "request,label: a;")) {
    file <- sheet_file(c(header, "bcdfg-1-bbb,e1,;4,5"))
    expect_refusal(read_label_sheets(file), "line 1.*expects semicolons")
  }
  joined <- data.frame(c("request,key,label", "bcdfg-1-bbb,e1,"), c(NA, 4))
  expect_refusal(read_label_sheets(workbook_file(joined, col_names = FALSE)), "expects semicolons")
  expect_refusal(need_package("writexl", "format", "999.0"), "restart R")
})

test_that("a formula that was saved without its value is named, and is no empty label", {
  cells <- c("<c t='str'><f>\"\"</f><v></v></c>", "<c><f>A1+1</f></c>", "<c><f>2*3</f><v/></c>")
  expect_equal(read_label_sheets(workbook_of_rows(label_rows(cells[1])))$label, NA_real_)
  expect_refusal(
    read_label_sheets(workbook_of_rows(label_rows(cells))),
    "line 3, the label \"=A1[+]1\".*\"=2[*]3\" on line 4"
  )
})

test_that("grades are text cells, and their list may be long or look like formulas", {
  grades <- c("=A", "2:1", "1.0", paste(strrep("long", 30), 1:3))
  job <- id_job(c("a", "b", "c"), grades = grades)
  file <- write_label_sheets(job, tempfile(), format = "xlsx")
  expect_identical(readxl::read_xlsx(file, "grades")$grade, grades)
  part <- function(name) workbook_xml(workbook_part(file, name))
  sheet <- part("sheet1.xml")
  rule <- xml_nodes(sheet, "%s/*", "dataValidations")
  expect_identical(xml2::xml_text(rule), "grades!$A$2:$A$7")
  style <- as.integer(xml2::xml_attr(xml_nodes(sheet, "%s/*[@max = 3]", "cols"), "style"))
  format <- xml2::xml_attr(xml_nodes(part("styles.xml"), "%s/*", "cellXfs"), "numFmtId")
  path <- sprintf("%%s/*[@numFmtId = %s]", format[style + 1L])
  own <- xml_nodes(part("styles.xml"), path, "numFmts")
  expect_identical(xml2::xml_attr(own, "formatCode"), "@")
  expect_identical(record_labels(job, read_label_sheets(file)), job)

  filled <- readxl::read_xlsx(file)
  filled[[3]] <- 1
  found <- record_labels(job, read_label_sheets(workbook_file(filled)))
  expect_identical(as.character(labels_now(found)), rep("1.0", 3))
  found <- record_labels(job, transform(open_requests(job), label = c("1,0", "02:01:00", "=a")))
  expect_identical(as.character(labels_now(found)), c("1.0", "2:1", "=A"))
  twins <- id_job("a", grades = c("1.0", "1.00"))
  expect_refusal(record_labels(twins, transform(open_requests(twins), label = 1)), "none of")
})
