# Printing and summaries. Each class describes itself through fit_notes().

fit_notes <- function(fit, digits) {
  c(
    if (inherits(fit, "robust_lm")) robust_notes(fit, digits),
    if (inherits(fit, c("active_lm", "active_fit"))) active_notes(fit),
    if (inherits(fit, "oracle_fit")) oracle_notes(fit, digits),
    if (anyNA(fit$coefficients)) {
      aliased <- names(which(is.na(fit$coefficients)))
      sprintf("Not estimable (aliased): %s.", listing(aliased))
    },
    cluster_note(fit),
    if (!is.null(fit$blueprint$rotation) && inherits(fit, "labelwise_linear")) {
      "`coef(fit, original = TRUE)` gives the coefficients of the original columns."
    },
    if (!is.null(fit$na.action)) sprintf("(%s)", naprint(fit$na.action)),
    if (!is.null(fit$alternative)) "A quite different fit is also plausible: see `alternative`.",
    if (!fit$converged) "The fit did not converge."
  )
}

flagged_note <- function(labels) {
  rows <- sort(unique(labels$row[which(labels$flagged)]))
  sprintf(
    "Flagged as gross errors: %s of %s%s.",
    format(sum(labels$flagged, na.rm = TRUE), big.mark = ","), counted(nrow(labels), "label"),
    if (length(rows) > 0L) sprintf(", in rows %s", listing(rows, most = 8L)) else ""
  )
}

# What the flagged labels would do to the mean.
flagged_effect <- function(labels) {
  exact <- is.numeric(labels$label) && is.null(labels[["censored"]])
  if (exact && any(labels$flagged, na.rm = TRUE) && !all(labels$flagged)) {
    means <- c(mean(labels$label[which(!labels$flagged)]), mean(labels$label))
    digits <- clamp(2 + ceiling(log10(max(abs(means)) / abs(diff(means)))), c(3, 7))
    means <- vapply(means, format, "", digits = if (is.na(digits)) 3L else digits)
    sprintf(
      "The mean label is %s without them, and %s with them. Name any that are right as `verified`.",
      means[1L], means[2L]
    )
  }
}

robust_notes <- function(fit, digits) {
  c(
    sprintf(
      "Method \"%s\"; noise sd %s.", fit$method, format(fit$sigma, digits = digits)
    ),
    flagged_note(fit$labels),
    if (!is.null(fit[["with_flagged"]]) && !inherits(fit, "active_lm")) flagged_effect(fit$labels),
    censored_note(nzchar(fit$labels[["censored"]])), misfit_note(fit),
    if (isTRUE(fit$fragile)) "The fit may have failed: it keeps few labels for its coefficients.",
    if (!is.null(fit$link)) "The coefficients describe the unclipped value behind the labels."
  )
}

print_call <- function(call) {
  if (is.function(call[[1L]])) call[[1L]] <- quote(FUN)
  lines <- deparse(call, nlines = 7L)
  if (length(lines) > 6L) lines[7L] <- "    ..."
  cat("\nCall:", lines, "", sep = "\n")
}

print_notes <- function(notes) writeLines(strwrap(notes, exdent = 2L))

# Prints the first rows under a title, and nothing for an empty table.
print_table <- function(title, table, digits, most = 10L) {
  if (NROW(table) > 0L) {
    cat(title, if (nrow(table) > most) sprintf(" (the first %d)", most), ":\n", sep = "")
    print(utils::head(table, most), digits = digits, row.names = FALSE)
    cat("\n")
  }
}

#' @rdname labelwise_fit
#' @export
print.labelwise_fit <- function(x, digits = max(3L, getOption("digits") - 3L),
                                ...) {
  x <- current_fit(x)
  print_call(x$call)
  oracles <- if (inherits(x, "oracle_fit")) oracle_quality(x)
  if (!is.null(oracles)) print_notes(c(findings(x, oracles), if (x$overlap) ""))
  board <- leaderboard(x)
  print_table("Items, best first", board, digits)
  if (length(x$coefficients) > !is.null(board)) {
    cat("Coefficients:\n")
    print(format(x$coefficients, digits = digits), print.gap = 2L, quote = FALSE)
    cat("\n")
  }
  print_best(x[["best"]], x[["goal"]], digits)
  if (!is.null(oracles)) print_oracles(oracles, digits, is_material(x))
  looped <- inherits(x, c("active_lm", "active_fit"))
  print_notes(c(fit_notes(x, digits), if (looped) error_note(x, held_out_error(x))))
  invisible(x)
}

