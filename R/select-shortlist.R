# What the "prediction" rule works out once per pool: a shortlist of candidates,
# and the model of the bend. src/select/pool_error.h states the rule.
#
# The bend's kernel is as wide as the standardised columns, and its variance
# equals the noise's. A row's noise doubles at three times the mean leverage,
# which keeps the rule from chasing extreme rows.
shortlist_rows <- 3000L
reference_rows <- 1000L

# Draws without random numbers. A row's chance grows with its leverage, so that
# every direction of the pool appears. With the rows in the order `by`, one is
# drawn at each `step` of the summed chances; it then stands for `mass` rows.
leverage_sample <- function(space, leverage, by, step, start = 0.5) {
  floor <- max(space$rank, 1)
  chance <- (floor + leverage[by]) * (space$mass[by] %||% 1)
  check_interrupt()
  reached <- cumsum(chance)
  lapply(step, function(step) {
    count <- max(ceiling(reached[length(reached)] / step - start), 0)
    hits <- rle(findInterval((seq_len(count) - 1 + start) * step, reached) + 1L)
    at <- by[hits$values]
    list(at = at, mass = hits$lengths * step / (floor + leverage[at]))
  })
}

# The step that draws about `size` of n rows: their mean leverage is the rank.
sample_step <- function(space, n, size) 2 * max(space$rank, 1) * n / size

# The bend's kernel and its linear part, from weighted reference rows `x`.
bend_model <- function(x, mass, map) {
  mass <- mass / sum(mass)
  means <- colSums(x * mass)
  spreads <- sqrt(colSums(sweep(x, 2L, means)^2 * mass))
  columns <- which(spreads > 1e-12 * abs(means))
  model <- list(
    map = map, columns = columns, means = means[columns], spreads = spreads[columns],
    bandwidth = sqrt(max(length(columns), 1L))
  )
  model$reference <- kernel_points(x, model)
  w <- x %*% map
  model$projection <- t(solve(crossprod(w, w * mass) + diag(1e-8, ncol(w)), t(w * mass)))
  smoothed <- .Call(
    C_gaussian, model$reference, model$reference, model$bandwidth, model$projection
  )
  model$projected_kernel <- crossprod(model$projection, smoothed)
  share <- 1 - sum(mass * w * (2 * smoothed - w %*% model$projected_kernel))
  model$amplitude <- if (share > 1e-6) 1 / share else 0

  # Rare levels have high leverage too, but are no noisier for it.
  model$graded <- which(apply(model$reference, 2L, function(v) length(unique(v)) > 2L))
  graded <- model$reference[, model$graded, drop = FALSE] * sqrt(mass)
  model$graded_map <- column_basis(graded)$map
  model
}

# What the C routines need to know about the rows of `x`.
describe_rows <- function(model, x) {
  w <- x %*% model$map
  points <- kernel_points(x, model)
  smoothed <- .Call(C_gaussian, points, model$reference, model$bandwidth, model$projection)
  distance <- mapped_norms(points[, model$graded, drop = FALSE], model$graded_map)
  relative <- (1 + distance) / (1 + ncol(model$graded_map))
  list(
    w = w, points = points, linear = smoothed - w %*% model$projected_kernel / 2,
    noise = 1 + pmin((relative / 3)^2, 1e4)
  )
}

# Adds rows of `x` to those `at` until they span what all the rows do.
complete_rank <- function(x, map, at) {
  for (attempt in seq_len(ncol(map))) {
    null <- column_basis(x[at, , drop = FALSE] %*% map)$null
    if (ncol(null) == 0L) break
    at <- union(at, which.max(mapped_norms(x, map %*% null)))
  }
  at
}

new_shortlist <- function(design, space) {
  if (space$rank == 0L) stop_arg("formula", "has only columns of zeros to choose rows by.")
  leverage <- pool_leverage(space)
  by <- order(leverage)
  check_interrupt()
  n <- length(leverage)
  sizes <- c(reference_rows, shortlist_rows)
  drawn <- leverage_sample(space, leverage, by, sample_step(space, sum(space$mass %||% n), sizes))
  for (k in which(n <= sizes)) drawn[[k]] <- list(at = 1:n, mass = space$mass %||% rep(1, n))
  reference <- drawn[[1L]]
  at <- complete_rank(space$x, space$map, drawn[[2L]]$at)
  model <- bend_model(space$x[reference$at, , drop = FALSE], reference$mass, space$map)
  rows <- space$rows[at]
  list(
    model = model, x = design$x, rows = rows, usable = design$usable,
    described = describe_rows(model, design$x[rows, , drop = FALSE]),
    by_leverage = if (n < nrow(design$x)) space$rows[by] else by, strays = design$strays,
    needed = needed_strays(design, space)
  )
}

# Strays that alone show some direction, such as a factor level.
needed_strays <- function(design, space) {
  x <- design$x[design$strays, , drop = FALSE]
  outside <- abs(x %*% space$null) > 1e-7 * abs(x) %*% abs(space$null)
  design$strays[unique(unlist(apply(outside, 2L, function(rows) utils::head(which(rows), 1L))))]
}
