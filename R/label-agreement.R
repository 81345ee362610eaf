# An item far from the rest may be far noisier too, as a sample is beside blanks. Its labels would
# then all pass for gross errors, though they agree much better than those do.

# How far each label is a `middle` one of an item that looks so. `value` is in spreads from the
# middle of all the labels. Gross errors also meet on an item, so the `chance` that such items are
# sound is the share of them that accident would not give.
agreeing_labels <- function(value, labels) {
  far <- clamp(abs(value) / 3 - 1, 0:1)
  at <- which(labels$item %in% labels$item[far > 0])
  if (length(at) == 0L || !labels$overlap) {
    return(list(middle = 0 * value, chance = 0))
  }
  at <- at[order(labels$item[at], value[at])]
  count <- rle(labels$item[at])$lengths
  first <- cumsum(count) - count + 1L
  low <- value[at[first]]
  high <- value[at[first + count - 1L]]
  # Its labels are all far out on one side, and within a factor of 2 to 3 of each other.
  nearest <- pmax(low, -high, 0)
  agrees <- (count > 1L) * clamp(nearest / 3 - 1, 0:1) *
    clamp(3 - pmax(high, -low) / (nearest + 1e-300), 0:1)
  own <- rep(agrees, count)
  sizes <- tabulate(labels$item)
  shared <- sizes[labels$item] > 1L
  rate <- (sum((far * shared)[at] * (1 - own)) + 1) / (sum(shared) - sum(own) + 1)
  expected <- sum(rate^sizes[sizes > 1L])
  chance <- max(1 - (expected + 2 * sqrt(expected)) / (sum(agrees) + 1e-300), 0)
  middle <- abs(sequence(count) - rep(count + 1, count) / 2) <= 1
  list(middle = replace(0 * value, at, own * middle), chance = chance)
}
