#' Choose rows from a pool too large for memory
#'
#' Gives the rows to label, as the default method of [select_rows()] does, from a pool that is
#' stored in chunks, such as a folder of files. Most calls need only `formula`, `sources`, `read`
#' and `n`.
#'
#' The chunks are read through the future.apply package, so your [future::plan()] spreads them over
#' cores or machines. The picks are the same under any plan.
#'
#' Chunks may differ in their factor levels and in the order of their columns.
#' Terms such as `poly()` and `splines::ns()` are fixed once, from a sample of
#' the whole pool. A term that depends on the other rows in any other way, such
#' as `I(x - mean(x))`, is an error. So is a chunk that cannot be read or used;
#' the error names it, and holds its position as `chunk`.
#'
#' @section Cost:
#' Each chunk is read three times, and a worker holds one at a time. What travels
#' is a square matrix of the columns' moments for each chunk, and samples of about
#' 15,000 rows in all, or more for a large `n`.
#'
#' @param formula A formula for the predictors; a left side is ignored.
#' @param sources A vector or list with one element for each chunk, such as file
#'   names.
#' @param read A function that takes one element of `sources` and returns that
#'   chunk as a data frame, the same each time.
#' @param labelled,exclude As for [select_rows()], but data frames with columns
#'   `chunk` and `row`, such as an earlier result.
#' @inheritParams select_rows
#' @return A data frame of `n` picks, best first: the `chunk`, as a position in
#'   `sources`; its `source`, or its name if `sources` is a list; and the `row`
#'   in that chunk.
#' @examplesIf requireNamespace("future.apply", quietly = TRUE)
#' files <- replicate(4, tempfile(fileext = ".rds"))
#' invisible(Map(saveRDS, split(redwine, rep_len(1:4, 1599)), files))
#'
#' # future::plan("multisession") would read them in parallel.
#' select_rows_chunked(~ poly(alcohol, 2) + pH, files, readRDS, n = 6)
#' unlink(files)
#' @export
select_rows_chunked <- function(formula, sources, read, n, ..., labelled = NULL, exclude = NULL,
                                components = NULL) {
  check_dots(...)
  local_threads()
  local_progress("Choosing rows")
  n <- check_count(n, min = 0L)
  if (!is.null(components)) check_count(components)
  chunks <- new_chunks(formula, sources, read)
  chunks <- survey_chunks(chunks)
  closed <- rbind(read_picks(labelled, chunks), read_picks(exclude, chunks))
  pool <- chunk_moments(chunks, components)
  size <- max(3 * shortlist_rows, 6 * (n + nrow(closed)), 40 * pool$rank)
  found <- bind_chunk_rows(map_chunks(
    chunks, candidates_of_chunk, pool = pool[c("blueprint", "map", "rank", "strays")],
    step = if (pool$size > size) sample_step(pool, pool$size, size), closed = closed
  ))

  design <- list(x = found$x, usable = seq_len(nrow(found$x)), strays = which(found$stray))
  at <- function(picks) which(pick_keys(found) %in% pick_keys(picks))
  check_open_rows(design, n, at(closed), "n")
  rows <- ordinary_rows(design)
  space <- c(pool, list(x = take_rows(found$x, rows), rows = rows, mass = found$mass[rows]))
  selector <- list(method = "prediction", replace = FALSE, shortlist = new_shortlist(design, space))
  picks <- choose_rows(selector, n, at(labelled), at(exclude))
  data.frame(
    chunk = found$chunk[picks], source = chunks$names[found$chunk[picks]], row = found$row[picks]
  )
}

pick_keys <- function(picks) sprintf("%d %d", as.integer(picks$chunk), as.integer(picks$row))

read_picks <- function(picks, chunks, arg = deparse(substitute(picks))) {
  if (is.null(picks)) {
    return(data.frame(chunk = integer(), row = integer()))
  }
  check_columns(picks, c("chunk", "row"), arg)
  chunk <- check_rows(picks$chunk, length(chunks$sources), paste0(arg, "$chunk"))
  row <- check_rows(picks$row, .Machine$integer.max, paste0(arg, "$row"))
  past <- row > chunks$rows[chunk]
  refuse_first(past, arg, "names row %d of chunk %d, which is past its end.", row, chunk)
  data.frame(chunk, row)
}

