test_that("a campaign holds nothing of the caller's", {
  set.seed(1)
  make <- function(degree) {
    ballast <- runif(1e6)
    label_campaign(~ poly(u, degree) + v, essay_pool(), c(ann = 2, bob = 1))
  }
  campaign <- run_campaign(make(2), rounds = 2)
  expect_lt(length(serialize(campaign, NULL)), 1e5)
  fit <- oracle_fit(campaign)
  expect_equal(predict(fit, campaign$pool[names(fitted(fit)), ]), fitted(fit))
  w <- rnorm(200)
  expect_refusal(label_campaign(~ u + w, essay_pool()), "`w`.*column of the pool")
  expect_refusal(open_requests(replace(campaign, "format", 99L)), "later release")
})

test_that("it continues identically in a new process", {
  skip_on_cran()
  set.seed(2)
  campaign <- run_campaign(small_campaign(), rounds = 2)
  file <- normalizePath(tempfile(), "/", mustWork = FALSE)
  saveRDS(campaign, file)
  script <- sheet_file(
    sprintf("saveRDS(labelwise::request_labels(readRDS('%s')), '%s')", file, file)
  )
  system2(file.path(R.home("bin"), "Rscript"), shQuote(script))
  expect_identical(open_requests(readRDS(file)), open_requests(request_labels(campaign)))
})

# The fixtures were saved by format 1, and are never remade.
test_that("a stored campaign, sheet and fit of format 1 open whole", {
  campaign <- readRDS(test_path("fixtures", "campaign-1.rds"))
  stored <- readRDS(test_path("fixtures", "results-1.rds"))
  expect_equal(as.data.frame(campaign), stored$log)
  expect_equal(open_requests(campaign), stored$open)
  expect_equal(predict(stored$fit, campaign$pool, interval = "confidence"), stored$predicted)
  expect_equal(
    oracle_quality(stored$fit)$n,
    c(table(stored$log$oracle[stored$log$current])), ignore_attr = TRUE
  )
  expect_equal(
    lapply(stored$others, predict, campaign$pool, se.fit = TRUE), stored$others_predicted,
    tolerance = 1e-5
  )
  for (fit in c(list(stored$fit), stored$others)) expect_output(print(summary(fit)), "Call")
  campaign <- record_labels(campaign, read_label_sheets(test_path("fixtures", "sheet-1.csv")))
  expect_equal(utils::tail(as.data.frame(campaign)$label, 2), c(4.5, 6))
  expect_equal(coef(oracle_fit(campaign)), coef(stored$fit), tolerance = 0.2)
  expect_gt(nrow(open_requests(request_labels(campaign, 5))), 4)
})

test_that("sheets of format 1 with rounded ids and a late oracle are recorded", {
  stored <- readRDS(test_path("fixtures", "joined-1.rds"))
  sheets <- read_label_sheets(test_path("fixtures", "joined-1"))
  expect_setequal(open_requests(stored)$request, sheets$request)
  expect_equal(labels_now(record_labels(stored, sheets)), rep(1:3, each = 2))
  joined <- update(cancel_requests(stored), oracles = "dee")
  expect_caution(request_labels(joined), "lacks 3 labels")

  rerun <- label_campaign(~1, stored$pool, "ann", labels_per_item = 1, id = "essay", capacity = 3)
  with_cy <- request_labels(update(rerun, oracles = c("ann", "cy")))
  expect_equal(labels_now(record_labels(with_cy, sheets)), rep(1:3, each = 2))
  with_dee <- request_labels(update(rerun, oracles = c("ann", "dee")))
  expect_refusal(record_labels(with_dee, sheets), "cy.csv.*this copy")
})

test_that("a stored marking job of format 3 opens whole, and goes on", {
  stored <- readRDS(test_path("fixtures", "campaign-3.rds"))
  expect_equal(as.data.frame(stored$campaign), stored$log)
  expect_equal(open_requests(stored$campaign), stored$open)
  done <- record_labels(stored$campaign, transform(stored$open, label = "B"))
  expect_equal(consensus_labels(oracle_fit(done))$n, rep(2L, 20))
})
