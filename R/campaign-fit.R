#' Fit the labels of a campaign
#'
#' An [oracle_lm()] fit to the campaign's current labels. Its items are named by
#' the campaign's `id`, and a `row` is a position in the pool. `oracle_fit(campaign)`
#' gives the same with the options chosen for you.
#'
#' @inheritParams request_labels
#' @inheritParams oracle_lm
#' @return A fit of class `oracle_lm`. To fit another formula, join
#'   `as.data.frame(campaign)` to the pool and call [oracle_fit()].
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
  local_progress("Fitting")
  options <- oracle_options(
    bias = bias, slope = slope, robust = robust, reference = reference, shrink = shrink, tol = tol,
    max_iter = max_iter
  )
  design <- campaign_fit_design(check_campaign(campaign), parent.frame())
  fit_linear_oracles(design, options, match.call(), c("oracle_lm", "oracle_fit"))
}

# The design of a fit that the user keeps, whose formula lives in `env`. The terms of `noise` and
# `bias` are columns of the log or of the pool.
campaign_fit_design <- function(campaign, env, truth = FALSE, noise = NULL, bias = NULL) {
  design <- campaign_design(campaign, truth)
  if (all(is.na(design$y))) stop_arg("campaign", "has no labels yet; see record_labels().")
  if (!is.null(design$blueprint$terms)) {
    environment(design$blueprint$terms) <- env
    data <- campaign$pool[design$rows, design$blueprint$variables, drop = FALSE]
    design$source <- list(data = as.data.frame(data), rows = seq_along(design$rows))
  }
  if (!is.null(noise) || inherits(bias, "formula")) {
    inputs <- list(data = label_columns_of(campaign, design$rows))
    design$z <- term_matrix(noise, inputs, "noise")
    design$w <- if (inherits(bias, "formula")) term_matrix(bias, inputs, "bias")
    labelled <- !is.na(design$y)
    if (anyNA(design$z[labelled, ]) || anyNA(design$w[labelled, ])) {
      stop_arg(if (anyNA(design$z[labelled, ])) "noise" else "bias", "is missing for some labels.")
    }
  }
  design
}

# For each of the design's `rows`: the columns of its label's line in the log, then the pool's.
label_columns_of <- function(campaign, rows) {
  log <- as.data.frame(campaign)[campaign$log$current, ]
  log <- log[order(campaign$log$request[campaign$log$current])[seq_along(rows)], ]
  pool <- as.data.frame(campaign$pool)[rows, , drop = FALSE]
  cbind(log, pool[!names(pool) %in% names(log)])
}

campaign_range <- function(campaign) if (any(is.finite(campaign$range))) campaign$range

# With `truth`, the known items that have no label follow the labels.
campaign_design <- function(campaign, truth = FALSE) {
  labels <- current_labels(campaign)
  unseen <- if (truth) setdiff(known_rows(campaign), labels$row)
  labels <- labels[seq_len(nrow(labels) + length(unseen)), ]
  labels$row[is.na(labels$row)] <- as.integer(unseen)
  design <- labelled_design(campaign, labels)
  ids <- row_columns(campaign, labels$row)
  design$keys <- list(item = ids[[length(ids)]], oracle = labels$oracle)
  design$oracles <- campaign$oracles$oracle
  design$arg <- "campaign"
  design$known <- if (truth && !is.null(campaign$truth)) list(truth = campaign$truth[labels$row])
  design
}

# The fit behind a campaign's choices and summaries, which speak in the labels' own units.
# NULL while the labels are too few.
working_fit <- function(campaign, slope = NULL) {
  local_progress("Fitting")
  design <- campaign_design(campaign)
  design$known <- if (!is.null(campaign$truth)) list(truth = campaign$truth[design$rows])
  rank <- orthogonal_basis(triangular_factor(design$x), 1)$rank
  if (rank == 0L || length(unique(design$rows)) < rank + 2L) {
    return(NULL)
  }
  options <- oracle_options(
    slope = slope, tol = 0.05, max_iter = 200L, range = campaign_range(campaign), general = TRUE
  )
  curved <- !is_linear(campaign$learner) && rank > 1L && length(unique(design$rows)) >= 10L
  panel_fit(quietly(fit_with_learner(design, options, NULL, if (curved) "gp")))
}
