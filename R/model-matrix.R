# The one path from a user's predictors to a numeric matrix. A blueprint records
# how the matrix was made, so that new data are treated alike.

# The positions of incomplete rows. Infinite values are an error.
incomplete_rows <- function(x, arg) {
  scan <- .Call(C_scan_columns, x, largest_value)
  if (scan$too_large > 0) {
    stop_arg(
      arg, "has a value in column `%s` that is infinite or beyond %g.",
      colnames(x)[scan$too_large], largest_value
    )
  }
  if (max(scan$incomplete, 0L) == 0L) integer() else which(scan$incomplete == 1L)
}

is_categorical <- function(x) is.factor(x) || is.character(x) || is.logical(x)

frame_matrix <- function(frame, arg = "data") {
  terms <- attr(frame, "terms")
  xlevels <- .getXlevels(terms, frame)
  refuse_first(
    lengths(xlevels) < 2L, arg, "has only one level of `%s` in the rows used; leave it out.",
    names(xlevels)
  )
  x <- blame(arg, model.matrix(terms, frame))
  uses <- attr(terms, "factors")
  categorical <- if (length(uses) > 0L) {
    which(colSums(uses * vapply(frame, is_categorical, NA)) > 0)
  }
  list(x = x, blueprint = list(
    terms = terms, xlevels = xlevels, contrasts = attr(x, "contrasts"), assign = attr(x, "assign"),
    categorical = attr(x, "assign") %in% categorical
  ))
}

plain_matrix <- function(x, intercept, arg = "x") {
  if (is.data.frame(x) || (is.atomic(x) && !is.null(x) && !is.factor(x))) {
    if (inherits(x, "integer64")) x <- array(as_double(x), dim(x) %||% length(x), dimnames(x))
    x <- as.matrix(without_integer64(x))
  }
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    stop_arg(arg, "must be a numeric matrix or a data frame of predictors.")
  }
  given <- colnames(x)
  named <- !is.null(given) && !anyDuplicated(given) && all(nzchar(given))
  columns <- if (named) given else sprintf("x%d", seq_len(ncol(x)))
  names <- list(rownames(x), c(if (intercept) "(Intercept)", columns))
  if (!is.double(x)) storage.mode(x) <- "double"
  x <- .Call(C_copy_columns, x, intercept)
  dimnames(x) <- names
  list(x = x, blueprint = list(
    columns = columns, named = named, intercept = intercept,
    categorical = logical(ncol(x))
  ))
}

new_frame <- function(blueprint, newdata, arg) {
  newdata <- read_data(newdata, arg)
  terms <- delete.response(blueprint$terms)
  refuse_any(setdiff(blueprint$variables, names(newdata)), arg, "lacks the column %s.", quote = "`")
  frame <- whole_frame(terms, newdata, arg)
  classes <- attr(terms, "dataClasses")
  for (name in names(frame)) {
    frame[[name]] <- conform_column(
      frame[[name]], blueprint$xlevels[[name]], classes[[name]], name, arg
    )
  }
  frame
}

conform_column <- function(column, levels, class, name, arg) {
  if (!is.null(levels)) {
    refuse_any(
      setdiff(as.character(column[!is.na(column)]), levels), arg,
      "has a level of `%2$s` that the fit never saw: %1$s.", name, quote = "\""
    )
    return(factor(as.character(column), levels, exclude = NULL))
  }
  if (class == "numeric" && all(is.na(column))) column <- as.double(column)
  if (.MFclass(column) != class) {
    stop_arg(
      arg, "has `%s` as %s, but the fit had it as %s.",
      name, .MFclass(column), class
    )
  }
  column
}

new_plain_matrix <- function(blueprint, newdata, arg) {
  columns <- blueprint$columns
  if (is.null(dim(newdata)) && length(columns) > 1L) newdata <- t(newdata)
  if (blueprint$named && !is.null(colnames(newdata))) {
    refuse_any(setdiff(columns, colnames(newdata)), arg, "lacks the column %s.", quote = "`")
    newdata <- as.data.frame(newdata)[columns]
  }
  if (NCOL(newdata) != length(columns)) {
    stop_arg(
      arg, "must have %s; it has %d.",
      counted(length(columns), "column"), NCOL(newdata)
    )
  }
  plain_matrix(newdata, blueprint$intercept, arg)$x
}

# One row for each row of `newdata`, with its offset.
new_matrix <- function(blueprint, newdata, arg = "newdata") {
  offset <- NULL
  if (is.null(blueprint$terms)) {
    x <- new_plain_matrix(blueprint, newdata, arg)
  } else {
    frame <- new_frame(blueprint, newdata, arg)
    x <- model.matrix(attr(frame, "terms"), frame, blueprint$contrasts)
    offset <- model.offset(frame)
  }
  incomplete <- incomplete_rows(x, arg)
  list(
    x = rotate(x, blueprint$rotation), offset = offset %||% numeric(nrow(x)),
    incomplete = incomplete
  )
}
