# Three judges that share an error, and overrate the second of two systems.
judged <- function(n = 600, known = 80) {
  data <- data.frame(system = gl(2, n / 2))
  data$len <- rnorm(n, data$system == 2)
  data$actual <- rnorm(n, 3 - 0.2 * (data$system == 2), 0.8)
  shared <- 1 + data$actual + rnorm(n, sd = 0.3)
  data$a <- rnorm(n, shared + data$len / 2, 0.3)
  data$b <- rnorm(n, shared, 0.3)
  data$c <- rnorm(n, shared, 0.5)
  data$gold <- replace(data$actual, -sample(n, known), NA)
  data
}

fit_judges <- function(data, ...) oracle_fit(cbind(a, b, c) ~ system, data, truth = "gold", ...)

test_that("known values are kept, calibrate the rest, and give intervals that cover", {
  set.seed(1)
  data <- judged(1000, 100)
  expect_silent(fit <- fit_judges(data))
  found <- consensus_labels(fit)
  known <- !is.na(data$gold)
  expect_identical(found$estimate[known], data$gold[known])
  expect_identical(found$low[known], data$gold[known])
  expect_true(all(found$se[known] == 0))
  expect_lt(sqrt(mean((found$estimate - data$actual)[!known]^2)), 0.38)
  covered <- found$low < data$actual & data$actual < found$high
  expect_equal(mean(covered[!known]), 0.955, tolerance = 0.04)
  quality <- oracle_quality(fit)[2:3, ]
  expect_equal(quality$bias + 3 * quality$slope, c(4, 4), tolerance = 0.03)
  expect_output(print(summary(fit)), "as precise as about [0-9]+ known values")
  expect_equal(unname(residuals(fit) + predict(fit)), found$estimate)
  expect_plot(plot(fit))
  expect_equal(dim(simulate(fit)[[1]]), c(1000, 3))
})

test_that("coefficients cover the truth's, and are tighter than lm() on the known items", {
  set.seed(2)
  found <- replicate(60, {
    data <- judged()
    limits <- confint(fit_judges(data, robust = FALSE, groups = list()))[2, ]
    c(prod(limits + 0.2) < 0, diff(limits) / diff(confint(lm(gold ~ system, data))[2, ]))
  })
  expect_gt(mean(found[1, ]), 0.9)
  expect_lt(mean(found[2, ]), 0.7)
})

test_that("with every truth known it is lm()", {
  set.seed(3)
  data <- judged(200, 200)
  fit <- oracle_fit(cbind(a, b, c) ~ system + offset(len), data, truth = "gold")
  peer <- lm(gold ~ system + offset(len), data)
  expect_equal(coef(fit), coef(peer))
  expect_equal(sqrt(diag(vcov(fit))), sqrt(diag(vcov(peer))), tolerance = 0.1)
})

test_that("unequal chances draw a warning, and their weights remove the bias", {
  set.seed(4)
  intercepts <- rowMeans(replicate(5, {
    data <- judged(4000)
    data$chance <- ifelse(data$actual > 3.2, 0.3, 0.03)
    data$gold <- ifelse(runif(4000) < data$chance, data$actual, NA)
    expect_caution(plain <- fit_judges(data), "not a random draw.*higher")
    expect_silent(weighted <- fit_judges(data, truth_weights = 1 / data$chance))
    c(plain = coef(plain)[[1]], weighted = coef(weighted)[[1]])
  }))
  expect_gt(intercepts[["plain"]], 3.1)
  expect_equal(intercepts[["weighted"]], 3, tolerance = 0.025)
})

test_that("wide, long and matrix forms agree, and units do not matter", {
  set.seed(5)
  data <- judged(200, 40)
  fit <- fit_judges(data)
  long <- data.frame(
    id = 1:200, system = data$system, judge = rep(c("a", "b", "c"), each = 200),
    score = 5 + 100 * unlist(data[c("a", "b", "c")]), gold = 5 + 100 * c(data$gold, rep(NA, 400))
  )
  other <- oracle_fit(score ~ ., long[600:1, ], item = "id", oracle = "judge", truth = "gold")
  expect_equal(coef(other), 100 * coef(fit) + c(5, 0), tolerance = 1e-3)
  plain <- oracle_fit(cbind(system2 = data$system == 2), data[c("a", "b", "c")], truth = data$gold)
  expect_equal(coef(plain), coef(fit))
  long$gold[200 + which(!is.na(data$gold))[1]] <- 0
  expect_refusal(update(other, data = long), "`truth` has two values for item")
})

