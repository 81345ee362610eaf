plain_data <- function(n = 90) {
  data <- data.frame(x = rnorm(n), g = gl(3, 1, n), h = factor(seq_len(n) %% 4 == 0), w = runif(n))
  transform(data, y = x + as.integer(h) + rnorm(n), y2 = x + as.integer(h) + rnorm(n))
}

test_that("emmeans takes `vcov.` and the fit's weights, as for lm()", {
  skip_if_not_installed("emmeans")
  set.seed(1)
  data <- plain_data()
  fit <- oracle_lm(y ~ g + h, data, weights = w, robust = FALSE)
  # Older versions of emmeans lose the weights of an lm() that keeps its model frame.
  reference <- lm(y ~ g + h, data, weights = w, model = FALSE)
  means <- function(fit, ...) {
    as.list(summary(emmeans::emmeans(fit, ~g, weights = "proportional", ...))[2:3])
  }
  for (given in list(diag(4), function(fit, ...) 2 * diag(4))) {
    expect_equal(means(fit, vcov. = given), means(reference, vcov. = given), tolerance = 1e-5)
  }
  expect_equal(means(fit, vcov. = vcov), means(fit))
  expect_refusal(means(fit, vcov. = diag(3)), "`vcov.` must be a 4 by 4")
  robust <- robust_lm(y ~ g + h, data, weights = w)
  expect_equal(emmeans::ref_grid(robust)@grid$.wgt., emmeans::ref_grid(reference)@grid$.wgt.)

  data$known <- replace(data$x, -(1:2), NA)
  few <- quietly(oracle_fit(cbind(y, y2) ~ h, data, truth = "known"))
  expect_caution(grid <- emmeans::emmeans(few, ~h), "too few")
  expect_silent(limits <- confint(grid))
  expect_true(all(is.na(limits$SE)))
})

test_that("the sandwich package gives the covariances of lm(), and ignores gross errors", {
  skip_if_not_installed("sandwich")
  set.seed(2)
  data <- transform(plain_data(200), twice = 2 * x, site = gl(20, 10))
  data$y[3] <- NA
  fit <- oracle_lm(y ~ x + twice + g, data, weights = w, robust = FALSE, na.action = na.exclude)
  reference <- lm(y ~ x + twice + g, data, weights = w, na.action = na.exclude)
  by_site <- function(fit) sandwich::vcovCL(fit, data$site, type = "HC0")
  for (covariance in list(sandwich::sandwich, sandwich::vcovHC, by_site)) {
    expect_equal(covariance(fit), covariance(reference), tolerance = 1e-5)
  }
  wrong <- robust_lm(y ~ x, transform(data, y = y + 50 * (seq_along(y) %% 20 == 0)))
  sound <- lm(y ~ x, data[-(1:10 * 20), ])
  expect_equal(diag(sandwich::vcovHC(wrong) / sandwich::vcovHC(sound)), c(1, 1),
               tolerance = 0.1, ignore_attr = TRUE)
  expect_refusal(sandwich::estfun(robust_lm(y ~ x, data, method = "l1")), "no independent scores")
  expect_refusal(sandwich::bread(robust_lm(pmin(y, 2) ~ x, data, range = c(-Inf, 2))), "censored")
})

test_that("tidy() exponentiates estimates and limits only", {
  set.seed(3)
  fit <- robust_lm(y ~ x, plain_data())
  found <- tidy(fit, conf.int = TRUE, exponentiate = TRUE)
  expect_equal(found$estimate, unname(exp(coef(fit))))
  expect_equal(cbind(found$conf.low, found$conf.high), unname(exp(confint(fit))))
  expect_equal(found[3:5], tidy(fit)[3:5])
  expect_refusal(tidy(oracle_gp(y ~ x, plain_data()), exponentiate = TRUE), "only to linear")
})

test_that("anova() says why it cannot test a user's learner", {
  set.seed(4)
  level <- function(x, y, weights) function(x) rep(mean(y), nrow(x))
  fit <- quietly(oracle_fit(cbind(y, y2) ~ x, plain_data(), learner = level))
  expect_refusal(anova(fit, fit), "your own `learner`")
})

test_that("a chunk that fails raises one error, and nothing else", {
  skip_if_not_installed("future.apply")
  job <- list(chunk = 2L, source = "a")
  expect_s3_class(run_chunk(job, function(source) stop("gone")), "labelwise_chunk")
  expect_silent(expect_refusal(select_rows_chunked(~x, 1:2, function(i) stop("gone"), 3), "gone"))
})

test_that("select_rows() says when missing values leave little of the pool", {
  pool <- data.frame(x = sin(1:100), z = replace(cos(1:100), 21:100, NA))
  expect_caution(rows <- select_rows(~ x + z, pool, 5), "only 20 of the pool's 100 rows")
  expect_true(all(rows <= 20))
  expect_silent(select_rows(~ x + z, pool[1:40, ], 5))
})

test_that("unloading the package unloads its library", {
  skip_if(is.null(utils::packageDescription("labelwise")$Built))
  code <- paste(
    "invisible(loadNamespace('labelwise', commandArgs(TRUE))); unloadNamespace('labelwise');",
    "cat('labelwise' %in% names(getLoadedDLLs()))"
  )
  library <- dirname(find.package("labelwise"))
  shown <- system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(c(code, library))), TRUE)
  expect_identical(shown, "FALSE")
})

test_that("tidy() and glance() only warn of the arguments that table packages pass", {
  set.seed(5)
  fit <- robust_lm(y ~ x, plain_data())
  expect_caution(found <- tidy(fit, vcov = NULL, coef_rename = FALSE), "coef_rename")
  expect_identical(found, tidy(fit))
  expect_caution(glance(fit, gof_map = NULL), "gof_map")
})
