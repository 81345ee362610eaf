# Principal components of the standardised columns, for `components = k`.

# `root` is the triangular factor of cbind(1, columns). Without its first row
# and column it is the factor of the centred columns.
component_axes <- function(root) {
  centre <- root[1L, -1L] / root[1L, 1L]
  centred <- root[-1L, -1L, drop = FALSE]
  spread <- sqrt(colSums(centred^2)) / abs(root[1L, 1L])
  spread[spread <= 1e-12 * abs(centre)] <- Inf
  parts <- if (length(centre) > 0L) svd(sweep(centred, 2L, spread, "/"), 0L)
  list(centre = centre, spread = spread, v = parts$v, rank = sum(parts$d > 1e-10 * parts$d[1L]))
}

component_rotation <- function(root, k, columns, intercept) {
  k <- check_count(k, arg = "components")
  parts <- component_axes(root)
  if (k > parts$rank) {
    stop_arg(
      "components", "is %d, but the predictors span only %s.",
      k, counted(parts$rank, "direction")
    )
  }
  axes <- parts$v[, seq_len(k), drop = FALSE]
  signs <- apply(axes, 2L, function(axis) sign(axis[which.max(abs(axis))]))
  loadings <- sweep(axes, 2L, signs, "*") / parts$spread
  colnames(loadings) <- paste0("PC", seq_len(k))
  list(
    columns = columns, loadings = loadings, intercept = intercept,
    shift = if (intercept) drop(parts$centre %*% loadings) else numeric(k)
  )
}

rotate <- function(x, rotation) {
  if (is.null(rotation)) {
    return(x)
  }
  scores <- sweep(x[, rotation$columns, drop = FALSE] %*% rotation$loadings, 2L, rotation$shift)
  if (rotation$intercept) cbind(`(Intercept)` = rep(1, nrow(x)), scores) else scores
}

slope_columns <- function(x) which(colnames(x) != "(Intercept)")

# Replaces design$x by the first k components of its `rows`.
with_components <- function(design, k, rows = seq_len(nrow(design$x)), at_most = FALSE) {
  if (is.null(k)) {
    return(design)
  }
  columns <- slope_columns(design$x)
  root <- triangular_factor(cbind(1, design$x[rows, columns, drop = FALSE]))
  if (at_most) k <- min(k, max(component_axes(root)$rank, 1L))
  rotation <- component_rotation(
    root, k, columns, length(columns) < ncol(design$x)
  )
  rotation$names <- colnames(design$x)[columns]
  design$x <- rotate(design$x, rotation)
  design$blueprint$rotation <- rotation
  design$blueprint$categorical <- logical(ncol(design$x))
  design
}

# A design on components, cut down to the first k.
first_components <- function(design, k) {
  rotation <- design$blueprint$rotation
  rotation$loadings <- rotation$loadings[, seq_len(k), drop = FALSE]
  rotation$shift <- rotation$shift[seq_len(k)]
  design$x <- design$x[, seq_len(k + rotation$intercept), drop = FALSE]
  design$blueprint[c("rotation", "categorical")] <- list(rotation, logical(ncol(design$x)))
  design
}

# The number of components with the least leave-one-out error, on the labels that a robust fit
# keeps. That fit has first a quarter of the most that are tried, and then the number chosen.
best_components <- function(design, options) {
  weights <- design$weights %||% rep(1, nrow(design$x))
  most <- min(max(sum(weights > 0) %/% 2L, 1L), 100L)
  if (!isTRUE(design[["nested"]])) {
    if (column_basis(cbind(1, design$x))$rank < 2L) {
      stop_arg("components", "cannot be chosen without predictors that vary.")
    }
    design <- with_components(design, most, at_most = TRUE)
  }
  most <- min(most, length(slope_columns(design$x)))
  x <- first_components(design, most)$x
  y <- design$y[, 1L] - design$offset
  k <- ceiling(most / 4)
  for (pass in 1:2) {
    fit <- quietly(
      fit_robust(first_components(design, k), options[names(options) != "alternative"], NULL)
    )
    kept <- which(weights > 0)[!fit$labels$flagged]
    root_weight <- sqrt(weights[kept])
    # Gram-Schmidt keeps the components in order, so each fit adds a column to the last.
    q <- regression_basis(x[kept, , drop = FALSE], 0, root_weight)$q / sqrt(length(kept))
    up_to <- upper.tri(diag(ncol(q)), diag = TRUE)
    label <- y[kept] * root_weight
    errors <- (label - q %*% (drop(crossprod(q, label)) * up_to)) / (1 - q^2 %*% up_to)
    k <- max(which.min(colMeans(errors^2)) - (ncol(x) - most), 1L)
  }
  k
}

# The fit, with the coefficients of the columns from which its components were made.
in_original_columns <- function(fit) {
  rotation <- fit$blueprint$rotation
  if (is.null(rotation)) {
    return(fit)
  }
  map <- rotation$loadings
  rownames(map) <- rotation[["names"]] %||% paste0("V", seq_len(nrow(map)))
  if (rotation$intercept) map <- rbind(`(Intercept)` = c(1, -rotation$shift), cbind(0, map))
  fit$coefficients <- drop(map %*% replace(fit$coefficients, is.na(fit$coefficients), 0))
  fit["vcov_root"] <- list(if (!is.null(fit$vcov_root)) map %*% fit$vcov_root)
  fit$clusters$df <- NULL
  fit
}
