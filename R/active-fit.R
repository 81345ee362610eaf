#' Choose rows, ask for their labels and fit any learner, in a loop
#'
#' As [active_lm()], for a curve or any other learner. Each round fits a Gaussian process through
#' any gross errors, and asks for the rows that most lower its variance over the pool. With
#' `learner = "linear"`, the rows are those of [select_rows()].
#'
#' @section The error:
#' Chosen rows are harder to predict from each other than the pool is from them. So the model gives
#' the expected error over the pool, and held-out errors correct it by a
#' factor, whose 95% limits are the band. Unless the learner is linear, a held-out error counts
#' for more where more of the pool lies near its row. It is the error in predicting a sound label,
#' so it includes the noise. The history and the forecast both use the last kernel and factor.
#' While all the labels are alike, the error is `NA`, and neither rule stops the loop.
#'
#' @param learner `"gp"`, `"linear"`, a parsnip model or a function; see [oracle_fit()].
#' @param target_error Stop once the band lies below this error.
#' @param stop_gain Stop once doubling the labels is forecast to lower the error by less than this
#'   share. Neither rule stops before 30 labels.
#' @param ... Must be empty.
#' @inheritParams active_lm
#' @return A fit of class `active_fit`, which answers all that one from [oracle_fit()] does. Its
#'   `history` has the `error`, from `low` to `high`, by the number of `labels`; its `forecast` has
#'   the same for further labels, and `plot()` draws both. `stopped` says why the loop ended. If
#'   the labels are too few to fit, the error carries them.
#' @examples
#' ask <- function(rows) housing$medv[rows]
#' fit <- active_fit(~ rm + lstat + dis, housing, ask, budget = 60, batch_size = 20)
#' fit$history
#' plot(fit)
#' @export
active_fit <- function(formula, pool, ask, budget, batch_size = 20L, ..., learner = "gp",
                       target_error = 0, stop_gain = 0, labels = NULL, components = NULL,
                       progress = TRUE, intercept = TRUE) {
  check_dots(...)
  local_threads()
  inputs <- pool_inputs(formula, pool, intercept)
  plan <- list(
    ask = check_ask(ask), batch_size = check_count(batch_size), learner = check_learner(learner),
    target_error = check_number(target_error, 0), stop_gain = check_number(stop_gain, 0, 1),
    progress = check_flag(progress), round = learner_round
  )
  state <- loop_state(inputs, components, check_count(budget, 5L), labels, TRUE)
  plan$selector <- new_selector(state$design, if (is_linear(learner)) "prediction" else "gp")
  if (is_linear(learner)) {
    check_enough_labels(plan$selector, state$budget + nrow(state$log), arg = "budget")
  }
  call <- match.call()
  loop <- list2env(list(state = state, history = NULL))
  carrying_labels(loop, {
    done <- run_loop(loop, plan)
    with_loop(fit_pool_labels(done$state, plan$learner, call), done, "forecast", "active_fit")
  })
}

fit_pool_labels <- function(state, learner, call = NULL) {
  design <- labelled_design(state)
  design$source <- list(data = state$pool, rows = design$rows)
  design$keys <- list(item = design$rows)
  options <- oracle_options(bias = FALSE, range = c(-Inf, Inf), general = TRUE)
  fit_with_learner(design, options, call, learner)
}

# Asks for n labels, refits, and returns a reason to stop, if it has one.
learner_round <- function(loop, plan, n) {
  selector <- plan$selector
  linear <- is_linear(plan$learner)
  refit <- function(learner = if (linear) "linear" else "gp") {
    rows <- unique(current_labels(loop$state)$row)
    enough <- length(rows) >= max(if (linear) selector$rank + 3L, 10L) &&
      nrow(unique(loop$state$design$x[rows, , drop = FALSE])) > 1L
    if (enough) quietly(fit_pool_labels(loop$state, learner))
  }
  sound_rows <- function() {
    rows <- current_labels(loop$state)$row
    if (is.null(loop$fit)) rows else rows[!loop$fit$labels$flagged]
  }
  loop$fit <- loop$fit %||% refit()
  asked <- loop$state$requests$row
  ask_oracle(loop, plan$ask, choose_rows(selector, n, sound_rows(), asked, loop$fit$learner))
  fit <- loop$fit <- refit()
  if (is.null(fit)) {
    return(NULL)
  }
  count <- nrow(loop$state$log)
  open <- length(loop$state$design$usable) - length(unique(loop$state$requests$row))
  further <- unique(pmin(round(count * 0:4 / 4), open, most_gp_labels - count))
  loop$counts <- c(loop$counts, count)
  counts <- c(loop$counts, count + further)
  variance <- if (linear) {
    expected_error(fit, selector$root)^2 * count / counts
  } else {
    rows <- sound_rows()
    closed <- loop$state$requests$row
    path <- select_for_gp(selector, max(further), rows, closed, fit$learner, FALSE)$path
    path[pmax(c(cumsum(!fit$labels$flagged)[loop$counts], length(rows) + further), 1L)]
  }
  judge <- if (is.character(plan$learner)) fit else refit(plan$learner)
  # Every label has the same noise. A doubtful one must not excuse its own error by its low weight.
  noise <- rep(median(item_variances(fit)), length(fit$residuals))
  errors <- fit_error_factor(fit, judge, selector$reference, noise)
  # Labels that are all alike do not show how far the next one may differ.
  if (all(fit$y == fit$y[1L])) errors$factor[] <- NA
  path <- cbind(labels = counts, error_table(variance, errors))
  loop$history <- path[seq_along(loop$counts), ]
  loop$forecast <- forecast <- data.frame(path[-seq_along(loop$counts), ], row.names = NULL)
  if (count >= 30L && isTRUE(forecast$high[1L] < plan$target_error)) {
    return("target")
  }
  gain <- 1 - min(forecast$error) / forecast$error[1L]
  if (count >= 30L && isTRUE(gain < plan$stop_gain)) "gain"
}

#' @rdname active_fit
#' @param x A fit.
#' @param which 0 draws the error against the number of labels; for the others, see
#'   [`plot()`][plot.oracle_fit].
#' @export
plot.active_fit <- function(x, which = 0L, ...) {
  if (!identical(as.double(which), 0)) {
    return(NextMethod())
  }
  history <- na.omit(current_fit(x)$history)
  if (NROW(history) == 0L) stop_arg("x", "has too few labels to plot its error.")
  draw_error_path(history, x$forecast, "Labels", ...)
  invisible(x)
}

#' @export
update.active_fit <- function(object, ...) {
  stop_arg(
    "object", "would ask for its labels again. Refit label_errors(object) with oracle_fit(), %s",
    "or pass them to active_fit() as `labels`."
  )
}
