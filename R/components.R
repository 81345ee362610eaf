# Principal components of the standardised columns, for `components = k`.

# `root` is the triangular factor of cbind(1, columns). Without its first row
# and column it is the factor of the centred columns.
component_rotation <- function(root, k, columns, intercept) {
  k <- check_count(k, arg = "components")
  centre <- root[1L, -1L] / root[1L, 1L]
  centred <- root[-1L, -1L, drop = FALSE]
  spread <- sqrt(colSums(centred^2)) / abs(root[1L, 1L])
  spread[spread <= 1e-12 * abs(centre)] <- Inf
  parts <- if (length(centre) > 0L) svd(sweep(centred, 2L, spread, "/"), 0L)
  rank <- sum(parts$d > 1e-10 * parts$d[1L])
  if (k > rank) {
    stop_arg(
      "components", "is %d, but the predictors span only %s.",
      k, counted(rank, "direction")
    )
  }
  axes <- parts$v[, seq_len(k), drop = FALSE]
  signs <- apply(axes, 2L, function(axis) sign(axis[which.max(abs(axis))]))
  loadings <- sweep(axes, 2L, signs, "*") / spread
  colnames(loadings) <- paste0("PC", seq_len(k))
  list(
    columns = columns, loadings = loadings, intercept = intercept,
    shift = if (intercept) drop(centre %*% loadings) else numeric(k)
  )
}

rotate <- function(x, rotation) {
  if (is.null(rotation)) {
    return(x)
  }
  scores <- x[, rotation$columns, drop = FALSE] %*% rotation$loadings
  scores <- sweep(scores, 2L, rotation$shift)
  if (!rotation$intercept) {
    return(scores)
  }
  cbind(`(Intercept)` = rep(1, nrow(x)), scores)
}

slope_columns <- function(x) which(colnames(x) != "(Intercept)")

# Replaces design$x by the first k components of its `rows`.
with_components <- function(design, k, rows = seq_len(nrow(design$x))) {
  if (is.null(k)) {
    return(design)
  }
  columns <- slope_columns(design$x)
  root <- triangular_factor(cbind(1, design$x[rows, columns, drop = FALSE]))
  rotation <- component_rotation(
    root, k, columns, length(columns) < ncol(design$x)
  )
  design$x <- rotate(design$x, rotation)
  design$blueprint$rotation <- rotation
  design$blueprint$categorical <- logical(ncol(design$x))
  design
}
