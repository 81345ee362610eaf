covers <- function(low, high, truth) low <= truth & truth <= high

test_that("a pass rate of 97% is covered from ten known values for each system", {
  set.seed(1)
  covered <- replicate(12, {
    truth <- runif(300) < 0.97
    d <- data.frame(system = gl(3, 1, 300), known = replace(truth, -(1:30), NA))
    d$votes <- sapply(1:3, function(k) xor(truth, runif(300) > 0.6))
    means <- consensus_means(quietly(oracle_fit(votes ~ 1, d, truth = "known")), "system")
    covers(means$low, means$high, 0.97)
  })
  expect_gte(mean(covered), 0.9)
})

test_that("a small group with four times the others' sd keeps its own variance", {
  set.seed(2)
  group <- rep(1:5, c(6, 40, 40, 40, 40))
  reach <- function(sd) {
    found <- slice_means(list(guess = rnorm(166, sd = ifelse(group == 1, sd, 1))), group, NULL)
    limits <- compared_means(found, function(at) 0, 0.95)$limits[1, ]
    c(covers(limits$low, limits$high, 0), limits$high - limits$low)
  }
  expect_gte(mean(replicate(1500, reach(4))[1, ]), 0.9)
  # A group like the others still gains on its own t interval, whose mean width is 2.0.
  expect_lt(mean(replicate(300, reach(1))[2, ]), 1.95)
})

test_that("the share above a cut is right for a truth with two humps, and for a normal one", {
  skip_on_cran()
  set.seed(3)
  d <- data.frame(system = gl(10, 300))
  for (hump in 1:0) {
    sd <- 1 - 0.8 * hump
    share <- mean(pnorm(c(-1, 1) * hump, 0.5, sd))
    means <- do.call(rbind, replicate(if (hump) 4 else 30, simplify = FALSE, {
      truth <- hump * sample(c(-1, 1), 3000, TRUE) + rnorm(3000, sd = sd)
      d$scores <- truth + matrix(rnorm(9000, sd = 0.7), 3000)
      consensus_means(oracle_fit(scores ~ 1, d), "system", cut = 0.5)
    }))
    expect_gte(mean(covers(means$share_low, means$share_high, share)), 0.9)
    expect_lt(abs(mean(means$share) - share), 0.025)
  }
})

test_that("oracles that are blind to a group do not spoil its known values", {
  set.seed(4)
  errors <- replicate(20, {
    d <- data.frame(system = gl(3, 1, 450), truth = rnorm(450))
    d$scores <- ifelse(d$system == 1, rnorm(450), d$truth) + matrix(rnorm(900, sd = 0.3), 450)
    d$known <- replace(d$truth, -(1:75), NA)
    fit <- quietly(oracle_fit(scores ~ 0 + system, d, truth = "known"))
    alone <- tapply(d$known, d$system, mean, na.rm = TRUE)
    cbind(means = consensus_means(fit, "system")$estimate, coef = coef(fit), alone)
  })
  errors <- sqrt(apply(errors^2, 1:2, mean))
  expect_lt(max(errors[1, 1:2] / errors[1, 3]), 1.12)
  expect_lt(max(errors[-1, 1:2] / errors[-1, 3]), 0.75)
})

test_that("many groups get the ranks that all their comparisons would give, within a few", {
  set.seed(5)
  group <- rep(1:900, each = 8)
  found <- slice_means(list(guess = 4 * rnorm(900)[group] + rnorm(7200)), group, NULL)
  whole <- rank_range(found$mean, diag(found$var), found$df, 0.95, found$mean)
  dealt <- compared_means(found, function(at) 0, 0.95)$ranks
  expect_lt(mean(abs(dealt$rank_low - whole[[1]]) + abs(dealt$rank_high - whole[[2]])), 12)
})

test_that("`by` reads a fit's own data, for oracle_lm() and for campaigns too", {
  set.seed(6)
  d <- data.frame(system = gl(2, 1, 100))
  d$scores <- 2 * (d$system == 2) + matrix(rnorm(200), 100)
  fit <- oracle_lm(scores ~ 1, d)
  job <- request_labels(label_campaign(~1, d["system"], c("a", "b"), labels_per_item = 2))
  batch <- open_requests(job)
  batch$label <- d$scores[cbind(batch$row, match(batch$oracle, c("a", "b")))]
  means <- tapply(rowMeans(d$scores), d$system, mean)
  d <- d[order(d$system), ]
  for (fit in list(fit, oracle_fit(record_labels(job, batch)))) {
    expect_equal(consensus_means(fit, "system")$estimate, c(unname(means)), tolerance = 0.05)
  }
})
