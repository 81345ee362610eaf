# Every method works on orthogonal columns, which frees it from the columns'
# units and keeps its normal equations well conditioned.

triangular_factor <- function(x) .Call(C_triangular_factor, x)

# For each row of x, the squared length of its product with `map`.
mapped_norms <- function(x, map) .Call(C_mapped_norms, x, map)

# A root of the inverse of X'WX, for orthogonal columns. A trace of ridge makes the coefficient of a
# direction with no weight zero rather than undefined.
normal_root <- function(x, weight) {
  gram <- .Call(C_gram, x, weight)
  .Call(C_inverse_root, gram, rep(1e-13 * positive_or(sum(diag(gram)), 1), ncol(x)))
}

# Aliased coefficients count as zero.
linear_values <- function(x, coef) drop(.Call(C_product, x, cbind(replace(coef, is.na(coef), 0))))

# The standardised columns on which a kernel works.
kernel_points <- function(x, kernel) {
  t((t(x[, kernel$columns, drop = FALSE]) - kernel$means) / kernel$spreads)
}

# The QR decomposition by which lm() finds aliased columns. But a column is measured apart from the
# first, which is mostly the intercept: times or coordinates may vary little beside their mean. Such
# a column is constant only if its spread is rounding error.
aliasing <- function(root) {
  if (min(dim(root)) < 2L || root[1L, 1L] == 0 || any(root[-1L, 1L] != 0)) {
    return(qr(root, tol = 1e-7))
  }
  first <- root[1L, -1L]
  root[1L, -1L] <- 1e-5 * first
  parts <- qr(root, tol = 1e-7)
  parts$qr[1L, -1L] <- sign(parts$qr[1L, 1L] * root[1L, 1L]) * first[parts$pivot[-1L] - 1L]
  parts
}

# For n rows whose triangular factor is `root`: x %*% map has orthogonal columns
# of mean square 1. `null` holds the combination of columns that vanishes for each
# one that is aliased.
orthogonal_basis <- function(root, n) {
  root <- root / sqrt(n)
  parts <- aliasing(root)
  kept <- seq_len(parts$rank)
  lost <- setdiff(seq_len(ncol(root)), kept)
  map <- matrix(0, ncol(root), length(kept))
  null <- diag(ncol(root))[, parts$pivot[lost], drop = FALSE]
  if (parts$rank > 0L) {
    upper <- qr.R(parts)[kept, , drop = FALSE]
    map[parts$pivot[kept], ] <- backsolve(upper, diag(parts$rank), parts$rank)
    null <- null - map %*% upper[, lost, drop = FALSE]
  }
  list(
    root = root, map = map, null = null, rank = parts$rank,
    aliased = parts$pivot[lost]
  )
}

# The same for the rows of x, so that x %*% map has orthonormal columns.
column_basis <- function(x) orthogonal_basis(triangular_factor(x), 1)

# Adds the orthogonal columns `q`, and the `centre` that may be taken from the
# labels: their median where the columns can absorb it, as `constant` does.
# `ridge` is a prior precision for each coefficient; q'q plus the prior is then
# what is orthogonal.
regression_basis <- function(x, y, root_weight = 1, ridge = 0) {
  weighted <- any(root_weight != 1)
  if (weighted) x <- x * root_weight
  prior <- if (any(ridge > 0)) diag(sqrt(ridge), ncol(x))
  basis <- orthogonal_basis(rbind(triangular_factor(x), prior), nrow(x))
  basis["ridge"] <- list(if (!is.null(prior)) crossprod(prior %*% basis$map))
  basis$q <- .Call(C_product, x, basis$map)
  basis$constant <- .Call(C_cross, basis$q, rep_len(root_weight, nrow(x))) / nrow(x)
  spanned <- max(abs(linear_values(basis$q, basis$constant) - root_weight)) < 1e-7 ||
    all(x[, seq_len(min(ncol(x), 1L))] == root_weight) && ncol(x) > 0L
  basis$centre <- if (spanned) median(y) else 0
  basis
}

check_enough_labels <- function(basis, n, unit = "label", arg = "data") {
  if (n <= basis$rank) {
    stop_arg(
      arg, paste(
        "has %s, too few for %s. Add more, drop predictors, or use",
        "`components` to fit the first few principal components."
      ),
      counted(n, unit), counted(nrow(basis$map), "coefficient")
    )
  }
}

# Coefficients of the user's columns, from those of the basis.
unmap <- function(basis, coef, names) {
  coef <- drop(basis$map %*% (coef + basis$centre * basis$constant))
  setNames(replace(coef, basis$aliased, NA), names)
}

# What the methods of a linear fit need. The covariance is kept as a root, in
# which standard errors of predictions suffer no cancellation.
linear_parts <- function(basis, coef, covariance, names) {
  root <- basis$map
  if (length(covariance) > 0L) {
    # Pivoting allows for a singular covariance, of which chol() warns.
    upper <- suppressWarnings(chol(covariance, pivot = TRUE))
    upper[seq_len(nrow(upper)) > attr(upper, "rank"), ] <- 0
    root <- .Call(C_product, root, t(upper)[order(attr(upper, "pivot")), , drop = FALSE])
  }
  list(
    coefficients = unmap(basis, coef, names), rank = basis$rank,
    vcov_root = if (!is.null(covariance)) root, null_space = basis$null,
    column_size = sqrt(colSums(basis$root^2))
  )
}
