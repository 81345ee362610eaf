test_that("the summary accounts for the money, and its forecast comes true", {
  set.seed(1)
  campaign <- label_campaign(~ u + v, essay_pool(3000), c(ann = 2, bob = 1), budget = 600)
  early <- run_campaign(campaign, n = 25, rounds = 5)
  before <- summary(request_labels(early, 4))
  expect_equal(before$spent, sum(as.data.frame(early)$cost))
  expect_equal(sum(before$oracles$open), 4)
  # Each oracle is bought until its value has fallen to about the other's.
  expect_equal(max(before$oracles$value), 1)
  expect_gt(before$oracles$spent[1], before$oracles$spent[2])
  new <- predict(oracle_fit(early), early$pool, se.fit = TRUE)
  expect_equal(before$expected_error / sqrt(mean(new$se.fit^2)), 1, tolerance = 0.02)
  reached <- replicate(9, {
    begun <- run_campaign(campaign, n = 25, rounds = 5)
    forecast <- with(summary(begun)$forecast, expected_error[spent == 600])
    summary(run_campaign(begun, n = 100))$expected_error / forecast
  })
  expect_equal(median(reached), 1, tolerance = 0.2)
  expect_output(print(before), "Forecast")
  expect_plot(plot(early))
})

test_that("a campaign without labels prints, and a biased oracle shows", {
  set.seed(2)
  expect_output(print(small_campaign(name = "pilot")), "pilot.*12 open requests.*too few")
  expect_refusal(plot(small_campaign()), "too few")
  campaign <- label_campaign(~1, essay_pool(), c("ann", "bob"), labels_per_item = 2)
  campaign <- request_labels(campaign)
  batch <- transform(
    answers(campaign, c(ann = 0.3, bob = 0.3)), label = label + 2 * (oracle == "bob")
  )
  batch$label[1] <- 99
  found <- summary(record_labels(campaign, batch))
  expect_equal(diff(found$oracles$bias), 2, tolerance = 0.05)
  expect_output(print(found), "Doubtful labels")
})

test_that("many oracles are printed briefly, and plotted by rank", {
  set.seed(7)
  sd <- setNames(runif(40, 0.3, 2), sprintf("o%02d", 1:40))
  campaign <- small_campaign(names(sd), n = 300)
  campaign <- record_labels(campaign, answers(campaign, sd))
  expect_output(print(campaign), "and 20 more")
  expect_plot(plot(campaign))
})

test_that("the value that is printed is the one that is spent by, and the past stays as it was", {
  set.seed(3)
  campaign <- label_campaign(~ u + v, essay_pool(1000), c(ann = 10, bob = 1), budget = 900)
  early <- run_campaign(campaign, c(ann = 0.2, bob = 0.7), rounds = 3)
  late <- run_campaign(early, c(ann = 0.2, bob = 0.7), rounds = 4)
  found <- summary(late)
  expect_equal(found$oracles$value, oracle_beliefs(late, working_fit(late))$value)
  asked <- open_requests(request_labels(late, 20))$oracle
  spent <- c(10 * sum(asked == "ann"), sum(asked == "bob"))
  expect_identical(which.max(spent), which.max(found$oracles$value))
  expect_equal(found$history[1:3, ], summary(early)$history)
  real <- rmse(predict(oracle_fit(late), late$pool), late$pool$truth)
  expect_true(with(found$history[7, ], low < real && real < high))
  expect_gte(min(found$forecast$error), oracle_fit(late)$sigma * 0.7)
})

test_that("a marker's bias is that on a typical item, whatever its slope", {
  set.seed(4)
  job <- request_labels(label_campaign(~1, essay_pool(), c("ann", "bob"), labels_per_item = 2))
  batch <- answers(job, c(ann = 0.2, bob = 0.2))
  batch$label <- batch$label + (batch$oracle == "bob") * (batch$label - 4)
  found <- summary(record_labels(job, batch))$oracles
  expect_equal(diff(found$bias), mean(job$pool$truth) - 4, tolerance = 0.1)
  expect_equal(found$slope[2] / found$slope[1], 2, tolerance = 0.15)
})

test_that("a campaign with a curve has an error and a forecast on more columns than labels", {
  skip_on_cran()
  set.seed(5)
  runs <- replicate(12, {
    x <- matrix(rnorm(600), 200) %*% matrix(rnorm(240), 3) + rnorm(16000, sd = 0.1)
    y <- sin(x[, 1]) + rnorm(200, sd = 0.3)
    campaign <- request_labels(label_campaign(x, budget = 70, learner = "gp"), 50)
    batch <- open_requests(campaign)
    campaign <- record_labels(campaign, transform(batch, label = y[row]))
    found <- summary(campaign)
    real <- rmse(predict(oracle_fit(campaign), x[-batch$row, ]), y[-batch$row])
    c(covered = with(found$history, low < real && real < high), least = min(found$forecast$error))
  })
  expect_gte(mean(runs["covered", ]), 0.75)
  expect_gt(mean(runs["least", ]), 0.25)
})
