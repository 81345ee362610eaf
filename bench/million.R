# oracle_fit() on a million simulated scores, beside lmer(), which takes minutes. It needs Linux.
source("bench/common.R")
source("bench/speed-cases.R")
options(labelwise.threads = 1L)

# Each call has a process of its own, so that the peak memory is its own, with R and the data.
measure <- function(times, pick) {
  parallel::mccollect(parallel::mcparallel({
    set.seed(1)
    c(processor_seconds(pick(scores(times))), peak_resident())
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
