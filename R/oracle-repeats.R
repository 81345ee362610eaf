# Labels that count for less than they seem to: rows that an export has repeated, and the labels of
# an oracle who is stuck on one value.

# Even a very steady oracle changes its label by one step once in this many repeats.
steadiest <- 20

# Whether each label is a copy of an earlier one that its oracle gave to its item. Repeats that tie
# are copies if hardly any others differ by one step, in the whole panel or for their oracle.
repeated_labels <- function(table) {
  repeated <- logical(length(table$value))
  keys <- label_keys(table, table$oracle)
  again <- which(diff(keys) == 0)
  at <- unique(c(again, again + 1L))
  at <- at[order(keys[at], table$value[at], table$source[at])]
  later <- at[-1L][diff(keys[at]) == 0]
  apart <- diff(table$value[at])[diff(keys[at]) == 0]
  if (!any(apart == 0)) {
    return(repeated)
  }
  near <- apart > 0 & apart < 1.5 * .Call(C_label_resolution, table$value)
  count <- function(which) tabulate(table$oracle[later[which]], table$n_oracles)
  copying <- sum(apart == 0) > steadiest * sum(near) |
    count(apart == 0) > steadiest * (count(near) + 1)
  replace(repeated, later[apart == 0 & copying[table$oracle[later]]], TRUE)
}

# For each label, the odds that its oracle is stuck on its `value`, and so says nothing of its item.
# That needs nearly all its other labels to be `ties`, more of them than the panel's habits explain.
stuck_odds <- function(value, ties, oracle) {
  own <- tabulate(oracle)[oracle]
  first <- match(value, value)
  usual <- (tabulate(first)[first] - ties) / (length(value) - own + 1)
  (ties / pmax(own - 1, 1))^100 * pmin(1e-3 * (clamp(usual, c(0.5, 1))^-ties - 1), 1e4)
}
