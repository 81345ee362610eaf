# oracle_fit() on a million simulated scores, beside lmer(), which takes minutes. It needs Linux.
source("bench/common.R")
source("bench/speed-cases.R")
options(labelwise.threads = 1L)

# Each call has a process of its own, so that the peak memory is its own, with R and the data.
measure <- function(times, pick, case = scores) {
  parallel::mccollect(parallel::mcparallel({
    set.seed(1)
    c(processor_seconds(pick(case(times))), peak_resident())
  }))[[1L]]
}

publish("million", digits = 1, by_case(c(0.1, 1), function(times) {
  ours <- measure(times, function(work) work$ours)
  peer <- measure(times, function(work) work$peers$lmer)
  list(
    scores = formatC(1e6 * times, format = "d", big.mark = ","),
    `oracle_fit, s` = ours[1L], `lmer, s` = peer[1L], `times faster` = peer[1L] / ours[1L],
    `oracle_fit, MB` = round(ours[2L]), `lmer, MB` = round(peer[2L])
  )
}))

# Twenty comparisons of each item, by 2,000 oracles who differ in care.
comparisons <- function(times) {
  n <- 1e5 * times
  value <- rnorm(n)
  first <- rep(seq_len(n), 10)
  second <- (first + sample(n - 1, 10 * n, replace = TRUE) - 1) %% n + 1
  oracle <- sample(2000, 10 * n, replace = TRUE)
  won <- exp(rnorm(2000, sd = 0.3))[oracle] * (value[first] - value[second]) + rnorm(10 * n) > 0
  votes <- data.frame(first, second, oracle, won)
  function() oracle_fit(won ~ 1, votes, item = c("first", "second"), oracle = "oracle")
}

publish("million-comparisons", digits = c(0, 1, 0), by_case(c(0.1, 1), function(times) {
  ours <- measure(times, identity, comparisons)
  list(
    comparisons = format(1e6 * times, big.mark = ",", scientific = FALSE), seconds = ours[1L],
    MB = ours[2L]
  )
}))
