#' Choose rows, ask for their labels and fit, in a loop
#'
#' @description
#' Estimates a linear regression from as few labels as possible, when an R function gives the labels
#' at a cost and some of them are gross errors.
#'
#' Most calls need only `formula`, the `pool` of unlabelled rows, a function to `ask` for labels,
#' and a `budget`. Add `labels` to carry on from those that you hold.
#'
#' @details
#' Each round chooses a batch as [select_rows()] does, making up for any gross errors so far. It
#' asks for their labels, and refits as [robust_lm()] does, reconsidering every label. Factor levels
#' and terms such as `poly()` are fixed once, from the pool.
#'
#' @section Li and Zheng's algorithm:
#' `method = "li-zheng"` follows the paper's steps 2b and 2c, and `selection = "correlation"` is its
#' step 2a. Add `batch_size = 1` for one label a round, and `whiten = FALSE` for eq. 4 in the
#' predictors' own units.
#'
#' Each round sets a threshold from the last round's gross errors (eq. 15), and keeps the labels
#' that are within it of the last round's fit (eq. 17). It then fits those as method `"l1"` does
#' (eq. 9, 11, 12 and 18). An early wrong fit can therefore keep out the labels that would correct
#' it. Method `"screened"` repairs that, and `vignette("labelling-errors")` compares the two.
#'
#' The method needs `noise_sd`, and takes the other settings of `"screened"`. The fit's `settings`
#' are those of the last round. Where the paper is silent, the package chooses as follows.
#'
#' * Screening starts after a round that had three labels per coefficient.
#' * A label that was screened out is flagged, and its residual counts as its gross error.
#' * Unless `threshold` is given, it aims at `target_rate`, by default a tenth of the error rate,
#'   and is at least three noise sds.
#' * A round keeps all labels if none would pass, or if no gross error is known to set a threshold.
#' * Labels given as `labels` are taken in their order, in rounds of `batch_size`.
#'
#' @section No label is lost:
#' If `ask` fails or you interrupt, the fit to the labels so far comes back with
#' a warning; its coefficients are `NA` if those are too few. `label_errors()`
#' lists the labels, and passing that table as `labels` carries on from there.
#' An answer that could not be used is kept as `unrecorded`.
#'
#' Every warning or error that follows the first label carries the `labels` so far, in
#' that same form. So they survive `tryCatch()` and `options(warn = 2)`; an error also
#' names a temporary file that holds them.
#'
#' An `NA` from the oracle skips that row: it is not asked again, costs nothing,
#' and another takes its place. If skips gather in one region, the loop learns that and
#' keeps away. It gives up after `budget` skipped rows.
#'
#' @section Cost:
#' The pool is prepared once, as by [select_rows()]. Each round then costs its picks
#' and one [robust_lm()] fit to the labels so far. A long loop chooses several batches at once, up
#' to about as many rows as have labels, and makes up for their gross errors in its next choice.
#' Between choices it refits only once the labels have grown by 2%, unless `stop_change` is set. In
#' the other rounds the `history` has `NA` for the fit's figures. `change` is since the last fit.
#'
#' @param formula A formula for the predictors. It may be left out when `pool`
#'   holds only predictors. A left side such as `log(price)` is applied to what `ask` gives, and to
#'   `labels`; [label_errors()] then keeps the labels as given in its column `answer`.
#' @param pool The unlabelled rows: a data frame or a numeric matrix.
#' @param ask A function that takes row numbers of `pool` and returns their
#'   labels: in that order, or named by row, or as a data frame of `row` and `label`.
#'   Logical labels and ordered factors are fitted as grades, as by [oracle_fit()].
#' @param range The lowest and highest label of the scale; see [robust_lm()].
#' @param robust Whether labels may be gross errors.
#' @param components Work on this many principal components of the pool. With `"auto"`, rows are
#'   chosen on one for every three labels, and a line keeps as many of those as predict best. Curves
#'   need none.
#' @param budget How many labels to obtain, not counting those in `labels`.
#' @param batch_size How many rows to ask for in each round.
#' @param ... For `active_lm()`, further settings of [robust_lm()], such as
#'   `noise_sd`. For `update()`, new values for `method`, `components` or those
#'   settings. For `plot()`, graphical parameters.
#' @param selection,whiten How to choose rows; see [select_rows()].
#' @param method How to fit: a method of [robust_lm()], or `"li-zheng"`.
#' @param stop_change Stop early when a round changes the coefficients by less
#'   than this. The change is the root mean square shift of the pool's fitted
#'   values, in noise sds, so it has no units. 0 never stops.
#' @param labels Labels already held, as a data frame of `row` and `label`. They are not counted
#'   against the budget.
#' @param progress Whether to show a progress bar when the loop is slow.
#' @param intercept Without a formula: whether to add an intercept.
#' @param x,object A fit from `active_lm()`.
#' @param formula. Changes to the formula, as for [update()].
#' @return A [robust_lm()] fit of class `active_lm`, which also holds:
#'   * `history`: for each round, the `labels` so far, how many were `flagged`,
#'     `sigma`, the `change`, the `expected_error` (the root mean square over
#'     the pool of a fitted value's standard error) and a matrix of
#'     `coefficients`.
#'   * `skipped`: the rows that the oracle did not label.
#'   * `stopped`: `"budget"`, `"change"`, `"pool"`, `"skips"`, `"error"` or
#'     `"interrupt"`.
#'
#'   `plot()` draws the expected error against the number of labels. `print()` gives the held-out
#'   error on new rows. `update()` refits the stored labels and never asks the oracle.
#' @inherit select_rows references
#' @examples
#' set.seed(1)
#' ask <- function(rows) {
#'   simulate_oracle(redwine$quality[rows], error_rate = 0.2, error_sd = 30)
#' }
#' fit <- active_lm(~ alcohol + sulphates + pH, redwine, ask, budget = 80)
#' fit
#' plot(fit)
#' update(fit, ~ . - pH)
#' @export
active_lm <- function(formula, pool, ask, budget, batch_size = 10L, ...,
                      selection = "prediction", method = "mixture",
                      stop_change = 0, labels = NULL, whiten = TRUE,
                      components = NULL, progress = TRUE, intercept = TRUE, range = NULL,
                      robust = TRUE) {
  options <- loop_options(..., method = method, batch_size = check_count(batch_size))
  local_threads()
  inputs <- pool_inputs(formula, pool, intercept)
  plan <- list(
    ask = check_ask(ask), batch_size = check_count(batch_size), options = options,
    fit = function(state, previous) fit_active(state, options, NULL, previous),
    record = record_line,
    stop_change = check_number(stop_change, 0), progress = check_flag(progress)
  )
  plan$lag <- if (plan$stop_change > 0 || options$method == "li-zheng") 0 else line_lag
  selection <- check_selection(selection, whiten, "selection")
  asked <- c(range = !is.null(range), robust = !check_flag(robust))
  if (options$method != "mixture" && any(asked)) {
    stop_arg(names(which(asked))[1L], "applies only to method \"mixture\".")
  }
  if (options$method == "li-zheng" && identical(components, "auto")) {
    stop_arg("components", "must be a number for method \"li-zheng\".")
  }
  state <- loop_state(
    inputs, components, check_count(budget), labels, selection == "prediction", range, robust
  )
  plan$selector <- new_selector(state$design, selection, whiten)
  if (options$method == "mixture") {
    total <- state$budget + nrow(state$log)
    check_enough_labels(plan$selector, total, arg = "budget")
  }
  call <- match.call()
  loop <- list2env(list(state = state, history = NULL, refit = list(
    inputs = inputs, arguments = list(..., method = method), components = components,
    batch_size = plan$batch_size
  )))
  carrying_labels(loop, finish_loop(run_loop(loop, plan), options, call))
}

