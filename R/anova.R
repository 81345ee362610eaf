#' Test terms, or compare nested fits
#'
#' With one linear fit, `anova()` tests its terms in order, as for [lm()]. With
#' several, from the smallest to the largest, it tests each against the one before.
#'
#' Terms are tested by Wald's F, on the covariance that [vcov()] gives, so gross
#' errors do not sway the test. With `cluster` it takes Hotelling's form, and is `NA` where the
#' clusters are too few. Fits of several oracles that differ in `bias`,
#' `slope`, `robust` or `noise`, and kernel fits, are compared by their likelihood
#' ratio instead. For `robust`, that p-value is only a rough guide. A fit whose `learner` is a
#' function or a parsnip model has no count of parameters, and cannot be tested.
#'
#' @param object,... Fits to the same labels, by the same function.
#' @return A table of class `anova`.
#' @examples
#' fit <- robust_lm(quality ~ alcohol + poly(sulphates, 2) + pH, data = redwine)
#' anova(fit)
#' anova(update(fit, . ~ alcohol), fit)
#' @export
anova.labelwise_fit <- function(object, ...) {
  object <- current_fit(object)
  if (...length() == 0L) {
    return(term_tests(object))
  }
  fits <- list(object, ...)
  labels <- function(fit) list(class(fit), fit$labels[c("row", "label")], fit$weights)
  for (fit in fits[-1L]) {
    if (!inherits(fit, "labelwise_fit") || !identical(labels(fit), labels(object))) {
      stop_arg("...", "must be fits to the same labels as `object`, by the same function.")
    }
  }
  fits <- lapply(fits, current_fit, "...")
  if (anyNA(unlist(lapply(fits, `[[`, "n_parameters")))) {
    stop_arg(
      "object", "and `...` include a fit by your own `learner`, whose parameters cannot be %s",
      "counted for a test. Compare the fits' errors on new data instead."
    )
  }
  kinds <- lapply(fits, function(fit) {
    c(fit$spec[c("bias", "slope", "robust")], fit$scale$transform, colnames(fit$noise_coefficients))
  })
  by_wald <- inherits(object, "labelwise_linear") && length(unique(kinds)) == 1L
  calls <- vapply(fits, function(fit) deparse1(if (by_wald) formula(fit) else fit$call), "")
  anova_table(
    if (by_wald) nested_tests(fits) else ratio_tests(fits),
    if (by_wald) "Wald tests" else "Likelihood-ratio tests",
    paste0("Model ", seq_along(fits), ": ", strtrim(calls, 150L), collapse = "\n")
  )
}

anova_table <- function(table, title, note) {
  structure(table, heading = c(paste0(title, "\n"), note), class = c("anova", "data.frame"))
}

# The values `contrasts %*% coefficients`, made independent and of variance one.
# Each is freed of those after it, so that its square tests it given those before.
standard_effects <- function(fit, contrasts) {
  if (is.null(fit$vcov_root)) stop_arg("object", "cannot be tested. %s", no_interval_note(fit))
  reversed <- contrasts[rev(seq_len(nrow(contrasts))), , drop = FALSE]
  root <- triangular_factor(t(reversed %*% fit$vcov_root))
  if (nrow(root) == 0L || any(diag(root) == 0)) {
    return(rep(NA_real_, nrow(root)))
  }
  rev(backsolve(root, linear_values(reversed, fit$coefficients), transpose = TRUE))
}

# A covariance from few clusters is itself noisy in every direction, so the test then takes
# Hotelling's form, given the `later` effects. More effects than its degrees of freedom have no
# test.
f_test <- function(effects, fit, later = numeric()) {
  df <- length(effects)
  f <- if (df > 0L) mean(effects^2) else NA
  left <- test_df(fit)
  if (!is.null(fit$clusters)) {
    whole <- left
    left <- positive_or(whole - df - length(later) + 1, NA)
    f <- f * left / (whole + sum(later^2))
  }
  c(Df = df, F = f, `Pr(>F)` = pf(f, df, left, lower.tail = FALSE))
}

term_tests <- function(fit) {
  if (!inherits(fit, "labelwise_linear")) {
    stop_arg("object", "is a kernel fit or a learner's, with no terms to test; compare two fits.")
  }
  kept <- !is.na(fit$coefficients)
  term <- names(kept)
  if (!is.null(fit$terms) && is.null(fit$blueprint$rotation)) {
    term <- c("(Intercept)", attr(fit$terms, "term.labels"))[fit$blueprint$assign + 1L]
  }
  effects <- standard_effects(fit, diag(length(kept))[kept, , drop = FALSE])
  by_term <- split(seq_along(effects), factor(term[kept], setdiff(term[kept], "(Intercept)")))
  tests <- t(vapply(by_term, function(at) {
    f_test(effects[at], fit, effects[-seq_len(max(at))])
  }, c(Df = 0, `F value` = 0, `Pr(>F)` = 0)))
  table <- as.data.frame(rbind(tests, Residuals = c(round(fit$df.residual), NA, NA)))
  note <- paste("Response:", listing(colnames(fit$y)))
  if (!is.null(fit$clusters) && anyNA(tests)) {
    note <- c(note, "A test is left blank where the clusters are too few for its coefficients.")
  }
  anova_table(table, "Sequential Wald tests", note)
}

# The directions of the larger fit's columns that the smaller one lacks.
added_directions <- function(small, large) {
  q <- large$x %*% column_basis(large$x)$map
  inside <- small$x %*% column_basis(small$x)$map
  overlap <- crossprod(q, inside)
  if (ncol(inside) - sum(overlap^2) > 1e-8 || !identical(small$offset, large$offset)) {
    stop_arg("...", "must be nested fits, from the smallest to the largest; or use AIC().")
  }
  lacking <- qr.Q(qr(overlap), complete = TRUE)[, seq_len(ncol(q)) > ncol(inside), drop = FALSE]
  crossprod(q %*% lacking, large$x)
}

nested_tests <- function(fits) {
  tests <- Map(function(small, large) {
    f_test(standard_effects(large, added_directions(small, large)), large)
  }, fits[-length(fits)], fits[-1L])
  data.frame(
    Res.Df = round(vapply(fits, df.residual, 0)), rbind(NA, do.call(rbind, tests)),
    check.names = FALSE, row.names = NULL
  )
}

ratio_tests <- function(fits) {
  table <- data.frame(
    npar = vapply(fits, `[[`, 0, "n_parameters"), AIC = vapply(fits, AIC, 0),
    logLik = vapply(fits, logLik, 0), row.names = NULL
  )
  table$Df <- c(NA, diff(table$npar))
  if (any(table$Df[-1L] < 0)) stop_arg("...", "must go from the smallest fit to the largest.")
  table$Chisq <- c(NA, 2 * diff(table$logLik))
  if (any(table$Chisq < -pmax(table$Df, 1) & table$Df > 0, na.rm = TRUE)) {
    warn("A larger fit has a lower likelihood, so the fits are not nested; compare them by AIC.")
  }
  df <- replace(table$Df, table$Df == 0, NA)
  table$`Pr(>Chisq)` <- pchisq(table$Chisq, df, lower.tail = FALSE)
  table
}
