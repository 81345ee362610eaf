#!/usr/bin/env bash
# Runs bench/NAME.R on a temporary installation, and rewrites its tables in docs/.
# Usage: tools/bench.sh NAME [arguments]
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh bench
library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
R CMD INSTALL --preclean --clean --library="$library" . >"$library/log" 2>&1 ||
  { cat "$library/log"; exit 1; }
R_LIBS="$library${R_LIBS:+:$R_LIBS}" Rscript "bench/$1.R" "${@:2}"
