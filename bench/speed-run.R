# The timings of speed.R under one BLAS. Its argument is the file to save them in.
source("bench/common.R")
source("bench/speed-cases.R")
options(matprod = "blas")

cases <- list(
  list("`select_rows()`, 200 from 1,000,000 x 20", selection("prediction")),
  list("the same by `\"correlation\"`", selection("correlation")),
  list("`select_rows()`, 100 from 10,000 x 20", small_selection),
  list("`robust_lm()`, 200 x 10, 20% wrong", robust(200, 10)),
  list("`robust_lm()`, 10,000 x 20", robust(1e4, 20)),
  list("`robust_lm()`, 100,000 x 20", robust(1e5, 20)),
  list("`robust_lm()`, 10,000 rows, a factor of 500 levels", many_levels),
  list("`oracle_lm()`, 5,000 items x 5 oracles x 10", five_oracles(FALSE)),
  list("the same with `robust = TRUE`, 20% wrong", five_oracles(TRUE)),
  list("`oracle_lm()`, 1,000,000 labels, 2,000 oracles", many_oracles),
  list("`oracle_gp()` with tuning, 2,000 x 8", kernel(2000))
)
if (nzchar(Sys.getenv("LABELWISE_PANELS"))) {
  source("bench/speed-panels.R")
  cases <- c(cases, panel_cases)
}
strains <- list(
  list("`select_rows()`, 4,000 from 100,000 x 10, beside a busy process", busy_selection),
  list("`robust_lm()`, 10,000 rows, a factor of 50 levels, beside a busy process", busy_robust),
  list("`select_rows()`, 20,000 from 100,000 x 10", many_picks),
  list("writing 300,000 requests for 2,000 oracles", many_sheets),
  list("printing that campaign", many_printed)
)

# A peer that fails is out of the race. Ours and the quickest then take turns, and more often if
# they are quick.
race <- function(case) {
  message(case[[1]])
  set.seed(1)
  work <- case[[2]]()
  on.exit(if (!is.null(work$finish)) work$finish())
  once <- function(run) suppressWarnings(seconds(run, 1))
  peers <- sapply(work$peers, function(run) tryCatch(once(run), error = function(e) Inf))
  times <- c(once(work$ours), min(peers))
  if (max(times) < 30) {
    pair <- list(work$ours, work$peers[[which.min(peers)]])
    times <- apply(replicate(if (max(times) < 0.5) 21 else 5, sapply(pair, once)), 1, median)
  }
  list(work = case[[1]], against = names(which.min(peers)), ours = times[1], peer = times[2])
}

saveRDS(lapply(list(peers = cases, strain = strains), by_case, race), commandArgs(TRUE))
