#' Choose the most informative rows to label
#'
#' @description
#' Gives the rows of an unlabelled pool from which a regression will learn most. No label is needed.
#'
#' Most calls need only `formula`, the pool as `data`, and `n`. Add `labelled` to continue from
#' earlier rows, or `learner = "gp"` if you will fit a curve.
#'
#' @section Methods:
#' * `"prediction"` adds, one at a time, the row that most lowers the expected
#'   error of least squares over the pool. It allows for the truth not being
#'   quite linear, and trusts extreme rows less. The chosen rows have full rank
#'   as soon as the pool allows, rare factor levels included. It warns of values
#'   that lie far from the rest of their column, and avoids their rows. From a
#'   large pool it chooses among a shortlist of 3,000 rows, or more if needed.
#' * `"correlation"` keeps the second moments of the chosen rows close to the
#'   pool's (Li and Zheng, eq. 4). As printed, that depends on the columns'
#'   units and can be worse than chance, so the pool is whitened first unless
#'   `whiten = FALSE`.
#' * `"p-alice"` (Sugiyama and Nakajima) draws rows with probability
#'   proportional to a power of their leverage, and keeps the draw of least
#'   variance. It is meant for weighted least squares, with the `weights`
#'   attribute of the result.
#' * `"random"` draws rows with equal probability.
#'
#' The last two follow [set.seed()]; the others use no random numbers.
#'
#' @section Cost:
#' For N rows and p columns, time grows as N p^2, and memory as one more copy of
#' the pool. Each pick then costs about 3,000 p steps by `"prediction"`, and at most
#' N p by `"correlation"`. For a pool beyond memory, see [select_rows_chunked()].
#'
#' @param formula A formula for the predictors; a left side is ignored. Or the
#'   pool itself, as for `x`. Or a fit, whose labels the choice then continues from.
#' @param data The pool, a data frame. Rows with a missing predictor are never
#'   chosen, and a warning says when they are more than half of the pool.
#' @param n How many rows to choose.
#' @param ... Must be empty.
#' @param method How to choose; see Methods.
#' @param labelled Rows that already have a label. The choice continues from
#'   them, and repeats them only with `replace`.
#' @param replace Whether a row may be chosen again, as when an experiment repeats its runs on a
#'   small grid. `n` may then exceed the number of rows. Each repeat is taken to have its own noise.
#'   List a row in `labelled` once for each label that it has.
#' @param learner The model that will be fitted. For any but `"linear"`, each row is the one that
#'   most lowers a Gaussian process's variance over the pool; at most 5,000 are chosen.
#' @param goal With a fit: `"predict"` chooses the rows that teach it most. `"highest"` and
#'   `"lowest"` choose the most promising ones: each has the best prediction plus one standard
#'   error, given the picks before it. List any rows of `data` that the fit has seen in `exclude`.
#' @param group A column name, or a value for each row, that marks replicates of one specimen. `n`
#'   then counts specimens, and all their rows are returned.
#' @param exclude Rows that must not be chosen and have no usable label, such as
#'   those an oracle skipped or got grossly wrong.
#' @param whiten For `"correlation"`: `FALSE` applies eq. 4 to the columns as
#'   they are.
#' @param components Work on this many principal components of the standardised
#'   predictors. Use it when there are more columns than labels, as with
#'   spectra. `"auto"` takes one for every three labels.
#' @param threads How many threads large data may use: by default the option
#'   `labelwise.threads`, or 2. The result is the same for any number.
#' @param x A numeric matrix or a data frame of predictors, instead of a
#'   formula.
#' @param intercept With `x`: whether to add an intercept.
#' @return An integer vector of `n` row positions, best first. For `"p-alice"`,
#'   its attribute `weights` holds their importance weights, and
#'   `labelled_weights` those of the `labelled` rows.
#' @references
#' Li and Zheng (2016). Active learning for regression with correlation
#' matching and labeling error suppression. \doi{10.1109/LSP.2016.2585496}
#'
#' Sugiyama and Nakajima (2009). Pool-based active learning in approximate
#' linear regression. *Machine Learning* 75, 249--274.
#' @seealso [active_lm()] to choose, ask and fit in a loop.
#' @examples
#' rows <- select_rows(~ alcohol + sulphates + pH, data = redwine, n = 20)
#' lm(quality ~ alcohol + sulphates + pH, data = redwine[rows, ])
#'
#' select_rows(~ alcohol + sulphates + pH, redwine, n = 5, labelled = rows)
#'
#' grid <- data.frame(x = -2:2)
#' table(select_rows(~ x + I(x^2), grid, n = 30, replace = TRUE))
#'
#' fit <- oracle_fit(medv ~ rm + lstat, housing[1:60, ], learner = "gp")
#' select_rows(fit, housing, n = 5, goal = "highest", exclude = 1:60)
#' @export
select_rows <- function(formula, data, n, ..., method = "prediction",
                        labelled = NULL, exclude = NULL, whiten = TRUE,
                        components = NULL, threads = NULL, x, intercept = TRUE,
                        learner = "linear", group = NULL, goal = "predict", replace = FALSE) {
  check_dots(...)
  local_threads(threads)
  local_progress("Choosing rows")
  goal <- check_goal(goal)
  check_flag(replace)
  if (!missing(formula) && inherits(formula, "labelwise_fit")) {
    of_pool <- c("method", "whiten", "components", "x", "intercept", "learner", "group")
    for (arg in intersect(of_pool, names(match.call()))) stop_arg(arg, "does not go with a fit.")
    fit <- current_fit(formula)
    return(select_after(fit, check_pool(data), n, goal, labelled, exclude, replace))
  }
  if (goal != "predict") {
    stop_arg("goal", "needs labels: give a fit in place of the formula, or use active_fit().")
  }
  inputs <- read_inputs(formula, data, x, intercept = intercept)
  if (!is.null(inputs$y)) {
    if (!missing(n)) stop_arg("data", "goes with a formula, not with `x`.")
    n <- inputs$y
  }
  n <- check_count(n, min = 0L)
  method <- check_selection(method, whiten, "method")
  if (!is_linear(check_learner(learner))) {
    if (method != "prediction") stop_arg("learner", "goes with `method = \"prediction\"`.")
    method <- "gp"
  }
  group <- blame("group", group, "must be a column name in quotes")
  if (!is.null(group)) {
    data <- inputs$data %||% as.data.frame(inputs$x)
    if (is.character(group) && length(group) == 1L) inputs <- without_columns(inputs, data, group)
    group <- read_key(group, "group", data, nrow(data))
  }
  arg <- if (is.null(inputs$x)) "data" else "x"
  screen <- method %in% c("prediction", "gp")
  design <- pool_design(inputs, components, arg, screen, n + length(labelled))
  labelled <- check_rows(labelled, nrow(design$x))
  exclude <- check_rows(exclude, nrow(design$x))
  if (is.null(group)) check_open_rows(design, n, c(if (!replace) labelled, exclude), "n", replace)
  if (length(design$usable) < nrow(design$x) / 2) {
    warn(
      "Missing values leave only %d of the pool's %s to choose from. %s", length(design$usable),
      counted(nrow(design$x), "row"), "Fill them in, or leave out the predictors that have them."
    )
  }
  if (!is.null(group)) {
    return(select_specimens(design, group, n, method, whiten, labelled, exclude, replace))
  }
  choose_rows(new_selector(design, method, whiten, replace), n, labelled, exclude)
}

