# A pool in chunks: running a task on each, under the user's plan.

new_chunks <- function(formula, sources, read) {
  check_given(formula)
  check_given(sources)
  check_given(read)
  if (!inherits(formula, "formula")) stop_arg("formula", "must be a formula, such as `~ .`.")
  if (!is.function(read)) stop_arg("read", "must be a function of one source.")
  listed <- is.atomic(sources) || (is.list(sources) && !is.data.frame(sources))
  if (length(sources) == 0L || !listed) {
    stop_arg("sources", "must have one element for each chunk, not be %s.", describe(sources))
  }
  if (is.atomic(sources) && anyDuplicated(sources)) {
    stop_arg("sources", "lists \"%s\" twice.", format(sources[anyDuplicated(sources)]))
  }
  if (!requireNamespace("future.apply", quietly = TRUE)) {
    stop_arg("sources", "are read through the future.apply package; install it.")
  }
  environment(formula) <- formula_scope(formula)
  list(
    formula = formula, sources = sources, read = read, used = seq_along(sources),
    names = if (is.atomic(sources)) unname(sources) else names(sources) %||% seq_along(sources)
  )
}

# The functions and constants that a formula uses: all that workers need of the
# caller's environment.
formula_scope <- function(formula) {
  values <- sapply(all.vars(formula), get0, environment(formula), simplify = FALSE)
  values <- Filter(function(value) is.atomic(value) && length(value) %in% 1:1000, values)
  called <- setdiff(all.names(formula), names(values))
  functions <- sapply(called, get0, environment(formula), "function", simplify = FALSE)
  list2env(c(values, Filter(Negate(is.null), functions)), parent = asNamespace("stats"))
}

stop_chunk <- function(chunks, chunk, cause, ...) {
  name <- format(chunks$names[chunk])
  stop_arg(
    "sources", "cannot be used: chunk %d%s %s", chunk,
    if (name == chunk) "" else sprintf(" (\"%s\")", name), sprintf(cause, ...),
    fields = list(chunk = chunk)
  )
}

# On a worker. The `...` are there only so that future.apply finds what they need.
# A failure is returned, because future.apply warns of any error that it catches.
run_chunk <- function(job, read, task, arguments, ...) {
  tryCatch(
    {
      data <- read(job$source[[1L]])
      if (!is.data.frame(data) && !is.matrix(data)) stop("`read` gave no data frame.")
      if (isTRUE(nrow(data) != job$rows)) stop("it changed between two readings.")
      do.call(task, c(list(quote(as.data.frame(data)), job$chunk), arguments))
    },
    error = function(e) {
      errorCondition(conditionMessage(e), chunk = job$chunk, class = "labelwise_chunk")
    }
  )
}

# task(data, chunk, ...) for each chunk that is `used`, in their order.
map_chunks <- function(chunks, task, ...) {
  jobs <- lapply(chunks$used, function(at) {
    list(chunk = at, source = chunks$sources[at], rows = chunks$rows[at])
  })
  helpers <- unname(Filter(is.function, as.list(environment(chunks$formula))))
  arguments <- c(
    list(run_chunk, chunks$read, task, list(...)), helpers,
    list(future.seed = NULL, future.scheduling = 4)
  )
  # Progress can be shown only between rounds.
  rounds <- unname(split(jobs, (seq_along(jobs) - 1L) %/% (32 * future::nbrOfWorkers())))
  run_round <- function(jobs) {
    show_progress()
    results <- blame(
      "sources", do.call(future.apply::future_lapply, c(list(jobs), arguments)),
      "cannot be used: a worker failed"
    )
    failure <- Find(function(result) inherits(result, "labelwise_chunk"), results)
    if (!is.null(failure)) stop_chunk(chunks, failure$chunk, "failed: %s", failure$message)
    results
  }
  do.call(c, lapply(rounds, run_round))
}
