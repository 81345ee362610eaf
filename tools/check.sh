#!/usr/bin/env bash
# Builds the tarball with its vignettes and runs R CMD check --as-cran, without
# the steps that need the internet or LaTeX. Anything but a clean result fails.
# Arguments go to R CMD check.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export _R_CHECK_CRAN_INCOMING_=false _R_CHECK_SYSTEM_CLOCK_=false
R CMD build "$source"
R CMD check --as-cran --no-manual "$@" labelwise_*.tar.gz
grep -qx 'Status: OK' labelwise.Rcheck/00check.log
