#' Fit the labels of a campaign
#'
#' An [oracle_lm()] fit to the campaign's current labels. Its items are named by
#' the campaign's `id`, and a `row` is a position in the pool.
#'
#' @inheritParams request_labels
#' @inheritParams oracle_lm
#' @return A fit of class `oracle_lm`. To fit another formula, or a curve, join
#'   `as.data.frame(campaign)` to the pool and call [oracle_lm()] or
#'   [oracle_gp()].
#' @examples
#' set.seed(1)
#' campaign <- label_campaign(~ rm + lstat, housing, c("ann", "bob"))
#' campaign <- request_labels(campaign, n = 60)
#' batch <- open_requests(campaign)
#' batch$label <- simulate_oracle(housing$medv[batch$row], noise_sd = 2)
#' campaign_fit(record_labels(campaign, batch), robust = TRUE)
#' @export
campaign_fit <- function(campaign, ..., bias = FALSE, slope = FALSE, robust = FALSE,
                         reference = NULL, shrink = TRUE, tol = 1e-5, max_iter = 1000L) {
  check_dots(...)
  options <- oracle_options(bias, slope, robust, reference, shrink, tol, max_iter)
  design <- campaign_design(check_campaign(campaign))
  if (nrow(design$x) == 0L) stop_arg("campaign", "has no labels yet; see record_labels().")
  if (!is.null(design$blueprint$terms)) {
    environment(design$blueprint$terms) <- parent.frame()
    data <- campaign$pool[design$rows, design$blueprint$variables, drop = FALSE]
    design$source <- list(data = as.data.frame(data), rows = seq_along(design$rows))
  }
  fit_oracle_lm(design, options, match.call())
}

campaign_design <- function(campaign) {
  labels <- current_labels(campaign)
  design <- labelled_design(campaign, labels)
  ids <- row_columns(campaign, labels$row)
  design$keys <- list(item = ids[[length(ids)]], oracle = labels$oracle)
  design$oracles <- campaign$oracles$oracle
  design$arg <- "campaign"
  design
}

# The fit behind a campaign's choices and summaries: robust, and with biases or
# slopes if the labels plainly ask for them. NULL while the labels are too few.
working_fit <- function(campaign) {
  design <- campaign_design(campaign)
  rank <- orthogonal_basis(triangular_factor(design$x), 1)$rank
  if (rank == 0L || length(unique(design$rows)) < rank + 2L) {
    return(NULL)
  }
  asks <- character()
  fit <- function() {
    options <- oracle_options("bias" %in% asks, "slope" %in% asks, TRUE, NULL, TRUE, 1e-2, 200L)
    withCallingHandlers(fit_oracle_lm(design, options, NULL), labelwise_warning = function(w) {
      asks <<- c(asks, w$asks)
      invokeRestart("muffleWarning")
    })
  }
  first <- fit()
  if (length(asks) > 0L) fit() else first
}
