#!/usr/bin/env bash
# Installs what the tests need, and runs them on a temporary installation.
# An argument limits the run to the test files that match it.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh test
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
R CMD INSTALL --preclean --clean --library="$library" . >"$library/log" 2>&1 ||
  { cat "$library/log"; exit 1; }
R_LIBS="$library${R_LIBS:+:$R_LIBS}" Rscript tools/run-tests.R "$@"
