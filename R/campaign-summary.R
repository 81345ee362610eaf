#' Summarise a campaign's spending, oracles and error
#'
#' Estimates how good a campaign's oracles and its regression are so far, and what more spending
#' would gain. It needs only the campaign.
#'
#' `print()` shows the spending, the oracles and the expected error. `summary()` adds the doubtful
#' labels and a forecast, and `plot()` draws the held-out error against spending beside each
#' oracle's value. All rest on [oracle_fit()]. A job's marks are those of
#' `consensus_labels(oracle_fit(job))`. With a `goal`, the plot shows the best label so far.
#'
#' The expected error is the root mean square, over the pool, of a fitted value's
#' standard error. That includes the uncertainty about each oracle's own relation to the predictors,
#' which more of its labels cannot remove. It leaves out the model's own noise, which no label can
#' lower: once it is well below that noise, more labels will hardly improve
#' predictions. The forecast supposes that further spending goes to the active
#' oracle of the best value, on rows like those so far, until the pool runs out.
#' The history refits the labels that had come in by each round, for at most ten rounds.
#'
#' @param object,x A campaign.
#' @param digits How many significant digits to print.
#' @param ... For `plot()`, graphical parameters for the curve. Otherwise unused.
#' @return `summary()` returns a list of:
#'   * `budget`, `spent`, and `reserved` for the open requests.
#'   * `oracles`: each one's `cost`, its `labels`, `open` requests and what was
#'     `spent` on it; its `sd`, `error_rate` and `slope` as in [oracle_quality()]; its
#'     `bias` on a typical item, which is the `offset` there; and its
#'     `value`, the precision it adds per unit of cost, with the best at 1. [request_labels()]
#'     spends by that value, which for an oracle with few labels is drawn towards the others'.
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
  campaign_summary(check_campaign(object, "object"), TRUE)
}

# The `history` and the forecast are costly, and are left out unless `over_time`.
campaign_summary <- function(object, over_time) {
  local_progress("Fitting")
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
  # A forecast needs a line or a process.
  if (is.null(fit) || !is_linear(object$learner)) fit <- working_fit(object)
  if (!is.null(fit)) summary <- add_fit_summary(summary, object, fit, over_time)
  structure(summary, class = "summary.label_campaign")
}

add_fit_summary <- function(summary, campaign, fit, over_time) {
  quality <- oracle_quality(fit)
  fit <- panel_fit(fit)
  summary$oracles[c("sd", "error_rate", "bias", "slope")] <-
    quality[c("sd", "error_rate", "offset", "slope")]
  labels <- current_labels(campaign)
  beliefs <- if (over_time || is.null(summary$marking)) oracle_beliefs(campaign, fit)
  # A marking job buys marks, which the items' spread about the regression does not blur.
  cost <- campaign$oracles$cost
  value <- beliefs$value
  if (!is.null(summary$marking)) value <- (1 - quality$error_rate) / quality$sd^2 / cost
  value[quality$n == 0L | is.na(cost)] <- NA
  summary$oracles$value <- value / max(value, 1e-300, na.rm = TRUE)
  doubtful <- which(fit$labels$probability > 0.5)
  summary$doubtful <- list2DF(c(
    list(request = request_ids(campaign, labels$request[doubtful])),
    row_columns(campaign, labels$row[doubtful]),
    fit$labels[doubtful, c("oracle", "label", "expected", "probability")]
  ))
  # That of grades would be on the probit scale, unlike the errors beside it.
  if (is.null(fit$scale$cuts) || !is.null(campaign$labels_per_item)) summary$sigma <- fit$sigma
  summary$goal <- campaign[["goal"]]
  if (!is.null(summary[["goal"]])) summary$best <- best_rows(fit, campaign$goal)
  summary$expected_error <- pool_standard_error(campaign, fit)
  if (is.na(summary$expected_error) || !over_time) {
    return(summary)
  }
  history <- campaign_history(campaign, fit)
  forecast <- campaign_forecast(campaign, fit, beliefs, history[nrow(history), ])
  c(summary, list(history = history, forecast = forecast))
}
