#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' Fits as tidy tables
#'
#' `tidy()` gives a fit's coefficients, `glance()` its summary in one row, and `augment()` its data
#' with fitted values, as in the broom package. Most calls need only the fit.
#'
#' The oracles' own table is [oracle_quality()]. The modelsummary package reads fits through these
#' tables. For the marginaleffects package, set
#' `options(marginaleffects_model_classes = "labelwise_linear")`.
#'
#' @param x A fit.
#' @param conf.int,conf.level Whether to add confidence limits, and the coverage
#'   of these or of `interval`.
#' @param exponentiate Whether to exponentiate the estimates and their limits, as suits a fit on
#'   the log scale. As in broom, the standard errors stay on the scale of the fit.
#' @param vcov Another covariance of the coefficients: a matrix, or a function of the fit.
#' @param original For a fit with `components`, whether to list the original columns.
#' @param data The data that the fit was given, or its pool. Rows that it did not
#'   use get `NA`. By default, the rows or items that it used.
#' @param newdata New rows to predict, instead.
#' @param se_fit,interval As `se.fit` and `interval` of
#'   [`predict()`][predict.labelwise_fit].
#' @param ... For `augment()`, must be empty. `tidy()` and `glance()` ignore it with a warning,
#'   because packages such as modelsummary pass arguments of their own.
#' @return A data frame.
#'   * `tidy()`: a row per coefficient, with `term`, `estimate`, `std.error`,
#'     `statistic` and `p.value`. For [oracle_gp()], the rows are `bandwidth` and
#'     `lambda`, which have only an `estimate`; with a `learner`, the sd of each column's effect.
#'   * `glance()`: one row, with `sigma`, `logLik`, `AIC`, `BIC`, `df.residual`,
#'     `nobs`, `n_labels`, `n_oracles`, `n_flagged` and `converged`; and the held-out
#'     `rmse` on new rows, from `rmse_low` to `rmse_high`. With `truth`, it rests on the known
#'     items. It is `NA` for comparisons. `transform` is `"log"` if the coefficients and sds are
#'     on logs. `r.squared` and `adj.r.squared` are those of [`summary()`][labelwise_fit].
#'   * `augment()`: the data with `.fitted` and `.resid`. A robust fit of one
#'     oracle adds the `.probability` and `.flagged` of [label_errors()], and a fit
#'     of several the `.item`, `.estimate` and `.posterior` of
#'     [consensus_labels()]. New rows get only `.fitted`, and `.resid` if they hold
#'     the one column of labels.
#' @examples
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = redwine)
#' tidy(fit, conf.int = TRUE)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.labelwise_fit <- function(x, conf.int = FALSE, conf.level = 0.95, ...,
                               exponentiate = FALSE, original = FALSE, vcov = NULL) {
  warn_unused(...)
  x <- current_fit(x)
  if (!is.null(vcov)) x <- with_covariance(x, vcov)
  if (check_flag(original) && inherits(x, "labelwise_linear")) x <- in_original_columns(x)
  table <- if (inherits(x, "labelwise_linear")) {
    coefficient_table(x)
  } else {
    columns <- if (!is.null(x$learner)) column_importance(x)
    estimate <- c(bandwidth = x$bandwidth, lambda = x$lambda) %||%
      setNames(columns$effect, columns$column)
    cbind(estimate, NA, NA, NA)
  }
  colnames(table) <- c("estimate", "std.error", "statistic", "p.value")
  tidied <- data.frame(term = as.character(rownames(table)), table, row.names = NULL)
  if (check_flag(conf.int)) {
    reach <- t_quantile(coefficient_df(x), check_level(conf.level)) * tidied$std.error
    tidied[c("conf.low", "conf.high")] <- list(tidied$estimate - reach, tidied$estimate + reach)
  }
  if (check_flag(exponentiate)) {
    if (!inherits(x, "labelwise_linear")) stop_arg("exponentiate", "applies only to linear fits.")
    scaled <- intersect(c("estimate", "conf.low", "conf.high"), names(tidied))
    tidied[scaled] <- exp(tidied[scaled])
  }
  tidied
}

#' @rdname tidy.labelwise_fit
#' @export
glance.labelwise_fit <- function(x, ...) {
  warn_unused(...)
  x <- current_fit(x)
  by_likelihood <- function(measure) if (is.null(x$loglik)) NA_real_ else as.double(measure(x))
  error <- held_out_error(x)
  explained <- if (inherits(x, "labelwise_linear")) r_squared(x) else c(NA_real_, NA_real_)
  data.frame(
    sigma = sigma(x), logLik = by_likelihood(logLik), AIC = by_likelihood(AIC),
    BIC = by_likelihood(BIC), df.residual = x$df.residual, nobs = x$nobs,
    n_labels = nrow(x$labels), n_oracles = length(unique(x$labels$oracle)),
    n_flagged = sum(x$labels$flagged), converged = x$converged, rmse = error[[1L]],
    rmse_low = error[[2L]], rmse_high = error[[3L]], transform = x$scale$transform %||% "none",
    r.squared = explained[1L], adj.r.squared = explained[2L]
  )
}

