ids <- sprintf("bcdfg-%d-bbb", 1:3)
read_lines <- function(..., decimal = NULL) read_label_sheets(sheet_file(c(...)), decimal = decimal)
read_labels <- function(labels, sep = ",", ...) {
  read_lines(paste(c("request", ids[seq_along(labels)]), c("label", labels), sep = sep), ...)$label
}

test_that("a sheet as people save it gives the same labels", {
  sheets <- list(
    c("request,label", paste0(ids, c(",7.5", ",-2", ","))),
    c("\ufeffRequest;title;LABEL", paste0(ids, c(";a,b;7,5", ";\"x;y\";\u22122", ";c;"))),
    c(
      "Marks, week 1", "", "request\tlabel\tnote", "",
      paste0(ids, c("\t 7.5 \tok", "\t-2", "\tNA\t"))
    ),
    c(
      "sep=;", ";;", "\"label\";\"request\"", paste0(c("7,50;", "-2;", ";"), toupper(ids)), ";", ""
    ),
    c("request,label\r", paste0(ids, c(",\"7,5\",,unsure\r", ",-2\r", "\r"))),
    c(
      "request,t,label", paste0(ids[1], ",caf\xe9,7.5"),
      "request,t,label", paste0(ids[2:3], c(",,-2", ",,"))
    )
  )
  for (lines in sheets) {
    expect_equal(read_lines(lines)[1:2], data.frame(request = ids, label = c(7.5, -2, NA)))
  }
  expect_equal(nrow(read_lines("request,label")), 0)
})

test_that("a mark that reads two ways is settled by the sheet, or refused", {
  expect_equal(read_labels(c("1.234", "2")), c(1.234, 2))
  expect_equal(read_labels(c("1,234", "2"), ";"), c(1.234, 2))
  expect_equal(read_labels(c("1.234", "0.5"), ";"), c(1.234, 0.5))
  expect_equal(read_labels(c("1.234,5", "1 000"), ";"), c(1234.5, 1000))
  expect_refusal(read_labels(c("2", "\"1,234\"")), "line 3.*1234 or 1.234")
  expect_refusal(read_labels(c("1.234", "2,5"), ";"), "decimal")
  expect_equal(read_labels("\"1,234\"", decimal = "."), 1234)
})

test_that("what is ambiguous names the file, the line and the cause", {
  expect_refusal(
    read_lines(
      "Title", "request,t,label", paste0(ids[1], ",\"a\nb\",1"), "", paste0(ids[2], ",c,n/a?")
    ),
    "csv\", line 6, the label \"n/a.\" is not a number"
  )
  for (label in c("7/10", "50%", "Inf", "0x1A", "1e999", "7 8")) {
    expect_refusal(read_labels(label), "not a number")
  }
  expect_refusal(read_labels(c("1", "7,5")), "line 3.*right of the label")
  expect_refusal(read_lines("request,label", ",4"), "no request")
  expect_refusal(read_lines("request,label,Label", "a,1,2"), "one `label` column")
  expect_refusal(read_lines("request,mark"), "no header")
  expect_refusal(read_lines(character()), "no header")
  expect_refusal(
    read_lines("request,t,label", paste0(ids, c(",\"a,1", ",b\",2", ",c,3"))), "line 3.*quote"
  )
  expect_refusal(read_label_sheets(tempfile()), "does not exist")
  expect_refusal(read_label_sheets(character()), "no sheet")
  expect_refusal(read_label_sheets(1), "paths")
  set.seed(1)
  expect_refusal(
    record_labels(small_campaign(), read_lines("request,label", paste0(ids, ",1"))),
    "csv\", line 2.*another campaign"
  )
})
