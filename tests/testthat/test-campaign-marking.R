markers <- sprintf("m%02d", 1:12)
marking_job <- function(n, oracles = markers, each = 2, ...) {
  label_campaign(~1, essay_pool(n), oracles, labels_per_item = each, id = "key", ...)
}

test_that("3,000 essays get two markers each, with equal loads and mixed pairs", {
  set.seed(1)
  for (batch in c(6000, 777)) {
    campaign <- marking_job(3000, capacity = 500)
    while (nrow(open_requests(campaign)) < 6000) campaign <- request_labels(campaign, batch)
    grid <- table(open_requests(campaign)[c("row", "oracle")])
    expect_true(all(grid <= 1) && all(rowSums(grid) == 2) && all(colSums(grid) == 500))
    pairs <- crossprod(grid)[upper.tri(diag(12))]
    expect_true(all(pairs > 38 & pairs < 53))
  }
  expect_caution(request_labels(campaign), "every row has its labels")
})

test_that("capacities that only just suffice are met exactly", {
  set.seed(2)
  for (trial in 1:20) {
    each <- sample(3, 1)
    capacity <- setNames(tabulate(replicate(50, sample(5, each, prob = 5:1)), 5), markers[1:5])
    campaign <- request_labels(marking_job(50, markers[1:5], each, capacity = capacity))
    expect_equal(c(table(factor(open_requests(campaign)$oracle, markers[1:5]))), capacity)
  }
})

test_that("a marker's cancelled share goes to the others", {
  set.seed(3)
  campaign <- request_labels(marking_job(120))
  campaign <- update(cancel_requests(campaign, oracles = "m01"), oracles = markers[-1])
  grid <- table(open_requests(request_labels(campaign))[c("row", "oracle")])
  expect_true(all(grid <= 1) && all(rowSums(grid) == 2))
  expect_lte(diff(range(colSums(grid))), 2)
})

test_that("a job that cannot be finished says why", {
  set.seed(4)
  expect_caution(request_labels(marking_job(100, capacity = 10)), "lacks 80 labels: no oracle")
  expect_caution(request_labels(marking_job(100, budget = 150)), "lacks 50 labels: the budget")
  cheap <- request_labels(marking_job(20, c(a = 9, b = 1, c = 1), budget = 40))
  expect_equal(c(table(open_requests(cheap)$oracle)), c(b = 20, c = 20))
  pool <- transform(essay_pool(9), u = replace(u, 4, NA))
  expect_caution(label_campaign(~u, pool, labels_per_item = 1), "no label: 4")
})
