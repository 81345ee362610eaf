# The work that is timed. A case builds its data for a size `n`, and returns a list of calls: `ours`
# and then any peer's, under its name.
pool <- function(n, p) matrix(rnorm(n * p), n)

printed <- function(x) utils::capture.output(print(x))

wrong_labels <- function(n, p = 20) with(toy_problem(n, 0.2, p), data.frame(x, y))

robust <- function(n) {
  data <- wrong_labels(n)
  list(ours = \() robust_lm(y ~ ., data), lmrob = \() robustbase::lmrob(y ~ ., data))
}

many_levels <- function(n) {
  data <- data.frame(g = factor(sample(n / 20, n, TRUE)), x = rnorm(n))
  data$y <- c(simulate_oracle(data$x, 1, error_rate = 0.1, error_sd = 30))
  list(ours = \() robust_lm(y ~ ., data), lm = \() lm(y ~ ., data))
}

# Five oracles label every item, in a column each.
five_oracles <- function(fit) {
  function(n) {
    x <- pool(n, 10)
    truth <- drop(x %*% unit_vector(10)) + rnorm(n, sd = 0.5)
    label <- sapply(c(0.2, 0.4, 0.6, 1, 2), simulate_oracle, truth = truth)
    wide <- data.frame(x, label = I(label))
    long <- data.frame(x, y = c(label), item = factor(1:n), oracle = gl(5, n))
    formula <- reformulate(c(names(wide)[1:10], "(1 | item)"), "y")
    list(
      ours = \() fit(label ~ ., wide),
      glmmTMB = \() glmmTMB::glmmTMB(formula, long, dispformula = ~oracle)
    )
  }
}

label_kinds <- list(
  numbers = identity, scores = \(reading) pmin(pmax(round(3 + reading), 1), 5),
  grades = \(reading) cut(reading, c(-Inf, -1, 0, 1, Inf), ordered_result = TRUE),
  passes = \(reading) reading > 0
)

# `n` labels in a row each, five to an item. Each oracle has its own bias and noise.
crowd <- function(n, kind, oracles = max(n / 500, 10)) {
  item <- rep(seq_len(n / 5), each = 5)
  oracle <- sample(oracles, n, replace = TRUE)
  x <- rnorm(n / 5, sd = 0.6)[item]
  reading <- x + rnorm(n / 5, sd = 0.8)[item] + rnorm(oracles, sd = 0.3)[oracle] +
    rnorm(n, sd = 0.6 * exp(rnorm(oracles, sd = 0.3))[oracle])
  data.frame(item, oracle, x, group = factor(item %% 4), y = label_kinds[[kind]](reading))
}

crowd_fits <- function(long, formula = y ~ x + group) {
  crossed <- update(formula, as.numeric(.) ~ . + (1 | item) + (1 | oracle))
  list(
    ours = \() oracle_fit(formula, long, item = "item", oracle = "oracle"),
    lmer = \() lme4::lmer(crossed, long)
  )
}

crowd_case <- function(kind) function(n) crowd_fits(crowd(n, kind))

# Comparisons of random pairs, by judges who differ in care.
votes <- function(n, items = sqrt(n), judges = max(n / 500, 10)) {
  value <- rnorm(items)
  first <- rep_len(seq_along(value), n)
  second <- (first + sample(length(value) - 1, n, replace = TRUE) - 1) %% length(value) + 1
  oracle <- sample(judges, n, replace = TRUE)
  care <- exp(rnorm(judges, sd = 0.3))
  won <- care[oracle] * (value[first] - value[second]) + rnorm(n) > 0
  data.frame(first, second, oracle, won)
}

fit_votes <- function(votes) {
  oracle_fit(won ~ 1, votes, item = c("first", "second"), oracle = "oracle")
}

comparisons <- function(n) {
  data <- votes(n)
  unit <- diag(max(data$first))[, -1]
  list(ours = \() fit_votes(data), glm = function() {
    glm(data$won ~ 0 + I(unit[data$first, ] - unit[data$second, ]), binomial("probit"))
  })
}

curve_truth <- function(x) sin(2 * x[, 1]) + x[, 2] * x[, 3] + abs(x[, 4]) + x[, 5]
curve_data <- function(n) {
  x <- matrix(runif(8 * n, -1.7, 1.7), n)
  truth <- curve_truth(x) + rnorm(n, sd = 0.3)
  data.frame(x, y = I(sapply(c(0.3, 0.6, 1.2), simulate_oracle, truth = truth)))
}

paper_curve <- function(n) {
  data <- curve_data(n)
  list(ours = \() oracle_gp(y ~ ., data), gausspr = function() {
    utils::capture.output(kernlab::gausspr(as.matrix(data[1:8]), rowMeans(data$y)))
  })
}

