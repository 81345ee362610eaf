#!/usr/bin/env bash
# Installs what the tests need, and runs them on a temporary installation.
# An argument limits the run to the test files that match it.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh test
source tools/install.sh
install_temporary
TESTTHAT_PARALLEL=true Rscript tools/run-tests.R "$@"
