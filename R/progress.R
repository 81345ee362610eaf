# One progress bar, for the outermost call that is running. It is made only when
# show_progress() is first called, so that a quick call pays nothing.
running <- new.env(parent = emptyenv())

# Until the calling function returns. Without a `total`, the bar gives the time taken.
local_progress <- function(name, total = NA, shown = getOption("labelwise.progress", interactive()),
                           frame = parent.frame()) {
  if (is.null(running$task)) {
    running$task <- list(name = name, total = total, shown = isTRUE(shown))
    do.call(on.exit, list(quote(end_progress()), add = TRUE), envir = frame)
  }
}

# The C routines call this once a second. cli draws the bar once it is a few seconds old.
show_progress <- function(done = NULL) {
  task <- running$task
  if (!isTRUE(task$shown)) {
    return(invisible())
  }
  running$task$bar <- task$bar %||% cli::cli_progress_bar(
    task$name, total = task$total, current = FALSE, auto_terminate = FALSE, .auto_close = FALSE,
    format = if (is.na(task$total)) "{cli::pb_spin} {cli::pb_name}{cli::pb_elapsed}"
  )
  cli::cli_progress_update(id = running$task$bar, inc = 0, set = done)
}

end_progress <- function() {
  bar <- running$task$bar
  running$task <- NULL
  if (!is.null(bar)) cli::cli_progress_done(bar)
}

# For loops in R, and between passes over long vectors, where R looks for Ctrl-C too seldom.
check_interrupt <- function() .Call(C_check_interrupt, NULL)
