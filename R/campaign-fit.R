#' Fit the labels of a campaign
#'
#' An [oracle_lm()] fit to the campaign's current labels. Its items are named by
#' the campaign's `id`, and a `row` is a position in the pool. `oracle_fit(campaign)`
#' gives the same with the options chosen for you.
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
  design <- campaign_fit_design(check_campaign(campaign), parent.frame())
  fit_linear_oracles(design, options, match.call(), c("oracle_lm", "oracle_fit"))
}

# The design of a fit that the user keeps, whose formula lives in `env`.
campaign_fit_design <- function(campaign, env) {
  design <- campaign_design(campaign)
  if (nrow(design$x) == 0L) stop_arg("campaign", "has no labels yet; see record_labels().")
  if (!is.null(design$blueprint$terms)) {
    environment(design$blueprint$terms) <- env
    data <- campaign$pool[design$rows, design$blueprint$variables, drop = FALSE]
    design$source <- list(data = as.data.frame(data), rows = seq_along(design$rows))
  }
  design
}

campaign_range <- function(campaign) if (any(is.finite(campaign$range))) campaign$range

campaign_design <- function(campaign) {
  labels <- current_labels(campaign)
  design <- labelled_design(campaign, labels)
  ids <- row_columns(campaign, labels$row)
  design$keys <- list(item = ids[[length(ids)]], oracle = labels$oracle)
  design$oracles <- campaign$oracles$oracle
  design$arg <- "campaign"
  design
}

# The fit behind a campaign's choices and summaries, which speak in the labels' own units.
# NULL while the labels are too few.
working_fit <- function(campaign) {
  design <- campaign_design(campaign)
  rank <- orthogonal_basis(triangular_factor(design$x), 1)$rank
  if (rank == 0L || length(unique(design$rows)) < rank + 2L) {
    return(NULL)
  }
  options <- oracle_options(
    NULL, NULL, NULL, NULL, TRUE, 0.05, 200L, "none", campaign_range(campaign), choosing = TRUE
  )
  quietly(fit_linear_oracles(design, options, NULL, "oracle_fit"))
}
