# Squares and products of values up to this size stay finite.
largest_value <- 1e70

check_dots <- function(...) {
  if (...length() == 0L) {
    return(invisible())
  }
  name <- names(substitute(list(...)))[2L]
  if (is.null(name) || name == "") {
    stop_arg("...", "must be empty; name the extra argument.")
  }
  if (name == "offset") stop_arg(name, "belongs in the formula, as in `y ~ x + offset(z)`.")
  stop_arg(name, "is not an argument of this function; check its spelling.")
}

check_given <- function(x, arg = deparse(substitute(x))) {
  if (missing(x)) stop_arg(arg, "is missing, and has no default.")
}

describe <- function(x) {
  if (is.atomic(x) && length(x) == 1L && !is.object(x)) {
    return(deparse(x))
  }
  sprintf("an object of class %s and length %d", class(x)[1L], length(x))
}

# Numbers within [min, max], or (min, max) where `open` says so.
check_numbers <- function(x, min = -Inf, max = Inf, open = FALSE,
                          finite = TRUE, arg = deparse(substitute(x))) {
  check_given(x, arg)
  if (!is.numeric(x)) stop_arg(arg, "must be numeric, not %s.", describe(x))
  open <- rep_len(open, 2L)
  bad <- is.na(x) | (finite & is.infinite(x)) | x < min | x > max |
    (open[1L] & x == min) | (open[2L] & x == max & is.finite(max))
  rules <- c(
    if (finite) "finite" else "not missing",
    if (min > -Inf) paste(if (open[1L]) "above" else "at least", min),
    if (max < Inf) paste(if (open[2L]) "below" else "at most", max)
  )
  refuse_first(bad, arg, "must be %s; got %s.", paste(rules, collapse = " and "), x)
  as.double(x)
}

check_number <- function(x, ..., arg = deparse(substitute(x))) {
  check_given(x, arg)
  if (length(x) != 1L) stop_arg(arg, "must be one number, not %s.", describe(x))
  check_numbers(x, ..., arg = arg)
}

check_count <- function(x, min = 1L, arg = deparse(substitute(x))) {
  value <- check_number(x, min, .Machine$integer.max, arg = arg)
  refuse_first(value != round(value), arg, "must be a whole number; got %s.", value)
  as.integer(value)
}

check_flag <- function(x, arg = deparse(substitute(x))) {
  if (!isTRUE(x) && !isFALSE(x)) {
    stop_arg(arg, "must be TRUE or FALSE, not %s.", describe(x))
  }
  x
}

check_string <- function(x, arg = deparse(substitute(x))) {
  check_given(x, arg)
  if (!is.character(x) || length(x) != 1L || is.na(x) || !nzchar(x)) {
    stop_arg(arg, "must be one string, not %s.", describe(x))
  }
}

check_choice <- function(x, choices, arg = deparse(substitute(x))) {
  found <- if (is.character(x) && length(x) == 1L) pmatch(x, choices) else NA
  if (is.na(found)) {
    stop_arg(
      arg, "must be one of %s, not %s.", listing(choices, "\""), describe(x)
    )
  }
  choices[found]
}

check_rows <- function(x, n, arg = deparse(substitute(x))) {
  if (length(x) == 0L) {
    return(integer())
  }
  rows <- check_numbers(x, 1, n, arg = arg)
  if (any(rows != round(rows))) stop_arg(arg, "must be whole row numbers.")
  as.integer(rows)
}

check_columns <- function(x, columns, arg = deparse(substitute(x))) {
  if (!is.data.frame(x) || !all(columns %in% names(x))) {
    stop_arg(arg, "must be a data frame with columns `%s` and `%s`.", columns[1L], columns[2L])
  }
}

check_class <- function(x, class, maker, arg = deparse(substitute(x))) {
  check_given(x, arg)
  if (!inherits(x, class)) {
    stop_arg(arg, "must come from %s, not be %s.", maker, describe(x))
  }
}

check_control <- function(tol, max_iter) {
  list(
    tol = check_number(tol, 0, 1, open = TRUE), max_iter = check_count(max_iter)
  )
}

check_level <- function(level, arg = deparse(substitute(level))) {
  check_number(level, 0, 1, open = TRUE, arg = arg)
}

# Labels are numbers or missing; `name` says where they came from.
check_labels <- function(y, arg, name = arg) {
  subject <- if (name == arg) "" else sprintf("has labels `%s`, which ", name)
  if (!is.numeric(y) && !is.logical(y) && !all(is.na(y))) {
    stop_arg(
      arg, "%smust be numbers, not %s.%s", subject,
      if (is.character(y)) "text" else paste("a", class(y)[1L]),
      if (is.character(y)) text_note(y) else ""
    )
  }
  y <- as_double(y)
  refuse_first(
    abs(y) > largest_value, arg, "%smust be finite and below %g; found %g at position %d.",
    subject, largest_value, y, seq_along(y)
  )
  y
}