# The pool's whitening basis, its `size` without the `strays`, and the `blueprint`
# that makes its rows.
chunk_moments <- function(chunks, components) {
  parts <- map_chunks(chunks, moments_of_chunk, blueprint = chunks$blueprint)
  suspects <- bind_chunk_rows(lapply(parts, `[[`, "suspects"))
  low <- do.call(pmin, lapply(parts, `[[`, "low"))
  high <- do.call(pmax, lapply(parts, `[[`, "high"))
  # What is far out in its own chunk may be ordinary in the pool.
  gap <- pmax(t(suspects$x) - high, low - t(suspects$x))
  far <- gap > stray_gap * (high - low) & high > low
  stray <- colSums(far) > 0L
  strays <- data.frame(suspects[c("chunk", "row")])[stray, ]
  columns <- colnames(suspects$x)[max.col(t(far), "first")[stray]]
  warn_strays(sprintf("row %d of chunk %d", strays$row, strays$chunk), columns)
  cleared <- suspects$x[!stray, , drop = FALSE]
  root <- triangular_factor(do.call(rbind, c(
    lapply(parts, `[[`, "root"), list(cbind(rep(1, nrow(cleared)), cleared))
  )))
  size <- sum(vapply(parts, `[[`, 0, "size")) + nrow(cleared)
  blueprint <- chunks$blueprint
  if (is.null(components)) {
    root <- root[, -1L, drop = FALSE]
  } else {
    columns <- slope_columns(cleared)
    root <- triangular_factor(root[, c(1L, columns + 1L), drop = FALSE])
    rotation <- component_rotation(root, components, columns, length(columns) < ncol(cleared))
    scores <- root %*% rbind(-rotation$shift, rotation$loadings)
    root <- cbind(if (rotation$intercept) root[, 1L], scores)
    blueprint$rotation <- rotation
  }
  c(orthogonal_basis(root, size), list(size = size, strays = strays, blueprint = blueprint))
}

# The model matrix of a chunk's usable rows, and their positions.
chunk_matrix <- function(data, blueprint) {
  made <- new_matrix(blueprint, data, "data")
  row <- setdiff(which(is.finite(made$offset)), made$incomplete)
  rownames(made$x) <- NULL
  list(x = take_rows(made$x, row), row = row)
}

moments_of_chunk <- function(data, chunk, blueprint) {
  made <- chunk_matrix(data, blueprint)
  suspect <- find_strays(made$x, seq_along(made$row)) > 0L
  x <- cbind(rep(1, nrow(made$x)), made$x)
  if (any(suspect)) x <- x[!suspect, , drop = FALSE]
  ends <- function(column) c(min(column, Inf), max(column, -Inf))
  limits <- vapply(seq_len(ncol(x))[-1L], function(j) ends(x[, j]), c(0, 0))
  list(
    root = triangular_factor(x), size = nrow(x), low = limits[1L, ], high = limits[2L, ],
    suspects = chunk_rows(made, chunk, which(suspect))
  )
}

chunk_rows <- function(made, chunk, at) {
  list(x = made$x[at, , drop = FALSE], row = made$row[at], chunk = rep(chunk, length(at)))
}

bind_chunk_rows <- function(parts) {
  do.call(Map, c(list(function(...) if (is.matrix(..1)) rbind(...) else c(...)), parts))
}

# A sample of the chunk in which each row stands for `mass` rows, with its strays and `closed` rows.
candidates_of_chunk <- function(data, chunk, pool, step, closed) {
  made <- chunk_matrix(data, pool$blueprint)
  listed <- function(picks) made$row %in% picks$row[picks$chunk == chunk]
  stray <- listed(pool$strays)
  mass <- as.double(!stray)
  if (!is.null(step)) {
    space <- c(pool, list(x = made$x, mass = mass))
    leverage <- pool_leverage(space)
    # Each chunk starts elsewhere, or small ones would all give their median row.
    start <- (chunk * golden_ratio) %% 1
    drawn <- leverage_sample(space, leverage, order(leverage), step, start)[[1L]]
    mass <- replace(0 * mass, drawn$at, drawn$mass)
  }
  at <- which(mass > 0 | stray | listed(closed))
  c(chunk_rows(made, chunk, at), list(mass = mass[at], stray = stray[at]))
}
