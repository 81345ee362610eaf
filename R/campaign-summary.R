#' Summarise a campaign's spending, oracles and error
#'
#' `print()` shows a campaign's spending, its oracles and its expected error.
#' `summary()` adds the doubtful labels and a forecast, and `plot()` draws the
#' held-out error against spending beside each oracle's value. All rest on [oracle_fit()].
#' A job's marks are those of `consensus_labels(oracle_fit(job))`; the rest is fitted without logs.
#'
#' The expected error is the root mean square, over the pool, of a fitted value's
#' standard error. It leaves out the model's own noise, which no label can
#' lower: once it is well below that noise, more labels will hardly improve
#' predictions. The forecast supposes that further spending goes to the active
#' oracle of the best value, on rows like those so far, until the pool runs out.
#'
#' @param object,x A campaign.
#' @param digits How many significant digits to print.
#' @param ... For `plot()`, graphical parameters for the curve. Otherwise unused.
#' @return `summary()` returns a list of:
#'   * `budget`, `spent`, and `reserved` for the open requests.
#'   * `oracles`: each one's `cost`, its `labels`, `open` requests and what was
#'     `spent` on it; its `sd` and `error_rate` as in [oracle_quality()]; and its
#'     `value`, the precision it adds per unit of cost, with the best at 1.
#'   * `doubtful`: the labels that are probably gross errors.
#'   * `marking`, for a marking job: the `marks`, one for each row of the pool, their usual `se`
#'     and `reliability`, and those `in_doubt`. For these, the decision `above` has over a tenth
#'     of a chance of being wrong or, without `cut` or `top`, the `se` is twice the usual.
#'     `misplaced` is the number expected on the wrong side.
#'   * `criteria`: the same for each further criterion that has a `cut`.
#'   * `left_open`: the open requests of oracles who have left. `withdrawn`: the rows withdrawn.
#'   * `expected_error`, and `sigma`, the model's noise.
#'   * `history` and `forecast`: the `expected_error` by the amount `spent`, and the held-out
#'     `error` over the pool, from `low` to `high`, as in [active_fit()].
#' @examples
#' set.seed(1)
#' campaign <- label_campaign(~ rm + lstat, housing, c(expert = 5, crowd = 1), budget = 400)
#' batch <- open_requests(campaign <- request_labels(campaign, n = 80))
#' batch$label <- rnorm(80, housing$medv[batch$row], c(expert = 1, crowd = 6)[batch$oracle])
#' campaign <- record_labels(campaign, batch)
#' summary(campaign)
#' plot(campaign)
#' @export
summary.label_campaign <- function(object, ...) {
  check_dots(...)
  object <- check_campaign(object, "object")
  made <- standing_requests(object, TRUE)
  roster <- object$oracles
  open <- made$status == "open"
  paid <- made$status %in% c("answered", "withdrawn")
  oracle <- factor(made$oracle, seq_len(nrow(roster)))
  total <- function(x) vapply(split(x, oracle), sum, 0, USE.NAMES = FALSE)
  summary <- list(
    name = object$name, rows = nrow(object$design$x), labels_per_item = object$labels_per_item,
    budget = object$budget, spent = sum(made$cost[paid]), reserved = sum(made$cost[open]),
    oracles = data.frame(
      roster[c("oracle", "active", "cost")],
      labels = total(made$status == "answered"), open = total(open),
      spent = total(made$cost * paid),
      sd = NA_real_, error_rate = NA_real_, value = NA_real_
    ),
    expected_error = NA_real_, sigma = NA_real_
  )
  open <- open_requests(object)
  summary$left_open <- open[!open$oracle %in% roster$oracle[roster$active], ]
  summary$withdrawn <- object$withdrawn
  fit <- if (!is.null(object$labels_per_item)) marks_fit(object)
  if (!is.null(fit)) {
    decisions <- job_decisions(object)
    summary$marking <- marking_summary(decisions[[1L]], object, fit)
    if (length(decisions) > 1L) summary$criteria <- lapply(decisions[-1L], marking_summary, object)
  }
  object <- for_criterion(object, main_criterion(object))
  # The oracles' table speaks in the labels' units, and a forecast needs a line or a process.
  if (is.null(fit) || identical(fit$scale$transform, "log") || !is_linear(object$learner)) {
    fit <- working_fit(object)
  }
  if (!is.null(fit)) summary <- add_fit_summary(summary, object, fit)
  structure(summary, class = "summary.label_campaign")
}

