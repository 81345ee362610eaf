# Labels from several oracles, wide or long, as one list sorted by item.

# A factor keeps its levels, so an oracle with no labels is still listed.
oracle_names <- function(key) {
  if (is.factor(key)) {
    return(factor(levels(key), levels(key), ordered = is.ordered(key)))
  }
  sort(unique(key), method = "radix")
}

oracle_table <- function(design) tabulate_labels(design[["kind"]], design)

# The labels that count. `source` is each one's row of the design.
given_labels <- function(design) {
  y <- design$y
  keys <- design$keys
  if (!is.null(keys$oracle) && ncol(y) > 1L) {
    stop_arg("oracle", "goes with one column of labels; these have %d.", ncol(y))
  }
  names <- colnames(y)
  refuse_first(duplicated(names), design$arg, "has two columns of labels named `%s`.", names)
  weights <- design$weights %||% rep(1, nrow(y))
  at <- which(!is.na(y) & weights > 0)
  source <- if (ncol(y) == 1L) at else row(y)[at]
  list(
    source = source, value = y[at], weight = weights[source], side = design[["side"]][at],
    oracle = if (is.null(keys$oracle)) col(y)[at] else match(keys$oracle, design$oracles)[source],
    oracles = if (is.null(keys$oracle)) colnames(y) else design$oracles
  )
}

# `first` is each item's row of the design.
#' @export
tabulate_labels.default <- function(kind, design) {
  given <- given_labels(design)
  labelled <- tabulate(given$source, nrow(design$y)) > 0L
  rows <- which(labelled | !is.na(design$known[["truth"]] %||% NA))
  ids <- design$keys$item %||% design$rows
  # A row that `subset` repeats, as a bootstrap does, is an item each time.
  if (is.null(design$keys$item) && anyDuplicated(ids) > 0L) ids <- make.unique(as.character(ids))
  first <- rows[!duplicated(ids[rows])]
  if (!is.null(design[["listed"]])) first <- first[order(design$rows[first])]
  item_of_row <- match(ids, ids[first])
  if (!is.null(design$keys$item)) check_item_predictors(design, rows, first[item_of_row[rows]])
  sorted <- order(item_of_row[given$source], given$oracle)
  table <- c(lapply(given[c("source", "oracle", "value", "weight")], `[`, sorted), list(
    item = item_of_row[given$source[sorted]], first = first, items = ids[first],
    oracles = given$oracles, n_items = length(first), n_oracles = length(given$oracles),
    cluster = item_clusters(design, first, item_of_row)
  ))
  table$verified <- design[["verified"]][table$source]
  table$stated <- design[["stated"]][table$source]
  table$side <- given$side[sorted]
  c(
    table, if (!identical(design$arg, "newdata")) oracle_links(table),
    list(known = known_values(design, item_of_row, ids[first]))
  )
}

# Each of `rows` must have the predictors of its item's `first` row.
check_item_predictors <- function(design, rows, first) {
  columns <- cbind(design$x, offset = design$offset)
  for (j in seq_len(ncol(columns))) {
    x <- c(columns[, j], use.names = FALSE)
    refuse_first(
      abs(x[rows] - x[first]) > 1e-10 * (max(x) - min(x)), "item",
      "\"%s\" has different values of `%s` in rows %d and %d.",
      value_text(design$keys$item[rows]), colnames(columns)[j],
      design$rows[first], design$rows[rows]
    )
  }
}

label_keys <- function(table, oracle) table$item * (length(table$oracles) + 1) + oracle

counted_once <- function(table, original) {
  keys <- label_keys(table, original[table$oracle])
  table$oracle == table$oracle[match(keys, keys)]
}

# Two identical oracles would look perfect, so a copy counts as its `original`,
# and the labels they share count once. Also counts the sets that share no item.
oracle_links <- function(table) {
  links <- .Call(C_oracle_links, table)
  original <- links$original
  copies <- which(original != seq_along(original))
  twins <- sprintf("%s and %s", table$oracles[original[copies]], table$oracles[copies])
  warn_of_any(twins, "Oracles gave identical labels, which count once: %s.")
  counted <- if (length(copies) > 0L) counted_once(table, original) else table$item > 0L
  active <- tabulate(table$oracle, length(original)) > 0L
  sets <- length(unique(links$group[active]))
  list(original = original, linked_sets = sets, counted = counted)
}

# For each oracle: how many of its labels have both `a` and `b`, and their
# means, variances and covariance there.
oracle_moments <- function(table, a, b = a) {
  sums <- .Call(C_group_moments, table$oracle, table$n_oracles, a, b)
  n <- sums[1L, ]
  df <- ifelse(n > 1, n - 1, NA)
  list(
    n = n, mean_a = sums[2L, ], mean_b = sums[3L, ], var_a = sums[4L, ] / df,
    var_b = sums[5L, ] / df, cov = sums[6L, ] / df
  )
}

# For each item, the sum of `x` over its labels, without those that are NA.
item_sums <- function(x, table) {
  x <- as.double(x)
  sums <- .Call(C_group_moments, table$item, table$n_items, x, x)
  sums[1L, ] * sums[2L, ]
}

# Each oracle's median of `x`, without what is NA.
by_oracle_median <- function(table, x) {
  n <- tabulate(table$oracle[!is.na(x)], table$n_oracles)
  sorted <- x[order(table$oracle, x, na.last = NA)]
  middle <- replace(cumsum(n) - (n - 1) / 2, n == 0L, NA)
  (sorted[floor(middle)] + sorted[ceiling(middle)]) / 2
}

oracle_correlation <- function(moments) {
  r <- moments$cov / sqrt(moments$var_a * moments$var_b)
  # An oracle that always says the same agrees with nothing.
  r[which(moments$var_a == 0 & moments$var_b > 0)] <- 0
  replace(pmax(pmin(r, 1), -1), moments$n < 3 | is.nan(r), NA)
}

# For each label, the mean of `value` over the item's other oracles.
others_mean <- function(table, value, weight) {
  pooled <- replace(table, c("value", "oracle"), list(value, table$original[table$oracle]))
  .Call(C_others_mean, pooled, as.double(weight))
}
