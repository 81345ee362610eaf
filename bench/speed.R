# Times every exported function on a small and a large input, beside its peer, in processor seconds
# on one thread. Arguments name the tables to rewrite; by default, all. It needs Linux.
source("bench/common.R")
source("bench/speed-cases.R")
options(labelwise.threads = 1L, warn = -1L)
for (peer in c("glmmTMB", "lme4", "kernlab", "ranger", "robustbase")) loadNamespace(peer)

# A first call warms up, unless it is long. Quick ones are repeated, as the clock is coarse.
timed <- function(run) {
  lap <- function(times) {
    processor_seconds(\() suppressMessages(for (i in seq_len(times)) run()), FALSE) / times
  }
  first <- lap(1)
  if (first > 3) {
    return(first)
  }
  median(replicate(if (first > 1) 1 else 3, lap(ceiling(0.1 / max(first, 0.002)))))
}

figures <- function(x) formatC(signif(x, 2), 2, format = "fg", big.mark = ",", width = 1)
both <- function(x, text = figures) paste(text(x), collapse = "; ")
sizes <- function(n) both(n, \(n) formatC(n, format = "d", big.mark = ","))

# One row for each call, in the order of the case; one column for each size.
case_times <- function(case, n) {
  set.seed(1)
  do.call(cbind, lapply(n, \(n) vapply(case(n), timed, 0)))
}

beside_peer <- function(call, case, n) {
  message(call)
  times <- case_times(case, n)
  data.frame(
    call, size = sizes(n), seconds = both(times[1L, ]), peer = rownames(times)[2L],
    `times faster` = both(times[2L, ] / times[1L, ]), check.names = FALSE
  )
}

growth <- function(call, case, n) {
  message(call)
  times <- case_times(case, n)
  data.frame(
    call = if (nrow(times) > 1L) sprintf("`%s`, %s", rownames(times), call) else call,
    size = sizes(n), seconds = apply(times, 1L, both),
    `times as long` = figures(times[, 2L] / times[, 1L]), check.names = FALSE
  )
}

# The longest wait after an interrupt, sent at three points of a call.
interrupt_delay <- function(run, duration) {
  max(sapply(duration * c(0.15, 0.35, 0.55), function(after) {
    system(sprintf("(sleep %f; kill -INT %d)", after, Sys.getpid()), wait = FALSE)
    start <- Sys.time()
    tryCatch(list(run(), Sys.sleep(duration + 1)), interrupt = identity)
    as.numeric(Sys.time() - start, units = "secs") - after
  }))
}

long_call <- function(call, case, n) {
  message(call)
  apart(function() {
    run <- case(n)$ours
    time <- system.time(memory <- peak_memory(run))[["elapsed"]]
    data.frame(
      call, seconds = figures(time), MB = figures(memory),
      `Ctrl-C, s` = interrupt_delay(run, time), check.names = FALSE
    )
  })
}

tables <- list()

# This comes first, since memory that other cases have freed would be used again unseen.
tables$long <- function() {
  rbind(
    long_call("`select_rows()`, 200 from 5,000,000 x 20", selection(), 5e6),
    long_call("`robust_lm()`, 1,000,000 x 20", robust, 1e6),
    long_call("`oracle_fit()`, 500,000 scores", crowd_case("scores"), 5e5),
    long_call("`oracle_fit()`, 250,000 comparisons", comparisons, 2.5e5),
    long_call("`oracle_gp()`, 50,000 x 8", paper_curve, 5e4),
    long_call("`oracle_fit(learner = \"gp\")`, 1,200 x 8", learned_curve, 1200)
  )
}

