#' Choose rows, ask for their labels and fit any learner, in a loop
#'
#' @description
#' Estimates a regression curve and its error on new rows, from as few labels as possible. It can
#' also search a pool for its highest or lowest rows.
#'
#' Most calls need only `formula`, the `pool` of unlabelled rows, a function to `ask` for labels,
#' and a `budget`. Add `target_error` to stop early, `goal` to search, or a `learner` of your own.
#'
#' @details
#' Each round fits an average of Gaussian processes through any gross errors, and asks for the rows
#' that most lower its variance over the pool. With `learner = "linear"`, the rows are those of
#' [select_rows()]. As in [active_lm()], no label is lost if `ask` fails or you interrupt.
#'
#' @section The error:
#' The error is the leave-one-out RMSE in predicting a sound label, so it includes the noise. Chosen
#' rows are harder to predict than the rest of the pool, by a factor that the model knows roughly.
#' The band's lower limit allows for that factor in full, and its upper limit not at all. While all
#' the labels are alike, the error is `NA`, and neither stopping rule applies.
#'
#' @section Cost:
#' A long loop chooses several batches at once, up to about as many rows as have labels, and then
#' refits. In the rounds between, the `history` has `NA`. With `target_error`, `stop_gain` or a
#' `goal`, every round is refitted.
#'
#' @section The best rows:
#' With `goal = "highest"`, the first batch spreads over the pool. Each later pick has the highest
#' prediction plus one standard error, given the picks before it. The fit's `best` lists the
#' labelled rows, best first, with an `estimate` from `low` to `high` and the `probability` that the
#' `label` is a gross error. A label that its neighbours contradict does not win, but `print()`
#' shows it if it would. The rows are then no sample of the pool, so the error describes the region
#' that was searched.
#'
#' A value that several rows share, and that lies beyond the other labels by over five times their
#' range, is taken for a code such as 999. It counts as a gross error, with a warning, and the
#' search avoids its region. If it is real, use `robust = FALSE`, or give a `range` that holds it.
#'
#' @param goal `"predict"`, or `"highest"` or `"lowest"` to seek the pool's best rows.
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
#' head(active_fit(~ rm + lstat + dis, housing, ask, budget = 60, goal = "lowest")$best)
#' @export
active_fit <- function(formula, pool, ask, budget, batch_size = 20L, ..., learner = "gp",
                       target_error = 0, stop_gain = 0, labels = NULL, components = NULL,
                       progress = TRUE, intercept = TRUE, goal = "predict", range = NULL,
                       robust = TRUE) {
  check_dots(...)
  local_threads()
  inputs <- pool_inputs(formula, pool, intercept)
  linear <- is_linear(check_learner(learner))
  plan <- list(
    ask = check_ask(ask), batch_size = check_count(batch_size), learner = learner %||% "linear",
    target_error = check_number(target_error, 0), stop_gain = check_number(stop_gain, 0, 1),
    progress = check_flag(progress), goal = check_goal(goal), record = record_error
  )
  plan$lag <- if (plan$target_error > 0 || plan$stop_gain > 0) 0 else if (linear) line_lag else Inf
  if (!linear && identical(components, "auto")) components <- NULL
  state <- loop_state(inputs, components, check_count(budget, 5L), labels, TRUE, range, robust)
  method <- if (linear && plan$goal == "predict") "prediction" else "gp"
  plan$selector <- new_selector(state$design, method)
  if (linear) {
    space <- if (method == "gp") pool_space(state$design) else plan$selector
    check_enough_labels(space, state$budget + nrow(state$log), arg = "budget")
  }
  fit <- function(state, learner, call = NULL) {
    design <- replace(loop_design(state), "kernels", list(plan$selector[["kernels"]]))
    state$range <- search_range(design, state, plan$goal) %||% state[["range"]]
    fit_loop_labels(with_best_components(design), state, learner, call)
  }
  plan$fit <- function(state, previous, learner = if (linear) "linear" else "gp") {
    x <- state$design$x[unique(current_labels(state)$row), , drop = FALSE]
    least <- max(if (linear && !isTRUE(state$design[["nested"]])) ncol(x) + 3L, 10L)
    if (nrow(x) >= least && nrow(unique(x)) > 1L) fit(state, learner)
  }
  call <- match.call()
  loop <- list2env(list(state = state, history = NULL))
  carrying_labels(loop, finish_curve(run_loop(loop, plan), plan, fit, call))
}

fit_loop_labels <- function(design, state, learner, call) {
  design$keys <- list(item = design$rows)
  options <- oracle_options(
    bias = FALSE, robust = if (isFALSE(state$robust)) FALSE,
    range = state[["range"]] %||% if (is.null(design[["kind"]])) c(-Inf, Inf), extended = TRUE
  )
  fit_with_learner(design, options, call, learner)
}

# The last round's fit stands if it saw every label. Otherwise `refit` makes one.
finish_curve <- function(loop, plan, refit, call) {
  if (identical(nrow(loop[["own"]]$labels), nrow(loop$state$log))) {
    fit <- replace(loop$own, "call", list(call))
    warn_unconverged(fit, fit$options$max_iter)
    warn_about_oracles(fit)
  } else {
    fit <- refit(loop$state, plan$learner, call)
  }
  loop["forecast"] <- list(error_forecast(loop, plan))
  fit$goal <- plan$goal
  codes <- fit$y[is_code(fit, loop$state, plan$goal), 1L]
  if (length(codes) > 0L) {
    warn(
      "Taken as a code, and not as a value: %s, which %s gave, far beyond all the others. %s",
      listing(unique(codes)), counted(length(codes), "row"),
      "If it is real, use `robust = FALSE`."
    )
  }
  if (plan$goal != "predict") fit$best <- best_rows(fit, plan$goal)
  with_loop(fit, loop, "forecast", "active_fit")
}

#' @rdname active_fit
#' @param x A fit.
#' @param which 0 draws the error, or the best label so far, against the number of labels. For
#'   others, see [`plot()`][plot.oracle_fit].
#' @export
plot.active_fit <- function(x, which = 0L, ...) {
  if (!identical(as.double(which), 0)) {
    return(NextMethod())
  }
  if (!is.null(x[["best"]])) {
    draw_best_path(x$labels, x$goal, ...)
    return(invisible(x))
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
