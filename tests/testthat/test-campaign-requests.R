test_that("nothing is asked twice, past the budget or past a capacity", {
  set.seed(1)
  for (trial in 1:6) {
    cost <- c(ann = sample(c(0.1, 3), 1), bob = 0.7)
    campaign <- label_campaign(~ u + v, essay_pool(40), cost, budget = 30, capacity = c(bob = 25))
    for (round in 1:6) {
      campaign <- suppressWarnings(request_labels(campaign, sample(15, 1)))
      batch <- answers(campaign)
      campaign <- record_labels(campaign, batch[runif(nrow(batch)) < 0.6, ])
      open <- open_requests(campaign)
      campaign <- cancel_requests(campaign, open[runif(nrow(open)) < 0.3, ])
    }
    live <- rbind(as.data.frame(campaign)[c("row", "oracle")], open_requests(campaign)[-1])
    expect_equal(anyDuplicated(live), 0)
    expect_lte(sum(cost[live$oracle]), 30 + 1e-9)
    expect_lte(sum(live$oracle == "bob"), 25)
  }
})

test_that("spending finds the oracle of the best value, dear or cheap", {
  set.seed(2)
  share <- function(sd) {
    campaign <- label_campaign(~ u + v, essay_pool(500), c(ann = 5, bob = 1), budget = 400)
    log <- as.data.frame(run_campaign(campaign, sd))
    expect_gte(sum(duplicated(log$row)), 8)
    sum(log$cost[log$oracle == "ann"]) / 400
  }
  expect_gt(share(c(ann = 0.1, bob = 4)), 0.75)
  # The dear oracle is the trusted one, and no number of cheap labels can stand in for it. The cheap
  # one still gives over two labels in three.
  dear <- share(c(ann = 0.5, bob = 0.3))
  expect_gt((1 - dear) / (1 - dear + dear / 5), 2 / 3)
})

test_that("requests use no random numbers, and ignore the order of answers", {
  set.seed(3)
  campaign <- small_campaign(n = 30)
  batch <- answers(campaign)
  seed <- .Random.seed
  at_once <- request_labels(record_labels(campaign, batch))
  expect_identical(.Random.seed, seed)
  in_parts <- request_labels(record_labels(record_labels(campaign, batch[30:11, ]), batch[1:15, ]))
  expect_identical(open_requests(in_parts), open_requests(at_once))
})

test_that("a doubtful label gets a second opinion", {
  set.seed(4)
  campaign <- small_campaign(n = 50)
  batch <- answers(campaign, c(ann = 0, bob = 0))
  batch$label <- batch$label + runif(nrow(batch), -1, 1)
  wrong <- max(which(!batch$row %in% batch$row[duplicated(batch$row)]))
  batch$label[wrong] <- 77
  campaign <- record_labels(campaign, batch)
  second <- open_requests(request_labels(campaign, 5))
  expect_equal(
    second$oracle[second$row == batch$row[wrong]], setdiff(c("ann", "bob"), batch$oracle[wrong])
  )
  expect_equal(summary(campaign)$doubtful$key, batch$key[wrong])
})

test_that("cancelling frees the budget, and the same request comes back last", {
  set.seed(5)
  campaign <- request_labels(label_campaign(~u, essay_pool(12), budget = 10), 10)
  first <- open_requests(campaign)
  again <- open_requests(request_labels(cancel_requests(campaign, first$request[1:4]), 10))
  expect_equal(nrow(again), 10)
  expect_setequal(again$row[7:8], setdiff(1:12, first$row))
  expect_equal(nrow(open_requests(cancel_requests(campaign))), 0)

  campaign <- small_campaign()
  expect_setequal(open_requests(cancel_requests(campaign, oracles = "ann"))$oracle, "bob")
  expect_setequal(
    open_requests(request_labels(cancel_requests(campaign), oracles = "ann"))$oracle, "ann"
  )
  batch <- answers(campaign)
  expect_refusal(cancel_requests(record_labels(campaign, batch), batch), "have their label")
  expect_refusal(cancel_requests(campaign, batch[-1]), "request ids")
  expect_refusal(cancel_requests(campaign, 3), "not a request id")
})

test_that("a small pool is used up by every oracle, strays included", {
  set.seed(6)
  pool <- essay_pool(40)
  pool$u[3] <- 500
  expect_caution(campaign <- label_campaign(~u, pool, c("ann", "bob")), "row 3")
  campaign <- run_campaign(campaign)
  expect_equal(c(table(as.data.frame(campaign)$row)), rep(2, 40), ignore_attr = TRUE)
  expect_caution(request_labels(campaign), "rows left")
})

test_that("a noisy crowd's many labels do not set the level of a campaign's regression", {
  set.seed(7)
  campaigns <- replicate(20, simplify = FALSE, {
    pool <- data.frame(x = rnorm(120))
    truth <- 3 * pool$x + rnorm(120, sd = 0.3)
    labels <- data.frame(row = c(1:40, 31:90), oracle = rep(c("expert", "crowd"), c(40, 60)))
    labels$label <- truth[labels$row] + c(rnorm(40, 0, 0.2), rnorm(60, 2, 5))
    label_campaign(~x, pool, c(expert = 10, crowd = 1), labels = labels)
  })
  # By its cost, the crowd's bias of 2 counts for one part in eleven.
  misses <- vapply(campaigns, function(one) max(abs(coef(oracle_fit(one)) - c(2 / 11, 3))), 0)
  expect_lt(median(misses), 0.2)
  campaign <- campaigns[[1]]
  expect_equal(coef(quietly(oracle_fit(campaign))), coef(oracle_fit(campaign)))
})
