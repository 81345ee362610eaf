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

# Comparisons of random pairs, by oracles who differ in care.
comparisons <- function(size) {
  n <- size$items
  value <- rnorm(n)
  first <- rep_len(seq_len(n), size$votes)
  second <- (first + sample(n - 1, size$votes, replace = TRUE) - 1) %% n + 1
  oracle <- sample(size$judges, size$votes, replace = TRUE)
  care <- exp(rnorm(size$judges, sd = 0.3))
  won <- care[oracle] * (value[first] - value[second]) + rnorm(size$votes) > 0
  votes <- data.frame(first, second, oracle, won)
  function() oracle_fit(won ~ 1, votes, item = c("first", "second"), oracle = "oracle")
}

sizes <- data.frame(
  votes = c(1e5, 1e6, 1e5, 1e6), items = c(1e4, 1e5, 100, 100), judges = c(2000, 2000, 2e4, 2e5)
)
publish("million-comparisons", digits = 0, by_case(seq_len(nrow(sizes)), function(row) {
  ours <- measure(sizes[row, ], identity, comparisons)
  c(format(sizes[row, ], big.mark = ",", scientific = FALSE), seconds = ours[1L], MB = ours[2L])
}))
