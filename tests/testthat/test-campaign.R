test_that("one oracle and no costs is select_rows() and lm()", {
  set.seed(1)
  pool <- essay_pool()
  campaign <- request_labels(request_labels(label_campaign(~ u + v, pool), 8), 7)
  rows <- open_requests(campaign)$row
  expect_equal(rows, select_rows(~ u + v, pool, 15))
  campaign <- record_labels(campaign, data.frame(row = rows, label = pool$truth[rows]))
  expect_equal(
    coef(oracle_fit(campaign, robust = FALSE)), coef(lm(truth ~ u + v, pool[rows, ])),
    tolerance = 1e-6
  )
})

test_that("the fit is oracle_fit() on the log, with the pool's ids and rows", {
  set.seed(2)
  campaign <- run_campaign(small_campaign(budget = 120))
  log <- as.data.frame(campaign)
  expect_equal(sum(log$cost), 120)
  fit <- oracle_fit(campaign, reference = log$oracle[1])
  direct <- oracle_fit(
    label ~ u + v, merge(log, campaign$pool),
    item = "key", oracle = "oracle", reference = log$oracle[1]
  )
  expect_equal(coef(fit), coef(direct), tolerance = 1e-4)
  expect_setequal(consensus_labels(fit)$item, log$key)
  expect_equal(label_errors(fit)$row, log$row)
  expect_true(update(fit, robust = TRUE)$options$robust)
  expect_refusal(oracle_fit(small_campaign()), "no labels yet")
})

test_that("oracles join and leave, and the budget grows", {
  set.seed(3)
  campaign <- run_campaign(small_campaign(budget = 60))
  expect_caution(request_labels(campaign), "budget is used up")
  campaign <- update(campaign, budget = 100, oracles = c(ann = 2, cy = 1))
  expect_setequal(open_requests(request_labels(campaign, 12))$oracle, c("ann", "cy"))
  expect_equal(oracle_quality(oracle_fit(campaign))$n > 0, c(TRUE, TRUE, FALSE))
  expect_output(print(campaign), "bob .left.")
  expect_refusal(update(campaign, budget = 10), "below the 60")
  expect_refusal(update(campaign, range = c(0, 1)), "outside the range")
  expect_refusal(update(campaign, budgte = 10), "spelling")
})

test_that("held labels come in free, once, and are not asked for again", {
  set.seed(4)
  pool <- essay_pool(30)
  held <- data.frame(key = pool$key[1:10], oracle = c("ann", "old"), label = pool$truth[1:10])
  campaign <- label_campaign(~ u + v, pool, "ann", id = "key", labels = held)
  expect_identical(update(campaign, labels = held), campaign)
  expect_equal(as.data.frame(campaign)$cost, rep(0, 10))
  expect_setequal(open_requests(request_labels(campaign, 50))$row, setdiff(1:30, c(1, 3, 5, 7, 9)))
  expect_refusal(update(campaign, labels = transform(held, key = "x")), "not in the pool")
  expect_refusal(update(campaign, labels = held[-2]), "`oracle` column")
  expect_refusal(update(campaign, labels = held[-1]), "`row` column")
})

test_that("a dot leaves out the id, and matrices and components work", {
  set.seed(5)
  pool <- essay_pool()[1:3]
  expect_equal(colnames(label_campaign(~., pool, id = "key")$design$x), c("(Intercept)", "u", "v"))
  expect_equal(colnames(label_campaign(pool, id = "key")$design$x), c("(Intercept)", "u", "v"))
  expect_refusal(label_campaign(~., pool), "200 different values of `key`")
  x <- matrix(rnorm(8000), 100)
  expect_refusal(label_campaign(x, budget = 30), "components")
  campaign <- request_labels(label_campaign(x, budget = 30, components = 3), 30)
  campaign <- record_labels(campaign, transform(open_requests(campaign), label = rnorm(30)))
  expect_length(predict(oracle_fit(campaign), x), 100)
})

test_that("bad settings are refused by name", {
  set.seed(6)
  pool <- essay_pool()
  make <- function(...) label_campaign(~u, pool, ...)
  expect_refusal(make(c(1, 2)), "own name")
  expect_refusal(make(c(a = 0)), "above 0")
  expect_refusal(make(paste0("o", 1:2001)), "limit is 2,000")
  expect_refusal(make(id = "nokey"), "not a column")
  expect_refusal(label_campaign(~u, rbind(pool, pool), id = "key"), "row 201")
  expect_refusal(label_campaign(~u, cbind(pool, row = 1:200), id = "row"), "rename")
  expect_refusal(make(capacity = c(zed = 1)), "zed")
  expect_refusal(make(capacity = 1:2), "named by oracle")
  expect_refusal(make(range = c(10, 0)), "lowest")
  expect_refusal(make(labels_per_item = 2), "only 1 oracle")
  expect_refusal(make(name = 1), "one string")
  expect_refusal(open_requests(pool), "label_campaign")
})
