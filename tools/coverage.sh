#!/usr/bin/env bash
# The share of R and C lines that the tests run. Below 95% of either, it fails.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh coverage
NOT_CRAN=true Rscript -e '
  lines <- covr::tally_coverage(covr::package_coverage(pre_clean = TRUE))
  share <- tapply(lines$value > 0, sub("/.*", "", lines$filename), mean)
  print(round(100 * share, 1))
  quit(status = as.integer(any(share < 0.95)))'
