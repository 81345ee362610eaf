#' Methods for every fit
#'
#' These give a fit's estimates, their uncertainty and its residuals, and most need only the fit.
#' They have the same shapes as for [lm()]: `print()`, `summary()`,
#' [`predict()`][predict.labelwise_fit], `fitted()`, `residuals()`, `nobs()`, `sigma()`,
#' `deviance()`, `formula()`, `terms()`, `model.frame()`, `model.matrix()`, `weights()`, `update()`,
#' [`simulate()`][simulate.labelwise_fit], [`anova()`][anova.labelwise_fit], `plot()` and the
#' [tidiers][tidy.labelwise_fit]. Linear fits also answer `coef()`, `vcov()` and `confint()`, and
#' likelihood fits `logLik()`, `AIC()`, `drop1()` and [`step()`][anova.labelwise_fit].
#'
#' `sigma()` is the sd of the model's noise, without gross errors. Where a
#' method has no valid covariance, `vcov()` and `confint()` warn and give `NA`.
#'
#' `summary()` of a line has an `r.squared`. It is that of the sound labels, or of the true values
#' where several labels or `truth` tell those from the oracles' noise. It is `NA` where a loop or a
#' campaign chose the rows.
#'
#' `model.frame()` and `weights()` have a row for each row of the data that was
#' used, and `model.matrix()` one for each fitted value; these differ for long
#' tables of labels. A fit to a matrix has the formula `y ~ x`.
#'
#' `weights(fit, "robustness")` has a weight for each fitted value. For [robust_lm()] it follows
#' from the label's chance of being sound, and `lm()` with these weights, times any prior ones,
#' gives the coefficients. For [oracle_fit()] it is the item's whole weight in the regression of
#' the consensus, relative to the greatest. A model among the oracles is left out of that
#' regression where an item has other labels. `summary(fit)$with_flagged` holds the coefficients
#' that a linear fit to numbers would have if every label were sound.
#'
#' @param type For `weights()`: `"prior"` for those that were given, or `"robustness"`. For
#'   `residuals()`: as for `lm()`, except `"partial"`.
#' @param object,x,formula,fit A fit.
#' @param scale,k As for [extractAIC()]; `scale` is unused.
#' @param parm,level The coefficients, by name or number, and the confidence
#'   level.
#' @param complete Whether aliased coefficients get a row and column of `NA`.
#' @param original For a fit with `components`, whether to give the coefficients of the original
#'   columns. With those a prediction needs nothing else.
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
new_fit <- function(fit, design, fitted, residuals, nobs, call, class,
                    names = design$names) {
  names <- id_text(names)
  shared <- list(
    fitted.values = setNames(fitted, names),
    residuals = setNames(residuals, names), nobs = nobs, call = call, format = fit_format,
    x = design$x, y = design$y, rows = design$rows, row_names = design$names,
    offset = design$offset, weights = design$weights,
    blueprint = design$blueprint, terms = design$blueprint$terms,
    model = design$model, source = design$source, data = design[["data"]],
    na.action = design$na.action
  )
  if (isTRUE(design[["chosen"]])) shared$chosen <- TRUE
  structure(c(fit, shared), class = c(class, "labelwise_fit"))
}

#' @rdname labelwise_fit
#' @export
nobs.labelwise_fit <- function(object, ...) current_fit(object)$nobs

#' @rdname labelwise_fit
#' @export
residuals.labelwise_fit <- function(object, type = "response", ...) {
  type <- check_choice(type, c("response", "working", "pearson", "deviance"))
  weight <- if (type %in% c("pearson", "deviance") && !is.null(object$weights)) {
    own_weights(current_fit(object), NULL)
  }
  naresid(object$na.action, object$residuals * sqrt(weight %||% 1))
}

#' @rdname labelwise_fit
#' @export
weights.labelwise_fit <- function(object, type = "prior", ...) {
  object <- current_fit(object)
  if (check_choice(type, c("prior", "robustness")) == "prior") {
    return(if (!is.null(object$weights)) napredict(object$na.action, object$weights))
  }
  napredict(object$na.action, setNames(robustness_weights(object), names(object$fitted.values)))
}

#' @rdname labelwise_fit
#' @export
sigma.labelwise_fit <- function(object, ...) {
  fit <- current_fit(object)
  whole <- !is.null(fitted_curve(fit)) ||
    isTRUE(fit$options$extended) && sum(fit$oracles$n > 0L) == 1L
  if (is.na(fit$sigma) && whole) fit$noise_bound %||% NA_real_ else fit$sigma
}

