# The parts of a scale of numbers: its ends, its step and its transform.

# `range` as a row of two ends for each oracle, which are NA where it gives none.
read_range <- function(range, oracles) {
  ends <- matrix(NA_real_, length(oracles), 2L)
  if (!is.list(range)) {
    return(if (is.null(range)) ends else matrix(check_ends(range), nrow(ends), 2L, byrow = TRUE))
  }
  at <- match(names(range), id_text(oracles))
  if (length(at) != length(range) || anyNA(at) || anyDuplicated(at)) {
    stop_arg(
      "range", "as a list must be named by oracle, each once: %s.",
      listing(id_text(oracles), "\"")
    )
  }
  ends[at, ] <- t(vapply(range, check_ends, c(0, 0)))
  ends
}

check_ends <- function(range, arg = "range") {
  ends <- check_numbers(range, finite = FALSE, arg = arg)
  if (length(ends) != 2L || ends[1L] >= ends[2L]) {
    stop_arg(arg, "must be the lowest label and then the highest.")
  }
  ends
}

# Each oracle's step between values. It is 0 for one whose labels seldom recur, and lie off
# the grid of the others.
label_steps <- function(table) {
  some <- which(table$counted)[evenly_spaced(sum(table$counted), 1e5)]
  value <- table$value[some]
  oracle <- table$oracle[some]
  k <- length(table$oracles)
  first <- match(value, value)
  recurs <- tabulate(first, length(value))[first] > 1L
  rounds <- 2 * tabulate(oracle[recurs], k) >= tabulate(oracle, k)
  rounded <- value[rounds[oracle]]
  if (length(unique(rounded)) < 2L) {
    return(numeric(k))
  }
  step <- .Call(C_label_resolution, rounded)
  steps <- (value - rounded[which.min(abs(rounded - median(rounded)))]) / step
  off_grid <- tabulate(oracle[abs(steps - round(steps)) > 1e-6], k) > 0L
  step * (rounds | !off_grid)
}

# A spike is a value that far more labels share than the values beside it explain.

# The least value, if labels are censored there: their counts do not tail off towards it,
# and it lies next to the others, as a code such as -99 does not. A few strays may lie
# below a tied value that outnumbers its neighbour, and labels out of its `reach` do not count.
low_spike <- function(value, step, reach) {
  runs <- rle(sort(value, method = "radix"))
  count <- runs$lengths
  below <- cumsum(count) - count
  below <- below - below[findInterval(runs$values - reach, runs$values, left.open = TRUE) + 1L]
  at <- which(below <= length(value) / 100 & count >= pmax(10 * below, 3))
  near <- which(abs(runs$values - median(value)) <= reach)
  at <- intersect(at, utils::head(near, -2L))
  at_spike <- count[at] >= count[at + 1L] * ifelse(below[at] > 0L, 1, 0.5)
  for (i in at[at_spike]) {
    rest <- value[value > runs$values[i]]
    if (runs$values[i + 1L] - runs$values[i] <= max(1.5 * step, label_spread(rest) / 2)) {
      return(runs$values[i])
    }
  }
  -Inf
}

# Each oracle's ends: as declared or, where none are and `infer` allows it, where ties show one.
label_ends <- function(table, declared, step, infer) {
  found <- c(-Inf, Inf)
  if (infer && anyNA(declared) && anyDuplicated(table$value) > 0L) {
    # An oracle who always says the same makes no end.
    varies <- !oracle_moments(table, table$value)$var_a[table$oracle] %in% 0
    value <- table$value[varies & table$counted]
    reach <- if (length(value) > 0L) 10 * scale_spread(value) else 0
    found <- c(low_spike(value, step, reach), -low_spike(-value, step, reach))
  }
  replace(declared, is.na(declared), found[col(declared)[is.na(declared)]])
}

# A robust sd, to which ties at the median count only by their share.
label_spread <- function(value) .Call(C_label_spread, value)

# The same for a whole scale. A spike of just under half the labels, right beside their median,
# would leave them next to none.
scale_spread <- function(value) {
  spread <- label_spread(value)
  middle <- quantile(value, c(0.3, 0.7), names = FALSE, type = 1L)
  middle <- middle[abs(middle - median(value)) <= spread]
  spikes <- vapply(middle, function(end) mean(value == end), 0)
  if (!any(spikes > 1 / 3)) {
    return(spread)
  }
  apart <- abs(value - middle[which.max(spikes)])
  about_spike <- sqrt(mean(apart > 0)) * median(apart[apart > 0])
  max(spread, min(6 * max(spikes) - 2, 1) * about_spike, na.rm = TRUE)
}

to_model_scale <- function(x, scale) {
  if (scale$transform == "log") log(pmax(x, 0)) else x
}

from_model_scale <- function(x, scale) if (scale$transform == "log") exp(x) else x

# `rows` has an entry for each label that lies outside the scale.
warn_outside <- function(rows, logged = FALSE) {
  if (length(rows) > 0L) {
    distinct <- sort(unique(rows))
    warn(
      "Taken as gross errors: %s %s, in %s %s.", counted(length(rows), "label"),
      if (logged) "without a log or outside `range`" else "outside `range`",
      if (length(distinct) > 1L) "rows" else "row", listing(distinct)
    )
  }
}
