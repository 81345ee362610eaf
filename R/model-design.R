# From a fitting function's arguments to checked labels and predictors.

# Sorts out f(formula, data), f(x, y) and f(x = , y = ).
read_inputs <- function(formula, data, x, y, intercept) {
  if (!missing(formula) && !missing(x)) {
    stop_arg("x", "cannot be given together with `formula`.")
  }
  if (missing(formula) && missing(x)) {
    stop_arg("formula", "is missing; give a formula, or a matrix as `x`.")
  }
  first <- if (missing(x)) formula else x
  second <- if (!missing(data)) data
  check_flag(intercept)
  if (is.character(first) && length(first) == 1L) {
    first <- blame("formula", as.formula(first, env = globalenv()))
  }
  if (!inherits(first, "formula")) {
    y <- if (missing(y)) second else y
    return(list(x = first, y = y, intercept = intercept))
  }
  if (!missing(y)) stop_arg("y", "goes with `x`; a formula names its labels.")
  if (!intercept) stop_arg("intercept", "goes with `x`; add `- 1` to a formula.")
  list(formula = first, data = read_data(second, "data"))
}

read_data <- function(data, arg) {
  if (is.matrix(data) || is.data.frame(data)) data <- as.data.frame(data)
  if (!is.null(data) && !is.list(data) && !is.environment(data)) {
    stop_arg(arg, "must be a data frame, not %s.", describe(data))
  }
  data
}

# A data frame given as `x` stands for the formula ~ . on it.
as_formula_inputs <- function(inputs) {
  if (is.data.frame(inputs$x)) {
    inputs$formula <- if (inputs$intercept) ~. else ~ . - 1
    environment(inputs$formula) <- baseenv()
    inputs$data <- as.data.frame(inputs$x)
  }
  inputs
}

whole_frame <- function(terms, data, arg = "formula") {
  without_integer64(blame(arg, model.frame(terms, without_integer64(data), na.action = na.pass)))
}

# Read as plain doubles, the bits of bit64's integers are numbers near 1e-323.
without_integer64 <- function(data) {
  wide <- if (is.list(data)) vapply(data, inherits, NA, "integer64")
  if (any(wide)) data[wide] <- lapply(data[wide], as_double)
  data
}

as_double <- function(x) {
  if (inherits(x, "integer64")) loadNamespace("bit64")
  as.double(x)
}

# If labels may be `graded`, factors and text are read as grades. If they may be `censored`, text
# may state limits.
label_matrix <- function(y, arg, name = arg, graded = FALSE, censored = FALSE) {
  if (is.null(y)) stop_arg(arg, "is missing; give the labels.")
  if (is.null(dim(y)) && !is.list(y)) y <- setNames(list(y), name)
  if (is.matrix(y) && is.factor(y)) y <- setNames(split(y, col(y)), colnames(y))
  y <- if (is.matrix(y)) as.data.frame(unclass(y), optional = TRUE) else y
  names <- names(y) %||% character(length(y))
  names[names == ""] <- paste0("oracle", which(names == ""))
  if (censored && any(vapply(y, states_limits, NA))) {
    return(censored_matrix(setNames(as.list(y), names), arg))
  }
  if (graded && any(vapply(y, is_named_label, NA))) {
    return(read_grades(setNames(as.list(y), names), arg))
  }
  values <- unlist(Map(check_labels, y, arg, names), use.names = FALSE)
  values <- matrix(as.double(values), max(lengths(y), 0L), length(y), dimnames = list(NULL, names))
  structure(values, logical = all(vapply(y, is.logical, NA)))
}

is_named_label <- function(x) (is.factor(x) || is.character(x)) && !all(is.na(x))

# cbind() turns a factor into its codes and numbers into text, so its arguments
# are checked one by one.
formula_labels <- function(frame, data, graded, censored = FALSE) {
  terms <- attr(frame, "terms")
  if (attr(terms, "response") == 0L) {
    stop_arg("formula", "needs the labels on its left, as in `y ~ x`.")
  }
  left <- terms[[2L]]
  if (is.call(left) && identical(left[[1L]], quote(cbind))) {
    parts <- lapply(as.list(left)[-1L], eval, data, environment(terms))
    written <- vapply(as.list(left)[-1L], deparse1, "")
    if ((graded || censored) && any(vapply(parts, is_named_label, NA))) {
      names(parts) <- ifelse(
        nzchar(names(parts) %||% character(length(parts))), names(parts), written
      )
      return(label_matrix(parts, "formula", graded = graded, censored = censored))
    }
    Map(check_labels, parts, "formula", written)
  }
  label_matrix(frame[[1L]], "formula", names(frame)[1L], graded, censored)
}

