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
