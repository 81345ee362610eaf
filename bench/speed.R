# Times labelwise beside its peers, under the reference BLAS and under OpenBLAS.
# Each runs in a process of its own, with that library preloaded. It needs Debian
# or Ubuntu, and unpacks OpenBLAS without installing it.
source("bench/common.R")

unpacked <- tempfile()
dir.create(unpacked)
stopifnot(system(sprintf(
  "cd %s && apt-get download -qq %s && for deb in *.deb; do dpkg -x $deb .; done",
  shQuote(unpacked), "libblas3 liblapack3 libopenblas0-pthread"
)) == 0)
library_files <- function(pattern) Sys.glob(file.path(unpacked, "usr/lib/*", pattern))
libraries <- list(
  reference = library_files(c("blas/libblas.so.3", "lapack/liblapack.so.3")),
  OpenBLAS = library_files("openblas-pthread/libopenblasp*.so")
)

results <- lapply(libraries, function(files) {
  out <- tempfile()
  preload <- paste0("LD_PRELOAD=", paste(files, collapse = ":"))
  stopifnot(system2("Rscript", c("bench/speed-run.R", out), env = preload) == 0)
  readRDS(out)
})

# For each BLAS, our seconds and a ratio of the two times.
timings <- function(part, name, ratio) {
  cells <- lapply(results, function(result) {
    lapply(list(result[[part]]$ours, ratio(result[[part]])), function(v) {
      as.character(signif(v, 2))
    })
  })
  headings <- paste0(rep(names(results), each = 2), ": ", c("seconds", name))
  cells <- setNames(unlist(cells, recursive = FALSE), headings)
  data.frame(results$reference[[part]][c("work", "against")], cells, check.names = FALSE)
}
publish("speed", timings("peers", "times faster", function(times) times$peer / times$ours))
publish("strain", timings("strain", "times as long", function(times) times$ours / times$peer))
