# The work that is timed. Each case builds its data at `times` the usual size,
# and returns our call and the peers' calls.
pool <- function(n, p) matrix(rnorm(n * p), n)

selection <- function(method) {
  function(times = 1) {
    x <- pool(1e6 * times, 20)
    v <- rnorm(20)
    list(
      ours = function() select_rows(x, 200, method = method),
      peers = list(`200 matrix-vector products` = function() for (i in 1:200) x %*% v)
    )
  }
}

small_selection <- function(times = 1) {
  x <- pool(1e4 * times, 20)
  list(ours = function() select_rows(x, 100), peers = list(
    optFederov = function() AlgDesign::optFederov(~., data.frame(x), 100),
    kenStone = function() prospectr::kenStone(x, 100, "euclid")
  ))
}

robust <- function(n, p) {
  function(times = 1) {
    data <- with(toy_problem(n * times, 0.2, p), data.frame(x, y))
    list(
      ours = function() robust_lm(y ~ ., data),
      peers = list(lmrob = function() robustbase::lmrob(y ~ ., data))
    )
  }
}

level_data <- function(n, levels) {
  data <- data.frame(g = factor(sample(levels, n, TRUE)), x = rnorm(n))
  data$y <- c(simulate_oracle(data$x, 1, error_rate = 0.1, error_sd = 30))
  data
}

many_levels <- function(times = 1) {
  data <- level_data(1e4 * times, 500)
  list(ours = function() robust_lm(y ~ ., data), peers = list(lm = function() lm(y ~ ., data)))
}

five_oracles <- function(robust) {
  function(times = 1) {
    n <- 5000 * times
    x <- pool(n, 10)
    truth <- drop(x %*% unit_vector(10)) + rnorm(n, sd = 0.5)
    label <- sapply(c(0.2, 0.4, 0.6, 1, 2), function(sd) {
      simulate_oracle(truth, sd, error_rate = 0.2 * robust, error_sd = 30)
    })
    wide <- data.frame(x, label = I(label))
    long <- data.frame(x, y = c(label), item = factor(1:n), oracle = gl(5, n))
    fixed <- reformulate(names(wide)[1:10], "y")
    list(ours = function() oracle_lm(label ~ ., wide, robust = robust), peers = list(
      nlme = function() {
        nlme::lme(
          fixed, long, ~ 1 | item, weights = nlme::varIdent(form = ~ 1 | oracle), method = "ML"
        )
      },
      glmmTMB = function() {
        glmmTMB::glmmTMB(update(fixed, ~ . + (1 | item)), long, dispformula = ~oracle)
      }
    ))
  }
}

many_oracles <- function(times = 1) {
  n <- 2e5 * times
  x <- pool(n, 10)
  item <- rep(seq_len(n), each = 5)
  oracle <- sample(2000, 5 * n, replace = TRUE)
  truth <- drop(x %*% unit_vector(10)) + rnorm(n, sd = 0.5)
  long <- data.frame(
    x[item, ], item, oracle, y = rnorm(5 * n, truth[item], exp(rnorm(2000, sd = 0.5))[oracle])
  )
  list(
    ours = function() oracle_lm(y ~ ., long, item = "item", oracle = "oracle"),
    peers = list(lm = function() lm(y ~ . - item - oracle, long))
  )
}

curve_truth <- function(x) sin(2 * x[, 1]) + x[, 2] * x[, 3] + abs(x[, 4]) + x[, 5]
curve_data <- function(n) {
  x <- matrix(runif(8 * n, -1.7, 1.7), n)
  truth <- curve_truth(x) + rnorm(n, sd = 0.3)
  list(x = x, y = sapply(c(0.3, 0.6, 1.2), simulate_oracle, truth = truth))
}

kernel <- function(n, ...) {
  function(times = 1) {
    data <- curve_data(n * times)
    list(ours = function() oracle_gp(data$x, data$y, ...), peers = list(
      gausspr = function() utils::capture.output(kernlab::gausspr(data$x, rowMeans(data$y)))
    ))
  }
}

campaign <- function(times = 1) {
  x <- pool(1e5 * times, 10)
  campaign <- request_labels(label_campaign(x, oracles = c(expert = 10, crowd = 1)), 300)
  batch <- open_requests(campaign)
  batch$label <- rnorm(300, rowSums(x[batch$row, ]), c(expert = 0.5, crowd = 1)[batch$oracle])
  campaign <- record_labels(campaign, batch)
  list(ours = function() request_labels(campaign, 20))
}

# Each oracle has its own bias and noise, and gives about 500 scores.
scores <- function(times = 1) {
  n <- 2e5 * times
  item <- rep(seq_len(n), each = 5)
  oracle <- sample(2000, 5 * n, replace = TRUE)
  reading <- 3 + rnorm(n)[item] + rnorm(2000, sd = 0.3)[oracle] +
    rnorm(5 * n, sd = 0.6 * exp(rnorm(2000, sd = 0.3))[oracle])
  long <- data.frame(item, oracle, y = pmin(pmax(round(reading), 1), 5))
  list(
    ours = function() oracle_fit(y ~ 1, long, item = "item", oracle = "oracle"),
    peers = list(lmer = function() lme4::lmer(y ~ (1 | item) + (1 | oracle), long))
  )
}

# `prepare()` gives a call that takes `threads`. Another process holds a core until `finish()`.
beside_busy <- function(prepare) {
  function() {
    run <- prepare()
    busy <- parallel::mcparallel(repeat NULL)
    list(
      ours = function() run(2), peers = list(`one thread` = function() run(1)),
      finish = function() {
        tools::pskill(busy$pid)
        suppressWarnings(parallel::mccollect(busy))
      }
    )
  }
}

busy_selection <- beside_busy(function() {
  x <- pool(1e5, 10)
  function(threads) select_rows(x, 4000, threads = threads)
})

busy_robust <- beside_busy(function() {
  data <- level_data(1e4, 50)
  function(threads) robust_lm(y ~ ., data, threads = threads)
})

many_picks <- function() {
  x <- pool(1e5, 10)
  list(
    ours = function() select_rows(x, 20000),
    peers = list(`2,000 picks` = function() select_rows(x, 2000))
  )
}

# `use(campaign)` with 300,000 open requests, for many oracles and for few.
many_requests <- function(use) {
  function() {
    items <- data.frame(id = seq_len(1e5))
    calls <- lapply(c(2000, 20), function(count) {
      campaign <- label_campaign(~1, items, paste0("r", seq_len(count)), labels_per_item = 3)
      campaign <- request_labels(campaign)
      function() use(campaign)
    })
    list(ours = calls[[1]], peers = list(`20 oracles` = calls[[2]]))
  }
}

many_sheets <- many_requests(function(campaign) write_label_sheets(campaign, tempfile()))
many_printed <- many_requests(function(campaign) utils::capture.output(print(campaign)))
