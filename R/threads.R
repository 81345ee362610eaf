# Lets the C routines use this many threads until the calling function returns.
local_threads <- function(threads = NULL, frame = parent.frame()) {
  threads <- check_count(threads %||% getOption("labelwise.threads", 2L), arg = "threads")
  restore <- call("set_threads", set_threads(threads))
  do.call(on.exit, list(restore, add = TRUE), envir = frame)
}

set_threads <- function(count) .Call(C_set_threads, count)

.onUnload <- function(libpath) { # nolint: object_name_linter.
  set_threads(0L)
  library.dynam.unload("labelwise", libpath)
}
