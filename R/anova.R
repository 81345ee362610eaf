#' Test terms, or compare nested fits
#'
#' Tests whether terms of the regression are zero. It needs only the fits.
#'
#' With one linear fit,
#' `anova()` tests its terms in order, as for [lm()]. With several, from the smallest to the
#' largest, it tests each against the one before.
#'
#' Terms are tested by Wald's F. The design gives each term's contrasts, and [vcov()] their
#' covariance, so gross errors do not sway the test. With a sandwich covariance the test takes
#' Hotelling's form, with its own degrees of freedom (Tipton and Pustejovsky), and is `NA` where the
#' rows or clusters are too few. Fits of several oracles that differ in `bias`,
#' `slope`, `robust` or `noise`, and kernel fits, are compared by their likelihood
#' ratio instead. For `robust`, that p-value is only a rough guide, since a rate of zero lies on the
#' boundary. A fit whose `learner` is a function or a parsnip model has no count of parameters, and
#' cannot be tested.
#'
#' `drop1()` and `step()` compare the likelihoods of refits. A fit with `cluster` or `truth`, or
#' from a loop, has no such refits, so `drop1()` gives Wald tests and `step()` refuses it.
#'
#' @references Tipton and Pustejovsky (2015). Small-sample adjustments for tests of moderators and
#'   model fit using robust variance estimation in meta-regression.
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

# Wald's test that `contrasts %*% coefficients` are zero. A sandwich is itself noisy in every
# direction, so the test then takes Hotelling's form. Too many contrasts for its degrees of freedom
# have no test.
f_test <- function(fit, contrasts, units = sandwich_units(fit)) {
  if (is.null(fit$vcov_root)) stop_arg("object", "cannot be tested. %s", no_interval_note(fit))
  q <- nrow(contrasts)
  root <- if (q > 0L) triangular_factor(t(contrasts %*% fit$vcov_root))
  if (q == 0L || any(diag(root) == 0)) {
    return(c(Df = q, F = NA, `Pr(>F)` = NA))
  }
  f <- mean(backsolve(root, linear_values(contrasts, fit$coefficients), transpose = TRUE)^2)
  df <- joint_df(fit, contrasts, units) + 0 * test_df(fit)
  if (!is.null(units) || !is.null(fit$clusters)) {
    left <- positive_or(df - q + 1, NA)
    f <- f * left / df
    df <- left
  }
  c(Df = q, F = f, `Pr(>F)` = pf(f, q, df, lower.tail = FALSE))
}

# The term of each coefficient.
coefficient_terms <- function(fit) {
  if (is.null(fit$terms) || !is.null(fit$blueprint$rotation)) {
    return(names(fit$coefficients))
  }
  c("(Intercept)", attr(fit$terms, "term.labels"))[fit$blueprint$assign + 1L]
}

# A row for each of the `tested` terms, from the `contrasts` that go with the coefficients.
test_terms <- function(fit, contrasts, tested) {
  term <- replace(coefficient_terms(fit), is.na(fit$coefficients), "")
  units <- sandwich_units(fit)
  t(vapply(tested, function(name) {
    f_test(fit, contrasts[term == name, , drop = FALSE], units)
  }, c(Df = 0, `F value` = 0, `Pr(>F)` = 0)))
}

# As for lm(), a term's contrasts are its part of the design that the earlier terms leave.
term_tests <- function(fit) {
  if (!inherits(fit, "labelwise_linear")) {
    stop_arg("object", "is a kernel fit or a learner's, with no terms to test; compare two fits.")
  }
  kept <- !is.na(fit$coefficients)
  contrasts <- diag(length(kept))
  x <- fit$x[, kept, drop = FALSE] * sqrt(design_weights(fit))
  contrasts[kept, kept] <- triangular_factor(x)
  tests <- test_terms(fit, contrasts, setdiff(coefficient_terms(fit)[kept], "(Intercept)"))
  table <- as.data.frame(rbind(tests, Residuals = c(round(fit$df.residual), NA, NA)))
  note <- paste("Response:", listing(colnames(fit$y)))
  if (anyNA(tests) && !is.na(test_df(fit))) {
    note <- c(note, "A test is left blank where the data are too few for its coefficients.")
  }
  anova_table(table, "Sequential Wald tests", note)
}

# Why a fit's terms cannot be assessed by the likelihoods of refits; NULL if they can.
why_not_refit <- function(fit) {
  if (inherits(fit, c("active_lm", "active_fit"))) {
    "comes from a loop, which would ask for its labels again"
  } else if (!is.null(fit$clusters) || !is.null(fit$known)) {
    arg <- if (is.null(fit$known)) "cluster" else "truth"
    sprintf("has `%s`, which its likelihood leaves out", arg)
  }
}

#' @rdname anova.labelwise_fit
#' @param scope,test As for [drop1()]. `test = "F"` gives Wald tests.
#' @export
drop1.labelwise_linear <- function(object, scope, test = "none", ...) {
  object <- current_fit(object)
  if (is.null(why_not_refit(object)) && !identical(test, "F")) {
    return(NextMethod())
  }
  terms <- setdiff(coefficient_terms(object), "(Intercept)")
  if (missing(scope)) {
    scope <- if (identical(terms, attr(object$terms, "term.labels"))) drop.scope(object) else terms
  } else if (!is.character(scope)) {
    scope <- attr(terms(update.formula(object, scope)), "term.labels")
  }
  refuse_any(setdiff(scope, terms), "scope", "has %s, which the fit has not.", quote = "`")
  tests <- test_terms(object, diag(length(object$coefficients)), scope)
  anova_table(as.data.frame(tests), "Wald tests of single terms", NULL)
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
    f_test(large, added_directions(small, large))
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
  # An option that its prior has shrunk away may add no parameter, or even spare one.
  options <- vapply(fits, function(fit) sum(unlist(fit$spec[c("bias", "slope", "robust")])), 0)
  if (any(table$Df[-1L] < 0 & diff(options) <= 0)) {
    stop_arg("...", "must go from the smallest fit to the largest.")
  }
  table$Chisq <- c(NA, 2 * diff(table$logLik))
  if (any(table$Chisq < -qchisq(0.95, pmax(table$Df, 1)) & table$Df > 0, na.rm = TRUE)) {
    warn("A larger fit has a lower likelihood, so the fits are not nested; compare them by AIC.")
  }
  df <- replace(table$Df, table$Df <= 0, NA)
  table$`Pr(>Chisq)` <- pchisq(table$Chisq, df, lower.tail = FALSE)
  table
}
