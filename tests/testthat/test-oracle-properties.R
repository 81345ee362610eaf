covered <- function(fit, truth) with(consensus_labels(fit), mean(low < truth & truth < high))

# How far the other items' estimates move from one table to the next, in standard errors.
jump <- function(before, after, changed, ...) {
  found <- lapply(list(before, after), function(y) {
    consensus_labels(quietly(oracle_fit(y ~ 1, ...)))[setdiff(seq_len(nrow(before)), changed), ]
  })
  c(
    estimate = sqrt(mean(((found[[2]]$estimate - found[[1]]$estimate) / found[[1]]$se)^2)),
    se = abs(mean(log(found[[2]]$se / found[[1]]$se)))
  )
}

test_that("one more item moves the others little, at any size", {
  set.seed(1)
  truth <- rnorm(60)
  plain <- truth + matrix(rnorm(240, c(0, 0.5, 0, -0.3)[rep(1:4, each = 60)], 0.6), 60)
  copies <- cbind(plain[, -2], plain[, 1] + rnorm(60, sd = 0.15))
  for (y in list(plain, copies, pmin(pmax(round(plain + 3), 1), 5))) {
    jumps <- sapply(c(19, 24, 29, 30, 39, 49, 50), function(n) jump(y[1:n, ], y[1:(n + 1), ], 0))
    expect_lt(max(jumps["estimate", ]), 0.45)
    expect_lt(max(jumps["se", ]), 0.25)
  }
})

test_that("one more gross error, zero or label at an end moves the others little, at any share", {
  set.seed(2)
  truth <- rnorm(100, 5)
  y <- truth + matrix(rnorm(400, sd = 0.4), 100)
  logged <- exp(y)
  at <- sample(400)
  spoilt <- list(
    function(k) replace(y, at[seq_len(k)], 5 + 30 * qnorm((seq_len(k) * golden_ratio) %% 1)),
    function(k) replace(logged, order(logged)[seq_len(k)], 0),
    function(k) replace(y, order(-y)[seq_len(k)], max(y))
  )
  changed <- list(at, order(logged), order(-y))
  for (case in 1:3) {
    jumps <- sapply(c(0:4, 7:8, 19:21, 39:41), function(k) {
      jump(spoilt[[case]](k), spoilt[[case]](k + 1), (changed[[case]][1:(k + 1)] - 1) %% 100 + 1)
    })
    expect_lt(max(jumps), 0.3)
  }
})

test_that("equally noisy reviewers get equal weights, and intervals allow for their biases", {
  set.seed(3)
  found <- replicate(4, {
    data <- data.frame(paper = rep(1:300, each = 3), by = c(replicate(300, sample(90, 3))))
    truth <- rnorm(300)
    bias <- rnorm(90, sd = 0.8)[data$by]
    data$score <- rnorm(900, truth[data$paper] + bias, 0.7)
    fit <- oracle_fit(score ~ 1, data, item = "paper", oracle = "by")
    weight <- oracle_quality(fit)$weight
    c(covered(fit, truth + mean(bias)), max(weight) / min(weight))
  })
  expect_gt(mean(found[1, ]), 0.93)
  expect_lt(median(found[2, ]), 1.5)
})

test_that("an oracle on another scale is not taken as exact", {
  set.seed(1)
  truth <- rnorm(600, 60, 10)
  for (unit in c(1 / 20, 20)) {
    y <- cbind(a = truth + rnorm(600, 0, 3), b = unit * (truth + rnorm(600, 0, 3)))
    fit <- oracle_fit(y ~ 1, reference = "a")
    expect_equal(mean(consensus_labels(fit)$se), 3 / sqrt(2), tolerance = 0.25)
    expect_gt(covered(fit, truth), 0.9)
  }
})

test_that("labels that are nearly all at an end, or all alike, give a finite fit", {
  y <- matrix(5, 15, 3)
  y[13, 1:2] <- y[15, 2:3] <- 4
  set.seed(35)
  x <- rnorm(15)
  fit <- oracle_fit(y ~ x, range = c(1, 5))
  expect_lt(abs(coef(fit)[[2]]), 2)
  expect_equal(consensus_labels(fit)$estimate, rowMeans(y), tolerance = 0.03)
  set.seed(9)
  x <- rnorm(12)
  capped <- pmin(round(6 + x + matrix(rnorm(36, 0, 0.6), 12)), 5)
  alike <- cbind(rep(4, 8), 4, 4, c(rep(4, 7), 2))
  for (fit in list(
    oracle_fit(capped ~ x, range = c(1, 5)), oracle_fit(alike ~ 1),
    quietly(oracle_fit(0 * capped + 5 ~ x, range = c(1, 5)))
  )) {
    found <- consensus_labels(fit, cut = 4.5)
    expect_true(fit$converged && all(found$estimate >= min(fit$y, 3) - 0.1 & found$estimate <= 5))
  }
})

