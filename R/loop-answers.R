# From what `ask` returns to the labels that a loop fits.

ask_oracle <- function(loop, ask, rows) {
  rows <- as.vector(rows)
  state <- add_requests(loop$state, rows, "label")
  request <- latest_requests(state, length(rows))
  answer <- ask(rows)
  suspendInterrupts({
    loop$unrecorded <- list(rows = rows, answer = answer)
    if (NCOL(answer) > 1L && NROW(answer) == length(rows) && !is_label_table(answer)) {
      stop_arg("ask", "returned %d columns of labels. %s", NCOL(answer), one_response)
    }
    answer <- in_asked_order(answer, rows, rownames(state$pool)[rows])
    if (length(answer) != length(rows)) {
      stop_arg(
        "ask", "returned %s for %s.",
        counted(length(answer), "label"), counted(length(rows), "row")
      )
    }
    infinite <- is.numeric(answer) & answer %in% c(-Inf, Inf)
    read <- read_answers(state, replace(answer, infinite, NA), "ask")
    state <- read$state
    label <- read$label
    state$requests$status[request] <- "cancelled"
    given <- !is.na(label)
    loop$state <- store_labels(state, request[given], label[given])
    loop$unrecorded <- NULL
  })
  refuse_first(infinite, "ask", "returned an infinite label for row %d.", rows)
}

is_label_table <- function(x) is.data.frame(x) && all(c("row", "label") %in% names(x))

# An answer's labels, with the names it gives them.
named_answer <- function(answer) {
  if (is_label_table(answer)) {
    return(list(label = answer$label, names = value_text(answer$row), by_number = TRUE))
  }
  if (is.data.frame(answer) && ncol(answer) == 1L) {
    return(list(label = answer[[1L]], names = if (.row_names_info(answer) > 0L) rownames(answer)))
  }
  list(label = answer, names = if (NCOL(answer) == 1L) names(answer) %||% rownames(answer))
}

# Names may be the rows' numbers or the pool's `row_names`. Any others, such as the 1, 2,
# ... that predict() may give, say nothing about the order.
in_asked_order <- function(answer, rows, row_names) {
  answer <- named_answer(answer)
  names <- as_utf8(answer$names)
  numbers <- value_text(suppressWarnings(as.numeric(names)))
  readings <- list(match(numbers, value_text(rows)))
  if (is.null(answer$by_number)) {
    readings[[2L]] <- match_text(names, row_names)
    in_order <- vapply(readings, identical, NA, seq_along(rows))
    counting <- identical(names, as.character(seq_along(names))) && anyNA(readings[[1L]])
    foreign <- vapply(readings, function(at) sum(is.na(at)) >= length(at) / 2, NA)
    if (any(in_order) || counting || all(foreign)) {
      return(answer$label)
    }
  }
  readings <- unique(Filter(function(at) !anyNA(at) && !anyDuplicated(at), readings))
  if (length(readings) != 1L) {
    stop_arg("ask", "named its labels %s, which do not tell the rows apart.", listing(names))
  }
  answer$label[match(seq_along(rows), readings[[1L]])]
}

# Pass or fail, and grades, are kept as the values of family-grades.R. Gives the `state`, which then
# knows their kind, and the `label`s.
read_answers <- function(state, answer, arg, name = arg) {
  if (is.logical(answer) && !all(is.na(answer))) state$logical <- TRUE
  if (is.ordered(answer) || nlevels(answer) == 2L) {
    state$grades <- state[["grades"]] %||% levels(answer)
  }
  if (!is.numeric(answer) && !is.logical(answer)) answer <- job_grade_values(state, answer, arg)
  list(state = state, label = check_labels(answer, arg, name))
}

# The left side of the formula, if it transforms what `ask` gives. That is the `name` in it that the
# pool lacks, or else its first.
read_response <- function(formula, pool) {
  left <- if (length(formula) == 3L) formula[[2L]]
  if (!is.call(left)) {
    return(NULL)
  }
  if (identical(left[[1L]], quote(cbind))) {
    stop_arg("formula", "has several responses. %s", one_response)
  }
  names <- all.vars(left)
  elsewhere <- names %in% colnames(pool) | vapply(names, function(name) {
    value <- get0(name, environment(formula))
    is.numeric(value) && length(value) == 1L
  }, NA)
  list(formula = formula[-3L], name = c(names[!elsewhere], names)[1L])
}

one_response <- "Choose the rows once, as with select_rows(), and then fit each response."

# The labels so far, as a fit takes them.
loop_design <- function(state, labels = current_labels(state)) {
  response <- state[["response"]]
  if (!is.null(response)) {
    data <- as.data.frame(state$pool[labels$row, , drop = FALSE])
    data[[response$name]] <- labels$label
    left <- response$formula[[2L]]
    value <- blame("formula", suppressWarnings(eval(left, data, environment(response$formula))))
    labels$label <- check_labels(value, "formula", deparse1(left))
    refuse_first(is.na(value), "formula", "has no `%s` for row %d.", deparse1(left), labels$row)
  }
  design <- labelled_design(state, labels)
  design$source <- list(data = state$pool, rows = design$rows)
  design$logical <- isTRUE(state[["logical"]])
  if (!is.null(state[["grades"]])) design$grades <- ordered(state$grades, state$grades)
  if (design$logical || !is.null(design[["grades"]])) with_grades(design, NULL, NULL) else design
}

# With `components = "auto"`, as many of the pool's components as predict these labels best.
with_best_components <- function(design, options = robust_options()) {
  if (!isTRUE(design[["nested"]])) {
    return(design)
  }
  first_components(design, if (nrow(design$x) < 8L) 1L else best_components(design, options))
}
