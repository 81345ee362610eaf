# Tests the installed package, and ends with a count.
Sys.setenv(NOT_CRAN = "true")
filter <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0L) filter, reporter = "check",
  package = "labelwise", load_package = "installed", stop_on_failure = FALSE
))
failed <- results$failed > 0L | results$error | results$warning > 0L
cat(sprintf("%d passed, %d failed\n", sum(!failed & !results$skipped), sum(failed)))
quit(status = as.integer(any(failed)))
