# Five systems answer the same prompts, and three simulated judges overrate them all.
judged_answers <- function(prompts = 80, known = 75) {
  answers <- expand.grid(prompt = seq_len(prompts), system = LETTERS[1:5])
  n <- nrow(answers)
  answers$quality <- (0:4 / 4)[answers$system] + rnorm(prompts, sd = 0.6) + rnorm(n, sd = 0.8)
  shared <- answers$quality + 0.5 + rnorm(n, sd = 0.3)
  answers[c("a", "b", "c")] <- shared + matrix(rnorm(3 * n), n) * rep(c(0.4, 0.6, 0.9), each = n)
  answers$expert <- replace(answers$quality, -sample(n, known), NA)
  answers
}

as_grades <- function(answers) {
  grade <- function(x) cut(x, c(-Inf, 0, 1, Inf), c("poor", "fair", "good"), ordered_result = TRUE)
  columns <- c("a", "b", "c", "expert")
  replace(answers, columns, lapply(answers[columns], grade))
}

test_that("means, ranks and shares cover the population's", {
  set.seed(1)
  mean <- 0:4 / 4
  share <- pnorm(mean - 0.5)
  found <- replicate(40, {
    fit <- oracle_fit(cbind(a, b, c) ~ 1, judged_answers(), truth = "expert", cluster = "prompt")
    with(consensus_means(fit, "system", cut = 0.5), c(
      mean(low < mean & mean < high), mean(rank_low <= 1:5 & 1:5 <= rank_high),
      mean(share_low < pnorm(mean - 0.5) & pnorm(mean - 0.5) < share_high), mean(share),
      mean((pooled - mean)^2), mean((estimate - mean)^2), min(share_low), max(share_high)
    ))
  })
  expect_gt(min(rowMeans(found[1:3, ])), 0.92)
  expect_equal(mean(found[4L, ]), mean(share), tolerance = 0.04)
  expect_lt(mean(found[5L, ]), mean(found[6L, ]))
  expect_true(all(found[7:8, ] >= 0 & found[7:8, ] <= 1))
})

test_that("a board says what it rests on, and pools a group without a known value", {
  set.seed(2)
  answers <- judged_answers()
  fit <- oracle_fit(cbind(a, b, c) ~ 1, answers)
  board <- consensus_means(fit, "system")
  plain <- tapply(consensus_labels(fit)$estimate, answers$system, mean)
  expect_equal(board$estimate, plain, ignore_attr = TRUE)
  expect_output(print(board), "the panel's")
  answers$expert[answers$system == "C"] <- NA
  board <- consensus_means(update(fit, truth = "expert"), "system")
  expect_equal(is.na(board$estimate), LETTERS[1:5] == "C")
  expect_lt(abs(board$pooled[3L] - mean(answers$quality[answers$system == "C"])), 0.2)
  expect_output(print(board), "known values")
  expect_error(consensus_means(fit, "team"), "`by`")
})

test_that("systems that answer the same prompts are ranked by paired differences", {
  set.seed(3)
  answers <- judged_answers(160)
  answers[c("a", "b", "c")] <- answers[c("a", "b", "c")] + rnorm(160, sd = 7)
  width <- function(...) {
    board <- consensus_means(oracle_fit(cbind(a, b, c) ~ 1, answers, ...), "system")
    mean(board$rank_high - board$rank_low)
  }
  expect_equal(width(), 4)
  expect_lt(width(cluster = "prompt"), 2)
})

test_that("a fit's own items, given as new, get its own results", {
  set.seed(4)
  numbers <- judged_answers(240)
  for (answers in list(numbers, as_grades(numbers))) {
    for (truth in list(NULL, "expert")) {
      fit <- oracle_fit(cbind(a, b, c) ~ system, answers, truth = truth)
      columns <- c("estimate", "se", "posterior", "low", "high")
      expect_equal(
        consensus_labels(fit, newdata = answers)[columns], consensus_labels(fit)[columns],
        tolerance = 1e-3
      )
    }
  }
})

