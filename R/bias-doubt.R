# The doubt about the oracles' biases. Oracles that label the same items are in doubt together, so
# it is a joint covariance (src/oracle/teams.h). A fit without biases has none.

joint_doubt <- function(found) {
  if (!is.null(found[["cell"]])) found[c("team", "seat", "cell", "origin")]
}

# The variance of each of `n` weighted sums of biases. `set` is sorted.
bias_variances <- function(doubt, set, oracle, weight, n) {
  sets <- list(
    item = set, oracle = oracle, value = weight, n_items = n, n_oracles = length(doubt$team)
  )
  pmax(.Call(C_set_variances, sets, doubt), 0)
}

# The engine has counted each oracle's doubt as independent noise in its labels. This is what each
# item's variance has beyond that. `from` numbers the oracles as the `frozen` fit does.
bias_excess <- function(found, labels, frozen, from = seq_len(labels$n_oracles)) {
  oracle <- from[labels$oracle]
  known <- which(!is.na(oracle))
  if (is.null(frozen$joint) || length(known) == 0L) {
    return(0)
  }
  weight <- found$bias_weight
  joint <- bias_variances(
    frozen$joint, labels$item[known], oracle[known], weight[known], labels$n_items
  )
  counted <- item_sums(weight^2 * frozen$doubt[oracle, 2L], labels)
  replace(joint - counted, is.na(counted), 0)
}

# The same, with the error that its oracles may share.
joint_excess <- function(found, labels, frozen, from = seq_len(labels$n_oracles)) {
  unsure <- frozen[["unsure"]]
  together <- item_sums(found$bias_weight * from[labels$oracle] %in% unsure$oracles, labels)
  bias_excess(found, labels, frozen, from) + together^2 * unsure$var %||% 0
}

# A function that gives the covariance that the biases add to the means of some groups of the
# `rated` items. Each item's part in its group's mean has this `rise` with its true value.
slice_bias_covariance <- function(fit, rated, slice, rise) {
  joint <- fit$frozen$joint
  if (is.null(joint) || is.null(rise)) {
    return(function(slices) 0)
  }
  table <- fit$table
  rise <- rep_len(rise, length(rated)) / tabulate(slice)[slice]
  rise <- fit$frozen$unit * replace(rise, is.na(rise), 0)
  item <- match(table$item, rated)
  oracle <- match(table$original[table$oracle], fit$frozen$oracles)
  whole <- rowsum(rise, slice)[, 1L]
  labels <- which(table$bias_weight != 0 & !is.na(item))
  labels <- split(labels, factor(slice[item[labels]], seq_along(whole)))
  function(slices) {
    at <- unlist(labels[slices], use.names = FALSE)
    cell <- oracle[at] + length(joint$origin) * (match(slice[item[at]], slices) - 1)
    weights <- -outer(joint$origin, whole[slices])
    weights[sort(unique(cell))] <- weights[sort(unique(cell))] +
      rowsum(rise[item[at]] * table$bias_weight[at], cell)
    .Call(C_set_covariance, weights, joint)
  }
}
