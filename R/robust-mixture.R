# The default method of robust_lm(): the screening (src/screen/screen.h), then least squares.
fit_mixture <- function(problem, alternative = FALSE) {
  root <- problem$root_weight
  verdict <- .Call(C_screen_line, c(problem[c("columns", "label", "resolution", "side")], list(
    x = if (all(root == 1)) problem$x else problem$x / root, y = problem$y / root, precision = root^2,
    prone = 1 + 0 * root
  )))
  if (alternative && is.null(verdict$other)) {
    stop_arg("alternative", "asks for a second fit, but no other is plausible.")
  }
  if (alternative) verdict[c("sound", "other", "sway")] <- list(verdict$other, verdict$sound, 0 * root)
  basis <- problem$basis
  names <- colnames(problem$columns)
  found <- .Call(C_fit_line, problem, verdict$sound, verdict$sway)
  found$probability <- 1 - verdict$sound
  found$has_rival <- !is.null(verdict$other)
  fit <- c(linear_parts(basis, found$coef, found$covariance, names), list(
    probability = found$probability, robustness = found$weight, sigma = found$sigma,
    df.residual = found$df, loglik = found$loglik,
    misfit = c("mean", "spread", "skew")[verdict$misfit][1L],
    fragile = is_fragile(found, problem), sandwich = TRUE,
    n_parameters = basis$rank + 1 + any(verdict$sound < 0.5),
    alternative = if (found$has_rival) unmap(basis, .Call(C_fit_line, problem, verdict$other, NULL)$coef, names),
    iterations = as.integer(verdict$rounds), converged = TRUE
  ))
  if (!is.null(problem$side)) warn_if_scale_open(problem, found$probability)
  if (fit$fragile) {
    warn(
      "The fit may have failed: it keeps only %s for %s. Get more labels, or use `components`.",
      counted(sum(found$probability <= 0.5), "label"), counted(basis$rank, "coefficient")
    )
  } else if (found$has_rival == 1 && !alternative) {
    warn(paste(
      "A quite different fit is also plausible; `alternative = TRUE` gives it. Check the labels",
      "on which the two disagree, or get more."
    ))
  }
  fit
}

# Few clean labels per coefficient, beside as many errors; or beside some, in a fit that
# explains little and so may have taken errors for noise.
is_fragile <- function(found, problem) {
  rate <- mean(found$probability)
  rank <- problem$basis$rank
  rank > 2L && found$df < 5 * rank &&
    (rate > 0.45 || (rate > 0.15 && found$sigma > 0.7 * label_spread(problem$y)))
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
