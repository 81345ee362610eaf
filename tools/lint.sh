#!/usr/bin/env bash
# Linters on all code; compiler warnings and R's code analysis on the source.
set -euo pipefail
cd "$(dirname "$0")/.."
read -ra flags <<<"$(R CMD config --cppflags | sed 's/-I/-isystem /g') \
  $(sed -n 's/^PKG_CPPFLAGS = -I[.]/-Isrc/p' src/Makevars)"

clang-format --dry-run --Werror src/*.c src/*/*.[ch]
printf '%s\n' src/*.c src/*/*.c | xargs -P 2 -I{} clang-tidy --quiet {} -- "${flags[@]}" 2>&1 |
  sed '/warnings\? generated/d'

source tools/install.sh
install_temporary \
  'CFLAGS = -O2 -std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror' \
  'CFLAGS += -Wstrict-prototypes -Wmissing-prototypes -Wvla'
Rscript tools/lint.R
