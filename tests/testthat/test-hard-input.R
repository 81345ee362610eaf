# Seeded draws of awkward data for every entry point. Each call must give a sound
# answer or a labelwise_error; and where lm() knows the answer, that answer.
spoil_cell <- function(column, value) {
  function(data) {
    if (nrow(data) > 0) data[[column]][sample(nrow(data), 1)] <- value
    data
  }
}

hardships <- c(
  list(
    `no rows` = function(data) data[0, ],
    `one row` = function(data) head(data, 1),
    `few rows` = function(data) head(data, sample(2:6, 1)),
    `repeated rows` = function(data) data[rep_len(seq_len(min(nrow(data), 5)), nrow(data)), ],
    `more columns than rows` = function(data) {
      cbind(data, wide = matrix(rnorm(nrow(data) * 45), nrow(data), 45))
    },
    `all dummies` = function(data) transform(data, up = 0 + (u > 0), down = 0 + (u <= 0)),
    `constant column` = function(data) transform(data, v = 0 * u + 7),
    `zero columns` = function(data) transform(data, u = 0 * u, v = 0 * v),
    `constant labels` = function(data) transform(data, y = 0 * y + 3, z = 0 * y + 3),
    `exact labels` = function(data) transform(data, y = 2 * u, z = 2 * u),
    `two label values` = function(data) transform(data, y = y > 1, z = 0L + (z > 1)),
    `no labels` = function(data) transform(data, y = y + NA),
    `one wild label` = spoil_cell("y", 1e30),
    `unequal columns` = function(data) transform(data, u = u * 1e-8, v = v * 1e8),
    `offset labels` = function(data) transform(data, y = y + 1e9, z = z + 1e9),
    `tiny labels` = function(data) transform(data, y = y * 1e-40, z = z * 1e-40),
    `integer and logical` = function(data) transform(data, u = order(u), v = v > 0),
    `unused and rare levels` = function(data) {
      cbind(
        data,
        g = factor(
          rep_len(c("rare", rep(c("p", "q"), 30)), nrow(data)), c("none", "p", "q", "rare")
        )
      )
    }
  ),
  unlist(lapply(c(u = "u", y = "y"), function(column) {
    lapply(c(na = NA, nan = NaN, inf = Inf, minus_inf = -Inf), spoil_cell, column = column)
  }))
)

hard_data <- function(names) {
  data <- data.frame(u = rnorm(40), v = rnorm(40))
  truth <- 1 + data$u - data$v + rnorm(40, sd = 0.3)
  data[c("y", "z")] <- list(truth + runif(40, -0.3, 0.3), truth + runif(40, -0.5, 0.5))
  Reduce(function(data, spoil) spoil(data), hardships[names], data)
}

expect_sound_fit <- function(fit, pool) {
  expect_false(any(is.nan(c(coef(fit), sigma(fit))) | is.infinite(c(coef(fit), sigma(fit)))))
  expect_true(
    all(
      label_errors(fit)$probability >= 0 & label_errors(fit)$probability <= 1 + 1e-9, na.rm = TRUE
    )
  )
  expect_output(print(summary(fit)))
  expect_equal(nrow(augment(fit)), length(fitted(fit)))
  expect_equal(nrow(glance(fit)), 1)
  tidy(fit, conf.int = TRUE)
  simulate(fit)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  tryCatch(plot(fit), labelwise_error = identity)
  expect_equal(nrow(predict(fit, pool, interval = "prediction")), nrow(pool))
  if (inherits(fit, "labelwise_linear") && !is.null(fit$vcov_root)) anova(fit)
}

expect_sound_rows <- function(rows, pool, n) {
  expect_length(unique(rows), n)
  expect_true(all(complete.cases(pool)[rows]))
}

selecting <- function(method) {
  function(data, pool) expect_sound_rows(select_rows(pool, 4, method = method), pool, 4)
}

fitting <- function(f, labels, ...) {
  function(data, pool) {
    expect_sound_fit(f(pool, data[labels], ...), pool)
    expect_sound_fit(f(data.matrix(pool), as.matrix(data[labels]), ...), data.matrix(pool))
  }
}