test_that("near copies keep their intervals honest from 30 items", {
  set.seed(4)
  for (n in c(30, 49)) {
    expect_gt(mean(replicate(40, {
      truth <- rnorm(n)
      y <- truth + matrix(rnorm(4 * n, 0, 0.6), n)
      y[, 2] <- y[, 1] + rnorm(n, 0, 0.15)
      covered(oracle_fit(y ~ 1), truth)
    })), 0.85)
  }
})

test_that("a code for no answer is flagged", {
  set.seed(1)
  found <- replicate(120, {
    y <- pmin(pmax(round(rnorm(60, 4, 1.2) + matrix(rnorm(180, 0, 0.6), 60)), 1), 7)
    y[sample(180, 18)] <- 9
    warned <- capture_warnings(labels <- label_errors(oracle_fit(y ~ 1)))
    all(labels$flagged[labels$label == 9]) || any(grepl("value 9 does not", warned))
  })
  expect_gt(mean(found), 0.8)
})

test_that("a constant or useless oracle leaves the consensus among the labels", {
  set.seed(5)
  truth <- rnorm(80, 3)
  y <- truth + matrix(rnorm(240, sd = 0.5), 80)
  for (odd in list(rep(3, 80), rep(1, 80), rep(999, 80), runif(80, -20, 20), rnorm(80, 3, 0.01))) {
    for (others in list(y, round(y))) {
      fit <- oracle_fit(cbind(others, odd) ~ 1)
      expect_true(fit$converged)
      expect_lt(sd(consensus_labels(fit)$estimate - rowMeans(others)), 0.2)
      expect_lt(abs(mean(consensus_labels(fit)$estimate - rowMeans(others))), 0.2)
    }
  }
  scores <- cbind(pmin(pmax(round(y), 1), 5), 5)
  estimate <- consensus_labels(fit <- oracle_fit(scores ~ 1, range = c(1, 5)))$estimate
  expect_true(fit$converged && all(estimate > apply(scores, 1, min) - 0.1 & estimate <= 5))
})

test_that("every pair of options works together", {
  set.seed(6)
  data <- data.frame(u = rnorm(150), len = rnorm(150))
  truth <- rnorm(150, 3 + data$u, 0.5)
  y <- truth + cbind(rnorm(150, sd = 0.5)) %*% c(1, 1, 0, 0, 0) + rnorm(750, sd = 0.35)
  y <- pmin(pmax(round(y + rep(c(0, 0, 0, 0.6, -0.6), each = 150)), 1), 5)
  data[letters[1:5]] <- y
  data$gold <- replace(truth, -(1:40), NA)
  options <- list(
    range = c(1, 5), groups = list(c("a", "b")), robust = TRUE, bias = ~len, noise = ~len,
    slope = TRUE, reference = "c", truth = "gold", learner = "gp", weights = rep(1:2, 75)
  )
  for (pair in combn(names(options), 2, simplify = FALSE)) {
    fit <- do.call(oracle_fit, c(list(cbind(a, b, c, d, e) ~ u, data), options[pair]))
    expect_true(fit$converged, label = toString(pair))
    expect_gt(cor(consensus_labels(fit)$estimate, truth), 0.93, label = toString(pair))
    expect_lt(diff(oracle_quality(fit)$offset[4:5]), -0.8, label = toString(pair))
    # A group must not switch the ends off, which would flatten the slope.
    if (!"learner" %in% pair) expect_equal(coef(fit)[[2]], 1, tolerance = 0.15)
  }
})

test_that("an oracle who mostly says the same does little harm, at any share", {
  set.seed(7)
  cases <- expand.grid(count = c(160, 180, 190, 200), at = c(0.05, 0.5, 0.9))
  for (form in list(\(reading) 8 + 1.5 * reading, \(reading) 50 * exp(0.6 * reading))) {
    agreement <- replicate(3, {
      y <- round(form(rnorm(200) + matrix(rnorm(800, sd = 0.45), 200)))
      mapply(function(count, at) {
        stuck <- replace(y, seq_len(count), quantile(y, at, type = 1))
        cor(consensus_labels(quietly(oracle_fit(stuck ~ 1)))$estimate, rowMeans(y[, -1]))
      }, cases$count, cases$at)
    })
    expect_gt(min(apply(agreement, 1, median)), 0.97)
  }
})
