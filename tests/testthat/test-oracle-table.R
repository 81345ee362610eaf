test_that("wide, long and matrix tables give one fit, with ids as given", {
  set.seed(1)
  wide <- oracle_data(60)
  wide$a[1:20] <- NA
  wide[30, c("a", "b", "c")] <- NA
  fit <- fit_wide(wide)
  expect_identical(consensus_labels(fit)$item, setdiff(1:60, 30L))
  expect_identical(nobs(fit), 59L)
  expect_length(fitted(fit_wide(wide, na.action = na.exclude)), 60)
  expect_equal(coef(oracle_lm(wide[1:2], wide[c("a", "b", "c")])), coef(fit))

  long <- as_long(wide)
  long <- transform(long[sample(nrow(long)), ], id = paste0("e", id), rater = match(rater, letters))
  other <- fit_long(long)
  expect_equal(coef(other), coef(fit), tolerance = 1e-6)
  expect_identical(oracle_quality(other)$oracle, 1:3)
  expect_identical(consensus_labels(other)$item, unique(long$id))
  labels <- label_errors(other)
  expect_identical(labels$row, seq_len(nrow(long)))
  expect_equal(labels[c("item", "oracle", "label")], long[c(1, 4, 5)], ignore_attr = TRUE)
  by_value <- oracle_lm(as.matrix(long[2:3]), long$score, item = long$id, oracle = long$rater)
  expect_equal(coef(by_value), coef(other))
})

test_that("an oracle with no labels is listed", {
  set.seed(2)
  wide <- transform(oracle_data(), d = NA)
  quality <- oracle_quality(oracle_lm(cbind(a, d, b, c) ~ u + v, wide))
  expect_identical(quality$n, c(150L, 0L, 150L, 150L))
  expect_identical(quality$weight[2], 0)
  expect_equal(quality$sd[-2], oracle_quality(fit_wide(wide))$sd)
  long <- transform(as_long(wide), rater = factor(rater, letters[1:4]))
  expect_identical(oracle_quality(fit_long(long))$n[4], 0L)
})

test_that("identical oracles count once", {
  set.seed(3)
  wide <- transform(oracle_data(), d = b)
  expect_caution(fit <- oracle_lm(cbind(a, b, c, d) ~ u + v, wide), "identical.*b and d")
  expect_equal(coef(fit), coef(fit_wide(wide)))
  expect_equal(oracle_quality(fit)$sd[c(1, 4, 3)], oracle_quality(fit_wide(wide))$sd)
  expect_identical(nrow(label_errors(fit)), 600L)
  expect_caution(two <- oracle_lm(cbind(b, d) ~ u + v, wide), "identical")
  expect_equal(coef(two), coef(lm(b ~ u + v, wide)), tolerance = 1e-6)
})

test_that("groups that share no item are fitted, and named by every fit", {
  set.seed(4)
  wide <- oracle_data(600, c(0.3, 0.6, 0.4, 0.8))
  wide[1:300, c("a", "b")] <- NA
  wide[301:600, c("c", "d")] <- NA
  expect_caution(fit <- oracle_lm(cbind(a, b, c, d) ~ u + v, wide), "2 groups")
  expect_equal(oracle_quality(fit)$sd, c(0.3, 0.6, 0.4, 0.8), tolerance = 0.15)
  expect_output(print(fit), "2 groups")
  expect_caution(update(fit, bias = TRUE), "2 groups")
  expect_caution(oracle_fit(cbind(a, b, c, d) ~ 1, wide), "2 groups")
  expect_caution(oracle_gp(cbind(a, b, c, d) ~ u, wide[251:350, ]), "2 groups")
})

test_that("bad tables are named", {
  set.seed(5)
  wide <- oracle_data(30)
  long <- as_long(wide)
  long$v[37] <- 9
  expect_refusal(fit_long(long), "\"7\" has different values of `v` in rows 7 and 37")
  expect_refusal(oracle_lm(score ~ u, long, item = "ID"), "`item` names `ID`")
  expect_refusal(oracle_lm(score ~ u, long, oracle = rater), "`oracle`.*in quotes")
  expect_refusal(oracle_lm(score ~ u, long, oracle = 1:2), "`oracle`.*one value per row")
  expect_refusal(fit_wide(transform(wide, b = factor(b))), "`b`.*factor")
  expect_refusal(fit_wide(wide, oracle = "u"), "one column of labels")
  expect_refusal(oracle_lm(cbind(a, a) ~ u, wide), "two columns.*`a`")
})

test_that("a label needs its item and its oracle", {
  long <- data.frame(id = rep(letters[1:20], each = 3), by = c("A", "B", "C"))
  long$mark <- rep(1:20, each = 3) + sin(1:60)
  fit <- function(data) oracle_fit(mark ~ 1, data, item = "id", oracle = "by")
  for (blank in c("", " ", NA)) {
    merged <- transform(long, id = replace(id, by != "A", blank))
    expect_refusal(fit(merged), "`item` is blank beside 40 labels, first in row 2.*merged")
    expect_refusal(fit(transform(long, by = factor(replace(by, 7, blank)))), "`oracle`.*row 7")
  }
  spaced <- rbind(long, data.frame(id = "", by = NA, mark = NA))
  expect_equal(consensus_labels(fit(spaced)), consensus_labels(fit(long)))
})

test_that("a second header row is named, with its remedy", {
  survey <- data.frame(a = c("Rate the essay", 1:9), b = c("Rate it again", 9:1))
  note <- "Row 1 has \"Rate the essay\".*second header.*type.convert"
  expect_refusal(oracle_lm(cbind(a, b) ~ 1, survey), note)
  expect_refusal(oracle_fit(cbind(a, b) ~ 1, survey), note)
  expect_refusal(robust_lm(a ~ 1, survey), note)
})

test_that("good raters who agree on a rare defect's absence are no copies", {
  set.seed(4)
  defect <- runif(600) < 0.02
  vote <- function(slips) xor(defect, runif(600) < slips)
  wide <- data.frame(a = vote(0.005), b = vote(0.005), c = vote(0.5), d = vote(0.5), e = NA)
  wide$e[which(!wide$a)[1:80]] <- FALSE
  expect_no_match(c("", capture_warnings(oracle_fit(cbind(a, b, c, d, e) ~ 1, wide))), "identical")
  said <- capture_warnings(oracle_fit(cbind(a, b, c, d, e) ~ 1, transform(wide, e = c)))
  expect_match(said, "identical.*c and e", all = FALSE)
})
