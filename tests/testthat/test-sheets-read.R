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

test_that("a damaged sheet is read rightly, or refused at the damaged line", {
  set.seed(1)
  requests <- sprintf("bcdfg-%d-bbb", 1:150)
  harmless <- list(
    function(id, label) c(id, "\"big\" one", label),
    function(id, label) c(id, "5\" nail", label),
    function(id, label) c(id, "\"two\nlines, \"\"quoted\"\";\"", label),
    function(id, label) c(id, "caf\xe9", label),
    function(id, label) c(id, "a", label, rep(c("", "note"), 15)),
    function(id, label) c(toupper(id), "", paste0(" ", label, "\u00a0")),
    function(id, label) c(paste0("\n\n", id), strrep(" ", 1000), label)
  )
  harmful <- list(
    function(id, label) c(id, "\"open", label),
    function(id, label) c(id, "a", "b", label),
    function(id, label) c(id, "a", "", label),
    function(id, label) c("", id, "a", label),
    function(id, label) c(substr(id, 2, 99), "a", label),
    function(id, label) c(id, "a", paste0(label, "?")),
    function(id, label) paste(id, "a", label)
  )
  for (trial in 1:120) {
    sep <- sample(c(",", ";", "\t"), 1)
    labels <- sample(99, 150, TRUE)
    rows <- Map(function(id, label) c(id, "a", label), requests, labels)
    at <- sample(150, 5)
    damage <- c(sample(harmless, 4, TRUE), sample(if (trial %% 3 == 0) harmless else harmful, 1))
    rows[at] <- Map(function(f, i) f(requests[i], labels[i]), damage, at)
    lines <- vapply(c(list("Title", c("request", "t", "label")), rows), paste, "", collapse = sep)
    breaks <- lengths(lapply(lines, function(line) which(charToRaw(line) == 10)))
    true_line <- (cumsum(breaks + 1) - breaks + 2 * startsWith(lines, "\n"))[-(1:2)]
    found <- tryCatch(read_lines(lines), labelwise_error = identity)
    if (is.data.frame(found)) {
      right <- data.frame(request = requests, label = labels, line = unname(true_line))
      expect_equal(found[names(right)], right)
    } else {
      expect_true(trial %% 3 != 0)
      expect_equal(found$line, unname(true_line[at[5]]))
    }
  }
})

test_that("long cells are quoted in part, and huge files refused", {
  said <- tryCatch(read_labels(paste0("x", strrep(" ", 1e5), "y")), error = conditionMessage)
  expect_match(said, "line 2.*not a number")
  expect_lt(nchar(said), 400)
  file <- tempfile(fileext = ".csv")
  on.exit(unlink(file))
  connection <- file(file, "wb")
  seek(connection, 51e6, rw = "write")
  writeBin(as.raw(10), connection)
  close(connection)
  expect_refusal(read_label_sheets(file), "limit of 50 MB")
})

test_that("every file of a folder that is not read is named", {
  dir <- dirname(write_label_sheets(id_job(1:3), tempfile()))
  file.create(file.path(dir, c("bob.ods", "~$cy.xlsx")))
  dir.create(file.path(dir, "late"))
  for (name in c("bob.ods", "cy.xlsx", "late")) expect_caution(read_label_sheets(dir), name)
  unlink(file.path(dir, "ann.csv"))
  expect_refusal(read_label_sheets(dir), "no sheet.*bob.ods")
})

test_that("a sheet of grades or criteria survives read.csv() and write.csv()", {
  pool <- data.frame(essay = 1:6)
  for (criteria in list(NULL, c("use of sources", "style"))) {
    job <- label_campaign(
      ~1, pool, "ann", labels_per_item = 1, grades = c("F", "C", "A"), criteria = criteria
    )
    job <- request_labels(job, n = 6)
    file <- write_label_sheets(job, tempfile())
    blank <- read.csv(file)
    given <- c("A", "C", "F", "A", "C", "C")
    by_place <- replace(blank, grep("^label", names(blank)), given)
    by_name <- if (is.null(criteria)) replace(blank, "label", given)
    for (sheet in c(list(by_place), list(by_name)[is.null(criteria)])) {
      write.csv2(sheet, file, row.names = FALSE, na = "")
      recorded <- as.data.frame(record_labels(job, read_label_sheets(file)))
      expect_identical(as.character(recorded[[criteria[1] %||% "label"]]), given)
    }
  }
})
