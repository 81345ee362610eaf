# What a kernel of the Gaussian process is, and the paper's kernel. The curve's prior covariance is
# unit^2 times the kernel. A kernel names the `least` number of items that it needs, and its
# finest useful tolerance.

# The kernel, ready for `n` items whose columns have this `scaling`, and whose labels were divided
# by `unit`. It then has a `rank`.
place_kernel <- function(kernel, scaling, unit, n) UseMethod("place_kernel")

# The rows of `x`, as the kernel takes them.
curve_points <- function(kernel, x) UseMethod("curve_points")

#' @export
curve_points.default <- function(kernel, x) kernel_points(x, kernel)

kernel_matrix <- function(kernel, a, b) UseMethod("kernel_matrix")

kernel_diagonal <- function(kernel, a) UseMethod("kernel_diagonal")

# The `kernel` of the greatest marginal likelihood for the responses `y`. The level of their `noise`
# is tuned with it, since a worse curve had left that too high.
tune_kernel <- function(kernel, points, y, noise) UseMethod("tune_kernel")

# The fields under which a fit of this mean `model` holds the trained kernel.
kernel_parts <- function(kernel, model) UseMethod("kernel_parts")

# The kernel of Ristovski et al., eq. 26. What is NULL is tuned.
gaussian_kernel <- function(bandwidth, lambda, standardise, rank) {
  structure(list(
    given = list(bandwidth = bandwidth, lambda = lambda, standardise = standardise, rank = rank),
    joint = !is.null(bandwidth) && !is.null(lambda), least = c(three = 3L), least_tol = 0
  ), class = "gaussian_kernel")
}

#' @export
place_kernel.gaussian_kernel <- function(kernel, scaling, unit, n) {
  given <- kernel$given
  if (!given$standardise) scaling$spreads <- 1
  kernel[c(names(scaling), "bandwidth", "unit", "rank")] <- c(scaling, list(
    given$bandwidth, if (!is.null(given$lambda)) 1 / (unit * sqrt(given$lambda)),
    kernel_rank(given$rank, n)
  ))
  kernel
}

kernel_rank <- function(rank, n) {
  rank <- min(rank %||% default_rank(n), n)
  if (rank > 5000) {
    stop_arg(
      "rank", "asks for a kernel of rank %d, past the limit of 5,000; try `rank = 400`.", rank
    )
  }
  if (rank * as.double(n) > 2.5e8) {
    stop_arg(
      "rank", "of %d on %s would need over 2 GB; use `rank = %d` or fewer items.",
      rank, counted(n, "item"), max(2.5e8 %/% n, 1)
    )
  }
  rank
}

#' @export
kernel_matrix.gaussian_kernel <- function(kernel, a, b) {
  .Call(C_gaussian, a, b, kernel$bandwidth, NULL)
}

#' @export
kernel_diagonal.gaussian_kernel <- function(kernel, a) rep(1, nrow(a))

# The first search scans at half the rank, from the points' spacing to beyond their spread.
# Later ones start where it ended.
#' @export
tune_kernel.gaussian_kernel <- function(kernel, points, y, noise) {
  rows <- which(informative(noise))
  rows <- rows[spread_rows(points[rows, , drop = FALSE], 4000L, y[rows])]
  points <- points[rows, , drop = FALSE]
  y <- y[rows] - sum(y / noise) / sum(1 / noise)
  first <- is.null(kernel$bandwidth)
  rank <- min(kernel$rank, if (first) usual_rank / 2 else usual_rank, length(rows))
  profile <- function(log_bandwidth) {
    kernel$bandwidth <- exp(log_bandwidth)
    tune_amplitude(kernel, kernel_basis(kernel, points, rank, FALSE)$features, y, noise[rows])
  }
  spread <- log(positive_or(mean(points^2) * ncol(points), 1)) / 2
  spacing <- spread - log(rank) / ncol(points)
  limits <- c(spacing - 2, spread + 3)
  best <- if (first) {
    minimise_line(profile, seq(spacing + 0.3, spread + 0.85, 0.7), 0.7, limits)
  } else if (is.null(kernel$given$bandwidth)) {
    minimise_line(profile, log(kernel$bandwidth), 0.25, limits)
  } else {
    profile(log(kernel$bandwidth))
  }
  best$kernel$bandwidth <- kernel$given$bandwidth %||% best$kernel$bandwidth
  list(kernel = best$kernel, noise = best$scale * noise)
}

# For y ~ N(0, unit^2 FF' + scale diag(noise)), the best `kernel` and `scale`. Their `loss` is twice
# the negative log-likelihood. One decomposition of F'WF serves every ratio of unit^2 to scale.
tune_amplitude <- function(kernel, features, y, noise) {
  # Only the lower triangle is read.
  parts <- eigen(t(.Call(C_gram, features, 1 / noise)), symmetric = TRUE)
  values <- pmax(parts$values, 0)
  squares <- drop(crossprod(parts$vectors, .Call(C_cross, features, y / noise)))^2
  total <- sum(y^2 / noise)
  at_ratio <- function(log_ratio) {
    ratio <- exp(log_ratio)
    left <- max(total - sum(ratio * squares / (1 + ratio * values)), 1e-12 * total, 1e-12)
    scale <- if (is.null(kernel$given$lambda)) left / length(y) else kernel$unit^2 / ratio
    loss <- left / scale + length(y) * log(scale) + sum(log1p(ratio * values))
    list(loss = loss, scale = scale, unit = sqrt(ratio * scale))
  }
  # From a regression with no effect, to one 1e8 times the noise.
  limits <- log(length(y) / sum(values)) + c(-10, 18)
  best <- minimise_line(at_ratio, seq(limits[1L], limits[2L], 0.5), 0.5, limits)
  kernel$unit <- best$unit
  c(best, list(kernel = kernel))
}

# The result of `f` that has the least `loss`. The grid `at` grows by `step`, within `limits`,
# while its best point is at an end; then a spline through it proposes one more point.
minimise_line <- function(f, at, step, limits) {
  results <- lapply(at, f)
  repeat {
    loss <- vapply(results, `[[`, 0, "loss")
    best <- at[which.min(loss)]
    further <- best + c(-step, step)[best == range(at)]
    further <- further[further >= limits[1L] & further <= limits[2L]]
    if (length(further) == 0L) break
    at <- c(at, further)
    results <- c(results, lapply(further, f))
  }
  if (!best %in% range(at)) {
    results <- c(results, list(f(optimize(splinefun(at, loss), best + c(-step, step))$minimum)))
  }
  results[[which.min(vapply(results, `[[`, 0, "loss"))]]
}

#' @export
kernel_parts.gaussian_kernel <- function(kernel, model) {
  list(
    kernel = kernel, bandwidth = kernel$bandwidth, lambda = 1 / kernel$unit^2,
    rank = nrow(kernel$anchors),
    n_parameters = 1L + is.null(kernel$given$bandwidth) + is.null(kernel$given$lambda)
  )
}
