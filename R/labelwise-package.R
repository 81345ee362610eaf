#' @details
#' Each row has a true value `t = f(x) + noise`. An *oracle* (a person, an
#' instrument, a model) reports a *label*: `t`, plus its bias and its own noise,
#' and now and then a *gross error*, far wider than that noise.
#'
#' `vignette("labelwise")` says which function does what.
#'
#' Large data use two threads, or as many as the option `labelwise.threads` says.
#' Results do not depend on that number.
#'
#' At the console, a call that takes over a few seconds shows its progress, and Ctrl-C stops it.
#' Set the option `labelwise.progress` to `FALSE` to hide that, or to `TRUE` to see it in scripts.
#'
#' Errors have class `labelwise_error` and warnings `labelwise_warning`. An
#' error's `arg` field names the argument at fault.
#' @keywords internal
#' @import stats
#' @useDynLib labelwise, .registration = TRUE, .fixes = "C_"
"_PACKAGE"
