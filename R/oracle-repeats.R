# An oracle's repeats on one item share an error, so the engine takes them as one label.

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
  cells <- c(
    lapply(table[c("oracle", "value", "weight", "source", "counted")], `[`, at),
    table[c("oracles", "n_oracles", "original")], list(item = match(cell, unique(cell[several]))[several])
  )
  cells$n_items <- max(cells$item)
  first <- at[!duplicated(cells$item)]
  found <- screen_repeats(cells, scale, item_medians(table, used, scale)[table$item[first]], spec)
  sums <- function(x) item_sums(found$clean * x, cells)
  ones <- rep(1, length(table$value))
  table$value[first] <- found$value
  table$weight[first] <- sums(cells$weight) / sums(1)
  table$counted[setdiff(at, first)] <- FALSE
  c(table, list(
    repeats = replace(ones, first, sums(1)), among = replace(ones, at, found$clean),
    repeat_var = replace(0 * ones, first, sums(found$var) / sums(1))
  ))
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
    return(list(value = first, var = 0, clean = 1 + 0 * cells$value))
  }
  scale$outside <- !cells$counted
  labels <- engine_labels(cells, scale, list(), NULL)
  spec[c("bias", "slope", "assigned")] <- FALSE
  found <- fit_labels(labels, engine_columns((mean - labels$centre) / labels$unit), spec)
  clean <- found$clean + 1e-9
  clean <- clean / clean[order(cells$item, -clean)][!duplicated(cells$item)][cells$item]
  average <- function(x) item_sums(clean * cells$weight * x, cells) / item_sums(clean * cells$weight, cells)
  # Repeats that all tie keep their value exactly. Beside others, one at an end has no value.
  reading <- labels$given * labels$unit
  apart <- reading - reading[!duplicated(cells$item)][cells$item]
  step <- average(apart)
  at_end <- average(abs(labels$code %||% 0))
  mixed <- at_end > 0.1 & at_end < 0.9
  step[mixed] <- (labels$centre + labels$unit * found$response - average(reading - apart))[mixed] 
  value <- if (scale$transform == "log") pmax(first, scale$limit * (step != 0)) * exp(step) else first + step
  end <- cells$value[order(cells$item, -clean)][!duplicated(cells$item)]
  # Repeats share their rounding as far as they tie more often than their noise would have it.
  seen <- oracle_moments(labels, clean * ((apart - step[cells$item]) / labels$unit)^2, found$label_var / 2)
  shared <- labels$rounding * pmax(1 - seen$mean_a / seen$mean_b, 0)
  list(
    value = ifelse(at_end >= 0.9, end, value), clean = clean,
    var = labels$unit^2 * pmax(found$label_var - shared[labels$oracle], 0)
  )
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
    table$counted <- seq_along(table$counted) %in% c(low, high[table$value[high] != table$value[low]])
  }
  table
}

#' @export
merge_repeats.probit_scale <- function(scale, table, spec) table