tables$fits <- function() {
  rbind(
    beside_peer("`robust_lm()`, rows x 20, 20% wrong", robust, c(200, 1e4, 1e5)),
    beside_peer("`robust_lm()`, rows, 20 to a factor's level", many_levels, c(1000, 1e4)),
    beside_peer("`oracle_lm()`, wide: items x 5 oracles", five_oracles(oracle_lm), c(100, 5000)),
    beside_peer("`oracle_fit()`, wide: items x 5 oracles", five_oracles(oracle_fit), c(100, 5000)),
    beside_peer("`oracle_fit()`, long: numbers", crowd_case("numbers"), c(500, 5e4)),
    beside_peer("`oracle_fit()`, long: scores of 1 to 5", crowd_case("scores"), c(500, 5e4)),
    beside_peer("`oracle_fit()`, long: grades", crowd_case("grades"), c(500, 5e4)),
    beside_peer("`oracle_fit()`, long: pass or fail", crowd_case("passes"), c(500, 5e4)),
    beside_peer("`oracle_fit()`, comparisons", comparisons, c(400, 4e4)),
    beside_peer("`oracle_fit(learner = \"gp\")`, items x 8", learned_curve, c(200, 2000, 1e4)),
    beside_peer("`oracle_gp()`, items x 8", paper_curve, c(200, 2000)),
    beside_peer("`select_rows()`, 100 from rows x 20", small_selection, c(500, 5000))
  )
}

tables$methods <- function() {
  shared <- list(
    `print()` = \(fit, data) printed(fit), `summary()` = \(fit, data) printed(summary(fit)),
    `predict()` = \(fit, data) predict(fit, data)
  )
  own <- list(
    `tidy()` = \(fit, data) tidy(fit), `glance()` = \(fit, data) glance(fit),
    `augment()` = \(fit, data) augment(fit), `label_errors()` = \(fit, data) label_errors(fit),
    `consensus_labels()` = \(fit, data) consensus_labels(fit),
    `consensus_means()` = \(fit, data) consensus_means(fit),
    `oracle_quality()` = \(fit, data) oracle_quality(fit),
    `oracle_agreement()` = \(fit, data) oracle_agreement(fit),
    `select_checks()` = \(fit, data) select_checks(fit, 20)
  )
  calls <- c(shared, own)
  model_times <- function(model) {
    vapply(names(calls), function(name) {
      if (name %in% names(own) && !inherits(model[[1L]], "labelwise_fit")) {
        return(NA)
      }
      tryCatch(timed(\() do.call(calls[[name]], model)), labelwise_error = \(e) NA)
    }, 0)
  }
  set.seed(1)
  times <- lapply(c(500, 5e4), \(n) sapply(fitted_models(n), model_times))
  cells <- apply(1000 * simplify2array(times), 1:2, \(ms) if (anyNA(ms)) "" else both(ms))
  data.frame(call = sprintf("`%s`", names(calls)), cells)
}

tables$growth <- function() {
  rbind(
    growth("`select_rows()`, 200 from rows x 20", selection(), c(1e5, 1e6)),
    growth("the same by `\"correlation\"`", selection(method = "correlation"), c(1e5, 1e6)),
    growth("the same for `learner = \"gp\"`", selection(learner = "gp"), c(1e5, 1e6)),
    growth("`select_rows_chunked()`, in ten chunks", chunked_selection, c(1e5, 1e6)),
    growth("`select_rows()`, picks from 100,000 x 10", many_picks, c(2000, 2e4)),
    growth("`active_lm()`, labels", loop(active_lm), c(200, 2000)),
    growth("`active_fit()`, labels", loop(active_fit), c(100, 1000)),
    growth("a campaign, rounds of 20 labels", run_campaign, c(10, 100)),
    growth("marks", marking_steps, c(6000, 6e4)),
    growth("values", helpers, c(100, 1000))
  )
}

if (nzchar(Sys.getenv("LABELWISE_PANELS"))) {
  source("bench/speed-panels.R")
  tables$panels <- function() {
    by_case(names(panel_cases), \(name) beside_peer(name, panel_cases[[name]], 1)[-2L])
  }
  tables$`numeric-panels` <- function() {
    times <- sapply(names(panel_ranges), \(name) case_times(numeric_case, name))
    times <- cbind(times, `**geometric mean**` = apply(times, 1L, geometric_mean))
    data.frame(
      panel = colnames(times), seconds = figures(times[1L, ]),
      `times faster than lmer` = figures(times[2L, ] / times[1L, ]), check.names = FALSE
    )
  }
}

for (name in if (length(commandArgs(TRUE)) > 0L) commandArgs(TRUE) else names(tables)) {
  publish(paste0("speed-", name), tables[[name]]())
}