learned_curve <- function(n) {
  data <- curve_data(n)
  list(ours = \() oracle_fit(y ~ ., data, learner = "gp"), ranger = function() {
    ranger::ranger(x = data[1:8], y = rowMeans(data$y), num.threads = 1, verbose = FALSE)
  })
}

small_selection <- function(n) {
  x <- pool(n, 20)
  list(ours = \() select_rows(x, 100), optFederov = function() {
    AlgDesign::optFederov(~., data.frame(x), 100)
  })
}

selection <- function(...) {
  arguments <- list(...)
  function(n) {
    x <- pool(n, 20)
    list(ours = \() do.call(select_rows, c(list(x, 200), arguments)))
  }
}

many_picks <- function(n) {
  x <- pool(1e5, 10)
  list(ours = \() select_rows(x, n))
}

chunked_selection <- function(n) {
  chunks <- replicate(10, data.frame(pool(n / 10, 20)), simplify = FALSE)
  list(ours = \() select_rows_chunked(~., seq_along(chunks), \(k) chunks[[k]], 200))
}

# A loop that buys `n` labels from a pool of 10,000 x 8.
loop <- function(run) {
  function(n) {
    data <- curve_data(1e4)
    list(ours = \() run(~., data[1:8], \(rows) data$y[rows, 1], n, progress = FALSE))
  }
}

# `n` rounds of 20 requests, from a pool of 10,000 x 10 and three oracles.
run_campaign <- function(n) {
  x <- pool(1e4, 10)
  truth <- drop(x %*% rnorm(10)) + rnorm(1e4, sd = 0.5)
  labels <- sapply(c(a = 1, b = 0.6, c = 0.3), simulate_oracle, truth = truth)
  list(ours = function() {
    campaign <- label_campaign(x, oracles = c(a = 1, b = 1, c = 2))
    for (round in seq_len(n)) {
      batch <- open_requests(campaign <- request_labels(campaign, 20))
      batch$label <- labels[cbind(batch$row, match(batch$oracle, colnames(labels)))]
      campaign <- record_labels(campaign, batch)
    }
  })
}

# The steps of a marking job of `n` labels, three to an item and 300 to an oracle.
marking_steps <- function(n) {
  items <- data.frame(id = seq_len(n / 3))
  start <- \() label_campaign(~1, items, paste0("r", seq_len(n / 300)), labels_per_item = 3)
  fresh <- start()
  asked <- request_labels(fresh)
  batch <- open_requests(asked)
  batch$label <- rnorm(n / 3)[batch$row] + rnorm(n, sd = 0.5)
  done <- record_labels(asked, batch)
  files <- write_label_sheets(asked, tempfile())
  list(
    `label_campaign()` = start, `request_labels()` = \() request_labels(fresh),
    `open_requests()` = \() open_requests(asked),
    `cancel_requests()` = \() cancel_requests(asked, batch),
    `write_label_sheets()` = \() write_label_sheets(asked, tempfile()),
    `read_label_sheets()` = \() read_label_sheets(files),
    `record_labels()` = \() record_labels(asked, batch),
    `withdraw_labels()` = \() withdraw_labels(done, batch),
    `oracle_fit()` = \() oracle_fit(done), `print()` = \() printed(done),
    `summary()` = \() printed(summary(done))
  )
}

# The papers' helpers, on `n` values.
helpers <- function(n) {
  rate <- runif(n, 0.1, 0.4)
  list(
    `simulate_oracle()` = \() simulate_oracle(rate, 1, error_rate = 0.1, error_sd = 30),
    `oracle_skill()` = \() oracle_skill(rate, 0.5),
    `expected_error_rate()` = \() expected_error_rate(rate, 0.5),
    `screening_threshold()` = \() screening_threshold(rate, 0.05, 0.5, 30)
  )
}

# Fits to `n` labels, each with the data that it predicts.
fitted_models <- function(n) {
  lone <- wrong_labels(n)
  curve <- curve_data(n / 10)
  crowds <- lapply(c(numbers = "numbers", grades = "grades", passes = "passes"), crowd, n = n)
  c(
    list(
      lm = list(lm(y ~ ., lone), lone), robust_lm = list(robust_lm(y ~ ., lone), lone),
      lmer = list(crowd_fits(crowds$numbers)$lmer(), crowds$numbers)
    ),
    lapply(crowds, \(long) list(crowd_fits(long)$ours(), long)),
    list(
      comparisons = list(fit_votes(votes(n)), NULL),
      curve = list(oracle_fit(y ~ ., curve, learner = "gp"), curve)
    )
  )
}
