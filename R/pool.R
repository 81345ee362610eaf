# A pool: the unlabelled rows, as a matrix with one row for each of the user's.

pool_terms <- function(formula, data) {
  blame("formula", {
    expanded <- terms(formula, data = data, simplify = TRUE)
    delete.response(terms(stats::formula(expanded)))
  })
}

# Whether each row of the frame has all its values. Some row must.
complete_rows <- function(frame, arg) {
  complete <- complete.cases(frame, numeric(nrow(frame)))
  if (!any(complete)) {
    empty <- names(Filter(function(v) length(v) > 0L && all(is.na(v)), frame))
    note <- if (length(empty) > 0L) sprintf("; `%s` is missing throughout", empty[1L]) else ""
    stop_arg(arg, "has no row with all its predictors%s.", note)
  }
  complete
}

# poly() refuses missing values until its coefficients are fixed, so these then
# come from the complete rows.
pool_frame <- function(terms, data, arg) {
  variables <- data_variables(terms, data)
  if ("poly" %in% all.names(terms) && anyNA(data[variables], TRUE)) {
    complete <- complete_rows(data[variables], arg)
    terms <- attr(whole_frame(terms, data[complete, , drop = FALSE]), "terms")
  }
  frame <- whole_frame(terms, data)
  complete_rows(frame, arg)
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
# `components = "auto"` is allowed where the number of labels, `count`, is known.
pool_design <- function(inputs, components, arg, screen = FALSE, count = NULL) {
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
  if (screen) design <- with_strays(design)
  if (!identical(components, "auto") || is.null(count)) {
    return(with_components(design, components, ordinary_rows(design)))
  }
  design <- with_components(design, max(count %/% 3L, 1L), ordinary_rows(design), at_most = TRUE)
  replace(design, "nested", TRUE)
}

ordinary_rows <- function(design) {
  if (length(design$strays) == 0L) design$usable else setdiff(design$usable, design$strays)
}

pool_sample <- function(design) {
  rows <- ordinary_rows(design)
  design$x[rows[evenly_spaced(length(rows), 2000L)], , drop = FALSE]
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

# The design with its `strays`, of which its first rows, those of a fit's `own`, are none.
with_strays <- function(design, own = 0L) {
  column <- replace(find_strays(design$x, design$usable), seq_len(own), 0L)
  strays <- which(column > 0L)
  warn_strays(sprintf("row %d", strays - own), colnames(design$x)[column[strays]])
  replace(design, "strays", list(strays))
}

warn_strays <- function(where, columns) {
  warn_of_any(sprintf("%s (`%s`)", where, columns), paste(
    "Pool values lie far from the rest, as from a slipped decimal point: %s.",
    "Such rows are chosen only if they must be."
  ))
}

# The usable rows with their whitening `map`: what a selection rule works on.
pool_space <- function(design) {
  rows <- ordinary_rows(design)
  x <- take_rows(design$x, rows)
  c(orthogonal_basis(triangular_factor(x), nrow(x)), list(x = x, rows = rows))
}

pool_leverage <- function(space) mapped_norms(space$x, space$map)
