essay_pool <- function(n = 200) {
  pool <- data.frame(key = sprintf("e%04d", seq_len(n)), u = rnorm(n), v = rnorm(n))
  pool$truth <- 5 + pool$u - pool$v / 2 + rnorm(n, sd = 0.3)
  pool
}

small_campaign <- function(oracles = c(ann = 2, bob = 1), n = 12, ...) {
  request_labels(label_campaign(~ u + v, essay_pool(), oracles, id = "key", ...), n)
}

answers <- function(campaign, sd = c(ann = 0.1, bob = 1)) {
  batch <- open_requests(campaign)
  batch$label <- rnorm(nrow(batch), campaign$pool$truth[batch$row], sd[batch$oracle])
  batch
}

# Runs rounds until nothing more can be requested.
run_campaign <- function(campaign, sd = c(ann = 0.1, bob = 1), n = 20, rounds = 100) {
  for (round in seq_len(rounds)) {
    campaign <- suppressWarnings(request_labels(campaign, n))
    if (nrow(open_requests(campaign)) == 0) break
    campaign <- record_labels(campaign, answers(campaign, sd))
  }
  campaign
}

sheet_file <- function(lines) {
  file <- tempfile(fileext = ".csv")
  writeLines(lines, file, useBytes = TRUE)
  file
}

# A marking job with one label for each of these ids, all requested.
id_job <- function(ids, oracles = "ann", ...) {
  pool <- data.frame(essay = ids, title = sprintf("On topic %d", seq_along(ids)))
  request_labels(label_campaign(~1, pool, oracles, labels_per_item = 1, id = "essay", ...))
}

# Writes the sheet, lets `edit` change it as text, and records it.
through_sheet <- function(campaign, edit, ...) {
  file <- write_label_sheets(campaign, tempfile(), ...)
  sheet <- read.csv(file, colClasses = "character", encoding = "UTF-8", check.names = FALSE)
  names(sheet)[1] <- "request"
  sheet$label <- seq_len(nrow(sheet))
  sheet <- edit(sheet)
  lines <- do.call(paste, c(sheet, sep = "\t"))
  writeLines(c(paste(names(sheet), collapse = "\t"), lines), file, useBytes = TRUE)
  record_labels(campaign, read_label_sheets(file))
}

labels_now <- function(campaign) {
  log <- as.data.frame(campaign)
  log$label[log$current][order(log$row[log$current])]
}
