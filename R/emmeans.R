# Support for the emmeans package. Its grid goes through the fit's blueprint, as new data do.

#' @exportS3Method emmeans::recover_data
recover_data.labelwise_linear <- function(object, data = NULL, ...) { # nolint: object_name_linter.
  object <- current_fit(object)
  own <- is.null(data)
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
    data <- get_all_vars(terms, fit_data(object))[object$rows, , drop = FALSE]
  }
  # An item counts once, however many labels it has.
  if (inherits(object, "oracle_fit") && nrow(data) == length(object$rows)) {
    data <- data[object$table$first, , drop = FALSE]
  }
  # emmeans reads a transformation from the left side, and grades have none.
  call <- as.call(list(quote(lm), formula(object)[c(1L, if (is.null(object$scale$cuts)) 2L, 3L)]))
  data <- emmeans::recover_data(call, terms, NULL, data = data, ...)
  weights <- object$weights
  # An item has the mean weight of its labels.
  if (!is.null(weights) && inherits(object, "oracle_fit")) {
    table <- object$table
    weights <- item_sums(table$weight, table) / pmax(tabulate(table$item, table$n_items), 1L)
  }
  if (own && identical(nrow(data), length(weights))) data[["(weights)"]] <- weights
  data
}

#' @exportS3Method emmeans::emm_basis
emm_basis.labelwise_linear <- function(object, trms, xlev, grid, # nolint: object_name_linter.
                                       vcov. = NULL, ...) { # nolint: object_name_linter.
  object <- current_fit(object)
  blueprint <- object$blueprint
  columns <- if (is.null(blueprint$terms)) as.matrix(grid[blueprint$columns]) else grid
  null <- object$null_space
  list(
    X = new_matrix(blueprint, columns)$x, bhat = unname(object$coefficients),
    nbasis = if (ncol(null) > 0L) qr.Q(qr(null)) else matrix(NA),
    V = given_covariance(object, vcov., ...), dffun = function(k, dfargs) dfargs$df(k),
    dfargs = list(df = grid_df(object)),
    misc = if (is.null(object$known)) list(tran = response_link(object)) else list()
  )
}

# The degrees of freedom of a combination `k` of the coefficients that are not aliased.
grid_df <- function(fit) {
  units <- sandwich_units(fit)
  kept <- !is.na(fit$coefficients)
  function(k) {
    if (!isTRUE(fit$df.residual > 0) || all(k == 0)) {
      return(positive_or(fit$df.residual, NA_real_))
    }
    contrast_df(fit, rbind(replace(numeric(length(kept)), kept, k)), units)
  }
}

# The link that takes emmeans to predict()'s response; NULL if that is the regression itself. Plain
# logs go by their name, so that contrasts are ratios.
response_link <- function(fit) {
  logged <- identical(fit$scale$transform, "log")
  if (is.null(fit$link)) {
    return(if (logged) "log")
  }
  fit <- unclass(fit)[intersect(c("scale", "link"), names(fit))]
  structure(class = "labelwise_link", list(
    linkinv = function(eta) in_user_units(eta, fit)$value,
    mu.eta = function(eta) in_user_units(eta, fit)$slope + 0 * eta,
    linkfun = function(mu) truth_behind(if (logged) log(mu) else mu, fit$link),
    valideta = function(eta) TRUE, name = "latent"
  ))
}

# emmeans looks for a link among the names of those that it knows.
#' @rawNamespace if (getRversion() >= "4.2.0") S3method(base::mtfrm, labelwise_link)
mtfrm.labelwise_link <- function(x) x$name # nolint: object_name_linter.

# The covariance of the coefficients that are not aliased. `given` is a matrix, or a function of
# the fit and `...`; `misc` and `options` are emmeans' own.
given_covariance <- function(fit, given, ..., misc, options) {
  if (is.null(given)) {
    return(vcov(fit, complete = FALSE))
  }
  given <- blame("vcov.", as.matrix(if (is.function(given)) given(fit, ...) else given))
  kept <- !is.na(fit$coefficients)
  if (all(dim(given) == length(kept))) given <- given[kept, kept, drop = FALSE]
  if (!is.numeric(given) || any(dim(given) != sum(kept))) {
    stop_arg("vcov.", "must be a %d by %d matrix, or give one for the fit.", sum(kept), sum(kept))
  }
  given
}
