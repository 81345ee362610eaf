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
  if (!requireNamespace("future", quietly = TRUE)) {
    stop_arg("sources", "are read through the future package; install it.")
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

# On a worker. Stops at the first failure, which is its last result.
run_batch <- function(batch, read, task, arguments) {
  results <- list()
  for (i in seq_along(batch$chunks)) {
    results[[i]] <- tryCatch(
      {
        data <- read(batch$sources[[i]])
        if (!is.data.frame(data) && !is.matrix(data)) stop("`read` gave no data frame.")
        if (isTRUE(nrow(data) != batch$rows[i])) stop("it changed between two readings.")
        do.call(task, c(list(quote(as.data.frame(data)), batch$chunks[i]), arguments))
      },
      error = function(e) simpleError(conditionMessage(e))
    )
    data <- NULL
    if (inherits(results[[i]], "error")) break
  }
  results
}

# task(data, chunk, ...) for each chunk that is `used`, in their order.
map_chunks <- function(chunks, task, ...) {
  used <- chunks$used
  count <- min(length(used), 4 * future::nbrOfWorkers())
  batches <- split(used, ceiling(seq_along(used) * count / length(used)))
  helpers <- list2env(c(as.list(environment(chunks$formula)), .read = chunks$read))
  parent.env(helpers) <- baseenv()
  uses <- as.call(lapply(c("list", names(helpers)), as.name))
  needs <- future::getGlobalsAndPackages(uses, helpers)
  futures <- lapply(batches, function(at) {
    batch <- list(chunks = at, sources = chunks$sources[at], rows = chunks$rows[at])
    job <- list(.run = run_batch, .batch = batch, .task = task, .with = list(...))
    future::future(
      quote(.run(.batch, .read, .task, .with)),
      substitute = FALSE, envir = globalenv(), globals = c(needs$globals, job),
      packages = needs$packages, seed = NULL
    )
  })
  unname(do.call(c, Map(function(at, running) {
    lost <- sprintf("cannot be used: the worker on chunk %s failed", listing(at))
    results <- blame("sources", future::value(running), lost)
    last <- results[[length(results)]]
    if (inherits(last, "error")) {
      stop_chunk(chunks, at[length(results)], "failed: %s", conditionMessage(last))
    }
    results
  }, batches, futures)))
}
