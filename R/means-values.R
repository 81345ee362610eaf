# What each item adds to its group's mean, and to its share above a cut.

# For the `rated` items' `value`, and for their lying `above` the cut: the calibrated `guess`, and
# its `error` where the truth is known, with that item's `weight`. No guess has seen its own truth.
# A `step` is the least by which two values can differ.
known_values_of <- function(fit, rated, slice, cut) {
  known <- fit$table$known
  truth <- known$truth[rated]
  part <- function(guess, truth, step) {
    c(tuned_guesses(guess, truth, known$weight[rated], slice, step), step = step)
  }
  blind <- fit
  at <- match(fit$known$items$item, fit$table$items)
  blind$table$known$truth[] <- NA
  blind$consensus$estimate[at] <- fit$known$items$left_out
  errors <- fit$known$items$truth - fit$known$items$left_out
  blind$consensus$se[at] <- sqrt(mean(errors^2)) + 1e-300
  above <- function(fit) item_law(fit$scale, fit, cut)$p_above[rated]
  list(
    value = part(blind$consensus$estimate[rated], truth, 0 + !is.null(fit$scale$levels)),
    above = if (!is.null(cut)) part(above(blind), above(fit) + 0 * truth, 1)
  )
}

# The weights on the oracles that are averaged over, and their prior chances.
guess_weights <- list(weight = 0:4 / 4, chance = c(0.2, 0.05, 0.05, 0.1, 0.6))

# A group's guesses count as far as they follow its known values, which is the tuning of PPI++. A
# known item's error is taken under the weight that the group's other known items give.
tuned_guesses <- function(guess, truth, weight, slice, step) {
  size <- max(slice)
  centre <- (rowsum(guess, slice)[, 1L] / tabulate(slice))[slice]
  at <- which(!is.na(truth))
  own <- slice[at]
  sums <- function(x) rowsum(rbind(cbind(x), matrix(0, size, NCOL(x))), c(own, seq_len(size)))
  count <- tabulate(own, size)
  w <- weight[at] / (sums(weight[at]) / count)[own]
  error <- truth[at] - outer(guess[at] - centre[at], guess_weights$weight)
  apart <- error - (sums(w * error) / count)[own, , drop = FALSE]
  squares <- sums(w * apart^2)
  # Known values that agree by chance must not decide the weight.
  least <- step^2 + 2 * min(colSums(squares)) / max(length(at), 1) + 1e-300
  tuned <- function(squares, count) {
    odds <- -(count + 1) / 2 * log(pmax(squares, 0) + least)
    odds <- exp(odds - do.call(pmax, as.data.frame(odds)))
    drop(odds %*% (guess_weights$chance * guess_weights$weight) / odds %*% guess_weights$chance)
  }
  others <- squares[own, , drop = FALSE] - w * apart^2 * count[own] / pmax(count[own] - w, 1e-9)
  left_out <- replace(truth, at, tuned(others, count[own] - 1))
  list(
    guess = centre + tuned(squares, count)[slice] * (guess - centre),
    error = truth - centre - left_out * (guess - centre), weight = weight
  )
}

# The same without known values. Chances, and estimates that are drawn towards the mean of all the
# items, would draw the groups together. So each item is assessed under its own group's normal law,
# and its `guess` is its influence on the group's mean. That has this `rise` with its true value.
panel_values <- function(fit, rated, slice, cut) {
  own <- item_evidence(fit$scale, fit$latent[rated, ])
  if (!own$unbiased && !fit$overlap) {
    return(lone_grades(fit, rated, cut))
  }
  by_slice <- function(x, w = 1 + 0 * x) (rowsum(w * x, slice) / rowsum(w, slice))[slice]
  spread <- positive_or(var(own$value) / 2, 1e-300)
  for (step in 1:30) {
    weight <- 1 / (spread + own$var)
    centre <- by_slice(own$value, weight)
    mean <- centre + spread * weight * (own$value - centre)
    sd <- sqrt(spread * weight * own$var)
    spread <- mean((mean - centre)^2 + sd^2) + 1e-300
  }
  part <- function(cut) {
    at <- function(mean, sd) expected_truth(fit$scale, fit, mean, sd, cut)
    step <- sqrt(spread) / 10
    rise <- (at(centre + step, sqrt(spread)) - at(centre - step, sqrt(spread))) / (2 * step)
    rise <- rise * weight / by_slice(weight)
    # An item moves the mean by its own chance, and by moving the centre for all the others.
    on_centre <- 1 - by_slice(spread * weight)
    part <- list(guess = at(mean, sd) + on_centre * rise * (own$value - centre), rise = rise)
    if (!own$unbiased) {
      return(part)
    }
    shape <- shape_correction(own, slice, centre, spread, at)
    list(guess = part$guess + shape$by[slice], rise = rise, doubt = shape$doubt, step = 1)
  }
  whole <- list(
    guess = fit$consensus$estimate[rated],
    rise = in_user_units(own$value, fit, fit[["item_link"]])$slope
  )
  list(
    value = if (own$unbiased) whole else part(NULL),
    above = if (!is.null(cut)) part(cut)
  )
}

# The amount `by` which each group's share moves as far as its true values are not normal
# (src/item/shapes.h). Noise hides much of a shape, so that is in `doubt` by all of its size.
# `at` gives the chance of lying above the cut.
shape_correction <- function(own, slice, centre, spread, at) {
  node <- -16:16 / 4
  apart <- own$value - centre
  unit <- sqrt(pmax(rowsum(apart^2, slice)[, 1L] / tabulate(slice), spread))
  by <- order(slice)
  found <- .Call(C_fit_shapes, list(
    group = slice[by], value = (apart / unit[slice])[by], var = (own$var / unit[slice]^2)[by],
    node = node, spread = spread / unit^2
  ))
  places <- centre[match(seq_along(unit), slice)] + outer(unit, node)
  moved <- rowSums(found$moved * at(c(places), rep(unit / 8, length(node))))
  # Normal values gain about 1 by chance.
  weight <- plogis(found$gain - 3)
  list(by = weight * moved, doubt = weight * moved^2)
}

# With one grade for each item, nothing tells an oracle's noise from the items' spread, so the
# grades stand as given.
lone_grades <- function(fit, rated, cut) {
  grade <- (item_sums(fit$table$value, fit$table) / fit$consensus$n)[rated]
  part <- function(guess) list(guess = guess, rise = 0 * guess, step = 1)
  above <- 0 + outer(grade, fit$scale$values[-1L], ">=")
  list(value = part(grade), above = if (!is.null(cut)) part(above_cut(fit$scale, above, cut)))
}
