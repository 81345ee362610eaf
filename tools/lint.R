# lintr on every R file, and codetools on the installed package.
library(labelwise)
lints <- lintr::lint_dir(".", pattern = "[.](R|Rmd)$")
print(lints)
usage <- utils::capture.output(
  codetools::checkUsagePackage("labelwise", suppressPartialMatchArgs = FALSE)
)
writeLines(usage)
quit(status = as.integer(length(lints) + length(usage) > 0L))
