# Support for the emmeans package. Its grid goes through the fit's blueprint, as new data do.

#' @exportS3Method emmeans::recover_data
recover_data.labelwise_linear <- function(object, data = NULL, ...) { # nolint: object_name_linter.
  object <- current_fit(object)
  terms <- object$terms
  if (is.null(terms)) {
    data <- data %||% as.data.frame(object$x[, slope_columns(object$x), drop = FALSE])
    terms <- terms(reformulate(sprintf("`%s`", c(names(data), "1")[-ncol(data) - 1L])))
  }
  terms <- delete.response(terms)
  plain <- all(all.vars(terms) %in% names(object$model))
  data <- data %||% object$source$data[object$source$rows, , drop = FALSE] %||%
    if (plain) object$model
  if (is.null(data)) {
    given <- eval(object$call$data, environment(terms))
    data <- get_all_vars(terms, given)[object$rows, , drop = FALSE]
  }
  # An item counts once, however many labels it has.
  if (inherits(object, "oracle_fit") && nrow(data) == length(object$rows)) {
    data <- data[object$table$first, , drop = FALSE]
  }
  call <- as.call(list(quote(lm), formula(object)))
  emmeans::recover_data(call, terms, NULL, data = data, ...)
}

#' @exportS3Method emmeans::emm_basis
emm_basis.labelwise_linear <- function(object, trms, xlev, grid, # nolint: object_name_linter.
                                       ...) {
  blueprint <- object$blueprint
  columns <- if (is.null(blueprint$terms)) as.matrix(grid[blueprint$columns]) else grid
  null <- object$null_space
  logged <- identical(object$scale$transform, "log") && is.null(object$known)
  list(
    X = new_matrix(blueprint, columns)$x, bhat = unname(object$coefficients),
    nbasis = if (ncol(null) > 0L) qr.Q(qr(null)) else matrix(NA),
    V = vcov(object, complete = FALSE), dffun = function(k, dfargs) dfargs$df,
    dfargs = list(df = object$df.residual), misc = if (logged) list(tran = "log") else list()
  )
}