add_fit_summary <- function(summary, campaign, fit) {
  quality <- oracle_quality(fit)
  fit <- panel_fit(fit)
  if (!fit$options$slope) quality$bias <- quality$offset
  shown <- c(
    "sd", "error_rate", if (fit$options$bias || !is.null(fit$anchored)) "bias",
    if (fit$options$slope) "slope"
  )
  summary$oracles[shown] <- quality[shown]
  scatter <- oracle_scatter(fit)
  labels <- current_labels(campaign)
  labels$variance <- scatter[match(labels$oracle, campaign$oracles$oracle)]
  labels$probability <- fit$labels$probability
  value <- (1 - quality$error_rate) / campaign$oracles$cost / scatter
  best <- max(value, 0, na.rm = TRUE)
  summary$oracles$value <- if (best > 0) value / best else value
  doubtful <- which(labels$probability > 0.5)
  summary$doubtful <- list2DF(c(
    list(request = request_ids(campaign, labels$request[doubtful])),
    row_columns(campaign, labels$row[doubtful]),
    fit$labels[doubtful, c("oracle", "label", "expected", "probability")]
  ))
  summary$sigma <- fit$sigma
  summary$goal <- campaign[["goal"]]
  if (!is.null(summary[["goal"]])) summary$best <- best_rows(fit, campaign$goal)
  value[!campaign$oracles$active] <- NA
  curves <- (if (is.null(fit$learner)) line_curves else gp_curves)(campaign, fit, labels, value)
  if (is.null(curves)) {
    return(summary)
  }
  summary$expected_error <- utils::tail(curves$history$expected_error, 1L)
  errors <- fit_error_factor(fit)
  c(summary, lapply(curves, function(curve) {
    cbind(curve, error_table(curve$expected_error^2, errors))
  }))
}

# What was `spent` by each label, and the `further` sums to forecast, which go to the `best` oracle.
spending <- function(campaign, labels, value) {
  made <- campaign$requests
  spent <- cumsum(made$cost[labels$request]) + sum(made$cost[made$status == "withdrawn"])
  best <- which.max(value)
  cost <- campaign$oracles$cost[best]
  now <- max(spent, length(spent) * cost * (max(spent) == 0))
  left <- Filter(is.finite, max(campaign$budget - max(spent), 0))
  list(
    spent = spent, best = best, cost = cost,
    further = sort(unique(c(0, now * c(0.25, 0.5, 1, 2), left))),
    fresh = length(campaign$design$usable) - length(unique(labels$row))
  )
}

gp_curves <- function(campaign, fit, labels, value) {
  money <- spending(campaign, labels, value)
  first <- which(!duplicated(labels$row) & labels$probability <= 0.5)
  first <- utils::head(first, most_gp_labels)
  more <- pmin(
    money$further %/% c(money$cost, Inf)[1L], money$fresh, max(1000L - length(first), 0L)
  )
  selector <- gp_selector(campaign$design)
  found <- select_for_gp(selector, max(more), labels$row[first], labels$row, fit$learner, FALSE)
  path <- sqrt(found$path)
  counts <- unique(round(seq(min(5L, length(first)), length(first), length.out = 25L)))
  spent <- replace(money$spent[first], length(first), max(money$spent))
  list(
    history = data.frame(spent = spent[counts], expected_error = path[counts]),
    forecast = data.frame(
      spent = max(spent) + money$further,
      # An error falls no faster than that of a mean.
      expected_error = pmax(
        path[length(first) + more], path[length(first)] / sqrt(1 + more / length(first))
      )
    )
  )
}

# The expected error, had fewer labels come in or were more to come. Today's estimates of the
# noise serve throughout. NULL while the labels do not span the pool.
line_curves <- function(campaign, fit, labels, value) {
  space <- pool_space(campaign$design)
  if (fit$rank < space$rank) {
    return(NULL)
  }
  today <- expected_error(fit, space$root)
  model_var <- if (fit$overlap) fit$sigma^2 else 0
  precision <- (1 - labels$probability) / pmax(labels$variance - model_var, 1e-12 * labels$variance)
  row_weights <- function(n) {
    1 / (model_var + 1 / drop(rowsum(precision[1:n], labels$row[1:n], reorder = FALSE)))
  }
  error <- function(n) {
    w <- campaign$design$x[unique(labels$row[1:n]), , drop = FALSE] %*% space$map
    basis <- column_basis(w * sqrt(row_weights(n)))
    if (basis$rank == space$rank) sqrt(sum(basis$map^2)) else NA
  }
  n <- nrow(labels)
  money <- spending(campaign, labels, value)
  counts <- unique(round(seq(min(space$rank + 1, n), n, length.out = 25L)))
  relative <- replace(vapply(counts, error, 0) / error(n), length(counts), 1)
  history <- na.omit(data.frame(spent = money$spent[counts], expected_error = today * relative))
  if (length(money$best) == 0L) {
    return(list(history = history))
  }
  added <- value[money$best] * pmin(money$further, money$fresh * money$cost)
  list(history = history, forecast = data.frame(
    spent = money$spent[n] + money$further,
    expected_error = today / sqrt(1 + added / sum(row_weights(n)))
  ))
}
