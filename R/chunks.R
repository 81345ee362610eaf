# A pool in chunks: running a task on each, and fixing one model matrix for all.

new_chunks <- function(formula, sources, read) {
  check_given(formula)
  check_given(sources)
  check_given(read)
  if (!inherits(formula, "formula")) stop_arg("formula", "must be a formula, such as `~ .`.")
  if (!is.function(read)) stop_arg("read", "must be a function of one source.")
  if (length(sources) == 0L || is.data.frame(sources) || !(is.atomic(sources) || is.list(sources))) {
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
  needs <- future::getGlobalsAndPackages(as.call(lapply(c("list", names(helpers)), as.name)), helpers)
  futures <- lapply(batches, function(at) {
    batch <- list(chunks = at, sources = chunks$sources[at], rows = chunks$rows[at])
    globals <- c(needs$globals, list(.run = run_batch, .batch = batch, .task = task, .with = list(...)))
    future::future(
      quote(.run(.batch, .read, .task, .with)),
      substitute = FALSE, envir = globalenv(), globals = globals, packages = needs$packages, seed = NULL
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

# A row for each level of each factor in the formula, and for each end of each
# numeric column.
landmark_rows <- function(data, terms) {
  ends <- lapply(Filter(is.numeric, data), function(column) {
    (c(which.min(column), which.max(column)) - 1L) %% nrow(data) + 1L
  })
  levels <- lapply(as.list(attr(terms, "variables"))[-1L], function(variable) {
    # Such a term as poly() may fail on one chunk, and yet hold for the pool.
    column <- tryCatch(eval(variable, data, environment(terms)), error = function(e) NULL)
    if (is_categorical(column)) utils::head(which(!duplicated(column)), most_levels + 1L)
  })
  data[sort(unique(c(integer(), unlist(c(ends, levels))))), , drop = FALSE]
}

survey_of_chunk <- function(data, chunk, formula, count) {
  terms <- pool_terms(formula, data)
  absent <- setdiff(all.vars(terms), c(names(data), names(Filter(is.atomic, as.list(environment(terms))))))
  if (length(absent) > 0L) stop("it lacks the column ", listing(absent, "`"), ".")
  survey <- list(rows = nrow(data), terms = terms)
  data <- data[data_variables(terms, data)]
  complete <- complete.cases(data, numeric(nrow(data)))
  if (!all(complete)) data <- data[complete, , drop = FALSE]
  for (name in names(Filter(function(column) is.numeric(column) && any(is.infinite(column)), data))) {
    stop("its column `", name, "` has an infinite value.")
  }
  c(survey, list(
    complete = nrow(data), landmarks = landmark_rows(data, terms),
    sample = data[evenly_spaced(nrow(data), count), , drop = FALSE],
    kinds = vapply(data, function(v) if (is.factor(v)) "character" else .MFclass(v), "")
  ))
}

# Adds each chunk's number of `rows`, which chunks are `used`, and the `blueprint`.
survey_chunks <- function(chunks) {
  count <- max(5000 %/% length(chunks$used), 5)
  surveys <- map_chunks(chunks, survey_of_chunk, formula = chunks$formula, count = count)
  chunks$rows <- vapply(surveys, `[[`, 0, "rows")
  complete <- vapply(surveys, `[[`, 0, "complete")
  chunks$used <- which(complete > 0)
  if (sum(complete) == 0) stop_arg("sources", "hold no row with all its predictors.")
  surveys <- surveys[chunks$used]
  check_same_columns(chunks, lapply(surveys, `[[`, "kinds"))
  terms <- surveys[[1L]]$terms
  landmarks <- landmark_rows(do.call(rbind, lapply(surveys, `[[`, "landmarks")), terms)
  samples <- lapply(surveys, function(survey) {
    share <- ceiling(count * survey$complete / max(complete))
    survey$sample[evenly_spaced(nrow(survey$sample), share), , drop = FALSE]
  })
  sample <- do.call(rbind, c(samples, list(landmarks)))
  if (ncol(sample) == 0L) sample <- data.frame(row.names = 1L)
  chunks$blueprint <- chunk_blueprint(terms, sample)
  chunks
}

check_same_columns <- function(chunks, kinds) {
  words <- c(character = "text", numeric = "numbers", logical = "logical values")
  for (i in seq_along(kinds)) {
    names <- union(names(kinds[[1L]]), names(kinds[[i]]))
    odd <- names[!(kinds[[i]][names] == kinds[[1L]][names]) %in% TRUE][1L]
    if (!is.na(odd)) {
      has <- function(kind) if (is.na(kind)) "no column" else c(na.omit(words[kind]), kind)[1L]
      stop_chunk(
        chunks, chunks$used[i], "has %s for `%s`, where chunk %d has %s.",
        has(kinds[[i]][odd]), odd, chunks$used[1L], has(kinds[[1L]][odd])
      )
    }
  }
}

chunk_blueprint <- function(terms, sample) {
  design <- pool_design(list(formula = formula(terms), data = sample), NULL, "sources")
  rows <- design$usable[evenly_spaced(length(design$usable), 3L)]
  for (row in rows) {
    alone <- tryCatch(new_matrix(design$blueprint, sample[c(row, row), , drop = FALSE])$x, error = identity)
    if (!is.matrix(alone) || !isTRUE(all.equal(alone[1L, ], design$x[row, ]))) {
      stop_arg("formula", "has a term that depends on the other rows, and so would differ by chunk.")
    }
  }
  design$blueprint
}
