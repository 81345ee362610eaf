# The papers' methods of robust_lm(). `unit` converts the user's label units to
# those of the weighted problem.
fit_suppression <- function(problem, options, unit) {
  method <- options$method
  settings <- options$settings
  scaled <- c(
    "noise_sd", "error_mean", "error_sd", "threshold",
    if (method == "uspacor") "lambda"
  )
  settings[scaled] <- lapply(settings[scaled], `/`, unit)
  # A method returns its `settings`, with an estimate for each that was NA; its `coef`; and each
  # row's `outlier` in the penalised problem and `weight` in the final estimate.
  problem$solves <- list2env(list(iterations = 0L))
  found <- switch(method, l1 = fit_l1, screened = fit_screened, uspacor = fit_uspacor)(
    problem, settings
  )
  settings <- found$settings
  basis <- problem$basis
  fit <- linear_parts(basis, found$coef, NULL, colnames(problem$columns))
  fit$coefficients <- shortest_solution(fit$coefficients, basis$null)
  fit$null_space <- basis$null[, 0L, drop = FALSE]
  flagged <- found$weight < 1
  if (method == "l1") warn_past_sparsity(flagged, basis$rank)

  residual <- drop(problem$y - problem$x %*% found$coef)
  ordinary <- !flagged | abs(residual) <= 3 * settings$noise_sd
  df <- sum(ordinary) - basis$rank
  settings[scaled] <- lapply(settings[scaled], `*`, unit)
  applies <- vapply(paper_settings, function(rule) method %in% rule$methods, NA)
  c(fit, list(
    probability = as.double(flagged), df.residual = df,
    sigma = if (df > 0) sqrt(sum(residual[ordinary]^2) / df) else NA_real_,
    settings = unlist(settings[applies]), outliers = found$outlier * unit,
    iterations = problem$solves$iterations, converged = problem$solves$converged
  ))
}

# The pseudoinverse's answer: of all coefficients with these fitted values, the
# shortest.
shortest_solution <- function(coef, null) {
  coef[is.na(coef)] <- 0
  if (ncol(null) > 0L) coef[] <- qr.resid(qr(null, tol = 0), coef)
  coef
}

# Li and Zheng, eq. 10.
warn_past_sparsity <- function(flagged, rank) {
  limit <- (length(flagged) - rank) / 2
  if (any(flagged) && sum(flagged) >= limit) {
    warn(
      paste(
        "Method \"l1\" flagged %d of %d labels, but can be trusted only below",
        "%g (Li and Zheng, eq. 10). Use \"mixture\" or \"screened\"."
      ), sum(flagged), length(flagged), limit
    )
  }
}
