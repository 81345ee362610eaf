# The two kernels of learner = "gp", and what they learn of the columns without labels.
# src/mean/matern.h has a length for each column; src/mean/views.h has eight parameters in all.

# Beyond this many columns, the kernel of views screens the labels and chooses the rows.
most_own_lengths <- 30L

# Both kernels for rows like those of `x`. The first is the one that screens.
learner_kernels <- function(x, arg) {
  scaling <- kernel_scaling(x, arg)
  given <- x[, scaling$columns, drop = FALSE]
  # src/mean/spacing.h: each column has its own scale, from nearly straight to a log.
  tails <- .Call(C_column_spacing, given)
  soft <- drawn_in(given, tails)
  shared <- list(
    joint = FALSE, least = c(five = 5L), least_tol = 0.01, columns = scaling$columns, tails = tails,
    means = colMeans(soft), spreads = apply(soft, 2L, sd), components = 0L
  )
  own <- structure(shared, class = "matern_kernel")
  pooled <- with_views(structure(shared, class = c("views_kernel", "matern_kernel")), x, scaling)
  kernels <- lapply(list(own, pooled), function(kernel) {
    replace(kernel, "logs", list(kernel_prior(kernel)$mean))
  })
  if (ncol(given) > most_own_lengths) rev(kernels) else kernels
}

drawn_in <- function(x, tails) t(asinh((t(x) - tails$middle) / tails$width))

# The views are the standardised columns, the same with their tails drawn in, and their principal
# components at half and at full whitening. Each has rows of mean square 1.
with_views <- function(kernel, x, scaling) {
  z <- kernel_points(x, scaling)
  # One wild value in a new row must not carry a straight line away.
  scaling$limits <- clamp(apply(z, 2L, range) + c(-2, 2), c(-8, 8))
  z <- within_limits(z, scaling$limits)
  wide <- ncol(z) > nrow(z)
  side <- if (wide) t(z) else z
  # Only the lower triangle is read.
  parts <- eigen(t(.Call(C_gram, side, rep(1, nrow(side)))), symmetric = TRUE)
  k <- max(min(sum(parts$values > 1e-12 * parts$values[1L]), 60L, nrow(z) %/% 3L), 1L)
  sds <- sqrt(parts$values[seq_len(k)] / nrow(z))
  axes <- parts$vectors[, seq_len(k), drop = FALSE]
  if (wide) axes <- sweep(.Call(C_product, side, axes), 2L, sds * sqrt(nrow(z)), "/")
  kernel[c("plain", "components", "axes", "stretch")] <- list(
    scaling, k, axes, c(1 / sqrt(sds * sum(sds)), 1 / (sds * sqrt(k)))
  )
  kernel
}

within_limits <- function(z, limits) t(pmin(pmax(t(z), limits[1L, ]), limits[2L, ]))

#' @export
curve_points.matern_kernel <- function(kernel, x) {
  t((t(drawn_in(x[, kernel$columns, drop = FALSE], kernel$tails)) - kernel$means) / kernel$spreads)
}

#' @export
curve_points.views_kernel <- function(kernel, x) {
  z <- within_limits(kernel_points(x, kernel$plain), kernel$plain$limits)
  scores <- .Call(C_product, z, kernel$axes)
  scores <- sweep(cbind(scores, scores), 2L, kernel$stretch, "*")
  cbind(cbind(z, NextMethod()) / sqrt(ncol(z)), scores)
}

# As many principal components as a robust line on these rows can bear, if the kernel has them.
leading_scores <- function(kernel, x) {
  if (inherits(kernel, "views_kernel")) {
    half <- 2L * length(kernel$columns) + seq_len(min(kernel$components, max(nrow(x) %/% 5L, 1L)))
    curve_points(kernel, x)[, half, drop = FALSE] * sqrt(kernel$components)
  }
}

#' @export
place_kernel.matern_kernel <- function(kernel, scaling, unit, n) {
  replace(kernel, "rank", default_rank(n))
}

# The normal priors of the parameters' logs, of which the third is the noise.
kernel_prior <- function(kernel) {
  if (inherits(kernel, "views_kernel")) {
    return(list(mean = log(replace(rep(1 / 7, 8L), 3L, 0.1)), sd = 2.5))
  }
  matern_prior(length(kernel$columns))
}

