#' Other covariances, from the sandwich package
#'
#' With `estfun()` and `bread()`, the covariances of the sandwich package, such as `vcovHC()`,
#' `vcovCL()` and `NeweyWest()`, work on linear fits. They use the weighted least squares that the
#' fit amounts to, as [`hatvalues()`][hatvalues.labelwise_linear] does, and treat the variances and
#' the oracles' parameters as known. The bread allows for a label's weight falling as its residual
#' grows. [vcov()] is already a sandwich, and the fits' own `cluster` is better for few clusters.
#'
#' Fits with `truth` or censored labels, fits to comparisons and the papers' methods are refused.
#'
#' In emmeans, pass such a covariance, or the function that gives it, as `vcov.`.
#'
#' @param x A linear fit.
#' @param ... Unused.
#' @return `estfun()` gives a row of scores for each fitted value, and `bread()` a square matrix.
#'   Both have a column for each coefficient that is not aliased.
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = redwine)
#' sandwich::vcovHC(fit)
#' @exportS3Method sandwich::estfun
estfun.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  parts <- score_parts(x)
  naresid(x$na.action, parts$x * (parts$weight * parts$residual))
}

#' @rdname estfun.labelwise_linear
#' @exportS3Method sandwich::bread
bread.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  parts <- score_parts(x)
  map <- column_basis(parts$x * sqrt(parts$weight))$map
  rownames(map) <- colnames(parts$x)
  nrow(parts$x) * tcrossprod(map) / parts$slope
}

# `slope` is the scores' summed derivative over the summed weight, as in src/mean/sandwich.h.
score_parts <- function(fit) {
  fit <- current_fit(fit)
  if (!is.null(fit$known) || !labels_items(fit$scale) || is.null(fit$vcov_root)) {
    stop_arg(
      "x", "has no independent scores: it uses `truth`, comparisons or a paper's method. %s",
      "Use vcov() where it applies."
    )
  }
  if (any(fit$labels$label %in% (fit$scale$ends %||% fit$curve$ends))) {
    stop_arg("x", "has labels that are censored at the ends of `range`; use vcov() or `cluster`.")
  }
  parts <- influence_parts(fit)
  weight <- parts$clean * parts$precision
  lost <- !is.finite(weight * parts$residual)
  weight[lost] <- 0
  residual <- replace(parts$residual, lost, 0)
  clean <- parts$clean
  if (inherits(fit, "oracle_fit")) clean <- pmin(item_sums(fit$table$clean, fit$table), 1)
  fall <- sum((weight * residual)^2 * (1 - clean) / clean, na.rm = TRUE)
  list(
    x = model.matrix(fit)[, !is.na(fit$coefficients), drop = FALSE], weight = weight,
    residual = residual, slope = max(1 - fall / sum(weight), 1 / 3)
  )
}
