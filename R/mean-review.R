# A last look at the labels that a curve flags. Nothing but the curve can call a lone label gross,
# and the judge knows one scale and one noise. So a label is kept if it is ordinary on the scale
# that fits, or if its neighbours miss the curve as it does: a long tail or a peak is no error.

#' @export
mean_review.stacked_mean <- function(model, found, labels, spec) {
  lone <- tabulate(labels$item)[labels$item] == 1L & (labels[["code"]] %||% 0) == 0
  labels$gross <- found$gross
  for (pass in 1:3) {
    model$stack <- train_stack(model)
    if (!labels$measured || !any(lone & found$clean < 0.8) || pass == 3L) break
    own <- .Call(C_describe_labels, labels, model$columns, spec, found$state)$oracles
    own <- own[labels$oracle, , drop = FALSE]
    value <- (labels$value - own[, 2L]) / own[, 3L]
    odds <- ifelse(lone, sound_odds(model, labels, value, own[, 4L], found$clean, lone), 0)
    restored <- odds > 1 & found$clean < 0.8
    if (!any(restored)) break
    labels$gross <- labels$gross * exp(-10 * (odds * (found$clean < 0.99))^2)
    found$response[labels$item[restored]] <- value[restored]
    found$noise[labels$item[restored]] <- median(found$noise)
    again <- alternate(model, labels, spec, found, NULL)
    model <- again$model
    found <- again$found
  }
  list(model = model, found = found)
}

# The odds that each label is sound, by the whole stack, by its neighbours, and by a curve that
# keeps them all.
sound_odds <- function(model, labels, value, log_rate, clean, lone) {
  y <- replace(model$offset, labels$item, value) - model$offset
  y <- model$shift + model$unit * y
  density <- model$unit * drop(held_densities(model$stack$members, y) %*% model$stack$law)
  gross <- exp(log_rate) * dcauchy(labels$value, 0, labels$own)
  side <- sign(y - model$stack$held_out) * (item_sums(clean, labels) < 0.5)
  mixed <- (density[labels$item] + gross) / (1 + exp(log_rate))
  none <- sum((log(model$unit * unflagged_density(model, y))[labels$item] - log(mixed))[lone])
  density[labels$item] / gross + neighbour_odds(model$points, side)[labels$item] + exp(min(none, 5))
}

# The held-out density of `y` on the log-like scale, if no label at all is a gross error.
unflagged_density <- function(model, y) {
  model$state$noise[] <- min(model$state$noise)
  warp <- log_like(y)
  member <- new_member(retrained(model, model$kernel, y, warp), y, warp, !is.na(y))
  drop(held_densities(list(member), y))
}

# `side` is 0 for a kept item, and otherwise the sign of its miss. Errors strike at random, so the
# more often flagged items have neighbours on their side, the likelier those are a feature.
neighbour_odds <- function(points, side, count = 3L) {
  flagged <- which(side != 0)
  if (length(flagged) < 2L || length(side) <= 2L * count) {
    return(0 * side)
  }
  norms <- rowSums(points^2)
  agree <- vapply(flagged, function(i) {
    apart <- replace(norms - 2 * linear_values(points, points[i, ]), i, Inf)
    sum(side[order(apart)[seq_len(count)]] == side[i])
  }, 0)
  by_chance <- (ifelse(side[flagged] > 0, sum(side > 0), sum(side < 0)) - 1) / (length(side) - 1)
  # Most pairs of neighbours are counted from both ends.
  evidence <- sum(log(0.3 + 0.7 * dbinom(agree, count, 0.6) / dbinom(agree, count, by_chance))) / 2
  replace(0 * side, flagged, exp(min(evidence - 3, 5)) * (agree > 0))
}
