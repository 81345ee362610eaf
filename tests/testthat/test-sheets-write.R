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
  sheet <- data.table::fread(files[1], encoding = "UTF-8", data.table = FALSE)
  expect_equal(sheet[["'=t"]][1:5], paste0("'", text[1:5]))
  expect_equal(sheet$u, -(1:6))
  expect_equal(read_label_sheets(files[1])$line, 2:7)
  expect_refusal(write_label_sheets(campaign, tempfile(), "label"), "for itself")
})
