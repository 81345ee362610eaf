#' Leverage, influence and standardised residuals
#'
#' Gives each row's leverage, Cook's distance or standardised residual, and needs only the fit. They
#' are those of [lm()] in the weighted least squares that the fit amounts to: a label counts as far
#' as it is sound, and an item of several oracles by its precision. So a gross error has a large
#' standardised residual, and next to no leverage or influence.
#'
#' @param model A linear fit.
#' @param ... Must be empty.
#' @return A value for each fitted value.
#' @examples
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = redwine)
#' plot(hatvalues(fit), rstandard(fit))
#' head(sort(cooks.distance(fit), decreasing = TRUE))
#' @export
hatvalues.labelwise_linear <- function(model, ...) {
  check_dots(...)
  leverage <- naresid(model$na.action, influence_parts(model)$leverage)
  replace(leverage, is.na(leverage), 0)
}

#' @rdname hatvalues.labelwise_linear
#' @export
rstandard.labelwise_linear <- function(model, ...) {
  check_dots(...)
  naresid(model$na.action, influence_parts(model)$standardised)
}

#' @rdname hatvalues.labelwise_linear
#' @export
cooks.distance.labelwise_linear <- function(model, ...) {
  check_dots(...)
  parts <- influence_parts(model)
  distance <- parts$clean * parts$standardised^2 / (1 / parts$leverage - 1) / model$rank
  naresid(model$na.action, distance)
}

influence_parts <- function(model) {
  fit <- panel_fit(current_fit(model))
  clean <- 1
  if (inherits(fit, "oracle_fit")) {
    residual <- (fit$latent$response %||% fit$latent$estimate) - fit$latent$mean
    precision <- 1 / (fit$latent$noise %||% item_variances(fit))
  } else {
    residual <- fit$residuals
    precision <- rep_len(fit$weights %||% 1, length(residual)) / fit$sigma^2
    clean <- replace(
      numeric(length(residual)), (fit$weights %||% 1) > 0, 1 - fit$labels$probability
    )
  }
  weight <- clean * precision / max(precision, na.rm = TRUE)
  root <- sqrt(replace(weight, !is.finite(weight), 0))
  leverage <- mapped_norms(fit$x * root, column_basis(fit$x * root)$map)
  names(leverage) <- names(fit$fitted.values)
  standardised <- unname(residual * sqrt(precision)) / sqrt(pmax(1 - leverage, 0))
  list(
    leverage = leverage, standardised = standardised, clean = clean, residual = unname(residual),
    precision = precision
  )
}
