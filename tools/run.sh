#!/usr/bin/env bash
# Installs labelwise with what it needs, and runs the README's example.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/setup.sh run
R CMD INSTALL --preclean --clean .
awk '/^```r$/ { on = 1; next } on && /^```$/ { exit } on' README.md |
  Rscript -e 'source(file("stdin"), echo = TRUE, max.deparse.length = Inf)'
