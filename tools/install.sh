# Sourced by the other scripts. install_temporary [Makevars lines] installs the
# package from a copy of the source into a temporary library, and puts that first
# in R_LIBS.
install_temporary() {
  library=$(mktemp -d)
  trap 'rm -rf "$library"' EXIT
  mkdir "$library/source"
  cp -r DESCRIPTION NAMESPACE R data inst man src "$library/source"
  rm -f "$library"/source/src/*.o "$library"/source/src/*/*.o
  printf '%s\n' "$@" >"$library/Makevars"
  MAKEFLAGS=${MAKEFLAGS:--j2} R_MAKEVARS_USER="$library/Makevars" \
    R CMD INSTALL --preclean --no-test-load \
    --library="$library" "$library/source" >"$library/log" 2>&1 ||
    { cat "$library/log"; exit 1; }
  export R_LIBS="$library${R_LIBS:+:$R_LIBS}"
}
