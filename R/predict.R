#' Predict from a fit
#'
#' @description
#' Estimates the regression at new rows, from their predictors alone. To score new items from their
#' labels, give `newdata` to [consensus_labels()] instead.
#'
#' Most calls need only `object` and `newdata`, and perhaps `interval`.
#'
#' @param object A fit.
#' @param newdata New rows, in the form the fit was given; by default the rows
#'   or items it used. A factor level that the fit never saw is an error.
#' @param se.fit Whether to return standard errors of the regression too.
#' @param interval `"confidence"` covers the regression; `"prediction"` covers a
#'   new row's true value, free of gross errors. Where no item has two labels, that is its label.
#' @param level The intervals' coverage.
#' @param type `"response"` is in the labels' units. `"link"` is the regression itself, which
#'   differs for a fit on logs or on a scale with ends; see [oracle_fit()].
#' @param weights For prediction intervals, as in [predict.lm()]: the weights of the new rows, as
#'   numbers or a one-sided formula. By default they are found as the fit's own were.
#' @param ... Must be empty.
#' @return As from [predict.lm()], with one value per row of `newdata`. The
#'   value is `NA` where a predictor is missing, or where the row has a pool
#'   level that has no label yet.
#'
#'   For a fit to comparisons, `newdata` may hold pairs in the fit's two `item` columns. The value
#'   is then the chance that the first wins, or with `type = "link"` their difference.
#' @examples
#' fit <- robust_lm(quality ~ alcohol, data = redwine)
#' predict(fit, data.frame(alcohol = c(9, 12, NA)), interval = "prediction")
#' @export
predict.labelwise_fit <- function(object, newdata = NULL, se.fit = FALSE,
                                  interval = "none", level = 0.95, type = "response",
                                  weights = NULL, ...) {
  check_dots(...)
  object <- current_fit(object)
  type <- check_choice(type, c("response", "link"))
  local_threads()
  local_progress("Predicting")
  interval <- check_choice(interval, c("none", "confidence", "prediction"))
  if (are_pairs(object, newdata)) {
    return(predict_pairs(object, newdata, check_flag(se.fit), interval, level, type))
  }
  own <- is.null(newdata)
  rows <- if (own) object[c("x", "offset")] else new_matrix(object$blueprint, newdata)
  rows$x[rows$incomplete, ] <- 0
  found <- regression_at(object, rows$x, check_flag(se.fit) || interval != "none")
  fit <- replace(found$value + rows$offset, rows$incomplete, NA)
  names(fit) <- if (own) names(object$fitted.values) else rownames(rows$x)
  se <- sqrt(found$se^2 + object$known$curve_var %||% 0) + 0 * fit
  slope <- if (type == "response" && se.fit) in_user_units(fit, object)$slope else 1
  if (interval != "none") {
    weight <- if (interval == "prediction") new_weights(object, newdata, weights, length(fit))
    limits <- if (interval == "prediction" && !is.null(found$parts) && !object$overlap) {
      stack_limits(object$learner, found, level, weight) + rows$offset + 0 * fit
    } else {
      fit + outer(interval_reach(object, rows$x, se, interval, level, weight), c(lwr = -1, upr = 1))
    }
    fit <- cbind(fit = fit, limits)
  }
  if (type == "response" && interval == "prediction") {
    mean <- in_user_units(fit[, 1L], object)$value
    limits <- matrix(new_limits(object, fit[, -1L, drop = FALSE]), ncol = 2L)
    # A mean label may lie beyond limits that are both at an end.
    fit[] <- c(mean, pmin(limits[, 1L], mean), pmax(limits[, 2L], mean))
  } else if (type == "response") {
    fit <- in_user_units(fit, object)$value
  }
  omitted <- if (own) object$na.action
  if (!se.fit) {
    return(napredict(omitted, fit))
  }
  list(
    fit = napredict(omitted, fit), se.fit = napredict(omitted, slope * se),
    df = object$df.residual, residual.scale = object$sigma
  )
}

# Prediction limits in the user's units. Where no item has two labels they are for a label, which
# can lie at an end of its scale, as a mean label cannot.
new_limits <- function(fit, limits) {
  if (is.null(fit$link) || isTRUE(fit$overlap) || !is.null(fit$known)) {
    limits <- in_user_units(limits, fit, value_link(fit))$value
    return(replace(limits, col(limits) == 1L & limits < fit$scale[["least"]] %||% -Inf, 0))
  }
  typical_labels(fit$scale, fit, limits)
}