# A line is cheap, so a loop refits it once its labels have grown by this share.
line_lag <- 0.02

check_ask <- function(ask) {
  check_given(ask)
  if (!is.function(ask)) stop_arg("ask", "must be a function of row numbers.")
  ask
}

loop_state <- function(inputs, components, budget, labels, screen, range, robust) {
  oracles <- data.frame(oracle = "label", cost = 1)
  state <- new_state(inputs, components, oracles, budget, screen, budget + NROW(labels))
  if (!is.null(range)) read_range(range, "label")
  state$range <- range
  state$robust <- check_flag(robust)
  state$response <- read_response(inputs$formula, state$pool)
  if (!is.null(labels)) {
    check_columns(labels, c("row", "label"))
    read <- read_answers(state, labels[["answer"]] %||% labels$label, "labels", "label")
    state <- read$state
    label <- read$label
    rows <- check_rows(labels$row[!is.na(label)], nrow(state$design$x), "labels$row")
    check_usable(rows, state$design, "labels")
    state <- add_held_labels(state, rows, "label", label[!is.na(label)])
  }
  check_open_rows(state$design, state$budget, state$requests$row, "budget")
  state
}

check_usable <- function(rows, design, arg) {
  unusable <- setdiff(rows, design$usable)
  refuse_any(unusable, arg, "involves labelled rows with a missing predictor: %s.")
}

