# The whole sweep of ordinary studies; see tests/testthat/helper-sweep.R. Arguments name its kinds.
source("bench/common.R")
assign("%||%", function(x, otherwise) if (is.null(x)) otherwise else x)
for (name in c("assignments", "shapes", "sweep")) {
  source(sprintf("tests/testthat/helper-%s.R", name))
}
options(labelwise.progress = FALSE, labelwise.threads = 1L)

kinds <- commandArgs(trailingOnly = TRUE)
for (kind in if (length(kinds) > 0L) kinds else names(sweeps)) {
  studies <- parallel::mclapply(10001:10200, sweep_study, kind = kind, mc.cores = 2L)
  studies <- do.call(rbind, studies)
  by <- sweeps[[kind]]$by %||% "assignment"
  parts <- c(split(studies, studies[[by]]), list(`**all**` = studies))
  publish(paste0("sweep-", kind), by_case(names(parts), function(name) {
    part <- parts[[name]]
    setNames(list(
      name, nrow(part), sum(part$fails), median(part$ratio), max(part$ratio),
      mean(part$coverage, na.rm = TRUE), sum(part$restarted)
    ), c(by, "studies", "fail", "median ratio", "worst ratio", "covered", "restarted"))
  }))
}
