# From the true value on the model's scale to the user's units. A panel whose scale has ends
# never says more than them, so its consensus is the expected label of its average oracle.

# The expected label, on the model's scale, of a reading with this `mean` and `sd`. The noise
# counts only at an end that some label has `reached`.
clipped_mean <- function(mean, sd, ends, reached = c(TRUE, TRUE)) {
  mean[] <- .Call(C_clipped_mean, mean, sd + 0 * mean, as.double(ends), as.double(reached))
  mean
}

# The link's value at each true value, or its first derivative. No link is the identity.
along_link <- function(truth, link, derivative = 0L) {
  if (is.null(link)) {
    return(if (derivative == 0L) truth else 1)
  }
  known <- which(!is.na(truth))
  value <- splinefun(link$truth, link$value, "monoH.FC", ties = mean)(truth[known], derivative)
  if (derivative == 0L) value <- clamp(value, link$ends)
  replace(truth, known, value)
}

truth_behind <- function(label, link) {
  if (is.null(link)) {
    return(label)
  }
  if (link$value[1L] == max(link$value)) {
    return(ifelse(label < link$value[1L], -Inf, Inf))
  }
  approx(link$value, link$truth, label, rule = 2L, ties = mean)$y
}

# An end that was only inferred does not hold an item whose labels lie beyond it. This is the share
# of each item's sound labels that do; NULL if there are none.
beyond_ends <- function(scale, table, clean) {
  if (all(is.infinite(scale$ends))) {
    return(NULL)
  }
  beyond <- !scale$outside &
    (table$value < scale$ends[table$oracle, 1L] | table$value > scale$ends[table$oracle, 2L])
  if (any(beyond)) item_sums(beyond * (clean + 1e-9), table) / item_sums(clean + 1e-9, table)
}

# The items' values `along` the link, moved by that share towards those `without` it.
freed <- function(along, without, latent) {
  if (is.null(latent[["free"]])) along else along + latent$free * (without - along)
}

# The user's `value` for each value of the regression, and its `slope` there.
in_user_units <- function(truth, fit, link = fit[["link"]]) {
  if (!is.null(fit$known)) {
    return(list(value = clamp(truth, fit$scale$bounds %||% c(-Inf, Inf)), slope = 1))
  }
  value <- along_link(truth, link)
  slope <- along_link(truth, link, 1L)
  if (identical(fit$scale$transform, "log")) {
    return(list(value = exp(value), slope = slope * exp(value)))
  }
  list(value = value, slope = slope)
}

# The link for single true values on the regression's scale. Ends that were only inferred leave
# that in the labels' units.
value_link <- function(fit) if (!is.null(fit[["link"]])) fit[["item_link"]] %||% fit$link

# The `mean` and `sd` along the link of true values that are normal, by Gauss and Hermite's rule.
# Near an end the link is flat, and its slope alone would claim too much.
link_moments <- function(truth, sd, link) {
  if (is.null(link)) {
    return(list(mean = truth, sd = sd))
  }
  nodes <- c(-2.856970, -1.355626, 0, 1.355626, 2.856970)
  weights <- c(0.01125741, 0.22207592, 0.53333334, 0.22207592, 0.01125741)
  value <- along_link(truth + outer(sd, nodes), link)
  mean <- drop(value %*% weights)
  list(mean = mean, sd = sqrt(drop((value - mean)^2 %*% weights)))
}

# The true values at which items would have these values on the regression's scale.
behind_regression <- function(value, fit) {
  if (!is.null(fit[["link"]]) || is.null(fit[["item_link"]])) {
    return(value)
  }
  clamp(truth_behind(value, fit$item_link), range(fit$latent$estimate, finite = TRUE))
}
