# The Gaussian process, with any kernel of mean-kernel.R.
#
# The oracles are refitted about each item's prediction from the other items, with its variance.
# That fixed point maximises the marginal likelihood, and cannot shrink the noise by overfitting.
# If the kernel is `joint`, they are refitted about the fitted values, as in Ristovski et al.

# The default rank above `exact_items`, and the rank at which a kernel is tuned.
usual_rank <- 400L
exact_items <- 2000L

gp_mean <- function(design, labels, kernel) {
  model <- curve_mean(design, labels, kernel$least, "gp_mean")
  n <- nrow(model$x)
  model$kernel <- place_kernel(kernel, model$scaling, labels$unit, n)
  model$points <- curve_points(model$kernel, model$x)
  model$rank <- model$kernel$rank
  # An exact kernel costs n^3 a round, so on many items it is kept for the last round.
  costly <- model$rank == n && n > 2L * usual_rank && !kernel$joint
  model$working_rank <- if (costly) usual_rank else model$rank
  model
}

default_rank <- function(n) if (n <= exact_items) n else usual_rank

#' @export
mean_update.gp_mean <- function(model, found, round, spec) {
  seen <- list(response = found$response - model$offset, noise = found$noise)
  # The search is costly. After a rough one and a fine one, it is repeated ever more rarely, and
  # only if the responses have changed.
  tuning <- !model$kernel$joint && log2(round) %% 1 == 0 &&
    (round <= 2L || have_changed(model$tuned_on, seen))
  if (tuning) {
    tuned <- tune_kernel(model$kernel, model$points, seen$response, seen$noise)
    seen$noise <- tuned$noise
    model[c("kernel", "tuned_on", "basis")] <- list(tuned$kernel, seen, NULL)
  }
  model$state <- if (tuning || round == 1L) {
    c(seen, damping = 1)
  } else {
    damped(model$state, seen, model$columns$extra_var)
  }
  model$settled <- isTRUE(model$state$moved < max(spec$tol, model$kernel$least_tol))
  rank <- if (model$settled || round == spec$max_iter) model$rank else model$working_rank
  if (!identical(model$basis$rank, rank)) {
    model$basis <- kernel_basis(model$kernel, model$points, rank)
  }
  smooth_responses(model)
}

# Whether two sets of responses differ enough to call for another kernel.
have_changed <- function(from, to) sqrt(mean(response_change(from, to)^2)) > 0.1

# The relative change in each response's precision, and the change in its value in standard
# deviations. A response that has next to no precision counts for nothing.
response_change <- function(from, to) {
  precision <- (1 / from$noise + 1 / to$noise) / 2
  c(
    (1 / to$noise - 1 / from$noise) / pmax(precision, median(precision)),
    (to$response - from$response) / sqrt(pmax(from$noise, to$noise))
  )
}

# Moves the responses part of the way to those `seen`. Refitting all items at once overshoots when
# the kernel is flexible, and the ratio of two successive changes shows by how much. Precisions
# include the predictions' `var`, so that a noise near zero cannot swamp their average.
damped <- function(state, seen, var) {
  least <- pmin(state$noise, seen$noise)
  state$noise <- state$noise + var
  seen$noise <- seen$noise + var
  change <- response_change(state, seen)
  ratio <- sum(change * state$change) / positive_or(sum(state$change^2), 1)
  damping <- min(max(state$damping / (1 - min(ratio, 0.2)), 0.1), 1)
  old <- (1 - damping) / state$noise
  new <- damping / seen$noise
  list(
    response = (old * state$response + new * seen$response) / (old + new),
    noise = pmax(1 / (old + new) - var, least), damping = damping, change = change,
    moved = sqrt(mean(change^2))
  )
}

# The curve is fitted about the weighted mean of the responses, since eq. 25 has no intercept.
smooth_responses <- function(model) {
  unit <- model$kernel$unit
  # The floor keeps the kernel matrix positive definite.
  noise <- pmax(model$state$noise / unit^2, 1e-9)
  centre <- sum(model$state$response / noise) / sum(1 / noise)
  y <- (model$state$response - centre) / unit
  smooth <- (if (is.null(model$basis$features)) smooth_exactly else smooth_features)(
    model$basis, y, noise
  )
  joint <- model$kernel$joint
  mean <- if (joint) y - (y - smooth$mean) * noise / (noise + smooth$var) else smooth$mean
  var <- if (joint) 0 * y else smooth$var
  model$columns <- engine_columns(model$offset + centre + unit * mean, extra_var = unit^2 * var)
  # The labels' likelihood under this prior counts the responses' own, which the marginal replaces.
  model$loglik_shift <- smooth$loglik - sum(dnorm(y, mean, sqrt(noise + var), log = TRUE))
  model$smooth <- c(smooth, list(centre = centre, noise = noise))
  model
}

# `count` of the rows, evenly spaced by their distance from the origin. That needs no random
# numbers, and does not depend on the order of the rows.
spread_rows <- function(points, count, ties = points[, 1L]) {
  order(signif(rowSums(points^2), 10L), ties)[evenly_spaced(nrow(points), count)]
}

