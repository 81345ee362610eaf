#' Each item's consensus label
#'
#' @inheritParams oracle_quality
#' @return A data frame with one row per item:
#'   * `item`: its id as given, or else its position in your data.
#'   * `estimate`, `se`: the weighted mean of its own labels, corrected for bias
#'     and gross errors (Ristovski et al., *Regression Learning with Multiple Noisy Oracles*,
#'     eq. 16). It is fair as a final mark.
#'   * `n`: how many labels it has.
#'   * `posterior`, `posterior_se`: the best guess at its true value, which also
#'     draws on the regression.
#'   * `low`, `high`: the interval about `estimate`.
#'
#'   When no item has two labels, only `estimate` can be known. Without `truth`, the intervals
#'   leave out any error that all the oracles share. With it, `estimate` and `posterior` are both
#'   the known or the calibrated value; see [oracle_fit()].
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' head(consensus_labels(oracle_fit(labels ~ 1)))
#' @export
consensus_labels <- function(fit, level = 0.95) {
  fit <- check_oracle_fit(fit)
  limits <- consensus_limits(fit, check_level(level))
  cbind(fit$consensus, low = limits[, 1L], high = limits[, 2L])
}

consensus_limits <- function(fit, level) {
  if (is.null(fit$known)) {
    reach <- qt((1 + level) / 2, fit$latent$df) * fit$latent$se
    return(in_user_units(fit$latent$estimate + outer(reach, c(-1, 1)), fit)$value)
  }
  truth <- fit$table$known$truth
  limits <- conformal_limits(fit$known$interval, level)
  if (is.null(limits) && anyNA(truth)) {
    warn(
      "%s too few for %g%% intervals, which need %d; `low` and `high` are NA.",
      paste(counted(nrow(fit$known$items), "known value"), "with labels are"), 100 * level,
      as.integer(ceiling(level / (1 - level) - 1e-9))
    )
  }
  limits <- limits %||% matrix(NA_real_, length(truth), 2L)
  limits[!is.na(truth), ] <- truth[!is.na(truth)]
  limits
}
