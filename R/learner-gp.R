# learner = "gp": a Gaussian process with the kernel of src/mean/matern.h.
#
# A learner is a function of the rows `x`, their `y`, and each y's noise variance: a `known` part
# plus an unknown multiple of `relative`. It returns each row's out-of-sample `mean` and `var`,
# and a `model`, which it is given back as `last`. An infinite `relative` leaves a row out.
gp_learner <- function(x, y, known, relative, last = NULL) {
  kept <- which(is.finite(relative))
  model <- last[c("columns", "means", "spreads", "logs")] %||% matern_scaling(x)
  model$centre <- mean(y[kept])
  model$unit <- positive_or(sd(y[kept]), 1)
  points <- kernel_points(x, model)
  y <- (y - model$centre) / model$unit
  known <- known / model$unit^2
  relative <- relative / median(relative[kept])
  by_label <- kept[order(y[kept], points[kept, 1L])]
  tuning <- by_label[evenly_spaced(length(kept), 400L)]
  model$logs <- .Call(C_tune_matern, list(
    points = points[tuning, , drop = FALSE], y = y[tuning], known = known[tuning],
    relative = relative[tuning]
  ), model$logs, if (is.null(last)) 50L else 15L)$logs
  noise <- known + exp(model$logs[3L]) * relative + 1e-8
  anchors <- by_label[evenly_spaced(length(kept), if (length(kept) <= 3000L) 1000L else 400L)]
  smooth <- smooth_on_anchors(points, y, noise, points[anchors, , drop = FALSE], model$logs)
  # The kernel was tuned on these labels, about a parameter per column, and flatters them. So does
  # leaving out those that lie in the tail, near the other labels.
  tuned <- min(ncol(points) + 3, length(kept) / 3)
  near <- union(kept, which(abs(y - smooth$mean) < 2))
  squares <- (y - smooth$mean)^2 / (smooth$var + replace(noise, -kept, median(noise[kept])))
  model$optimism <- (length(kept) + tuned) / (length(kept) - tuned)
  model$widening <- model$optimism * max(mean(squares[near]), 1)
  list(
    mean = model$centre + model$unit * smooth$mean, var = model$unit^2 * smooth$var,
    model = c(model, smooth$model, list(noise = median(noise[kept]), df = smooth$df))
  )
}

matern_scaling <- function(x, arg = "data") {
  scaling <- kernel_scaling(x, TRUE, arg)
  c(scaling, list(logs = .Call(C_matern_prior, length(scaling$columns))))
}

in_blocks <- function(n) split(seq_len(n), (seq_len(n) - 1L) %/% 5000L)

# Ridge regression on the kernel's features at the anchors, which is exact if every row is one.
# What they leave of a row's variance counts as its noise.
smooth_on_anchors <- function(points, y, noise, anchors, logs) {
  own <- .Call(C_matern, anchors, anchors, logs)
  root <- suppressWarnings(chol(own, pivot = TRUE, tol = 1e-8 * max(own)))
  used <- seq_len(attr(root, "rank"))
  anchors <- anchors[attr(root, "pivot")[used], , drop = FALSE]
  to_features <- backsolve(root, diag(length(used)), length(used))
  blocks <- in_blocks(nrow(points))
  features <- lapply(blocks, function(at) {
    .Call(C_product, .Call(C_matern, points[at, , drop = FALSE], anchors, logs), to_features)
  })
  each <- function(f, ...) unlist(lapply(features, f, ...), use.names = FALSE)
  unseen <- pmax(.Call(C_matern, points, NULL, logs) - each(function(f) rowSums(f^2)), 0)
  weight <- 1 / (noise + unseen)
  summed <- function(f) {
    Reduce(function(sum, k) sum + f(features[[k]], blocks[[k]]), seq_along(blocks), 0)
  }
  root <- chol(diag(length(used)) + summed(function(f, at) .Call(C_gram, f, weight[at])))
  spread <- backsolve(root, diag(length(used)))
  coef <- drop(spread %*% crossprod(spread, summed(function(f, at) crossprod(f, (weight * y)[at]))))
  var <- each(mapped_norms, spread)
  left <- pmax(1 - weight * var, 1e-12)
  list(
    mean = y - (y - each(linear_values, coef)) / left, var = var / left + unseen,
    df = sum(weight * var),
    model = list(
      anchors = anchors, weights = drop(to_features %*% coef), to_features = to_features,
      spread = to_features %*% spread
    )
  )
}

gp_at <- function(model, x, se) {
  points <- kernel_points(x, model)
  found <- do.call(rbind, c(list(matrix(0, 0L, 2L)), lapply(in_blocks(nrow(x)), function(at) {
    own <- points[at, , drop = FALSE]
    k <- .Call(C_matern, own, model$anchors, model$logs)
    unseen <- if (se) .Call(C_matern, own, NULL, model$logs) - mapped_norms(k, model$to_features)
    cbind(
      linear_values(k, model$weights),
      if (se) pmax(unseen, 0) + mapped_norms(k, model$spread) else 0
    )
  })))
  list(value = model$centre + model$unit * found[, 1L], se = if (se) model$unit * sqrt(found[, 2L]))
}