# Chooses among the groups' mean rows, and returns every usable row of those chosen.
select_specimens <- function(design, group, n, method, whiten, labelled, exclude, replace) {
  if (anyNA(group)) stop_arg("group", "is missing in row %d.", which(is.na(group))[1L])
  rows <- design$usable
  names <- unique(group[rows])
  number <- match(group, names)
  means <- list(
    x = rowsum(design$x[rows, , drop = FALSE], number[rows]) / tabulate(number[rows]),
    usable = seq_along(names)
  )
  of <- function(rows) unique(na.omit(number[rows]))
  open <- length(names) - length(of(c(if (!replace) labelled, exclude)))
  if (min(n, if (replace) 1L) > open) {
    stop_arg("n", "is %d, but the pool has only %s left.", n, counted(open, "group"))
  }
  picks <- choose_rows(new_selector(means, method, whiten, replace), n, of(labelled), of(exclude))
  as.integer(unlist(split(rows, number[rows])[picks]))
}

check_selection <- function(method, whiten, arg) {
  method <- check_choice(method, c("prediction", "correlation", "p-alice", "random"), arg)
  if (!check_flag(whiten) && method != "correlation") {
    stop_arg("whiten", "applies only to `%s = \"correlation\"`.", arg)
  }
  method
}

check_open_rows <- function(design, n, closed, arg, replace = FALSE) {
  open <- length(design$usable) - length(positions_in(design$usable, closed))
  if (min(n, if (replace) 1L) > open) {
    stop_arg(
      arg, "is %d, but the pool has only %s left with every predictor.",
      n, counted(open, "row")
    )
  }
}

# What a method works out once per pool.
new_selector <- function(design, method, whiten = TRUE, replace = FALSE) {
  if (method == "gp") {
    return(c(gp_selector(design), replace = replace))
  }
  space <- pool_space(design)
  if (!whiten) space$map <- diag(ncol(space$x))
  if (method == "prediction") space$shortlist <- new_shortlist(design, space)
  c(space, list(method = method, replace = replace))
}

# `model` is the Gaussian process fitted so far, if any; see select_for_gp().
choose_rows <- function(selector, n, labelled, exclude, model = NULL, promise = NULL) {
  replace <- selector$replace
  made <- lone_requests(labelled, exclude, replace)
  noise <- if (replace) repeating_oracle else lone_oracle
  if (selector$method == "gp") {
    return(select_for_gp(selector, rep(1L, n), made, noise, model, promise)$rows)
  }
  if (selector$method == "prediction") {
    if (replace) {
      return(select_prediction(selector$shortlist, rep(1L, n), made, noise))
    }
    return(select_in_batches(selector$shortlist, n, made))
  }
  known <- positions_in(selector$rows, labelled)
  if (replace) known <- rep(known, tabulate(match(labelled, selector$rows[known]), length(known)))
  closed <- positions_in(selector$rows, c(if (!replace) labelled, exclude))
  picks <- switch(selector$method,
    correlation = .Call(C_select_correlation, selector, known, closed, n),
    `p-alice` = {
      drawn <- .Call(C_select_p_alice, selector, known, closed, n)
      structure(
        drawn$picks, weights = drawn$weights[seq_len(n)],
        labelled_weights = if (length(known)) drawn$weights[n + seq_along(known)]
      )
    },
    random = {
      open <- setdiff(seq_along(selector$rows), closed)
      open[sample.int(length(open), n, replace)]
    }
  )
  `attributes<-`(selector$rows[picks], attributes(picks))
}
