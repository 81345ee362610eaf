#!/usr/bin/env bash
# Checks the C code's use of memory. It needs Linux and GCC.
# Usage: tools/memory.sh [sanitizers] [valgrind] [gctorture]; by default, all three.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/install.sh

sanitizers() {
  tools/setup.sh test
  local flags='-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'
  export ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
  install_temporary "CFLAGS = -g -O1 -fno-omit-frame-pointer $flags" "LDFLAGS = $flags"
  export TESTTHAT_PARALLEL=true
  LD_PRELOAD=$(gcc -print-file-name=libasan.so) Rscript tools/run-tests.R |
    sed '$s/^/Under the sanitizers: /'
}

valgrind() {
  tools/setup.sh valgrind
  install_temporary 'CFLAGS = -g -O1'
  R -d 'valgrind -q --error-exitcode=1 --track-origins=yes' --vanilla --no-echo -f tools/routines.R
}

gctorture() {
  tools/setup.sh run
  install_temporary
  Rscript tools/routines.R torture
}

[ $# -gt 0 ] || set -- sanitizers valgrind gctorture
for pass in "$@"; do
  ("$pass")
done
