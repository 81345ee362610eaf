test_that("one oracle's labels come with its noise and its gross errors", {
  set.seed(1)
  toy <- toy_problem(1000, 0.2, p = 2)
  fit <- robust_lm(toy$x, toy$y)
  stream <- .Random.seed
  draws <- simulate(fit, 20, seed = 5)
  expect_identical(.Random.seed, stream)
  expect_identical(draws, simulate(fit, 20, seed = 5))
  expect_named(draws, paste0("sim_", 1:20))
  expect_equal(
    mean(abs(as.matrix(draws) - fitted(fit)) > 2), mean(abs(residuals(fit)) > 2), tolerance = 0.1
  )
  clean <- as.matrix(simulate(fit, 20, gross_errors = FALSE)) - fitted(fit)
  expect_equal(sd(clean), sigma(fit), tolerance = 0.03)
  expect_refusal(simulate(fit, 0), "`nsim`")
})

test_that("refitting simulated labels recovers the oracles, wide or long", {
  set.seed(2)
  data <- transform(oracle_data(3000), b = 2 * b + 1)
  data$c[1:1000] <- NA
  wide <- fit_wide(data, slope = TRUE, reference = "a")
  drawn <- simulate(wide)$sim_1
  expect_identical(is.na(drawn), is.na(as.matrix(data[c("a", "b", "c")])), ignore_attr = TRUE)
  long <- as_long(data)[sample(8000), ]
  long$score <- simulate(fit_long(long, slope = TRUE, reference = "a"))$sim_1
  data[c("a", "b", "c")] <- drawn
  shown <- c("sd", "bias", "slope")
  refits <- list(
    fit_wide(data, slope = TRUE, reference = "a"), fit_long(long, slope = TRUE, reference = "a")
  )
  for (refit in refits) {
    expect_lt(max(abs(oracle_quality(refit)[shown] - oracle_quality(wide)[shown])), 0.1)
    expect_equal(sigma(refit), sigma(wide), tolerance = 0.1)
  }
})

test_that("grades are simulated as grades, which can be fitted again", {
  set.seed(8)
  quality <- rnorm(80)
  mark <- function() cut(quality + rnorm(80, sd = 0.5), c(-9, -0.5, 0.5, 9), c("C", "B", "A"))
  marks <- data.frame(ann = mark(), bob = mark())
  marks$bob[1:5] <- NA
  drawn <- simulate(oracle_fit(cbind(ann, bob) ~ 1, marks), seed = 1)
  expect_identical(levels(drawn$sim_1), c("C", "B", "A"))
  expect_identical(unname(is.na(drawn$sim_1)), unname(is.na(marks)))
  expect_output(print(head(drawn)), "sim_1.ann +sim_1.bob\n1 +[ABC] +<?NA")
  expect_identical(oracle_quality(oracle_fit(sim_1 ~ 1, drawn))$n, c(80L, 75L))
  expect_type(simulate(oracle_fit(ann == "A" ~ quality, marks))$sim_1, "logical")
  expect_s3_class(simulate(oracle_fit(ann ~ quality, marks))$sim_1, "ordered")
})