# As in summary.lm(), but with the aliased rows.
coefficient_table <- function(fit) {
  se <- sqrt(diag(quietly(vcov(fit))))
  t <- fit$coefficients / se
  cbind(
    Estimate = fit$coefficients, `Std. Error` = se, `t value` = t,
    `Pr(>|t|)` = 2 * pt(-abs(t), coefficient_df(fit) + 0 * test_df(fit))
  )
}

#' @rdname labelwise_fit
#' @export
summary.labelwise_fit <- function(object, ...) {
  check_dots(...)
  object <- current_fit(object)
  linear <- inherits(object, "labelwise_linear")
  aliased <- is.na(object$coefficients)
  error <- held_out_error(object)
  oracles <- if (inherits(object, "oracle_fit")) oracle_quality(object)
  explained <- if (linear) r_squared(object)
  notes <- c(
    if (!is.null(oracles)) findings(object, oracles), fit_notes(object, 4L),
    r_squared_note(object, explained), error_note(object, error),
    if (isTRUE(object$overlap) && is.null(object$known) && is.null(object$options$reference)) {
      "An error that all the oracles share cannot be seen without known true values."
    },
    if (inherits(object, "robust_lm")) {
      if (is.null(object$vcov_root)) {
        no_interval_note(object)
      } else if (!isFALSE(object[["sandwich"]])) {
        "Standard errors are from a sandwich covariance."
      }
    }
  )
  board <- leaderboard(object)
  structure(list(
    board = board, call = object$call, aliased = aliased, sigma = sigma(object), error = error,
    coefficients = if (linear) coefficient_table(object)[!aliased, , drop = FALSE],
    df = c(object$rank, object$df.residual, length(aliased)),
    residuals = object$residuals, notes = notes, with_flagged = object[["with_flagged"]],
    n_flagged = sum(object$labels$flagged, na.rm = TRUE),
    oracles = oracles, importance = if (!is.null(object$learner)) column_importance(object),
    noise_coefficients = object$noise_coefficients, bias_effects = object$bias_effects,
    r.squared = explained[1L], adj.r.squared = explained[2L],
    precision = precision_table(object), material = is_material(object)
  ), class = "summary.labelwise_fit")
}

#' @export
print.summary.labelwise_fit <- function(x, digits = max(3L, getOption("digits") - 3L),
                                        ...) {
  print_call(x$call)
  table <- x$coefficients
  print_table("Items, best first", x[["board"]], digits, 30L)
  if (NROW(table) > !is.null(x[["board"]])) {
    cat("Coefficients:\n")
    if (all(is.na(table[, 2L]))) {
      print(table[, 1L, drop = FALSE], digits = digits)
    } else {
      printCoefmat(table, digits = digits, ...)
    }
    if (!is.null(x$with_flagged) && x$n_flagged > 0L) {
      cat("\nIf every label were sound:\n")
      print(format(x$with_flagged[rownames(table)], digits = digits), print.gap = 2L, quote = FALSE)
    }
    cat("\n")
  }
  print_table("Columns, by the sd of their effect", x$importance, digits, 15L)
  if (!is.null(x$oracles)) print_oracles(x$oracles, digits, isTRUE(x[["material"]]))
  print_precision(x[["precision"]], digits)
  effects <- x$bias_effects
  clearest <- sort(utils::head(order(-abs(effects$estimate / effects$se)), 15L))
  print_table("Effects on each oracle's bias, with 95% intervals", effects[clearest, ], digits, 15L)
  print_table("Log variance of the noise", x$noise_coefficients, digits, 15L)
  print_notes(x$notes)
  invisible(x)
}