# Variances are less sure than lengths.
matern_prior <- function(p) {
  list(
    mean = log(c(0.3, 0.2, 0.1, rep(c(2 * sqrt(p), 0.1 / p, 2), each = p))),
    sd = c(2, 2, 2, rep(c(1, 2, 1), each = p))
  )
}

# What the C routines read of a kernel.
kernel_law <- function(kernel, logs = kernel$logs) {
  list(logs = logs, components = kernel$components)
}

#' @export
kernel_matrix.matern_kernel <- function(kernel, a, b) {
  .Call(C_curve_covariance, a, b, kernel_law(kernel))
}

#' @export
kernel_diagonal.matern_kernel <- function(kernel, a) kernel_matrix(kernel, a, NULL)

# The noise that all the responses share is tuned; what each has beyond that is taken as known.
#' @export
tune_kernel.matern_kernel <- function(kernel, points, y, noise) {
  rows <- which(informative(noise))
  steps <- if (is.null(kernel$unit)) 50L else 15L
  kernel$unit <- positive_or(sd(y[rows]), 1)
  known <- (noise - min(noise)) / kernel$unit^2
  y <- (y - mean(y[rows])) / kernel$unit
  rows <- rows[spread_rows(points[rows, , drop = FALSE], usual_rank, y[rows])]
  data <- list(points = points[rows, , drop = FALSE], y = y[rows], known = known[rows])
  kernel$logs <- kernel_mode(kernel, data, steps)
  list(kernel = kernel, noise = kernel$unit^2 * (known + exp(kernel$logs[3L])))
}

# A function of the logs that gives the negative log of the marginal likelihood, and its gradient.
kernel_loss <- function(kernel, data) {
  if (!inherits(kernel, "views_kernel")) {
    return(function(logs) .Call(C_matern_loss, data, logs))
  }
  parts <- .Call(C_view_parts, data$points, kernel_law(kernel))
  function(logs) {
    own <- matrix(1 + linear_values(parts, exp(logs[-3L])), length(data$y))
    root <- .Call(C_inverse_root, own, data$known + exp(logs[3L]) + 1e-9 * max(own))
    whitened <- .Call(C_cross, root, data$y)
    slope <- (tcrossprod(root) - tcrossprod(linear_values(root, whitened))) / 2
    list(
      loss = sum(whitened^2 / 2 - log(diag(root))),
      gradient = exp(logs) * append(.Call(C_cross, parts, c(slope)), sum(diag(slope)), 2L)
    )
  }
}

# The logs of the greatest posterior density, after at most this many `steps`. If the search fails,
# they are the best that it met.
kernel_mode <- function(kernel, data, steps) {
  prior <- kernel_prior(kernel)
  loss <- kernel_loss(kernel, data)
  last <- best <- list(logs = kernel$logs, loss = Inf)
  at <- function(logs) {
    if (!identical(logs, last$logs) || is.null(last$gradient)) {
      found <- loss(logs)
      last <<- list(
        logs = logs, loss = min(found$loss, 1e10) + sum(((logs - prior$mean) / prior$sd)^2) / 2,
        gradient = found$gradient + (logs - prior$mean) / prior$sd^2
      )
      if (isTRUE(last$loss < best$loss)) best <<- last
    }
    last
  }
  # The noise is seen in every label; the rest in a few degrees of freedom each.
  n <- length(data$y)
  information <- 1 + replace(rep(sqrt(n), length(kernel$logs)), 3L, n) / 3
  try(silent = TRUE, optim(
    kernel$logs, function(logs) at(logs)$loss, function(logs) at(logs)$gradient,
    method = "L-BFGS-B", control = list(maxit = steps, parscale = information^-0.5, pgtol = 0.05)
  ))
  best$logs
}

# A kernel flatters the labels that it was tuned on, by this factor on their held-out variance.
kernel_optimism <- function(kernel, n) {
  tuned <- min(if (inherits(kernel, "views_kernel")) 4 else length(kernel$columns) + 3, n / 3)
  (n + tuned) / (n - tuned)
}

#' @export
kernel_parts.matern_kernel <- function(kernel, model) {
  kernel$widening <- kernel$optimism <- kernel_optimism(kernel, sum(informative(model$state$noise)))
  list(
    learner = kernel, rank = 0L, n_parameters = kernel$df,
    noise_bound = if (!model$overlap) kernel$unit * sqrt(kernel$noise)
  )
}
