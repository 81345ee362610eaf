# From a campaign's labels to a fit.

# The design of a fit that the user keeps, whose formula lives in `env`. The terms of `noise` and
# `bias` are columns of the log or of the pool.
campaign_fit_design <- function(campaign, env, noise = NULL, bias = NULL) {
  design <- campaign_design(campaign, TRUE)
  if (all(is.na(design$y))) stop_arg("campaign", "has no labels yet; see record_labels().")
  design$chosen <- rows_were_chosen(campaign)
  if (is.data.frame(campaign$pool)) design$data <- Filter(is_one_column, campaign$pool)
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

campaign_range <- function(campaign) {
  if (any(is.finite(campaign$range))) {
    campaign$range
  } else if (!is.null(campaign[["goal"]]) && is.null(campaign[["grades"]])) {
    labels <- current_labels(campaign)
    range_without_codes(labels$label, labels$row)
  }
}

# With `unseen`, the known items that have no label follow the labels. A marking job has all its
# items `listed`, for consensus_labels().
campaign_design <- function(campaign, unseen = FALSE) {
  labels <- current_labels(campaign)
  unseen <- if (unseen) setdiff(which(!is.na(campaign$truth)), labels$row)
  unseen <- unseen[complete.cases(campaign$design$x[unseen, , drop = FALSE])]
  labels <- labels[seq_len(nrow(labels) + length(unseen)), ]
  labels$row[is.na(labels$row)] <- as.integer(unseen)
  design <- labelled_design(campaign, labels)
  ids <- if (is.null(campaign$id)) seq_len(nrow(campaign$pool)) else campaign$pool[[campaign$id]]
  design$keys <- list(item = ids[labels$row], oracle = labels$oracle)
  design$oracles <- campaign$oracles$oracle
  design$arg <- "campaign"
  log <- campaign$log[campaign$log$current, ]
  side <- line_sides(log)[match(labels$request, log$request)]
  design$side <- if (any(side != 0, na.rm = TRUE)) cbind(side)
  design$known <- if (!is.null(campaign$truth)) list(truth = campaign$truth[labels$row, 1L])
  # Where the campaign chooses whom to ask, an oracle's cost says how far the user trusts it.
  if (is.null(campaign$labels_per_item)) {
    design$trust <- oracle_costs(campaign) + 1e-9 * positive_or(max(oracle_costs(campaign)), 1)
  } else {
    design$listed <- list(item = ids, withdrawn = campaign$withdrawn)
  }
  if (all(is.na(design$y))) {
    return(design)
  }
  # Without `grades`, labels of 0 and 1 are fails and passes, as in oracle_fit().
  if (!is.null(campaign$grades)) design$grades <- ordered(campaign$grades, campaign$grades)
  with_grades(design, campaign_range(campaign), NULL)
}

can_fit <- function(campaign) {
  labels <- current_labels(campaign)
  rank <- column_basis(campaign$design$x[labels$row, , drop = FALSE])$rank
  rank > 0L && length(unique(labels$row)) >= rank + 2L || can_curve(campaign)
}

# A curve takes any number of columns, but needs a few rows.
can_curve <- function(campaign) {
  x <- campaign$design$x[unique(current_labels(campaign)$row), , drop = FALSE]
  !is_linear(campaign$learner) && nrow(x) >= 10L && column_basis(x)$rank > 1L
}

# The fit that gives a job's marks. NULL while the labels are too few.
marks_fit <- function(campaign, criterion = main_criterion(campaign)) {
  if (can_fit(for_criterion(campaign, criterion))) {
    quietly(oracle_fit(campaign, criterion = criterion))
  }
}

# A quick fit in the labels' own units, which chooses rows and forecasts the regression's error.
working_fit <- function(campaign) {
  if (!can_fit(campaign)) {
    return(NULL)
  }
  local_progress("Fitting")
  design <- campaign_design(campaign)
  options <- oracle_options(
    tol = 0.05, max_iter = 200L, range = campaign_range(campaign), extended = TRUE
  )
  quietly(fit_with_learner(design, options, NULL, if (can_curve(campaign)) "gp"))
}
