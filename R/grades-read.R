# From labels as users hold them to grades in order.

# The design with its `kind`, if its labels are grades. Numbers that are all 0 or 1 are, unless
# the other arguments treat them as measurements.
with_grades <- function(design, range, transform) {
  truth <- design$known[["truth"]]
  levels <- design$grades
  if (is.null(levels)) {
    binary <- function(x) all(x == 0 | x == 1, na.rm = TRUE)
    measured <- identical(transform, "log") || !all(unlist(range) %in% 0:1) ||
      (is.numeric(truth) && !binary(truth)) || !is.null(design[["side"]])
    if (measured || !binary(design$y) || !(isTRUE(design$logical) || all(0:1 %in% design$y))) {
      return(design)
    }
    levels <- if (isTRUE(design$logical)) c(FALSE, TRUE) else c(0, 1)
  }
  values <- seq_along(levels) - (length(levels) == 2L)
  design$kind <- structure(
    list(name = "grades", levels = levels, values = as.double(values)),
    class = c("grade_scale", "probit_scale", "number_scale")
  )
  if (length(levels) < 2L) {
    stop_arg(design$arg, "has grades with one level only. Give the factor all its levels.")
  }
  if (!is.null(truth)) design$known$truth <- grade_values(truth, design$kind, "truth")
  design
}

# The values of grades that are given by name, or by value.
grade_values <- function(x, scale, arg) {
  named <- is.factor(x) || is.character(x)
  at <- if (named) match(as.character(x), as.character(scale$levels)) else match(x, scale$values)
  refuse_first(
    is.na(at) & !is.na(x), arg, "has \"%s\", which is none of the grades: %s.", as.character(x),
    listing(as.character(scale$levels), "\"", 12L)
  )
  scale$values[at]
}

# Columns of factors as a matrix of values, with their common levels as the attribute `grades`.
read_grades <- function(columns, arg) {
  columns <- lapply(columns, without_blanks)
  given <- columns[!vapply(columns, function(x) all(is.na(x)), NA)]
  levels <- Reduce(
    function(a, b) merge_levels(a, b, arg), Map(level_order, given, names(given), arg)
  )
  values <- do.call(cbind, lapply(columns, function(x) match(as.character(x), levels)))
  structure(values - (length(levels) == 2L) + 0, grades = ordered(levels, levels))
}

# A blank cell is no label, and no grade.
without_blanks <- function(x) {
  if (is.factor(x)) levels(x)[!nzchar(trimws(levels(x)))] <- NA
  if (is.character(x)) x[!nzchar(trimws(x))] <- NA
  x
}

# factor() sorts levels by the alphabet unless it is told otherwise, so that order says nothing.
level_order <- function(x, name, arg) {
  levels <- levels(x)
  numbers <- suppressWarnings(as.double(levels))
  if (is.ordered(x) || (is.factor(x) && anyNA(numbers) && !identical(levels, sort(levels)))) {
    return(levels)
  }
  if (is.factor(x) && !anyNA(numbers)) {
    return(levels[order(numbers)])
  }
  if (!is.factor(x) && !is.character(x)) {
    stop_arg(arg, "has grades, but the labels `%s` are not a factor like the others.", name)
  }
  if (mean(is.na(suppressWarnings(as.double(na.omit(as.character(x)))))) < 0.5) {
    stop_arg(arg, "has labels `%s`, which are text.%s Grades need ordered().", name, text_note(x))
  }
  stop_arg(
    arg, "has labels `%s`, which are %s. Give grades their order, lowest first, as in %s.", name,
    if (is.factor(x)) "a factor whose order cannot be known" else "text",
    sprintf("ordered(%s, levels = c(%s))", name, listing(sort(unique(as.character(x))), "\"", 6L))
  )
}

# One order that keeps both. It must be the only one.
merge_levels <- function(a, b, arg) {
  merged <- character()
  while (length(a) > 0L && length(b) > 0L) {
    first <- unique(c(a[1L][!a[1L] %in% b[-1L]], b[1L][!b[1L] %in% a[-1L]]))
    if (length(first) != 1L) {
      stop_arg(
        arg, "has columns whose levels do not settle the order of \"%s\" and \"%s\". %s", a[1L],
        b[1L], "Give every column the same levels."
      )
    }
    merged <- c(merged, first)
    a <- setdiff(a, first)
    b <- setdiff(b, first)
  }
  c(merged, a, b)
}
