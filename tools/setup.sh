#!/usr/bin/env bash
# Installs what a job needs: tools/setup.sh run|test|ci|valgrind|coverage|bench
# Debian's built packages are used where apt-get exists, and CRAN for the rest.
set -euo pipefail
cd "$(dirname "$0")/.."

programs=(Rscript:r-base-dev gfortran:r-base-dev)
packages=(cli generics)
job=${1:-run}
tests=(testthat MASS nlme survival emmeans sandwich bit64)
tests+=(ranger mgcv glmnet psych quantreg robustbase glmmTMB future future.apply tibble data.table readxl writexl)
tests+=(clubSandwich BradleyTerry2 xml2 insight)
tidymodels=(rsample ggplot2 prettyunits parsnip)
case $job in
test) packages+=("${tests[@]}") ;;
ci)
  programs+=(pandoc:pandoc qpdf:qpdf clang-format:clang-format clang-tidy:clang-tidy)
  packages+=("${tests[@]}" "${tidymodels[@]}" knitr rmarkdown lintr codetools)
  ;;
valgrind) programs+=(valgrind:valgrind) ;;
coverage) packages+=("${tests[@]}" "${tidymodels[@]}" covr) ;;
bench) packages+=("${tests[@]}" knitr AlgDesign prospectr kernlab modeldata ISLR lme4 ordinal mlbench BradleyTerry2 metaggR forecast Mcomp) ;;
esac

updated=
apt_install() {
  local sudo=
  command -v apt-get >/dev/null || return 1
  [ "$(id -u)" = 0 ] || sudo=sudo
  [ -n "$updated" ] || $sudo apt-get update -qq
  updated=yes
  $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$1" >/dev/null
}

for entry in "${programs[@]}"; do
  command -v "${entry%%:*}" >/dev/null || apt_install "${entry##*:}" || {
    echo "Please install ${entry%%:*} and run this again." >&2
    exit 1
  }
done

# The packages that are missing, or older than DESCRIPTION asks for.
absent() {
  Rscript -e 'asked <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", c("Imports", "Suggests")), ",")))
    least <- setNames(gsub("^[^(]*|[(>= )]", "", asked), sub("[ (].*", "", asked))
    old <- function(p) isTRUE(least[p] != "") && packageVersion(p) < least[[p]]
    cat(Filter(function(p) system.file(package = p) == "" || old(p), commandArgs(TRUE)))' "$@"
}

# A user who may not write to R's own library gets a personal one.
Rscript -e 'if (file.access(.libPaths()[1], 2) != 0) {
  invisible(dir.create(Sys.getenv("R_LIBS_USER"), FALSE, recursive = TRUE))
}'
for package in $(absent "${packages[@]}"); do
  apt_install "r-cran-$(echo "$package" | tr '[:upper:]' '[:lower:]')" 2>/dev/null || true
done
for package in $(absent "${packages[@]}"); do
  Rscript -e 'if (getOption("repos")[1] == "@CRAN@") chooseCRANmirror(ind = 1)' \
    -e 'install.packages(commandArgs(TRUE), Ncpus = 2, quiet = TRUE)' "$package"
done
left=$(absent "${packages[@]}")
[ -z "$left" ] || { echo "Could not install: $left" >&2; exit 1; }