#' @export
deviance.labelwise_fit <- function(object, ...) residual_squares(current_fit(object))

#' @export
variable.names.labelwise_fit <- function(object, ...) colnames(object$x)

#' @export
case.names.labelwise_fit <- function(object, ...) names(object$fitted.values)

#' @export
labels.labelwise_fit <- function(object, ...) labels(terms(object))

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
terms.labelwise_fit <- function(x, ...) x$terms %||% terms(formula(x))

#' @rdname labelwise_fit
#' @export
model.frame.labelwise_fit <- function(formula, ...) {
  check_dots(...)
  fit <- current_fit(formula)
  frame <- fit$model %||% if (!is.null(fit$terms)) source_frame(fit)
  if (is.null(frame)) {
    x <- fit$x[, slope_columns(fit$x), drop = FALSE]
    if (inherits(fit, "oracle_fit")) {
      x <- x[fit$table$item[match(seq_along(fit$rows), fit$table$source)], , drop = FALSE]
    }
    frame <- structure(
      list(y = drop(fit$y), x = x),
      class = "data.frame", row.names = make.unique(as.character(fit$row_names)), terms = terms(fit)
    )
  }
  # The frame of comparisons is that of their items, and the weights belong to the labels.
  if (labels_items(fit$scale)) frame$`(weights)` <- fit$weights
  structure(frame, na.action = fit$na.action)
}

#' @rdname labelwise_fit
#' @export
model.matrix.labelwise_fit <- function(object, ...) {
  check_dots(...)
  object <- current_fit(object)
  x <- object$x
  rownames(x) <- names(object$fitted.values)
  blueprint <- if (is.null(object$blueprint$rotation)) object$blueprint
  structure(x, assign = blueprint$assign, contrasts = blueprint$contrasts)
}

#' @rdname labelwise_fit
#' @export
extractAIC.labelwise_fit <- function(fit, scale = 0, k = 2, ...) {
  cause <- why_not_refit(fit)
  if (!is.null(cause)) stop_arg("fit", "%s, so step() cannot compare it. Use drop1().", cause)
  loglik <- logLik(fit)
  # step() needs a dropped term to lower the count, whatever the errors' part.
  c(if (inherits(fit, "labelwise_linear")) fit$rank else attr(loglik, "df"), AIC(loglik, k = k))
}

#' @rdname labelwise_fit
#' @export
logLik.labelwise_fit <- function(object, ...) {
  check_dots(...)
  object <- current_fit(object)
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
  if (!is.null(fit$known)) {
    return("The known values are too few for the coefficients' standard errors.")
  }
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
coef.labelwise_linear <- function(object, complete = TRUE, original = FALSE, ...) {
  if (check_flag(original)) object <- in_original_columns(current_fit(object))
  object$coefficients[check_flag(complete) | !is.na(object$coefficients)]
}

#' @rdname labelwise_fit
#' @export
vcov.labelwise_linear <- function(object, complete = TRUE, ...) {
  check_dots(...)
  object <- current_fit(object)
  aliased <- is.na(object$coefficients)
  root <- covariance_root(object)
  root[aliased, ] <- NA
  rownames(root) <- names(aliased)
  tcrossprod(root[check_flag(complete) | !aliased, , drop = FALSE])
}

#' @export
vcov.labelwise_fit <- function(object, ...) {
  stop_arg("object", "is a kernel fit or a learner's, which has no coefficients; see predict().")
}

t_quantile <- function(df, level) qt((1 + check_level(level)) / 2, ifelse(df > 0, df, NA))

# A fit that did not converge gets no p-values.
test_df <- function(fit) if (fit$converged && fit$df.residual > 0) fit$df.residual else NA

#' @rdname labelwise_fit
#' @export
confint.labelwise_linear <- function(object, parm, level = 0.95, ...) {
  check_dots(...)
  reach <- t_quantile(coefficient_df(object), level) * sqrt(diag(vcov(object)))
  limits <- object$coefficients + outer(reach, c(-1, 1))
  tails <- 50 * (1 + c(-1, 1) * level)
  colnames(limits) <- paste(format(tails, trim = TRUE, digits = 3), "%")
  if (missing(parm)) {
    return(limits)
  }
  blame("parm", limits[parm, , drop = FALSE], "must name coefficients")
}
