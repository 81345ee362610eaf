#!/usr/bin/env bash
# Runs bench/NAME.R on a temporary installation, and rewrites its tables in docs/
# and inst/extdata/.
# Usage: tools/bench.sh NAME [arguments]
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh bench
source tools/install.sh
install_temporary
Rscript "bench/$1.R" "${@:2}"