subset_rows <- function(subset, n, names) {
  if (is.null(subset)) {
    return(seq_len(n))
  }
  if (is.character(subset)) subset <- match(subset, names, nomatch = n + 1L)
  if (is.logical(subset) && length(subset) > 0L && n %% length(subset) == 0L) {
    return(which(rep_len(subset, n)))
  }
  if (!is.numeric(subset) || any(abs(subset) > n, na.rm = TRUE)) {
    stop_arg("subset", "must pick among the %s of the data.", counted(n, "row"))
  }
  blame("subset", seq_len(n)[subset[!is.na(subset)]])
}

read_weights <- function(weights, n) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (length(weights) != n) {
    stop_arg("weights", "needs %d values; it has %d.", n, length(weights))
  }
  check_numbers(weights[!is.na(weights)], 0, arg = "weights")
  as.double(weights)
}

# Lets `na_action` decide on a stand-in frame, one column of which is missing
# where the row is incomplete.
apply_na_action <- function(rows, complete, names, na_action) {
  if (all(complete[rows])) {
    return(list(rows = rows))
  }
  stand_in <- data.frame(row = rows, complete = ifelse(complete[rows], 0, NA))
  if (!is.null(names) && !anyDuplicated(names[rows])) {
    row.names(stand_in) <- names[rows]
  }
  kept <- blame(
    "na.action", match.fun(na_action %||% na.pass)(stand_in),
    "refused the missing values"
  )
  if (anyNA(kept)) stop_arg("na.action", "must remove the incomplete rows.")
  list(rows = kept$row, na.action = attr(kept, "na.action"))
}

frame_rows <- function(frame, rows) {
  frame <- take_rows(frame, rows)
  for (name in names(frame)[vapply(frame, is.factor, NA)]) {
    if (any(tabulate(frame[[name]], nlevels(frame[[name]])) == 0L)) {
      frame[[name]] <- frame[[name]][, drop = TRUE]
    }
  }
  frame
}

data_variables <- function(terms, data) {
  intersect(all.vars(delete.response(terms)), names(data))
}

refuse_random_effects <- function(terms) {
  for (variable in as.list(attr(terms, "variables"))[-seq_len(1L + attr(terms, "response"))]) {
    if (is.call(variable) && deparse1(variable[[1L]]) %in% c("|", "||")) {
      stop_arg(
        "formula", "has the term `(%s)`, but no fit here takes random effects. %s",
        deparse1(variable),
        sprintf(
          "In oracle_fit() or robust_lm(), give `cluster = \"%s\"`.", deparse1(variable[[3L]])
        )
      )
    }
  }
}

# Every row of the user's data: labels `y`, whether its predictors are
# `complete`, and either a `frame` or a matrix.
read_table <- function(inputs, reserved) {
  named_labels <- is.null(inputs$x)
  inputs <- as_formula_inputs(inputs)
  data <- inputs$data
  if (is.null(inputs$formula)) {
    table <- plain_matrix(inputs$x, inputs$intercept)
    table$complete <- !seq_len(nrow(table$x)) %in% incomplete_rows(table$x, "x")
    table$names <- rownames(table$x)
  } else {
    dot <- if (is.list(data)) data[!names(data) %in% reserved]
    terms <- blame("formula", terms(inputs$formula, data = dot))
    refuse_random_effects(terms)
    frame <- whole_frame(terms, data)
    predictors <- frame[setdiff(seq_along(frame), attr(terms, "response"))]
    table <- list(frame = frame, names = attr(frame, "row.names"))
    table$variables <- data_variables(terms, data)
    table$complete <- complete.cases(predictors, numeric(nrow(frame)))
  }
  table$y <- if (named_labels) {
    formula_labels(frame, data, isTRUE(inputs$graded), isTRUE(inputs$censored))
  } else {
    label_matrix(inputs$y, "y", graded = isTRUE(inputs$graded), censored = isTRUE(inputs$censored))
  }
  table[c("grades", "logical")] <- list(attr(table$y, "grades"), isTRUE(attr(table$y, "logical")))
  table$side <- attr(table$y, "side")
  attributes(table$y)[c("grades", "logical", "side")] <- NULL
  # model.matrix() cannot pass over a matrix of text.
  if (named_labels && is.character(frame[[1L]]) && is.matrix(frame[[1L]])) {
    table$frame[[1L]] <- table$y
  }
  if (nrow(table$y) != length(table$complete)) {
    stop_arg(
      "y", "has %s, but `x` has %d.",
      counted(nrow(table$y), "row"), length(table$complete)
    )
  }
  table
}

