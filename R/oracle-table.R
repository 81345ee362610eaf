# Labels from several oracles, wide or long, as one list sorted by item.

# A factor keeps its levels, so an oracle with no labels is still listed.
oracle_names <- function(key) {
  if (is.factor(key)) {
    return(factor(levels(key), levels(key), ordered = is.ordered(key)))
  }
  sort(unique(key), method = "radix")
}

# `source` is each label's row of the design, and `first` each item's.
oracle_table <- function(design) {
  y <- design$y
  keys <- design$keys
  if (!is.null(keys$oracle) && ncol(y) > 1L) {
    stop_arg("oracle", "goes with one column of labels; these have %d.", ncol(y))
  }
  if (anyDuplicated(colnames(y))) {
    stop_arg(
      design$arg, "has two columns of labels named `%s`.",
      colnames(y)[anyDuplicated(colnames(y))]
    )
  }
  weights <- design$weights %||% rep(1, nrow(y))
  at <- which(t(!is.na(y) & weights > 0)) - 1L
  source <- at %/% ncol(y) + 1L
  column <- at %% ncol(y) + 1L
  if (is.null(keys$oracle)) {
    oracles <- colnames(y)
    oracle <- column
  } else {
    oracles <- design$oracles
    oracle <- match(keys$oracle[source], oracles)
  }
  ids <- keys$item %||% design$rows
  first <- source[!duplicated(ids[source])]
  item <- match(ids[source], ids[first])
  if (!is.null(keys$item)) check_item_predictors(design, source, first[item])
  sorted <- order(item, oracle)
  list(
    source = source[sorted], item = item[sorted], oracle = oracle[sorted],
    value = y[cbind(source, column)][sorted], weight = weights[source][sorted],
    first = first, items = ids[first], oracles = oracles
  )
}

check_item_predictors <- function(design, rows, first) {
  later <- rows != first
  rows <- rows[later]
  first <- first[later]
  names <- c(colnames(design$x), "offset")
  for (j in seq_along(names)) {
    column <- if (j < length(names)) matrix_column(design$x, j) else design$offset
    differs <- abs(column[rows] - column[first]) > 1e-10 * (max(column) - min(column))
    if (any(differs)) {
      row <- rows[differs][1L]
      stop_arg(
        "item", "\"%s\" has different values of `%s` in rows %d and %d.",
        format(design$keys$item[row]), names[j],
        design$rows[first[differs][1L]], design$rows[row]
      )
    }
  }
}

# Without the row names that x[, j] would copy.
matrix_column <- function(x, j) x[seq.int((j - 1) * nrow(x) + 1, length.out = nrow(x))]

# The form the C routines take.
indexed <- function(table) {
  c(
    table[c("item", "oracle", "value")],
    list(n_items = length(table$items), n_oracles = length(table$oracles))
  )
}

label_keys <- function(table, oracle) table$item * (length(table$oracles) + 1) + oracle

# Two identical oracles would look perfect, so a copy counts as its `original`,
# and the labels they share count once. Also finds the groups of oracles.
link_oracles <- function(table) {
  links <- .Call(C_oracle_links, indexed(table))
  table$original <- links$original
  table$groups <- length(unique(links$group[tabulate(table$oracle, length(links$group)) > 0L]))
  table$counted <- rep(TRUE, length(table$value))
  copies <- which(links$original != seq_along(links$original))
  if (length(copies) > 0L) {
    names <- as.character(table$oracles)
    warn(
      "Oracles gave identical labels, which count once: %s.",
      listing(sprintf("%s and %s", names[links$original[copies]], names[copies]))
    )
    keys <- label_keys(table, table$original[table$oracle])
    table$counted <- table$oracle == table$oracle[match(keys, keys)]
  }
  table
}

# For each oracle: how many of its labels have both `a` and `b`, and their
# means, variances and covariance there.
oracle_moments <- function(table, a, b = a) {
  sums <- .Call(C_oracle_moments, indexed(table), a, b)
  n <- sums[1L, ]
  df <- ifelse(n > 1, n - 1, NA)
  list(
    n = n, mean_a = sums[2L, ], mean_b = sums[3L, ], var_a = sums[4L, ] / df,
    var_b = sums[5L, ] / df, cov = sums[6L, ] / df
  )
}

by_oracle_median <- function(table, x) .Call(C_oracle_medians, indexed(table), x)

oracle_correlation <- function(moments) {
  r <- moments$cov / sqrt(moments$var_a * moments$var_b)
  # An oracle that always says the same agrees with nothing.
  r[which(moments$var_a == 0 & moments$var_b > 0)] <- 0
  replace(pmax(pmin(r, 1), -1), moments$n < 3 | is.nan(r), NA)
}

# For each label, the mean of `value` over the item's other oracles.
others_mean <- function(table, value, weight) {
  table$value <- value
  table$oracle <- table$original[table$oracle]
  .Call(C_others_mean, indexed(table), as.double(weight))
}
