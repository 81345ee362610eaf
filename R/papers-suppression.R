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
  # A routine returns the settings, with an estimate for each that was NA; its `coef`; and each
  # row's `outlier` in the penalised problem and `weight` in the final estimate. "li-zheng" comes
  # here with its labels already screened.
  found <- switch(method,
    l1 = , `li-zheng` = .Call(C_suppress_l1, problem, settings),
    screened = .Call(C_screen_and_suppress, problem, settings),
    uspacor = .Call(C_suppress_uspacor, problem, settings)
  )
  settings <- found[names(settings)]
  basis <- problem$basis
  fit <- linear_parts(basis, found$coef, NULL, colnames(problem$columns))
  fit$coefficients <- shortest_solution(fit$coefficients, basis$null)
  fit$null_space <- basis$null[, 0L, drop = FALSE]
  flagged <- found$weight < 1
  if (method %in% c("l1", "li-zheng")) warn_past_sparsity(flagged, basis$rank, method)

  residual <- drop(problem$y - problem$x %*% found$coef)
  ordinary <- !flagged | abs(residual) <= 3 * settings$noise_sd
  df <- sum(ordinary) - basis$rank
  settings[scaled] <- lapply(settings[scaled], `*`, unit)
  applies <- vapply(paper_settings, function(rule) method %in% c(rule$methods, "li-zheng"), NA)
  c(fit, list(
    probability = as.double(flagged), df.residual = df,
    sigma = if (df > 0) sqrt(sum(residual[ordinary]^2) / df) else NA_real_,
    settings = unlist(settings[applies]), outliers = found$outlier * unit,
    iterations = as.integer(found$iterations), converged = found$converged == 1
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
warn_past_sparsity <- function(flagged, rank, method) {
  limit <- (length(flagged) - rank) / 2
  if (any(flagged) && sum(flagged) >= limit) {
    warn(
      paste(
        "Method \"%s\" flagged %d of %d labels, but can be trusted only below",
        "%g (Li and Zheng, eq. 10). Use \"mixture\" or \"screened\"."
      ), method, sum(flagged), length(flagged), limit
    )
  }
}
