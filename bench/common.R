# What the benchmarks share. Run them from the repository root, with labelwise
# installed; each rewrites its own tables in docs/ or inst/extdata/.
library(labelwise)

# Replaces the lines between <!-- name --> and <!-- end --> in the README or a page of docs/.
publish <- function(name, table, digits = 2) {
  rows <- knitr::kable(table, "pipe", digits = digits, row.names = FALSE)
  writeLines(c("", name, rows))
  for (page in c("README.md", list.files("docs", "[.]md$", full.names = TRUE))) {
    lines <- readLines(page)
    first <- match(sprintf("<!-- %s -->", name), lines)
    if (!is.na(first)) {
      last <- first + match("<!-- end -->", lines[-seq_len(first)])
      writeLines(c(lines[seq_len(first)], rows, lines[last:length(lines)]), page)
    }
  }
}

# Writes a table that the package ships, for a vignette to show.
ship <- function(name, table) {
  numbers <- vapply(table, is.double, NA)
  table[numbers] <- lapply(table[numbers], signif, 4)
  writeLines(c("", name, knitr::kable(table, "pipe", row.names = FALSE)))
  write.csv(table, file.path("inst", "extdata", paste0(name, ".csv")), row.names = FALSE)
}

capped <- function(n) min(n, as.numeric(Sys.getenv("LABELWISE_RUNS", Inf)))

# One row for each of `n` runs. Run i has seed i, so any number of cores gives
# the same result. The fits' warnings are not what is measured. LABELWISE_RUNS caps `n`.
runs <- function(n, run) {
  n <- capped(n)
  cores <- if (.Platform$OS.type == "unix") getOption("mc.cores", 2L) else 1L
  results <- parallel::mclapply(seq_len(n), function(i) {
    set.seed(i)
    old <- options(labelwise.threads = 1L)
    on.exit(options(old))
    suppressWarnings(run())
  }, mc.cores = cores)
  failed <- Filter(function(result) inherits(result, "try-error"), results)
  if (length(failed) > 0L) stop(failed[[1L]])
  do.call(rbind, results)
}

# One table from a function that gives the rows for each case.
by_case <- function(cases, rows) {
  do.call(rbind, lapply(cases, function(case) data.frame(rows(case), check.names = FALSE)))
}

split_data <- function(data) {
  train <- sample(nrow(data), round(0.7 * nrow(data)))
  list(pool = data[train, ], test = data[-train, ])
}

unit_vector <- function(p) {
  direction <- rnorm(p)
  direction / sqrt(sum(direction^2))
}

# Li and Zheng's toy problem.
toy_problem <- function(n, rate, p = 10) {
  x <- matrix(rnorm(n * p), n)
  theta <- unit_vector(p)
  y <- simulate_oracle(x %*% theta, 0.5, skill = oracle_skill(rate, 0.5), error_sd = sqrt(1000))
  list(x = x, y = as.vector(y), theta = theta, clean = !attr(y, "gross"))
}

# Median seconds of `times` calls.
seconds <- function(run, times = 3) {
  median(replicate(times, {
    gc()
    start <- Sys.time()
    run()
    as.numeric(Sys.time() - start, units = "secs")
  }))
}

# The most memory that this process has held, in MB. It needs Linux.
peak_resident <- function() {
  as.numeric(gsub("\\D", "", grep("^VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1e3
}

# The same during a call, beyond what was held before.
peak_memory <- function(run) {
  gc()
  writeLines("5", "/proc/self/clear_refs") # Resets the peak.
  before <- peak_resident()
  run()
  peak_resident() - before
}

# Processor seconds of one call. Other work on the machine moves them less than the clock's.
processor_seconds <- function(run, collect = TRUE) {
  if (collect) gc()
  start <- proc.time()
  run()
  sum((proc.time() - start)[c("user.self", "sys.self")])
}

# The result of a call in a fork, which has its own peak of memory and takes its own interrupts.
apart <- function(run) {
  set.seed(1)
  found <- parallel::mccollect(parallel::mcparallel(run(), mc.set.seed = FALSE))[[1L]]
  if (inherits(found, "try-error")) stop(found) else found
}