# The weights of `n` new rows. With two labels of an item, weights belong to the oracles' noise,
# which is no part of a true value.
new_weights <- function(fit, newdata, weights, n) {
  if (isTRUE(fit$overlap) || !is.null(fit$known)) {
    if (!is.null(weights)) stop_arg("weights", "belong to labels; this fit predicts true values.")
    return(1)
  }
  if (is.null(weights) && !is.null(fit$weights)) weights <- own_weights(fit, newdata)
  if (inherits(weights, "formula")) {
    data <- as.data.frame(newdata %||% fit$source$data[fit$rows, , drop = FALSE])
    weights <- blame("weights", eval(weights[[length(weights)]], data, environment(weights)))
  }
  if (!length(weights) %in% c(0L, 1L, n)) {
    stop_arg("weights", "must have 1 value or %d, not %d.", n, length(weights))
  }
  check_numbers(c(na.omit(weights %||% 1)), 0, arg = "weights")
  weights %||% 1
}

own_weights <- function(fit, newdata) {
  if (is.null(newdata)) {
    return(fit$weights[fit$table$first %||% TRUE])
  }
  given <- fit$call$weights
  used <- all.vars(given)
  if (any(used %in% colnames(newdata))) {
    return(as.formula(call("~", given), environment(fit$terms) %||% baseenv()))
  }
  warn("The fit has weights, so give the new rows' as `weights`. They are taken as typical ones.")
  1 / mean(1 / fit$weights[fit$weights > 0])
}

# With several oracles the model's noise is a difference of variances, and so has
# fewer degrees of freedom than the residuals (Satterthwaite's rule).
interval_reach <- function(fit, x, se, interval, level, weight = 1) {
  df <- if (interval == "confidence") contrast_df(fit, x) else fit$df.residual
  # A curve that passes through its labels has no residuals, but still has held-out errors.
  if (inherits(fit$learner, "gp_curve")) df <- max(df, fit$nobs / 3)
  variance <- se^2
  if (interval == "prediction") {
    # A user's learner has no standard errors; its held-out error is part of sigma.
    if (!is.null(fit$learner) && !inherits(fit$learner, "gp_curve")) variance[] <- 0
    variance <- variance + (fit$noise_bound %||% fit$sigma)^2 / weight
    variance <- variance * fit$learner$widening %||% 1
    if (isTRUE(fit$overlap) && is.null(fit$known)) {
      df <- pmin(df, pmax(2 * (variance / fit$model_var_se)^2, 3))
    }
  }
  t_quantile(df, level) * sqrt(variance)
}

# The regression's `value` at the rows of x and, if asked for, its `se`.
regression_at <- function(fit, x, se) UseMethod("regression_at", fitted_curve(fit))

# NULL for a linear fit.
fitted_curve <- function(fit) fit[["kernel"]] %||% fit[["learner"]]

#' @export
regression_at.default <- function(fit, x, se) {
  value <- linear_values(x, fit$coefficients)
  value[unestimable_rows(fit, x)] <- NA
  list(
    value = value,
    se = if (se) sqrt(mapped_norms(x, covariance_root(fit)))
  )
}

# Rows that leave the span of the labelled ones. Those that do so by a factor
# level cannot be predicted; for the others, as in lm(), the aliased
# coefficient counts as zero, with a warning.
unestimable_rows <- function(fit, x) {
  null <- fit$null_space
  if (ncol(null) == 0L) {
    return(integer())
  }
  size <- sweep(abs(x), 2L, fit$column_size, "+") %*% abs(null)
  outside <- abs(x %*% null) > 1e-5 * size
  aliased <- is.na(fit$coefficients)
  by_level <- fit$blueprint$categorical[aliased] | fit$rank == 0L
  warn_of_any(
    names(which(aliased))[!by_level & colSums(outside) > 0],
    "Predictions may mislead: the labels say nothing on the effect of %s.", quote = "`"
  )
  which(rowSums(outside[, by_level, drop = FALSE]) > 0)
}
