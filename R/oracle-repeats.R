# An oracle's repeats on one item share an error, so the engine takes them as one label.

# Whether each label says again what its oracle has already said of its item.
exact_repeats <- function(table) {
  keys <- label_keys(table, table$oracle)
  if (anyDuplicated(keys)) duplicated(complex(real = keys, imaginary = table$value)) else FALSE
}

# The `cell` of each of the `used` labels, which holds one oracle's labels of one item. It is NULL
# if there is nothing to merge. Where no item has two oracles, what repeats share is part of their
# item's value, so repeats that differ are its several labels.
repeat_cells <- function(table, used) {
  again <- diff(label_keys(table, table$oracle)[used]) == 0
  apart <- !any(diff(table$item[used]) == 0 & !again) && any(diff(table$value[used])[again] != 0)
  if (any(again) && !apart) cumsum(c(TRUE, !again))
}

# The first label of a cell becomes the mean of its sound `repeats`, each of which has the variance
# `repeat_var` about their oracle's view. `among` is a label's chance of being one of those.
#' @export
merge_repeats.number_scale <- function(scale, table, spec) {
  used <- which(table$counted & !scale$outside)
  cell <- repeat_cells(table, used)
  if (is.null(cell)) {
    return(table)
  }
  several <- tabulate(cell)[cell] > 1L
  at <- used[several]
  cells <- cells_as_items(table, at, cell[several])
  first <- at[!duplicated(cells$item)]
  found <- screen_repeats(cells, scale, item_medians(table, used, scale)[table$item[first]], spec)
  count <- item_sums(found$clean, cells)
  average <- function(x) item_sums(found$clean * x, cells) / count
  ones <- rep(1, length(table$value))
  table$value[first] <- found$value
  table$side[first] <- if (!is.null(cells$side)) trunc(average(cells$side) / 0.9)
  table$stated[first] <- if (!is.null(table[["stated"]])) sqrt(average(table$stated[at]^2))
  table$weight[first] <- average(cells$weight)
  table$counted[setdiff(at, first)] <- FALSE
  table$verified[first] <- if (!is.null(cells$verified)) item_sums(cells$verified + 0, cells) > 0
  c(table, list(
    repeats = replace(ones, first, count), among = replace(ones, at, found$clean),
    repeat_var = replace(0 * ones, first, average(found$var))
  ))
}

# The table of the labels `at`, whose items are their cells.
cells_as_items <- function(table, at, cell) {
  item <- match(cell, unique(cell))
  c(
    lapply(table[c("oracle", "value", "weight", "source", "counted")], `[`, at),
    table[c("oracles", "n_oracles", "original")],
    list(item = item, n_items = max(item), verified = table[["verified"]][at]),
    list(side = table[["side"]][at])
  )
}

# The median reading of each item's `used` labels.
item_medians <- function(table, used, scale) {
  reading <- to_model_scale(pmax(table$value[used], scale[["limit"]] %||% -Inf), scale)
  by_oracle_median(list(oracle = table$item[used], n_oracles = table$n_items), reading)
}

# The engine, with the `cells` as its items and these prior means. Gives each cell's `value`, and
# each repeat's `var` and its chance of being `clean`, as against the best of its cell.
screen_repeats <- function(cells, scale, mean, spec) {
  first <- cells$value[!duplicated(cells$item)]
  if (all(cells$value == first[cells$item])) {
    return(list(value = first, var = 0, clean = rep(1, length(cells$value))))
  }
  scale$outside <- !cells$counted
  scale$known_sd <- NULL
  labels <- engine_labels(cells, scale, list(), NULL)
  spec[c("bias", "slope", "assigned", "screened")] <- FALSE
  found <- fit_labels(labels, engine_columns((mean - labels$centre) / labels$unit), spec)
  best <- order(cells$item, -found$clean)[!duplicated(cells$item)]
  clean <- (found$clean + 1e-9) / (found$clean[best] + 1e-9)[cells$item]
  weight <- clean * cells$weight
  average <- function(x) item_sums(weight * x, cells) / item_sums(weight, cells)
  # A cell's value is a step from its best repeat, so that repeats which all tie keep it exactly.
  apart <- labels$given - labels$given[best][cells$item]
  # A repeat at an end has no value. Beside others, the engine says where they all lie.
  at_end <- average(abs(labels$code %||% 0))
  censored <- labels$centre / labels$unit + found$response - labels$given[best]
  step <- (at_end < 0.9) * ifelse(at_end > 0.1, censored, average(apart))
  moved <- from_model_scale(labels$unit * (labels$given[best] + step), scale)
  list(
    value = ifelse(step == 0, cells$value[best], moved), clean = clean,
    var = labels$unit^2 * unshared_noise(labels, found, clean * (apart - step[cells$item])^2)
  )
}

# Repeats share their rounding as far as their `squares` fall short of what their noise would give.
unshared_noise <- function(labels, found, squares) {
  seen <- oracle_moments(labels, squares, found$label_var / 2)
  shared <- labels$rounding * pmax(1 - seen$mean_a / seen$mean_b, 0)
  pmax(found$label_var - shared[labels$oracle], 0)
}

# The mean of an oracle's readings lies in its middle grade, or between its two middle ones.
#' @export
merge_repeats.grade_scale <- function(scale, table, spec) {
  used <- which(table$counted)
  cell <- repeat_cells(table, used)
  if (!is.null(cell)) {
    count <- tabulate(cell)
    sorted <- used[order(cell, table$value[used])]
    low <- sorted[cumsum(count) - count %/% 2L]
    high <- sorted[cumsum(count) - (count - 1L) %/% 2L]
    differ <- table$value[high] != table$value[low]
    table$counted <- seq_along(table$counted) %in% c(low, high[differ])
  }
  table
}

#' @export
merge_repeats.probit_scale <- function(scale, table, spec) table
