# A pool: the unlabelled rows, as a matrix with one row for each of the user's.

pool_terms <- function(formula, data) {
  blame("formula", {
    expanded <- terms(formula, data = data, simplify = TRUE)
    delete.response(terms(stats::formula(expanded)))
  })
}

check_some_complete <- function(frame, complete, arg) {
  if (!any(complete)) {
    empty <- names(frame)[vapply(frame, function(v) all(is.na(v)), NA)]
    stop_arg(
      arg, "has no row with all its predictors%s.",
      if (length(empty) > 0L && length(complete) > 0L) {
        sprintf("; `%s` is missing throughout", empty[1L])
      } else {
        ""
      }
    )
  }
}

# poly() refuses missing values until its coefficients are fixed, so these then
# come from the complete rows.
pool_frame <- function(terms, data, arg) {
  variables <- data_variables(terms, data)
  if ("poly" %in% all.names(terms) && anyNA(data[variables], TRUE)) {
    complete <- complete.cases(data[variables])
    check_some_complete(data[variables], complete, arg)
    terms <- attr(whole_frame(terms, data[complete, , drop = FALSE]), "terms")
  }
  frame <- whole_frame(terms, data)
  complete <- complete.cases(frame, numeric(nrow(frame)))
  check_some_complete(frame, complete, arg)
  frame_rows(frame, seq_len(nrow(frame)))
}

most_levels <- 1000L

# Ids and free text would each become a column per row.
check_not_names <- function(frame, arg, most = most_levels) {
  for (name in names(Filter(is_categorical, frame))) {
    count <- length(unique(frame[[name]]))
    if (count > most || count > max(0.9 * nrow(frame), 30L)) {
      stop_arg(
        arg, "has %s of `%s`, too many for a predictor; leave it out of the formula.",
        counted(count, "different value"), name
      )
    }
  }
}

# `usable` lists the rows that have every predictor.
# With `screen`, `strays` lists those among them that selection should avoid.
pool_design <- function(inputs, components, arg, screen = FALSE) {
  inputs <- as_formula_inputs(inputs)
  if (is.null(inputs$formula)) {
    design <- plain_matrix(inputs$x, inputs$intercept, arg)
  } else {
    terms <- pool_terms(inputs$formula, inputs$data)
    frame <- pool_frame(terms, inputs$data, arg)
    check_not_names(frame, arg)
    design <- frame_matrix(frame, arg)
    design$blueprint$variables <- data_variables(terms, inputs$data)
    design$offset <- model.offset(frame)
  }
  lost <- c(incomplete_rows(design$x, arg), which(!is.finite(design$offset)))
  design$usable <- seq_len(nrow(design$x))
  if (length(lost) > 0L) design$usable <- design$usable[-lost]
  if (length(design$usable) == 0L) {
    stop_arg(arg, "has no row with all its predictors.")
  }
  if (ncol(design$x) == 0L) stop_arg(arg, "has no columns to choose rows by.")
  design$strays <- if (screen) stray_rows(design$x, design$usable)
  with_components(design, components, ordinary_rows(design))
}

warn_few_usable <- function(design) {
  if (length(design$usable) < nrow(design$x) / 2) {
    warn(
      "Missing values leave only %d of the pool's %s to choose from. %s", length(design$usable),
      counted(nrow(design$x), "row"), "Fill them in, or leave out the predictors that have them."
    )
  }
}

ordinary_rows <- function(design) {
  if (length(design$strays) == 0L) design$usable else setdiff(design$usable, design$strays)
}

# A value is stray if the gap between it and the rest is this many times the range
# of the rest. Up to 2% of the rows may be strays at either end of a column.
stray_gap <- 1.5

find_strays <- function(x, usable) {
  if (length(usable) < 30L) {
    return(integer(nrow(x)))
  }
  most <- min(max(length(usable) %/% 50L, 2L), 200L)
  column <- .Call(C_find_strays, x, most, stray_gap)
  if (length(usable) < nrow(x)) column[-usable] <- 0L
  column
}

warn_strays <- function(where, columns) {
  warn(
    paste(
      "Pool values lie far from the rest, as from a slipped decimal point: %s.",
      "Such rows are chosen only if they must be."
    ),
    listing(sprintf("%s (`%s`)", where, columns))
  )
}

stray_rows <- function(x, usable) {
  column <- find_strays(x, usable)
  rows <- which(column > 0L)
  if (length(rows) > 0L) warn_strays(paste("row", rows), colnames(x)[column[rows]])
  rows
}

# The usable rows with their whitening `map`: what a selection rule works on.
pool_space <- function(design, rows = ordinary_rows(design)) {
  x <- take_rows(design$x, rows)
  c(orthogonal_basis(triangular_factor(x), nrow(x)), list(x = x, rows = rows))
}

pool_leverage <- function(space) mapped_norms(space$x, space$map)
