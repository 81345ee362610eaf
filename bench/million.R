# oracle_fit() on a million simulated scores, beside lmer(), which takes minutes. It needs Linux.
source("bench/common.R")
source("bench/speed-cases.R")
options(labelwise.threads = 1L)

# The seconds of the call that `prepare()` gives, and the peak memory with R and the data.
measure <- function(prepare) {
  apart(function() {
    run <- prepare()
    c(processor_seconds(run), peak_resident())
  })
}

publish("million", digits = 1, by_case(c(1e5, 1e6), function(n) {
  fits <- \() crowd_fits(crowd(n, "scores", 2000), y ~ 1)
  ours <- measure(\() fits()$ours)
  peer <- measure(\() fits()$lmer)
  list(
    scores = formatC(n, format = "d", big.mark = ","),
    `oracle_fit, s` = ours[1L], `lmer, s` = peer[1L], `times faster` = peer[1L] / ours[1L],
    `oracle_fit, MB` = round(ours[2L]), `lmer, MB` = round(peer[2L])
  )
}))

sizes <- data.frame(
  votes = c(1e5, 1e6, 1e5, 1e6), items = c(1e4, 1e5, 100, 100), judges = c(2000, 2000, 2e4, 2e5)
)
publish("million-comparisons", digits = 0, by_case(seq_len(nrow(sizes)), function(row) {
  ours <- measure(function() {
    data <- votes(sizes$votes[row], sizes$items[row], sizes$judges[row])
    \() fit_votes(data)
  })
  c(format(sizes[row, ], big.mark = ",", scientific = FALSE), seconds = ours[1L], MB = ours[2L])
}))