# The rows of `f(k, rows)`, where k is the kernel between a block of `rows` and the anchors.
# `place` turns a block into the kernel's points.
by_kernel_blocks <- function(kernel, points, anchors, width, f, place = identity) {
  out <- matrix(0, nrow(points), width)
  for (block in seq_len(ceiling(nrow(points) / 1000))) {
    at <- seq(1000 * block - 999, min(1000 * block, nrow(points)))
    rows <- place(points[at, , drop = FALSE])
    out[at, ] <- f(kernel_matrix(kernel, rows, anchors), rows)
  }
  out
}

# The whole kernel `matrix`, or else Nystrom's `features` K(points, anchors) R^-1, where
# R'R = K(anchors, anchors). An anchor that the others explain is dropped.
kernel_basis <- function(kernel, points, rank, exact = rank >= nrow(points)) {
  anchors <- if (exact) points else points[spread_rows(points, rank), , drop = FALSE]
  own <- kernel_matrix(kernel, anchors, anchors)
  if (exact) {
    return(list(rank = rank, anchors = anchors, matrix = own))
  }
  root <- suppressWarnings(chol(own, pivot = TRUE, tol = 1e-8 * max(own)))
  kept <- attr(root, "rank")
  anchors <- anchors[attr(root, "pivot")[seq_len(kept)], , drop = FALSE]
  map <- backsolve(root, diag(kept), kept)
  features <- by_kernel_blocks(kernel, points, anchors, kept, function(k, rows) {
    .Call(C_product, k, map)
  })
  list(rank = rank, anchors = anchors, map = map, features = features)
}

# Eq. 23 and 24. Gives each item's `mean` and `var` from the others, and the marginal `loglik`.
# With k the kernel at the anchors, the curve is k'weights, and its variance is the prior's,
# less |k'explained|^2, plus |k'spread|^2.
smooth_exactly <- function(basis, y, noise) {
  root <- .Call(C_inverse_root, basis$matrix, noise)
  whitened <- .Call(C_cross, root, y)
  weights <- linear_values(root, whitened)
  precision <- rowSums(root^2)
  list(
    mean = y - weights / precision, var = pmin(pmax(1 / precision - noise, 0), diag(basis$matrix)),
    loglik = sum(log(diag(root)) + dnorm(whitened, log = TRUE)), weights = weights, root = root
  )
}

# Eq. 17: the same by ridge regression on the features.
smooth_features <- function(basis, y, noise) {
  features <- basis$features
  root <- .Call(C_inverse_root, .Call(C_gram, features, 1 / noise), rep(1, ncol(features)))
  coef <- drop(root %*% crossprod(root, .Call(C_cross, features, y / noise)))
  residual <- y - linear_values(features, coef)
  var <- mapped_norms(features, root)
  left <- pmax(1 - var / noise, 1e-10)
  list(
    mean = y - residual / left, var = var / left, weights = drop(basis$map %*% coef), root = root,
    loglik = sum(log(diag(root)) - coef^2 / 2) + sum(dnorm(residual, 0, sqrt(noise), log = TRUE))
  )
}

# The kernel, with all that a prediction needs.
trained_curve <- function(model) {
  smooth <- model$smooth
  map <- model$basis[["map"]]
  unit <- model$kernel$unit
  curve <- model$kernel
  curve[c("centre", "unit", "anchors", "weights", "explained", "spread", "noise", "df")] <- list(
    model$shift + model$unit * smooth$centre, model$unit * unit, model$basis$anchors,
    smooth$weights, map %||% smooth$root, if (!is.null(map)) .Call(C_product, map, smooth$root),
    median(smooth$noise), sum(smooth$var / (smooth$var + smooth$noise))
  )
  structure(curve, class = c(class(curve), "gp_curve"))
}

held_out_curve <- function(model) {
  unit <- model$kernel$unit
  held_out_parts(model, model$smooth$centre + unit * model$smooth$mean, unit^2 * model$smooth$var)
}

#' @export
mean_parts.gp_mean <- function(model, found) {
  curve <- trained_curve(model)
  c(kernel_parts(curve, model), list(
    held_out = held_out_curve(model), df.residual = nrow(model$x) - curve$df
  ))
}

# Eq. 25, and its standard error.
#' @export
regression_at.gp_curve <- function(fit, x, se) curve_at(fitted_curve(fit), x, se)

curve_at <- function(curve, x, se) {
  found <- by_kernel_blocks(curve, x, curve$anchors, 1L + se, function(k, rows) {
    var <- if (se) pmax(kernel_diagonal(curve, rows) - mapped_norms(k, curve$explained), 0)
    if (se && !is.null(curve[["spread"]])) var <- var + mapped_norms(k, curve$spread)
    c(linear_values(k, curve$weights), var)
  }, function(x) curve_points(curve, x))
  list(value = curve$centre + curve$unit * found[, 1L], se = if (se) curve$unit * sqrt(found[, 2L]))
}
