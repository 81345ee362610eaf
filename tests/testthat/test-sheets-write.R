test_that("each oracle's sheet shows only the columns named, and comes back", {
  set.seed(1)
  campaign <- small_campaign()
  batch <- answers(campaign)
  dir <- tempfile()
  files <- write_label_sheets(campaign, dir, c("key", "u"))
  expect_equal(basename(files), c("ann.csv", "bob.csv"))
  expect_named(read.csv(files[1]), c("request", "key", "u", "label"))
  expect_identical(record_labels(campaign, read_label_sheets(dir)), campaign)
  for (file in files) {
    sheet <- read.csv(file)
    sheet$label <- batch$label[match(sheet$request, batch$request)]
    write.csv2(sheet[order(sheet$u), ], file)
  }
  back <- record_labels(campaign, read_label_sheets(files))
  expect_equal(current_labels(back), current_labels(record_labels(campaign, batch)))
  expect_identical(record_labels(back, batch), back)

  expect_refusal(write_label_sheets(campaign, dir), "ann.csv, bob.csv")
  expect_false(anyNA(read_label_sheets(dir)$label))
  expect_named(
    read.csv(write_label_sheets(campaign, dir, overwrite = TRUE)[1]), c("request", "key", "label")
  )
  expect_caution(write_label_sheets(back, dir), "no open requests")
  expect_refusal(write_label_sheets(campaign, dir, "essay"), "pool lacks")
  expect_refusal(write_label_sheets(campaign, dir, 1), "names of")
  expect_refusal(write_label_sheets(campaign, files[1]), "could not be written")
})

test_that("text stays text, and names stay inside the folder", {
  text <- c("=1+1", "+a", "-b", "@c", " =d", "caf\u00e9, \"x\"\nrequest,label")
  pool <- data.frame(u = -(1:6), `=t` = factor(text), label = 1, check.names = FALSE)
  oracles <- c("../a", "B", "b")
  campaign <- request_labels(label_campaign(~1, pool, oracles, labels_per_item = 3))
  files <- write_label_sheets(campaign, tempfile(), c("u", "=t"))
  expect_equal(basename(files), c("___a.csv", "B.csv", "b.3.csv"))
  sheet <- read.csv(files[1], encoding = "UTF-8", check.names = FALSE)
  expect_equal(sheet[["'=t"]][1:5], paste0("'", text[1:5]))
  expect_equal(sheet$u, -(1:6))
  expect_equal(read_label_sheets(files[1])$line, 2:7)
  expect_refusal(write_label_sheets(campaign, tempfile(), "label"), "for itself")
})

test_that("no separator makes a formula of a user's text", {
  text <- c("a;=1+1;", "a\t=1", "a|+1", "a\n@b", "a; \"=1\"", "a,=1", "-5", "well; - so")
  campaign <- id_job(text)
  lines <- readLines(write_label_sheets(campaign, tempfile()))
  for (sep in c(";", "\t", "|")) {
    cells <- unlist(strsplit(lines, sep, fixed = TRUE))
    expect_false(any(grepl("^[ \"]*[-=+@]", cells)))
  }
  sheet <- read.csv(text = lines)
  expect_equal(gsub("'", "", sheet$essay), text)
  sheet$label <- 1:8
  expect_equal(labels_now(record_labels(campaign, sheet)), 1:8)
})

test_that("numeric ids keep every digit", {
  ids <- c(1234567890123450 + 1:21, 1e5, 0.1 + 0.2, 0.3)
  sheet <- read.csv(write_label_sheets(id_job(ids), tempfile()), colClasses = "character")
  expect_identical(as.numeric(sheet$essay), ids)
  expect_equal(sheet$essay[c(1, 22, 24)], c("1234567890123451", "100000", "0.3"))
})

test_that("file names suit every system", {
  oracles <- c("CON", "nul", "com1", "console", strrep("\u674e", 120), strrep("\u674e", 121))
  files <- write_label_sheets(id_job(1:6, oracles), tempfile())
  expect_equal(basename(files)[1:4], c("CON_.csv", "nul_.csv", "com1_.csv", "console.csv"))
  expect_true(all(nchar(basename(files), "bytes") <= 255))
  expect_equal(nrow(read_label_sheets(dirname(files[1]))), 6)
})

test_that("a failure leaves the folder as it was", {
  campaign <- id_job(1:6, c("ann", "bob", "cy"))
  dir <- tempfile()
  dir.create(file.path(dir, "cy.csv"), recursive = TRUE)
  writeLines("filled in", file.path(dir, "ann.csv"))
  expect_refusal(write_label_sheets(campaign, dir, overwrite = TRUE), "no sheet was.*cy.csv")
  expect_equal(list.files(dir, all.files = TRUE, no.. = TRUE), c("ann.csv", "cy.csv"))
  expect_equal(readLines(file.path(dir, "ann.csv")), "filled in")
})

test_that("sheets that are cut short are not reported as written", {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("writexl", "2.0.0")
  dir <- tempfile()
  script <- sheet_file(c(
    "library(labelwise)",
    "pool <- data.frame(u = 1:9000)",
    "job <- label_campaign(~1, pool, c('a', 'b'), labels_per_item = 1, capacity = c(a = 2))",
    "for (format in c('csv', 'xlsx')) tryCatch(",
    sprintf("write_label_sheets(request_labels(job), '%s', format = format),", dir),
    "labelwise_error = function(e) writeLines(conditionMessage(e)))"
  ))
  rscript <- shQuote(file.path(R.home("bin"), "Rscript"))
  said <- system(paste("trap '' XFSZ; ulimit -f 64;", rscript, script, "2>&1"), intern = TRUE)
  expect_length(grep("no sheet was written. For \"b[.](csv|xlsx)\"", said), 2)
  expect_length(list.files(dir, all.files = TRUE, no.. = TRUE), 0)
})

test_that("text and names are the same outside a UTF-8 locale", {
  skip_on_os("windows")
  before <- Sys.getlocale("LC_CTYPE")
  on.exit(Sys.setlocale("LC_CTYPE", before))
  Sys.setlocale("LC_CTYPE", "C")
  typed <- function(text) rawToChar(charToRaw(text))
  campaign <- id_job(c(typed("caf\u00e9"), "\u674e"), "Zo\u00eb")
  campaign <- update(campaign, oracles = typed("Zo\u00eb"), capacity = 5)
  expect_equal(nrow(summary(campaign)$oracles), 1)
  lines <- readLines(write_label_sheets(campaign, tempfile()), encoding = "UTF-8")
  expect_equal(sub("^[^,]*", "", lines[2:3]), c(",caf\u00e9,", ",\u674e,"))
  sheet <- read_label_sheets(sheet_file(paste0(lines, c("", 1:2))))
  expect_equal(labels_now(record_labels(campaign, sheet)), 1:2)
  batch <- data.frame(essay = "caf\u00e9", oracle = typed("Zo\u00eb"), label = 3)
  expect_equal(labels_now(record_labels(campaign, batch)), 3)
  expect_equal(nrow(summary(update(campaign, labels = batch))$oracles), 1)
  expect_equal(nrow(open_requests(cancel_requests(campaign, oracles = batch$oracle))), 0)
})
