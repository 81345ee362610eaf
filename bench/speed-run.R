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

# Quick calls are repeated more often. A peer that fails is out of the race.
timed <- function(run) {
  first <- tryCatch(seconds(run, 1), error = function(e) Inf)
  if (first > 10) first else seconds(run, if (first < 0.2) 21 else 3)
}

saveRDS(by_case(cases, function(case) {
  set.seed(1)
  work <- case[[2]]()
  peers <- suppressWarnings(sapply(work$peers, timed))
  list(
    work = case[[1]], against = names(which.min(peers)),
    ours = timed(work$ours), peer = min(peers)
  )
}), commandArgs(trailingOnly = TRUE))
