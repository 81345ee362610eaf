# How time and memory grow, how soon an interrupt is obeyed, and what the
# short cuts for large data cost in accuracy.
source("bench/common.R")
source("bench/speed-cases.R")

# The longest wait after an interrupt, sent at five points of a call.
interrupt_delay <- function(run, duration) {
  max(sapply(duration * c(0.1, 0.25, 0.4, 0.55, 0.7), function(after) {
    system(sprintf("(sleep %f; kill -INT %d)", after, Sys.getpid()), wait = FALSE)
    start <- Sys.time()
    tryCatch(list(run(), Sys.sleep(duration + 1)), interrupt = identity)
    as.numeric(Sys.time() - start, units = "secs") - after
  }))
}

cases <- list(
  `select_rows(), 1,000,000 x 20` = selection("prediction"),
  `"correlation", 1,000,000 x 20` = selection("correlation"),
  `robust_lm(), 100,000 x 20` = robust(1e5, 20),
  `oracle_lm(), 5,000 items x 5` = five_oracles(FALSE),
  `the same, robust` = five_oracles(TRUE),
  `oracle_lm(), 1,000,000 labels` = many_oracles,
  `oracle_gp(), 10,000 x 8` = kernel(1e4),
  `oracle_gp(rank = Inf), 500 x 8` = kernel(500, rank = Inf),
  `request_labels(), 20 from 100,000 x 10` = campaign
)
# Seconds, MB and wait of one case. A new R process keeps earlier cases' heap out
# of the figures, and takes the interrupts.
measure <- function(times, case) {
  worker <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(worker))
  parallel::clusterEvalQ(worker, library(labelwise))
  parallel::clusterExport(worker, ls(globalenv()))
  parallel::clusterCall(worker, function() {
    set.seed(1)
    run <- case(times)$ours
    time <- system.time(memory <- peak_memory(run))[["elapsed"]]
    if (time < 10) time <- seconds(run, 5)
    c(time, memory, if (times == 10) interrupt_delay(run, time) else NA)
  })[[1]]
}
publish("scale", by_case(names(cases), function(name) {
  message(name)
  found <- sapply(c(1, 10), measure, case = cases[[name]])
  list(
    work = name, seconds = found[1, 1], MB = round(found[2, 1]),
    `seconds, 10 x` = found[1, 2], `MB, 10 x` = round(found[2, 2]),
    `Ctrl-C, s` = found[3, 2]
  )
}))

set.seed(1)
test <- matrix(runif(8e4, -1.7, 1.7), ncol = 8)
truth <- curve_truth(test) + rnorm(1e4, sd = 0.3)
publish("low-rank", by_case(c(2500, 5000, 1e5), function(n) {
  data <- curve_data(n)
  r2 <- function(...) {
    1 - mean((truth - predict(oracle_gp(data$x, data$y, ...), test))^2) / var(truth)
  }
  list(
    items = format(n, big.mark = ",", scientific = FALSE), `R², default rank` = r2(),
    `R², exact` = if (n <= 5000) r2(rank = Inf) else NA
  )
}), digits = 3)

# The paper's iteration (eq. 14 to 16 and 28), until it is within `gap` of the
# maximum log-likelihood.
em_steps <- function(x, y, maximum, gap = 1e-4, most = 1e5) {
  qr <- qr(cbind(1, x))
  fitted <- qr.fitted(qr, rowMeans(y))
  var <- colMeans((cbind(rowMeans(y), y) - fitted)^2)
  for (step in seq_len(most)) {
    values <- cbind(fitted, y)
    centre <- drop(values %*% (1 / var)) / sum(1 / var)
    squares <- colMeans((values - centre)^2)
    loss <- sum(squares / var + log(var)) + log(sum(1 / var)) + ncol(y) * log(2 * pi)
    if (-nrow(y) * loss / 2 > maximum - gap) break
    fitted <- qr.fitted(qr, centre)
    var <- colMeans((cbind(fitted, y) - centre)^2) + 1 / sum(1 / var)
  }
  step
}
publish("steps", by_case(c(0.5, 0.1, 0), function(sd) {
  steps <- runs(20, function() {
    x <- pool(200, 5)
    truth <- drop(x %*% unit_vector(5)) + rnorm(200, sd = 0.5)
    y <- sapply(c(sd, 0.6, 1), simulate_oracle, truth = truth)
    fit <- oracle_lm(x, y, shrink = FALSE)
    c(`oracle_lm()` = fit$iterations, `plain EM` = em_steps(x, y, logLik(fit)))
  })
  summarise <- function(v) sprintf("%.0f (%.0f)", median(v), max(v))
  c(list(`best oracle's sd` = sd), as.list(apply(steps, 2, summarise)))
}))