#' @rdname tidy.labelwise_fit
#' @export
augment.labelwise_fit <- function(x, data = NULL, newdata = NULL, se_fit = FALSE,
                                  interval = "none", conf.level = 0.95, ...) {
  check_dots(...)
  x <- current_fit(x)
  x$na.action <- NULL
  added <- predicted_columns(x, newdata, check_flag(se_fit), interval, check_level(conf.level))
  if (!is.null(newdata)) {
    added$.resid <- new_residuals(x, newdata, added$.fitted)
    return(append_columns(newdata, added, "newdata"))
  }
  added <- c(added, list(.resid = unname(x$residuals)), label_columns(x))
  if (is.null(data)) {
    frame <- model.frame(x)
    if (inherits(x, "oracle_fit")) frame <- frame[x$table$first, , drop = FALSE]
    return(append_columns(structure(frame, terms = NULL, na.action = NULL), added, "data"))
  }
  append_columns(data, lapply(added, `[`, fitted_positions(x, NROW(data))), "data")
}

with_covariance <- function(fit, given) {
  if (!inherits(fit, "labelwise_linear")) stop_arg("vcov", "applies only to linear fits.")
  kept <- !is.na(fit$coefficients)
  given <- given_covariance(fit, given)
  sds <- pmax(sqrt(diag(given)), 1e-150)
  fit$vcov_root <- matrix(0, length(kept), sum(kept))
  fit$vcov_root[kept, ] <- sds * matrix_power(given / tcrossprod(sds), 0.5)
  fit
}

warn_unused <- function(...) {
  tryCatch(check_dots(...), labelwise_error = function(e) warn("%s", conditionMessage(e)))
}

predicted_columns <- function(fit, newdata, se_fit, interval, level) {
  found <- predict(fit, newdata, se.fit = se_fit, interval = interval, level = level)
  values <- unname(as.matrix(if (se_fit) found$fit else found))
  c(
    list(.fitted = values[, 1L]),
    if (ncol(values) == 3L) list(.lower = values[, 2L], .upper = values[, 3L]),
    if (se_fit) list(.se.fit = unname(found$se.fit))
  )
}

new_residuals <- function(fit, newdata, fitted) {
  if (!identical(attr(fit$terms, "response"), 1L) || ncol(fit$y) > 1L) {
    return(NULL)
  }
  response <- fit$terms[[2L]]
  if (all(all.vars(response) %in% colnames(newdata))) {
    labels <- eval(response, as.data.frame(newdata), environment(fit$terms))
    if (is_named_label(labels) && !is.null(fit$scale$levels)) {
      labels <- grade_values(labels, fit$scale, "newdata")
    }
    check_labels(labels, "newdata", deparse1(response)) - fitted
  }
}

label_columns <- function(fit) {
  if (inherits(fit, "oracle_fit")) {
    columns <- fit$consensus[c("item", "estimate", "posterior")]
  } else {
    columns <- fit$labels[match(fit$rows, fit$labels$row), c("probability", "flagged")]
  }
  setNames(as.list(columns), paste0(".", names(columns)))
}

# For each row of the user's data, the place of its fitted value.
fitted_positions <- function(fit, n) {
  rows <- fit$table[["item_rows"]]
  if (!is.null(rows)) {
    if (n < max(rows) || n == length(fit$rows) && n > max(rows)) {
      stop_arg("data", "must be the `items` of a fit to comparisons.")
    }
    return(match(seq_len(n), rows))
  }
  if (n < max(fit$rows, 0L)) {
    stop_arg("data", "has %s, but the fit used row %d.", counted(n, "row"), max(fit$rows))
  }
  if (!inherits(fit, "oracle_fit")) {
    return(match(seq_len(n), fit$rows))
  }
  sources <- c(fit$table$source, fit$table$first)
  c(fit$table$item, seq_along(fit$table$first))[match(seq_len(n), fit$rows[sources])]
}

append_columns <- function(data, columns, arg) {
  # A tibble stays one; `[<-` means something else to a data.table.
  if (!inherits(data, "tbl_df")) data <- as.data.frame(data)
  if (nrow(data) != length(columns[[1L]])) stop_arg(arg, "must be a data frame or a matrix.")
  data[names(columns)] <- columns
  data
}
