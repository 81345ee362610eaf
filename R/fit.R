#' Methods for every fit
#'
#' Fits answer the methods that [lm()] fits do, in the same shapes: `print()`,
#' `summary()`, [`predict()`][predict.labelwise_fit], `fitted()`, `residuals()`,
#' `nobs()`, `sigma()`, `formula()`, `update()` and `plot()`. Linear fits also
#' answer `coef()`, `vcov()` and `confint()`, and likelihood fits `logLik()`.
#'
#' `sigma()` is the sd of the model's noise, without gross errors. Where a
#' method has no valid covariance, `vcov()` and `confint()` warn and give `NA`.
#'
#' @param object,x A fit.
#' @param parm,level The coefficients, by name or number, and the confidence
#'   level.
#' @param complete Whether aliased coefficients get a row and column of `NA`.
#' @param digits How many significant digits to print.
#' @param ... For `plot()`, graphical parameters for the points. Otherwise
#'   unused.
#' @return As for the `lm()` method of the same name.
#' @examples
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = redwine)
#' confint(fit)
#' sigma(fit)
#' AIC(fit, update(fit, . ~ . + pH))
#' @name labelwise_fit
NULL

# Completes what a method found with what all fits share.
new_fit <- function(fit, design, fitted, residuals, nobs, call, class) {
  names <- as.character(design$names)
  shared <- list(
    fitted.values = setNames(fitted, names),
    residuals = setNames(residuals, names), nobs = nobs, call = call,
    x = design$x, offset = design$offset, weights = design$weights,
    blueprint = design$blueprint, terms = design$blueprint$terms,
    model = design$model, na.action = design$na.action
  )
  structure(c(fit, shared), class = c(class, "labelwise_fit"))
}

#' @rdname labelwise_fit
#' @export
nobs.labelwise_fit <- function(object, ...) object$nobs

#' @rdname labelwise_fit
#' @export
sigma.labelwise_fit <- function(object, ...) object$sigma

#' @rdname labelwise_fit
#' @export
formula.labelwise_fit <- function(x, ...) {
  if (!is.null(x$terms)) {
    return(formula(x$terms))
  }
  as.formula(if (x$blueprint$intercept) "y ~ x" else "y ~ x - 1", globalenv())
}

#' @rdname labelwise_fit
#' @export
logLik.labelwise_fit <- function(object, ...) {
  check_dots(...)
  if (is.null(object$loglik)) {
    stop_arg(
      "object", "was fitted by method \"%s\", which has no likelihood.",
      object$method
    )
  }
  structure(
    object$loglik,
    nobs = nrow(object$labels), df = object$n_parameters, class = "logLik"
  )
}

no_interval_note <- function(fit) {
  sprintf(
    "Method \"%s\" has no valid standard errors; \"mixture\" has.", fit$method
  )
}

# A root of the coefficients' covariance; NA where the method has none.
covariance_root <- function(fit) {
  if (is.null(fit$vcov_root)) warn("%s", no_interval_note(fit))
  fit$vcov_root %||% matrix(NA_real_, length(fit$coefficients), 1L)
}

#' @rdname labelwise_fit
#' @export
vcov.labelwise_linear <- function(object, complete = TRUE, ...) {
  check_dots(...)
  aliased <- is.na(object$coefficients)
  root <- covariance_root(object)
  root[aliased, ] <- NA
  rownames(root) <- names(aliased)
  tcrossprod(root[check_flag(complete) | !aliased, , drop = FALSE])
}

t_quantile <- function(df, level) qt((1 + check_level(level)) / 2, ifelse(df > 0, df, NA))

#' @rdname labelwise_fit
#' @export
confint.labelwise_linear <- function(object, parm, level = 0.95, ...) {
  check_dots(...)
  reach <- t_quantile(object$df.residual, level) * sqrt(diag(vcov(object)))
  limits <- object$coefficients + outer(reach, c(-1, 1))
  tails <- 50 * (1 + c(-1, 1) * level)
  colnames(limits) <- paste(format(tails, trim = TRUE, digits = 3), "%")
  if (missing(parm)) {
    return(limits)
  }
  blame("parm", limits[parm, , drop = FALSE], "must name coefficients")
}