test_that("new items are covered, and more widely from fewer oracles", {
  set.seed(5)
  later <- judged_answers(300)
  found <- rowMeans(dims = 2L, replicate(5, {
    fit <- oracle_fit(cbind(a, b, c) ~ 1, judged_answers(known = 200), truth = "expert")
    vapply(list(c("a", "b", "c"), c("b", "c"), "c"), function(judges) {
      scored <- consensus_labels(fit, newdata = later[judges])
      with(scored, c(mean(low < later$quality & later$quality < high), mean(high - low)))
    }, c(0, 0))
  }))
  expect_true(all(abs(found[1L, ] - 0.95) < 0.04))
  expect_false(is.unsorted(found[2L, ]))
  fit <- oracle_fit(cbind(a, b, c) ~ 1, later, truth = "expert")
  expect_error(consensus_labels(fit, newdata = later["system"]), "none of the columns")
})

test_that("a new oracle counts as a typical one", {
  set.seed(6)
  answers <- judged_answers()
  long <- data.frame(id = 1:400, who = rep(letters[1:3], each = 400), y = unlist(answers[4:6]))
  fit <- oracle_fit(y ~ 1, long, item = "id", oracle = "who")
  later <- data.frame(id = 1:3, who = c("a", "new", "c"), y = 2)
  scored <- consensus_labels(fit, newdata = later)
  expect_false(is.unsorted(scored$se[1:2]))
  expect_lt(scored$se[2L], 1.3 * scored$se[3L])
  expect_equal(scored$estimate, rep(2, 3), tolerance = 0.1)
})

test_that("checks have equal chances, are spread over groups, and keep clusters whole", {
  set.seed(7)
  answers <- judged_answers(12, 10)
  fit <- oracle_fit(cbind(a, b, c) ~ 1, answers)
  draws <- replicate(400, select_checks(fit, 15, "system")$item)
  expect_true(all(apply(draws, 2L, function(at) table(answers$system[at])) == 3))
  expect_gt(chisq.test(tabulate(draws, 60))$p.value, 0.01)
  larger <- oracle_fit(cbind(a, b, c) ~ 1, judged_answers(40))
  consensus <- consensus_labels(larger)$estimate
  means <- replicate(200, mean(consensus[select_checks(larger, 50, "system")$item]))
  expect_lt(sd(means), 0.7 * sd(consensus) * sqrt(0.75 / 50))

  whole <- select_checks(update(fit, cluster = "prompt"), 15)
  expect_equal(unname(c(table(answers$prompt[whole$item]))), rep(5L, 3))
  rest <- select_checks(update(fit, truth = "expert"), 50)
  expect_setequal(rest$item, which(is.na(answers$expert)))
  expect_error(select_checks(fit, 61), "`n`")
})

test_that("oracles are described in the labels' units, with what each adds", {
  set.seed(8)
  answers <- judged_answers(200, 400)
  quality <- oracle_quality(oracle_fit(cbind(a, b, c) ~ 1, answers, truth = "expert"))
  errors <- answers[c("a", "b", "c")] - answers$quality
  expect_equal(quality$offset, colMeans(errors), tolerance = 0.1, ignore_attr = TRUE)
  expect_equal(quality$error, sqrt(colMeans(errors^2)), tolerance = 0.05, ignore_attr = TRUE)
  expect_equal(order(-quality$adds), 1:3)
})

test_that("an sd from 50 known redshifts covers that from all of them", {
  skip_on_cran()
  set.seed(9)
  sds <- function(known) {
    oracle_quality(suppressWarnings(oracle_fit(as.matrix(redshift[-1L]) ~ 1, truth = known)))
  }
  all <- sds(redshift$z_spec)$sd
  covered <- replicate(24, with(
    sds(replace(redshift$z_spec, -sample(nrow(redshift), 50), NA)), sd_low < all & all < sd_high
  ))
  expect_gt(mean(covered), 0.87)
})