test_that("few, absent and bad known values are named", {
  set.seed(6)
  data <- judged(200, 10)
  expect_caution(found <- consensus_labels(fit_judges(data)), "too few for 95% intervals")
  expect_identical(is.na(found$low), is.na(data$gold))
  expect_false(anyNA(consensus_labels(fit_judges(data), 0.8)$low))
  two <- fit_judges(judged(200, 2))
  expect_caution(vcov(two), "too few")
  expect_output(print(two), "Too few")
  data$gold <- replace(data$actual, -(1:30), NA)
  expect_match(capture_warnings(fit <- fit_judges(data)), "say nothing on `system2`", all = FALSE)
  expect_true(is.na(coef(fit)[[2]]) && anyNA(fitted(fit)))
  data[1, c("a", "b", "c")] <- NA
  expect_identical(consensus_labels(quietly(fit_judges(data)))$estimate[1], data$gold[1])
  expect_caution(fit_judges(transform(data, gold = NA)), "no known value")
  expect_refusal(fit_judges(transform(data, gold = "x")), "`truth` must be numbers")
  expect_refusal(fit_judges(data, truth_weights = rep(0, 200)), "`truth_weights` must be")
  expect_refusal(oracle_fit(a ~ 1, data, truth_weights = "len"), "needs `truth`")
  expect_refusal(oracle_fit(a ~ 1, data, truth = "human"), "not a column")
})

test_that("a bias formula finds the judge who favours long answers", {
  set.seed(7)
  covered <- ratios <- NULL
  for (run in 1:10) {
    data <- judged(2000, 300)
    effects <- fit_judges(data, bias = ~len)$bias_effects
    covered <- c(covered, effects$low < c(0.5, 0, 0) & c(0.5, 0, 0) < effects$high)
    alone <- oracle_lm(cbind(a, b, c) ~ system, data, bias = ~len)
    peer <- coef(summary(lm(a - (a + b + c) / 3 ~ len, data)))
    ratios <- cbind(ratios, unlist(alone$bias_effects[1, c("estimate", "se")]) / peer[2, 1:2])
  }
  expect_gte(mean(covered), 0.8)
  expect_equal(mean(ratios["estimate", ]), 1, tolerance = 0.01)
  expect_equal(mean(ratios["se", ]), 1, tolerance = 0.05)
  expect_output(print(summary(alone)), "Effects on each oracle's bias")
  expect_refusal(fit_judges(data, bias = a ~ len), "`bias` must be a one-sided formula")
})

test_that("emmeans gives the means and contrasts of every linear fit", {
  skip_if_not_installed("emmeans")
  set.seed(8)
  data <- judged(200, 60)
  for (fit in list(
    fit_judges(data), robust_lm(a ~ system, data), oracle_lm(cbind(b, c) ~ system, data),
    active_lm(~system, data, function(rows) data$a[rows], 30, progress = FALSE)
  )) {
    means <- emmeans::emmeans(fit, ~system)
    ours <- predict(fit, data.frame(system = gl(2, 1)), se.fit = TRUE)
    expect_equal(as.list(summary(means)[2:3]), ours[1:2], ignore_attr = TRUE)
    expect_equal(summary(pairs(means))$p.value, coef(summary(fit))[2, 4])
  }
  curved <- emmeans::emmeans(oracle_lm(a ~ system + poly(len, 2), data), ~system)
  expect_equal(
    summary(curved), summary(emmeans::emmeans(lm(a ~ system + poly(len, 2), data), ~system)),
    tolerance = 1e-4, ignore_attr = TRUE
  )
})

