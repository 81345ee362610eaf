# The default method of robust_lm(): the screening (src/screen/screen.h), then least squares.

fit_screened <- function(problem, verified, alternative = FALSE) {
  root <- problem$root_weight
  verdict <- .Call(C_screen_line, c(problem[c("columns", "label", "resolution", "side")], list(
    x = if (all(root == 1)) problem$x else problem$x / root, y = problem$y / root,
    precision = root^2, prone = 1 - verified
  )))
  other <- verdict[["other_weight"]]
  if (alternative) {
    if (is.null(other)) stop_arg("alternative", "asks for a second fit, but no other is plausible.")
    first <- verdict$weight
    verdict[c("sound", "weight", "sway", "misfit")] <- list(verdict$other, other, 0 * root, 0)
    other <- first
  }
  basis <- problem$basis
  names <- colnames(problem$columns)
  line <- function(weight) {
    unmap(basis, .Call(C_fit_line, problem, list(weight = weight))$coef, names)
  }
  # On orthogonal columns, plain least squares is a projection.
  with_flagged <- if (is.null(problem$side)) {
    unmap(basis, .Call(C_cross, problem$x, problem$y) / length(root), names)
  } else {
    line(1 + 0 * root)
  }
  found <- .Call(C_fit_line, problem, verdict)
  fit <- c(linear_parts(basis, found$coef, found$covariance, names), list(
    probability = 1 - verdict$sound, robustness = verdict$weight, sigma = found$sigma,
    df.residual = found$df, loglik = found$loglik, sandwich = TRUE,
    misfit = c("mean", "spread", "skew")[verdict$misfit][1L],
    n_parameters = basis$rank + 1 + any(verdict$sound < 0.5),
    with_flagged = with_flagged, alternative = if (!is.null(other)) line(other),
    iterations = as.integer(verdict$rounds), converged = TRUE
  ))
  fit$fragile <- is_fragile(fit, problem)
  if (!is.null(problem$side)) warn_if_scale_open(problem, fit$probability)
  if (fit$fragile) {
    warn(
      "The fit may have failed: it keeps only %s for %s. Get more labels, or use `components`.",
      counted(sum(fit$probability <= 0.5), "label"), counted(basis$rank, "coefficient")
    )
  } else if (!is.null(other) && !alternative) {
    warn_other_reading(verdict)
  }
  fit
}

warn_other_reading <- function(verdict) {
  disputed <- counted(max(sum(abs(verdict$sound - verdict$other) > 0.25), 1L), "label")
  warn(
    "A quite different fit is also plausible; `alternative = TRUE` gives it. %s %s",
    if (verdict$foretold == 1) {
      sprintf("The two disagree on %s that follow the predictors, as errors seldom do.", disputed)
    } else {
      sprintf("The two disagree on %s.", disputed)
    },
    "Check some, and name the right ones as `verified`."
  )
}

# Few clean labels per coefficient, beside as many errors; or beside some, in a fit that
# explains little and so may have taken errors for noise.
is_fragile <- function(fit, problem) {
  rate <- mean(fit$probability)
  fit$rank > 2L && fit$df.residual < 5 * fit$rank &&
    (rate > 0.45 || (rate > 0.15 && fit$sigma > 0.7 * label_spread(problem$y)))
}

misfit_note <- function(fit) {
  causes <- c(
    mean = "follow the fitted value or a column. Try a curve, logs, or a missing column.",
    spread = "follow the fitted value or a column, as unequal noise does. Try logs, or `weights`.",
    skew = "only continue skewed noise. Try logs."
  )
  if (isTRUE(fit$misfit %in% names(causes))) {
    c(
      "Many large residuals were kept as misfit, and not flagged.",
      paste("They", causes[[fit$misfit]])
    )
  }
}
