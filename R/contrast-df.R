# The degrees of freedom of a sandwich covariance, which differ from one contrast to the next. A
# contrast that rests on three rows, or on two clusters, is known as poorly as their variance is.

# The weight of each row of `x` in the fit's least squares.
design_weights <- function(fit) {
  if (!is.null(fit$known)) {
    return(rep(1, nrow(fit$x)))
  }
  weight <- robustness_weights(fit)
  if (inherits(fit, "oracle_fit")) weight else weight * (fit$weights %||% 1)
}

# The independent units behind the covariance; NULL if that is the model's own. The rows of
# `axes %*% t(map)` are their parts of each coefficient, and `of` numbers each row's unit. The
# squares give the coefficient's variance, and `noise` is the factor on the variance of each square.
sandwich_units <- function(fit) {
  if (!is.null(fit$clusters)) {
    own <- fit$clusters[["units"]]
    return(if (!is.null(own)) {
      list(
        axes = own$axes * sqrt(own$leverage), map = own$map, of = own$of,
        noise = pmax(own$gain^2, 1)
      )
    })
  }
  numbers <- inherits(fit$scale, "number_scale") && isTRUE(fit$spec$robust) && is.null(fit$known)
  if (!inherits(fit, "labelwise_linear") || !(isTRUE(fit[["sandwich"]]) || numbers)) {
    return(NULL)
  }
  x <- fit$x * sqrt(design_weights(fit))
  map <- column_basis(x)$map
  axes <- .Call(C_product, x, map)
  h <- pmin(rowSums(axes^2), 1)
  # See src/mean/sandwich.c for these terms.
  list(axes = axes, map = map, noise = (1 + 2 * h)^2 * (1 - h) / (1 + h - h^2)^2)
}

# Satterthwaite's degrees of freedom for each row of `contrasts`, or of the identity.
contrast_df <- function(fit, contrasts = NULL, units = sandwich_units(fit)) {
  if (is.null(units) || !isTRUE(fit$df.residual > 0)) {
    return(fit$df.residual)
  }
  along <- if (is.null(contrasts)) units$map else contrasts %*% units$map
  # Beyond the rows of most leverage, the rest are taken to be normal.
  leverage <- rowSums(units$axes^2)
  top <- if (is.null(units$of)) utils::head(order(-leverage), 500L) else seq_along(leverage)
  axes <- units$axes[top, , drop = FALSE]
  by_unit <- function(x) if (is.null(units$of)) x else rowsum(x, units$of)
  blocks <- split(seq_len(nrow(along)), ceiling(seq_len(nrow(along)) * length(top) / 4e6))
  df <- unlist(lapply(blocks, function(at) {
    check_interrupt()
    squares <- .Call(C_product, axes, t(along[at, , drop = FALSE]))^2
    whole <- rowSums(along[at, , drop = FALSE]^2)
    rest <- 3 * (whole - colSums(squares))^2 / max(length(leverage) - length(top), 1)
    whole^2 / (colSums(by_unit(squares) * by_unit(units$noise[top] * squares)) + rest)
  }), use.names = FALSE)
  pmin(pmax(df, 1), fit$df.residual, na.rm = TRUE)
}

coefficient_df <- function(fit) fit$clusters$df %||% contrast_df(fit)

# The same for a joint test, by Hotelling's approximation as in Tipton and Pustejovsky.
joint_df <- function(fit, contrasts, units = sandwich_units(fit)) {
  if (is.null(units)) {
    return(fit$df.residual)
  }
  if (nrow(contrasts) == 1L && !is.null(fit$clusters)) {
    return(cluster_df(fit$clusters$units, contrasts))
  }
  q <- nrow(contrasts)
  parts <- .Call(C_product, units$axes, qr.Q(qr(t(contrasts %*% units$map))))
  spread <- if (is.null(units$of)) {
    2 * sum(units$noise * rowSums(parts^2)^2)
  } else {
    sum(vapply(split(seq_len(nrow(parts)), units$of), function(at) {
      own <- parts[at, , drop = FALSE]
      noisy <- own * sqrt(units$noise[at])
      sum(own^2) * sum(noisy^2) + sum(tcrossprod(own, noisy)^2)
    }, 0))
  }
  min(q * (q + 1) / spread, fit$df.residual + q - 1)
}