test_that("a campaign buys no second opinion on a known row", {
  set.seed(8)
  pool <- essay_pool(300)
  pool$gold <- replace(pool$truth, -(1:40 * 7), NA)
  campaign <- label_campaign(~ u + v, pool, c("ann", "bob"), truth = "gold", checks = 5)
  campaign <- request_labels(campaign, 60)
  batch <- answers(campaign, c(ann = 0.2, bob = 0.2))
  batch$label[match(TRUE, !is.na(pool$gold[batch$row]))] <- 500
  campaign <- request_labels(record_labels(campaign, batch), 20)
  expect_true(all(is.na(pool$gold[open_requests(campaign)$row])))
})

test_that("a campaign slips in known rows, and grades an oracle by them", {
  set.seed(9)
  biases <- sds <- levels <- NULL
  for (run in 1:5) {
    pool <- essay_pool(300)
    pool$gold <- replace(pool$truth, -(1:40 * 7), NA)
    campaign <- label_campaign(~ u + v, pool, c("ann", "bob"), truth = "gold", checks = 15)
    for (round in 1:2) {
      campaign <- request_labels(campaign, 50)
      batch <- answers(campaign, c(ann = 0.2, bob = 1))
      campaign <- record_labels(campaign, transform(batch, label = label + 2))
    }
    log <- as.data.frame(campaign)
    expect_equal(c(table(log$oracle[!is.na(pool$gold[log$row])])), c(ann = 15, bob = 15))
    graded <- summary(campaign)$oracles
    biases <- cbind(biases, graded$bias)
    sds <- cbind(sds, graded$sd)
    levels[run] <- coef(oracle_fit(campaign))[[1]]
  }
  expect_equal(rowMeans(biases), c(2, 2), tolerance = 0.1)
  expect_equal(rowMeans(sds), c(0.2, 1), tolerance = 0.3)
  expect_equal(mean(levels), 5, tolerance = 0.03)
  expect_caution(
    job <- request_labels(label_campaign(~1, pool, "ann", labels_per_item = 1, truth = pool$gold)),
    "cannot calibrate"
  )
  expect_setequal(open_requests(job)$row, which(is.na(pool$gold)))
  expect_refusal(label_campaign(~u, pool, checks = 3), "`checks` needs `truth`")
})

test_that("one known item on which the whole panel is far off bends no other item", {
  set.seed(41)
  value <- rnorm(400)
  y <- value + rnorm(400, sd = 0.2) + matrix(rnorm(1200, sd = 0.1), 400)
  y[1, ] <- y[1, ] + 12
  found <- consensus_labels(quietly(oracle_fit(y ~ 1, truth = replace(value, -(1:60), NA))))
  expect_lt(sd((found$estimate - value)[-(1:60)]), 0.24)
  expect_lt(median(found$high - found$low), 1.2)
})

test_that("the printed reliability counts the error that the oracles share", {
  set.seed(42)
  value <- rnorm(400)
  y <- value + rnorm(400) + matrix(rnorm(1200, sd = 0.1), 400)
  fit <- oracle_fit(y ~ 1, truth = replace(value, -(1:200), NA))
  expect_output(print(fit), "reliability of 0[.][45]")
})

test_that("a curve is in the known values' units, and is not flattened by poor labels", {
  skip_on_cran()
  set.seed(31)
  labelled <- list(
    \(reading) 100 + 10 * reading, \(reading) reading - 50, \(reading) reading > 0
  )
  for (label in labelled) {
    found <- replicate(8, {
      d <- data.frame(x = rnorm(200))
      truth <- d$x + rnorm(200, sd = 0.6)
      d$y <- label(truth + rnorm(200, sd = 1.5) + matrix(rnorm(400, sd = 0.4), 200))
      mean <- if (is.logical(d$y)) pnorm(d$x / 0.6) else d$x
      d$known <- replace(if (is.logical(d$y)) truth > 0 else truth, -(1:100), NA)
      fit <- quietly(oracle_fit(y ~ x, d, truth = "known", learner = "gp"))
      band <- predict(fit, d, interval = "confidence")
      c(coef(lm(band[, 1] ~ mean))[[2]], mean(band[, 2] < mean & mean < band[, 3]))
    })
    expect_equal(mean(found[1, ]), 1, tolerance = 0.15)
    expect_gt(mean(found[2, ]), 0.7)
  }
})