entry_points <- c(
  sapply(c("prediction", "correlation", "p-alice", "random"), selecting),
  sapply(robust_methods, function(method) fitting(robust_lm, "y", method = method)),
  list(
    components = fitting(robust_lm, "y", components = 1),
    oracle_lm = fitting(oracle_lm, c("y", "z")),
    `oracle_lm, all options` = fitting(oracle_lm, c("y", "z"), slope = TRUE, robust = TRUE),
    oracle_fit = fitting(oracle_fit, c("y", "z")),
    `oracle_fit, with truth` = function(data, pool) {
      truth <- replace(data$z, seq_along(data$z) %% 3 == 0, NA)
      expect_sound_fit(oracle_fit(pool, data[c("y", "z")], truth = truth), pool)
    },
    `oracle_fit, gp` = fitting(oracle_fit, c("y", "z"), learner = "gp"),
    `select_rows, gp` = function(data, pool) {
      expect_sound_rows(select_rows(pool, 4, learner = "gp"), pool, 4)
    },
    active_fit = function(data, pool) {
      expect_sound_fit(active_fit(~., pool, function(rows) data$y[rows], 24, 12), pool)
    },
    oracle_gp = fitting(oracle_gp, c("y", "z")),
    `oracle_gp, robust` = fitting(oracle_gp, c("y", "z"), robust = TRUE, max_iter = 30),
    active_lm = function(data, pool) {
      expect_sound_fit(active_lm(~., pool, function(rows) data$y[rows], 20), pool)
    },
    campaign = function(data, pool) {
      campaign <- label_campaign(~., pool, c(y = 2, z = 1), budget = 100)
      for (round in 1:2) {
        batch <- open_requests(campaign <- request_labels(campaign, 20))
        batch$label <- ifelse(batch$oracle == "y", data$y[batch$row], data$z[batch$row])
        campaign <- record_labels(campaign, batch)
      }
      expect_output(print(summary(campaign)))
      expect_sound_fit(oracle_fit(campaign), pool)
    },
    chunks = function(data, pool) {
      if (!requireNamespace("future.apply", quietly = TRUE)) return()
      picks <- select_rows_chunked(~., list(pool, pool[0, ]), identity, 4)
      expect_sound_rows(picks$row, pool, 4)
    },
    simulate_oracle = function(data, pool) {
      expect_identical(is.na(simulate_oracle(data$y, 1, 0.5)), is.na(data$y))
    }
  )
)

# No entry point may refuse these.
must_answer <- c(
  "all dummies", "constant column", "unequal columns", "offset labels", "tiny labels",
  "integer and logical", "u.na", "y.na", "one wild label"
)

expect_answer_or_refusal <- function(entry, data, case) {
  pool <- data[setdiff(names(data), c("y", "z"))]
  foreign <- function(condition) fail(paste0(case, ": ", conditionMessage(condition)))
  tryCatch(
    quietly(entry(data, pool)),
    labelwise_error = function(e) {
      expect_match(conditionMessage(e), "^`[^`]+` \\w")
      if (case %in% must_answer) foreign(e)
    },
    simpleError = foreign, warning = foreign
  )
}

for (name in names(entry_points)) {
  test_that(paste("hard input gets an answer or a classed error:", name), {
    set.seed(1)
    pairs <- as.integer(
      Sys.getenv("LABELWISE_DRAWS", if (Sys.getenv("NOT_CRAN") == "true") 8 else 0)
    )
    cases <- c(
      as.list(names(hardships)), lapply(seq_len(pairs), function(i) sample(names(hardships), 2))
    )
    if (pairs == 0) cases <- sample(cases, 6)
    for (case in cases) {
      expect_answer_or_refusal(entry_points[[name]], hard_data(case), toString(case))
    }
  })
}

test_that("where lm() knows the answer, the fits give it", {
  set.seed(2)
  answerable <- c(
    "all dummies", "constant column", "zero columns", "constant labels", "exact labels", "u.na",
    "unequal columns", "offset labels", "tiny labels",
    "integer and logical", "y.nan", "unused and rare levels"
  )
  for (case in answerable) {
    beyond <- replicate(5, {
      data <- hard_data(case)
      theirs <- lm(y ~ . - z, data)
      slack <- 1e-14 * max(abs(data$y), na.rm = TRUE)
      vapply(list(quietly(robust_lm(y ~ . - z, data)), oracle_lm(y ~ . - z, data)), function(fit) {
        expect_identical(is.na(coef(fit)), is.na(coef(theirs)), label = case)
        max(abs(fitted(fit) - fitted(theirs))) - 0.1 * sigma(theirs) - slack
      }, 0)
    })
    expect_lte(max(apply(beyond, 1, median)), 0, label = case)
  }
})

test_that("the error model gives numbers or a classed error for any numbers", {
  set.seed(3)
  values <- list(NA, NaN, Inf, -Inf, 0, 1, -1, 1e-300, 1e300, 0.3, 2L, TRUE, numeric(), "1", NULL)
  for (f in list(expected_error_rate, oracle_skill, screening_threshold)) {
    for (draw in 1:150) {
      given <- sample(values, length(formals(f)), TRUE, ifelse(values %in% c(0.3, 1e-300, 1), 8, 1))
      found <- tryCatch(do.call(f, given), labelwise_error = function(e) 0)
      expect_false(anyNA(found), label = toString(given))
    }
  }
})

test_that("an id among the predictors, and absurd sizes, are refused by name", {
  data <- data.frame(id = paste0("r", 1:60000), u = seq_len(60000) %% 7, y = 0)
  for (f in c(robust_lm, oracle_lm, oracle_gp, oracle_fit)) expect_refusal(f(y ~ ., data), "`id`")
  campaign <- label_campaign(~u, data)
  expect_refusal(request_labels(campaign, 1e9), "`n` asks")
  held <- data.frame(row = 1:2001, oracle = data$id[1:2001], label = 0)
  expect_refusal(update(campaign, labels = held), "`labels`.*limit is 2,000")
})