test_that("a leaning that `bias` models is no shared error, and any judges can score new items", {
  set.seed(10)
  week <- function() {
    answers <- transform(judged_answers(200, 200), length = rnorm(1000))
    transform(answers, a = a + length, b = b + length, d = quality + rnorm(1000, sd = 0.6))
  }
  covered <- replicate(24, {
    fit <- oracle_fit(cbind(a, b, c, d) ~ 1, week(), bias = ~length, truth = "expert")
    expect_true(all(is.na(oracle_quality(fit)$group)))
    later <- week()
    vapply(list("a", "d", c("c", "d")), function(judges) {
      scored <- consensus_labels(fit, newdata = later[c(judges, "length")])
      mean(scored$low < later$quality & later$quality < scored$high)
    }, 0)
  })
  expect_gt(min(rowMeans(covered)), 0.9)
})

test_that("without known values, means and shares are the panel's, for numbers and grades", {
  set.seed(21)
  answers <- data.frame(system = gl(3, 200), prompt = gl(200, 1, 600))
  value <- rnorm(600, c(-0.5, 0, 1)[answers$system])
  answers$y <- value + matrix(rnorm(2400, sd = 0.5), 600)
  fit <- oracle_fit(y ~ system, answers, cluster = "prompt")
  expect_output(print(fit), "Standard errors allow for 200 clusters")
  board <- consensus_means(fit, "system", cut = 0)
  shares <- c(tapply(value > 0, answers$system, mean), use.names = FALSE)
  expect_lt(max(abs(board$estimate - tapply(value, answers$system, mean))), 0.05)
  expect_lt(max(abs(board$share - shares)), 0.05)
  expect_plot(plot(board))
  passes <- consensus_means(oracle_fit(y > 0 ~ system, answers), "system")
  expect_lt(max(abs(passes$estimate - shares)), 0.07)
  expect_plot(plot(passes))
})

test_that("known values calibrate errors in proportion, with logs or without", {
  set.seed(22)
  for (transform in c("log", "none")) {
    runs <- replicate(25, {
      value <- rlnorm(300, 3, 1)
      y <- 0.6 * value * matrix(rlnorm(900, 0, 0.2), 300)
      fit <- oracle_fit(y ~ 1, truth = replace(value, -(1:60), NA), transform = transform)
      expect_identical(glance(fit)$transform, transform)
      found <- cbind(consensus_labels(fit), value)[-(1:60), ]
      covered <- with(found, mean(low < value & value < high))
      c(off = log(median(found$estimate / found$value)), covered = covered)
    })
    expect_lt(abs(mean(runs["off", ])), 0.04)
    expect_gt(mean(runs["covered", ]), 0.88)
  }
})

test_that("new items that cannot be scored are refused, with the cause", {
  set.seed(23)
  data <- data.frame(u = rnorm(60), a = rnorm(60), b = rnorm(60))
  fit <- oracle_fit(cbind(a, b) ~ u, data, range = c(-9, 9))
  score <- function(newdata) consensus_labels(fit, newdata = newdata)
  expect_refusal(score(data["u"]), "none of the columns of labels")
  expect_refusal(score(transform(data, a = NA, b = NA)), "has no labels")
  expect_refusal(score(transform(data, u = NA)), "lacks a predictor in row 1")
  expect_refusal(score(transform(data, a = 99, b = 99)), "no label within")
})

test_that("checks in a few large clusters are spread over them, and pass for a random draw", {
  set.seed(21)
  for (sites in c(6, 30)) {
    data <- data.frame(site = gl(sites, 600 / sites))
    truth <- 2 * rnorm(sites)[data$site] + rnorm(600)
    data$scores <- truth + matrix(rnorm(1800), 600)
    fit <- oracle_fit(scores ~ 1, data, cluster = "site")
    drawn <- replicate(300, select_checks(fit, 45)$item, simplify = FALSE)
    expect_lt(max(abs(lengths(drawn) - 45)), 3)
    expect_gt(chisq.test(tabulate(unlist(drawn), 600))$p.value, 1e-4)
    expect_gte(length(unique(data$site[drawn[[1]]])), min(sites, 19))
    data$known <- replace(NA * truth, drawn[[1]], truth[drawn[[1]]])
    expect_no_warning(fit <- oracle_fit(scores ~ 1, data, cluster = "site", truth = "known"))
    expect_true(all(is.finite(confint(fit))))
    data$known <- ifelse(data$site %in% 1:2, truth, NA)
    expect_no_warning(oracle_fit(scores ~ 1, data, cluster = "site", truth = "known"))
  }
})
