# Reads one data set from a CRAN source tarball, without installing the package
# or anything it depends on.
cran_data <- function(package, name) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  tarball <- utils::download.packages(
    package, folder,
    available = utils::available.packages(type = "source", filters = list()),
    type = "source", quiet = TRUE
  )[1L, 2L]
  utils::untar(tarball, exdir = folder)
  file <- list.files(
    file.path(folder, package, "data"), sprintf("^%s[.]", name),
    full.names = TRUE
  )
  get(load(file))
}