# NULL while the labels are too few. `previous` is the fit of an earlier round, if one is at hand.
fit_active <- function(state, options, call = NULL, previous = NULL,
                       labels = current_labels(state)) {
  design <- loop_design(state, labels)
  if (column_basis(design$x)$rank == 0L) {
    return(NULL)
  }
  if (options$method == "li-zheng") {
    return(fit_li_zheng(design, options, call, previous))
  }
  design <- with_best_components(design, options)
  if (options$method != "mixture") {
    return(fit_robust(design, options, call))
  }
  spare <- nrow(design$x) - column_basis(design$x)$rank
  if (is.null(design[["kind"]]) && !isFALSE(state[["robust"]])) {
    ends <- if (!is.null(state[["range"]])) read_range(state$range, "label")[1L, ]
    if (spare > 0L) fit_robust(design, options, call, ends)
  } else if (spare > 1L) {
    fit_loop_labels(design, state, "linear", call)
  }
}

# A fit that holds the labels and estimates nothing.
empty_fit <- function(design, method, call) {
  p <- ncol(design$x)
  unknown <- rep(NA_real_, nrow(design$x))
  basis <- c(orthogonal_basis(matrix(0, p, p), 1), centre = 0)
  fit <- linear_parts(basis, numeric(), diag(0), colnames(design$x))
  fit <- c(fit, list(
    labels = label_table(design$rows, "label", design$y[, 1L], unknown, unknown),
    sigma = NA_real_, df.residual = 0, method = method, iterations = 0L,
    converged = TRUE
  ))
  new_fit(
    fit, design, unknown, unknown, length(unknown), call,
    c("robust_lm", "labelwise_linear")
  )
}

finish_loop <- function(loop, options, call) {
  fit <- tryCatch(fit_active(loop$state, options, call), interrupt = function(e) NULL)
  if (is.null(fit)) {
    warn("There is no fit yet; label_errors() lists the labels obtained.")
    fit <- empty_fit(loop_design(loop$state), options$method, call)
  }
  with_loop(fit, loop, "refit", "active_lm")
}

active_notes <- function(fit) {
  reason <- c(
    budget = "the budget was spent", change = "the coefficients had settled",
    pool = "the pool ran out", skips = "the oracle skipped too many rows",
    target = "the target error was met", gain = "more labels would hardly help",
    error = "of an error", interrupt = "it was interrupted"
  )
  paste0(
    "The loop stopped after ", counted(NROW(fit$history), "round"), " because ",
    reason[[fit$stopped]],
    if (length(fit$skipped) > 0L) sprintf("; %s skipped", counted(length(fit$skipped), "row")), "."
  )
}

#' @rdname active_lm
#' @export
update.active_lm <- function(object, formula., ...) { # nolint: object_name_linter.
  changes <- list(...)
  fixed <- setdiff(names(formals(active_lm)), c("method", "components", "formula"))
  for (name in intersect(names(changes), fixed)) {
    stop_arg(name, "cannot be updated: update() only refits the stored labels.")
  }
  call <- object$call
  call[names(changes)] <- changes
  refit <- object$refit
  if (!missing(formula.)) {
    refit$inputs <- as_formula_inputs(refit$inputs)
    if (is.null(refit$inputs$formula)) {
      stop_arg("formula.", "cannot change a fit that was given a matrix.")
    }
    call$formula <- refit$inputs$formula <- update(formula(object), formula.)[
      if (length(as.formula(formula.)) == 3L) -2L else TRUE
    ]
  }
  if ("components" %in% names(changes)) {
    refit["components"] <- changes["components"]
    changes$components <- NULL
  }
  refit$arguments <- utils::modifyList(refit$arguments, changes)
  options <- do.call(loop_options, c(refit$arguments, batch_size = refit$batch_size))
  loop <- unclass(object)
  loop$refit <- refit
  screen <- !is.null(loop$state$design$strays)
  loop$state$design <- quietly(
    pool_design(refit$inputs, refit$components, "pool", screen, nrow(loop$state$log))
  )
  check_usable(object$labels$row, loop$state$design, "formula.")
  loop$history <- replay_history(loop$state, options)
  finish_loop(loop, options, call)
}
