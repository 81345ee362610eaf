# Tests the installed package, and ends with a count.
# The sweeps, like the other tests that CRAN skips, would take too long under the sanitizers.
Sys.setenv(NOT_CRAN = if (nzchar(Sys.getenv("ASAN_OPTIONS"))) "false" else "true")
filter <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0L) filter, reporter = "check",
  package = "labelwise", load_package = "installed", stop_on_failure = FALSE
))
failed <- results$failed > 0L | results$error | results$warning > 0L
cat(sprintf("%d passed, %d failed\n", sum(!failed & !results$skipped), sum(failed)))
quit(status = as.integer(any(failed)))
