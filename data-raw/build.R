# Builds data/ from the data sets' CRAN packages: Rscript data-raw/build.R
source("data-raw/cran-data.R")

keep <- function(name, data) {
  row.names(data) <- NULL
  assign(name, data)
  save(list = name, file = sprintf("data/%s.rda", name), compress = "xz")
}

redwine <- cran_data("liver", "red_wines")
stopifnot(identical(dim(redwine), c(1599L, 12L)))
keep("redwine", redwine)

stopifnot(identical(dim(MASS::Boston), c(506L, 14L)))
keep("housing", MASS::Boston)

redshift <- cran_data("merror", "redshift")
stopifnot(identical(dim(redshift), c(1432L, 7L)))
keep("redshift", redshift)
