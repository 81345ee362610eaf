# A last look at the labels that a curve flags. Nothing but the curve can call a lone label gross,
# and the judge knows one scale and one noise. So a label is kept if it is ordinary on the scale
# that fits, or if its neighbours miss the curve as it does: a long tail or a peak is no error.

# The stack's odds are against the judge's own law, so skew and heaps are allowed for first.
#' @export
mean_review.stacked_mean <- function(model, found, labels, spec) {
  fit <- list(model = model, found = found, labels = labels)
  fit <- restore_labels(fit, spec, misfit_odds)
  for (pass in 1:3) {
    fit$model$stack <- train_stack(fit$model)
    if (pass < 3L) fit <- restore_labels(fit, spec, stack_odds)
    if (!is.null(fit$model[["stack"]])) break
  }
  fit[c("model", "found")]
}

#' @export
mean_review.learner_mean <- function(model, found, labels, spec) {
  fit <- list(model = model, found = found, labels = labels)
  restore_labels(fit, spec, misfit_odds)[c("model", "found")]
}

# The `fit`, made again if `sound_odds` favour a lone label that it doubts.
restore_labels <- function(fit, spec, sound_odds) {
  labels <- fit$labels
  found <- fit$found
  lone <- tabulate(labels$item)[labels$item] == 1L & (labels[["code"]] %||% 0) == 0
  doubted <- lone & found$clean < 0.8
  if (!labels$measured || !any(doubted)) {
    return(fit)
  }
  own <- .Call(C_describe_labels, labels, fit$model$columns, spec, found)$oracles
  own <- own[labels$oracle, , drop = FALSE]
  value <- (labels$value - own[, 2L]) / own[, 3L]
  odds <- ifelse(lone, sound_odds(fit, spec, value, log_rate = own[, 4L], lone), 0)
  restored <- doubted & odds > 1
  if (!any(restored)) {
    return(fit)
  }
  labels$kept <- pmax(labels$kept, item_sums(1 / (1 + odds^-2), labels))
  found$response[labels$item[restored]] <- value[restored]
  found$noise[labels$item[restored]] <- median(found$noise)
  c(alternate(fit$model, labels, spec, found, NULL), list(labels = labels))
}

# The odds that a robust line along the held-out predictions keeps each label, because the noise is
# skewed, varies or has heaps. That is how the engine vouches for labels; see src/fit/start.c.
# It would also keep many errors of middling size. So it counts only as far as the flagged labels
# that are far from the middle lie to one side, or those without a flag are all one heap.
misfit_odds <- function(fit, spec, value, ...) {
  model <- fit$model
  labels <- fit$labels
  flagged <- fit$found$clean < 0.5
  far <- value[flagged & abs(value) > 2.5]
  above <- (sum(far > 0) + 0.25) / (length(far) + 0.5)
  heap <- max(tabulate(match(value, value)[!flagged]), 0) / max(sum(!flagged), 1)
  counts <- clamp(max(5 * abs(above - 0.5) - 1, 3 * heap - 1.5, all(flagged)), 0:1)
  if (counts == 0) {
    return(0)
  }
  x <- cbind(`(Intercept)` = 1, along = round(model$columns$offset - model$offset, 6L))
  line <- linear_mean(
    list(x = x, offset = model$given_offset), replace(labels, "rows", list(seq_len(nrow(x))))
  )
  kept <- fit_labels(labels, line$columns, replace(spec, "max_iter", 1L))$kept[labels$item]
  kept <- counts * kept
  kept / (1.001 - kept)
}

# The odds that each label is sound, by the whole stack, by its neighbours, and by a curve that
# keeps them all.
stack_odds <- function(fit, spec, value, log_rate, lone) {
  model <- fit$model
  labels <- fit$labels
  clean <- fit$found$clean
  y <- replace(model$offset, labels$item, value) - model$offset
  y <- model$shift + model$unit * y
  density <- model$unit * drop(held_densities(model$stack$members, y) %*% model$stack$law)
  gross <- exp(log_rate) * dcauchy(labels$value, 0, labels$own)
  side <- sign(y - model$stack$held_out) * (item_sums(clean, labels) < 0.5)
  mixed <- (density[labels$item] + gross) / (1 + exp(log_rate))
  none <- sum((log(model$unit * unflagged_density(model, y))[labels$item] - log(mixed))[lone])
  odds <- density[labels$item] / gross + neighbour_odds(model$points, side)[labels$item]
  (odds + exp(min(none, 5))) * (clean < 0.99)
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
