#!/usr/bin/env bash
# Linters on all code; compiler warnings and R's code analysis on the source.
set -euo pipefail
cd "$(dirname "$0")/.."
read -ra flags <<<"$(R CMD config --cppflags | sed 's/-I/-isystem /g') \
  $(sed -n 's/^PKG_CPPFLAGS = //p' src/Makevars)"

clang-format --dry-run --Werror src/*.c src/*.h
printf '%s\n' src/*.c | xargs -P 2 -I{} clang-tidy --quiet {} -- "${flags[@]}" 2>&1 |
  sed '/warnings\? generated/d'

library=$(mktemp -d)
trap 'rm -rf "$library"' EXIT
echo 'CFLAGS = -O2 -std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion' \
  '-Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror' >"$library/Makevars"
MAKEFLAGS="-s ${MAKEFLAGS:-}" R_MAKEVARS_USER="$library/Makevars" R CMD INSTALL --preclean --clean \
  --library="$library" . >"$library/log" 2>&1 || { cat "$library/log"; exit 1; }
R_LIBS="$library${R_LIBS:+:$R_LIBS}" Rscript tools/lint.R
