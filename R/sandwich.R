#' Other covariances, from the sandwich package
#'
#' These give a linear fit's scores and bread, and need only the fit. With them, the covariances of
#' the sandwich package, such as `vcovHC()`, `vcovCL()` and `NeweyWest()`, work on linear fits. They
#' use the weighted least squares that the fit amounts to, whose leverages are given by its
#' method for [`hatvalues()`][hatvalues.labelwise_linear]. They treat the variances and the oracles
#' as known. The bread allows for a label's weight falling as its residual grows.
#' [vcov()] is already a sandwich, and the fits' own `cluster` is better for few clusters.
#'
#' Fits with `truth`, censored labels, grades or comparisons, and the papers' methods, are refused.
#' So are `vcovBS()` and `vcovJK()` unless every row of the data is one item, and the clubSandwich
#' package, whose CR2 covariance the fits' own `cluster` gives.
#'
#' In emmeans, pass such a covariance, or the function that gives it, as `vcov.`.
#'
#' @param x A linear fit.
#' @param ... Further arguments of the sandwich package.
#' @return `estfun()` gives a row of scores for each row of the model frame, and `bread()` a square
#'   matrix. In a long table, an item's scores stand in its first row. Both have a column for each
#'   coefficient that is not aliased.
#' @examplesIf requireNamespace("sandwich", quietly = TRUE)
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = redwine)
#' sandwich::vcovHC(fit)
#' @exportS3Method sandwich::estfun
estfun.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  parts <- score_parts(x)
  scores <- parts$x * (parts$weight * parts$residual)
  if (parts$rows > nrow(scores)) {
    scores <- scores[match(seq_len(parts$rows), x$table$first), , drop = FALSE]
    scores <- `rownames<-`(replace(scores, is.na(scores), 0), x$row_names)
  }
  naresid(x$na.action, scores)
}

#' @rdname estfun.labelwise_linear
#' @exportS3Method sandwich::bread
bread.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  parts <- score_parts(x)
  map <- column_basis(parts$x * sqrt(parts$weight))$map
  rownames(map) <- colnames(parts$x)
  parts$rows * tcrossprod(map) / parts$slope
}

# Its corrections go by the items' leverage, so it takes a row of scores for each item.
#' @rdname estfun.labelwise_linear
#' @exportS3Method sandwich::vcovHC
vcovHC.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  sandwich::vcovHC.default(replace(x, "scores_by_item", TRUE), ...)
}

# The default resamples the data's first rows, as many as there are fitted values.
#' @rdname estfun.labelwise_linear
#' @exportS3Method sandwich::vcovBS
vcovBS.labelwise_linear <- function(x, ...) { # nolint: object_name_linter.
  if (!identical(x$rows, seq_len(nobs(x))) || !is.null(x[["keys"]]$item) || !is.null(x$source)) {
    stop_arg(
      "x", "cannot be resampled by vcovBS() or vcovJK(), as its items are not the rows of its %s",
      "data. Fit it with `cluster`, or use vcovCL()."
    )
  }
  # The default method's refits look for its rows there, and miss them unless sandwich is attached.
  rows <- list(.vcovBSenv = getExportedValue("sandwich", ".vcovBSenv"))
  if (!is.null(x$terms)) environment(x$terms) <- list2env(rows, parent = environment(x$terms))
  sandwich::vcovBS.default(x, ...)
}

#' @exportS3Method clubSandwich::vcovCR
vcovCR.labelwise_fit <- function(obj, ...) { # nolint: object_name_linter.
  stop_arg(
    "obj", "is a fit that clubSandwich cannot read. Fit it with `cluster`, which gives the CR2 %s",
    "covariance and Satterthwaite's degrees of freedom in summary(), confint() and anova()."
  )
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
  if (!is.null(fit$scale$cuts)) {
    stop_arg("x", "has grades, whose cut points are in doubt too; use vcov() or `cluster`.")
  }
  refuse_material(fit, "x", "a sandwich covariance")
  if (!is.null(fit$labels[["censored"]])) {
    stop_arg("x", "has labels that state a limit; use vcov() or `cluster`.")
  }
  if (any(fit$labels$label %in% (fit$scale$ends %||% fit$link$ends))) {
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
    rows = if (isTRUE(fit[["scores_by_item"]])) nrow(fit$x) else length(fit$rows),
    residual = residual, slope = max(1 - fall / sum(weight), 1 / 3)
  )
}
