# The default method of robust_lm(); src/robust/mixture.h describes it.
fit_mixture <- function(problem, alternative = FALSE) {
  found <- .Call(C_fit_mixture, c(problem, alternative = alternative))
  basis <- problem$basis
  names <- colnames(problem$columns)
  if (alternative && found$has_rival == 0) {
    stop_arg("alternative", "asks for a second fit, but no other is plausible.")
  }
  fit <- c(linear_parts(basis, found$coef, found$covariance, names), list(
    probability = found$probability, sigma = found$sigma,
    df.residual = found$df, loglik = found$loglik,
    misfit = c("mean", "spread", "skew")[found$misfit][1L],
    fragile = is_fragile(found, problem), sandwich = TRUE,
    n_parameters = basis$rank + 1 + 3 * found$is_mixture,
    alternative = if (found$has_rival == 1) unmap(basis, found$rival, names),
    iterations = as.integer(found$iterations), converged = found$converged == 1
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
