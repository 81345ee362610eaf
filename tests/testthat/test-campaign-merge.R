answer <- function(campaign, label, ...) {
  record_labels(campaign, data.frame(row = seq_along(label), label = label), ...)
}

test_that("merged answers close their requests, and are not recorded twice", {
  ours <- id_job(1:4)
  sheet <- transform(open_requests(ours), label = 5:8)
  theirs <- record_labels(ours, sheet[1:3, ])
  merged <- update(ours, labels = as.data.frame(theirs))
  expect_identical(merged, theirs)
  expect_equal(as.data.frame(record_labels(merged, sheet))$label, 5:8)
  late <- update(cancel_requests(ours), labels = sheet[c("essay", "label")])
  expect_equal(as.data.frame(record_labels(late, sheet))$cost, rep(0, 4))
})

test_that("a log brings its corrections and withdrawals, and an older log undoes nothing", {
  ours <- answer(id_job(1:3), 5:7)
  theirs <- withdraw_labels(answer(ours, 9, replace = TRUE), as.data.frame(ours)[2, ])
  log <- as.data.frame(theirs)
  merged <- update(ours, labels = log)
  expect_identical(merged, theirs)
  expect_equal(labels_now(merged), c(9, 7))
  expect_identical(update(theirs, labels = as.data.frame(ours)), theirs)
  expect_identical(update(theirs, labels = log), theirs)
  expect_identical(record_labels(theirs, log), theirs)
  expect_equal(labels_now(update(id_job(1:3), labels = log)), c(9, 7))

  back <- answer(theirs, 5, replace = TRUE)
  expect_identical(update(back, labels = log), back)
  expect_equal(labels_now(update(theirs, labels = as.data.frame(back))), c(5, 7))
  expect_refusal(update(answer(ours, 1, replace = TRUE), labels = log), "9 in row 4.*label 1 here")
})

test_that("a withdrawn label leaves the fit, stays paid for, and its row is asked again", {
  campaign <- id_job(1:4, c("ann", "bob"))
  batch <- transform(open_requests(campaign), label = c(5, 6, 70, 8))
  campaign <- record_labels(campaign, batch)
  emptied <- transform(batch[3, ], label = NA)
  expect_caution(record_labels(campaign, emptied, replace = TRUE), "withdraw_labels")
  after <- withdraw_labels(campaign, batch$request[3])
  expect_equal(as.data.frame(after)$current, c(TRUE, TRUE, FALSE, TRUE))
  expect_equal(label_errors(oracle_fit(after))$label, c(5, 6, 8))
  expect_equal(summary(after)[c("spent", "reserved")], list(spent = 4, reserved = 0))
  again <- open_requests(request_labels(after))
  expect_equal(again$row, 3)
  expect_false(again$oracle == batch$oracle[3])

  expect_caution(expect_identical(record_labels(after, batch), after), "1 label that you withdrew")
  expect_equal(labels_now(record_labels(after, batch, replace = TRUE)), batch$label)
  mended <- record_labels(after, transform(batch[3, ], label = 7))
  expect_equal(labels_now(mended), 5:8)
  expect_equal(summary(mended)$spent, 4)
  expect_refusal(withdraw_labels(request_labels(after), again), "no label")
  expect_refusal(cancel_requests(after, batch[3, ]), "have their label")
  expect_refusal(withdraw_labels(after), "`requests` is missing")
})

test_that("one capacity also holds for oracles who join later", {
  campaign <- label_campaign(~1, data.frame(u = 1:20), "ann", capacity = 3)
  campaign <- request_labels(update(campaign, oracles = c("ann", "bob")), 20)
  expect_equal(c(table(open_requests(campaign)$oracle)), c(ann = 3, bob = 3))
})