# `call` and `env` are the fitting function's own call and its caller. `keys`
# are further columns, by name or value, that are no predictors but must be
# known for a row to count. `known` are the same, but may be missing; a row with
# the first of them counts even without a label.
model_design <- function(inputs, call, env, na_action, keys = list(), known = list()) {
  by_name <- is.null(inputs$x)
  named <- Filter(is.character, c(keys, known, inputs[c("verified", "noise_sd")]))
  table <- read_table(inputs, if (by_name) unlist(named))
  n <- nrow(table$y)
  if (by_name) env <- environment(inputs$formula) %||% env
  lookup <- function(arg) blame(arg, eval(call[[arg]], inputs$data, env))
  weights <- read_weights(lookup("weights"), n)
  keys <- Map(read_key, keys, names(keys), MoreArgs = list(inputs$data, n))
  known <- Map(read_key, known, names(known), MoreArgs = list(inputs$data, n))
  labelled <- rowSums(!is.na(table$y)) > 0L
  complete <- table$complete & (labelled | !is.na(unlist(known[1L], use.names = FALSE) %||% NA)) &
    do.call(complete.cases, c(list(numeric(n), weights), unname(keys)))
  rows <- subset_rows(lookup("subset"), n, table$names)
  check_ids(keys, rows[labelled[rows] & !(weights[rows] %||% rows) %in% 0])
  design <- apply_na_action(rows, complete, table$names, na_action)
  rows <- design$rows
  arg <- if (by_name) "data" else "x"
  if (!any((weights[rows] %||% rows) > 0 & labelled[rows])) {
    stop_arg(arg, "has no row with a label and all its predictors.")
  }
  c(design, design_matrix(table, rows, arg), table[c("grades", "logical")], list(
    y = take_rows(table$y, rows), weights = weights[rows],
    names = table$names[rows] %||% rows, keys = lapply(keys, `[`, rows),
    known = lapply(known, `[`, rows), data = kept_columns(inputs, table$variables),
    verified = if (!is.null(inputs$verified)) read_verified(inputs$verified, inputs$data, n)[rows],
    side = if (any(table[["side"]][rows, ] != 0)) take_rows(table$side, rows),
    stated = if (is_per_label(inputs$noise_sd)) {
      read_stated(inputs$noise_sd, inputs$data, table$y, rows)
    },
    oracles = if (!is.null(keys$oracle)) oracle_names(keys$oracle), arg = arg
  ))
}

# What a fit keeps of its data, so as not to depend on what becomes of them: the formula's
# `variables` and, if its inputs ask for `all_columns`, every other plain one.
kept_columns <- function(inputs, variables) {
  data <- as_formula_inputs(inputs)$data
  if (is.data.frame(data)) {
    data[names(data) %in% variables | isTRUE(inputs$all_columns) & vapply(data, is_one_column, NA)]
  }
}

# Each of `rows` has a label, which would be lost or misplaced without its item and oracle.
check_ids <- function(keys, rows) {
  for (name in intersect(c("item", "other", "oracle"), names(keys))) {
    key <- keys[[name]][rows]
    blank <- if (is_named_label(key)) grep("^\\s*$", unique(key), value = TRUE, useBytes = TRUE)
    bad <- is.na(key) | key %in% blank
    refuse_first(
      bad, sub("other", "item", name), "is blank beside %s, first in row %d. %s",
      counted(sum(bad), "label"), rows,
      "Were its cells merged in a spreadsheet? Give the id in every row, or remove those rows."
    )
  }
}

# Points to the text that keeps a column from being numbers.
text_note <- function(y) {
  y <- as.character(y)
  bad <- which(is.na(suppressWarnings(as.double(y))) & !is.na(y) & !trimws(y) %in% c("", "NA"))[1L]
  if (is.na(bad)) {
    return(" Convert them with type.convert().")
  }
  if (nzchar(non_detect_note(y[bad]))) {
    return(sprintf(" Row %d has \"%s\".%s", bad, y[bad], non_detect_note(y[bad])))
  }
  if (states_limits(y[bad])) {
    return(sprintf(" Row %d has \"%s\"; oracle_fit() and robust_lm() take limits.", bad, y[bad]))
  }
  sprintf(
    " Row %d has \"%s\". If it is a second header, remove that row; if not, correct it. %s", bad,
    text_start(encodeString(y[bad])), "Then convert the column with type.convert()."
  )
}

design_matrix <- function(table, rows, arg) {
  if (is.null(table$frame)) {
    x <- take_rows(table$x, rows)
    return(list(x = x, blueprint = table$blueprint, offset = numeric(nrow(x))))
  }
  frame <- frame_rows(table$frame, rows)
  uses <- attr(attr(frame, "terms"), "factors")
  if (length(uses) > 0L) check_not_names(frame[rowSums(uses) > 0], arg, 5000L)
  made <- frame_matrix(frame, arg)
  if (length(incomplete_rows(made$x, arg)) > 0L) {
    stop_arg(arg, "has an infinite value inside an interaction.")
  }
  made$blueprint$variables <- table$variables
  offset <- model.offset(frame) %||% numeric(length(rows))
  c(made, list(model = frame, offset = check_labels(offset, arg, "offset")))
}

read_key <- function(key, arg, data, n) {
  if (is.character(key) && length(key) == 1L && !is.null(data)) {
    if (!key %in% names(data)) {
      stop_arg(arg, "names `%s`, which is not a column of the data.", key)
    }
    key <- data[[key]]
  }
  if (!is.atomic(key) || NROW(key) != n) {
    stop_arg(arg, "must be a column name, or have one value per row.")
  }
  key
}
