#' Linear regression through grossly wrong labels
#'
#' @description
#' Estimates the linear regression of the sound labels (responses), when some labels are gross
#' errors: slips, guesses or codes such as 999. It also estimates each label's probability of being
#' such an error.
#'
#' Most calls need only `formula` and `data`, as for [lm()]. Add:
#' * `range`, if the scale has ends;
#' * `cluster`, if the rows come in clusters;
#' * `verified`, for flagged labels that you have checked and found right.
#'
#' @section The default method:
#' `"mixture"` gives each label a probability of being sound, and then fits least squares with the
#' weights that follow; `vignette("how-it-works")` states the model. Its covariance is a sandwich,
#' plus the uncertainty about which labels are sound.
#'
#' More than half of the labels may be wrong if they are scattered, but not if they agree with each
#' other. Large residuals that a curve, unequal noise or a long tail explains are kept, and
#' `print()` says what to try. It warns when a quite different fit is also plausible, and when it
#' keeps too few labels to be sure.
#'
#' Tied labels count as intervals as wide as the gaps around them. In every method, labels are
#' tested against a noise sd of at least the step between their values, so whole-number scores are
#' not taken for errors. [sigma()] is reported without that floor.
#'
#' @section The papers' methods:
#' Equations are those of Li and Zheng, in the References.
#' * `"l1"` is their suppression (eq. 7 to 9, 11, 12 and 18). It is usually least absolute
#'   deviations, or least squares if no gross error is in sight. It warns when it flags more labels
#'   than eq. 10 allows.
#' * `"screened"` applies `"l1"` to the labels that pass eq. 15 to 17. The paper trusts an earlier
#'   estimate; this lowers the threshold by degrees, and reconsiders every label at each step.
#' * `"uspacor"` (Giannakis et al.) squares the norm of eq. 7, takes the penalty at which the
#'   inliers' variance matches the noise, and reweights it once.
#'
#' These have no valid standard errors, and give `NA` with a warning. They use the pseudoinverse
#' when columns are aliased or outnumber the labels, where `"mixture"` gives `NA` as `lm()` does.
#'
#' @section Ends of the scale:
#' With `range`, a label at an end is censored, as in Tobit regression: the reading lay beyond
#' that end, or within half a step of it. It may still be a gross error. The coefficients and
#' [sigma()] describe the unclipped value, and fitted values are expected labels, within the range.
#'
#' Labels may also be text that states a limit, such as `"<0.5"`, `"< 0,5"` or `">200"`, and each
#' may have its own. Fitted values then estimate the value behind the labels, and may lie beyond a
#' limit. Such a label's residual is the one expected, given the side on which it lies.
#'
#' A weak prior, which counts as at most one vague label, keeps the coefficients finite. The fit
#' warns when the labels between the ends cannot fix their size.
#'
#' @section Cost:
#' For n labels and p coefficients, time grows as n p^2 and memory as n p. On large
#' data, `"mixture"` searches on a sample and then refines one or two fits. With over
#' 100 coefficients and n p^2 above 200 million it has one start, and may fail past 30% wrong.
#' Labels at the ends of `range` make a large fit several times slower.
#'
#' @param formula A formula, as for [lm()]. Or the predictors, as for `x`.
#' @param data A data frame. Or, after predictors, the labels.
#' @param subset,weights,na.action As for [lm()]. A missing label means that
#'   the row is not labelled.
#' @param method `"mixture"`, or one of the papers' `"l1"`, `"screened"` and `"uspacor"`.
#' @param noise_sd,error_rate,error_mean,error_sd For the papers' methods: the
#'   noise sd, and the share, mean and sd of the gross errors. Those left out
#'   are estimated from the residuals of a least absolute deviations fit.
#' @param lambda For the papers' methods: the penalty on the gross errors,
#'   instead of that of eq. 18 or of USPACOR's path.
#' @param target_rate,threshold For `"screened"`: the share of errors that may
#'   pass the screen (by default a tenth of `error_rate`, at a threshold of at
#'   least three noise sds), or the threshold itself. The closest three rows per
#'   coefficient always pass.
#' @param cutoff For `"l1"` and `"screened"`: errors below this many noise sds
#'   are set to zero (eq. 11). The default is 2.
#' @param tol,max_iter For the papers' methods: the iteration's relative tolerance, and its most
#'   steps.
#' @param components Fit the first few principal components of the standardised columns: their
#'   number, or `"auto"` to choose it by leave-one-out error. `coef(fit, original = TRUE)` gives
#'   the coefficients of the columns themselves.
#' @param range The lowest and highest label of the scale. A label at an end means "this or
#'   beyond", and one outside is a gross error; see Ends of the scale.
#' @param alternative Whether to return the second fit, where one is plausible. A fit holds the
#'   other's coefficients as `alternative`.
#' @param cluster The name of a column, or a vector, that says which rows belong together, such as
#'   their site. The covariance is then Bell and McCaffrey's bias-reduced sandwich (CR2), and each
#'   coefficient has Satterthwaite's degrees of freedom, so that intervals hold for few clusters.
#' @param verified The labels that were checked and are right: row numbers of the data, a logical
#'   vector, or the name of a logical column. They are sound, and the screening learns from them,
#'   so that checking a few labels of a tail can bring back the rest.
#' @param y With `x`: the labels.
#' @inheritParams select_rows
#' @return A fit of class `robust_lm`, for [label_errors()] and the [methods][labelwise_fit] that
#'   `lm()` users know. `weights(fit, "robustness")` gives the labels' weights, and
#'   `summary(fit)$with_flagged` the coefficients if every label were sound. It stores `converged`
#'   and `iterations`. For the papers' methods, `settings` holds the values given or estimated, and
#'   `outliers` the errors that the penalised problem found.
#' @references
#' Li and Zheng (2016). Active learning for regression with correlation
#' matching and labeling error suppression. \doi{10.1109/LSP.2016.2585496}
#'
#' Giannakis, Mateos, Farahmand, Kekatos and Zhu (2011). USPACOR: universal
#' sparsity-controlling outlier rejection. *Proc. ICASSP*, 1952--1955.
#' @examples
#' wines <- redwine[1:200, ]
#' wines$quality[c(3, 50, 120)] <- c(55, 999, 0)
#' fit <- robust_lm(quality ~ alcohol + sulphates, data = wines)
#' summary(fit)
#' subset(label_errors(fit), flagged)
#' plot(fit)
#'
#' # The score of 0 was checked, and is right.
#' update(fit, verified = 120)
#' @export
robust_lm <- function(formula, data, subset, weights,
                      na.action = getOption("na.action"), ...,
                      method = "mixture", components = NULL, noise_sd = NULL,
                      error_rate = NULL, error_mean = NULL, error_sd = NULL,
                      lambda = NULL, target_rate = NULL, threshold = NULL,
                      cutoff = NULL, tol = NULL, max_iter = 500L, threads = NULL, x, y,
                      intercept = TRUE, range = NULL, alternative = FALSE, cluster = NULL,
                      verified = NULL) {
  check_dots(...)
  local_threads(threads)
  local_progress("Fitting")
  call <- match.call()
  options <- do.call(robust_options, mget(c("method", names(paper_settings), "tol", "max_iter")))
  inputs <- c(read_inputs(formula, data, x, y, intercept), censored = TRUE)
  inputs$verified <- blame("verified", verified, "must be rows, or a column name in quotes")
  design <- model_design(inputs, call, parent.frame(), na.action, cluster_key(cluster))
  if (ncol(design$y) != 1L) {
    stop_arg(
      if (design$arg == "x") "y" else "formula",
      "has %d columns of labels. %s", ncol(design$y), paste(
        "If they are several oracles' labels of one response, use oracle_fit().",
        "If they are several responses, fit each by itself."
      )
    )
  }
  options$alternative <- check_flag(alternative)
  asked <- c(
    alternative = alternative, range = !is.null(range), cluster = !is.null(cluster),
    verified = !is.null(verified)
  )
  for (arg in names(which(asked))) {
    if (options$method != "mixture") stop_arg(arg, "applies only to method \"mixture\".")
  }
  if (!is.null(design$side) && options$method != "mixture") {
    stop_arg("method", "must be \"mixture\" for labels that state a limit, such as \"<0.5\".")
  }
  if (identical(components, "auto")) components <- best_components(design, options)
  design <- with_components(design, components)
  ends <- if (!is.null(range)) read_range(range, colnames(design$y))[1L, ]
  fit <- fit_robust(design, options, call, ends)
  if (is.null(cluster)) {
    return(fit)
  }
  with_clusters(fit, fit$x, design_weights(fit), fit$residuals, design$keys$cluster, TRUE)
}

# The papers' settings: the range of each, and the methods that take it.
paper_settings <- local({
  li_zheng <- c("screened", "l1")
  papers <- c(li_zheng, "uspacor")
  list(
    noise_sd = list(range = list(0, open = TRUE), methods = papers),
    lambda = list(range = list(0, open = TRUE), methods = papers),
    error_rate = list(range = list(0, 1, c(FALSE, TRUE)), methods = li_zheng),
    error_mean = list(range = list(), methods = li_zheng),
    error_sd = list(range = list(0, open = TRUE), methods = li_zheng),
    cutoff = list(range = list(0), methods = li_zheng),
    target_rate = list(range = list(0, 1, TRUE), methods = "screened"),
    threshold = list(range = list(0, open = TRUE), methods = "screened")
  )
})

robust_options <- function(..., method = "mixture", tol = NULL,
                           max_iter = 500L) {
  if (identical(method, "li-zheng")) {
    stop_arg("method", "\"li-zheng\" works in rounds: use active_lm(), or \"screened\" here.")
  }
  method <- check_choice(method, c("mixture", "screened", "l1", "uspacor"))
  given <- list(...)
  names <- names(given) %||% character(length(given))
  do.call(check_dots, given[!names %in% names(paper_settings)])
  settings <- Map(function(name, rule) {
    if (is.null(given[[name]])) {
      return(if (name == "cutoff") 2 else NA_real_)
    }
    if (!method %in% rule$methods) {
      stop_arg(name, "applies only to method %s.", listing(rule$methods, "\""))
    }
    do.call(check_number, c(list(given[[name]]), rule$range, arg = name))
  }, names(paper_settings), paper_settings)
  tol <- tol %||% if (method == "mixture") 1e-4 else 1e-9
  list(
    method = method, settings = settings, control = check_control(tol, max_iter)
  )
}

# Labels beyond the `ends` of the scale are gross errors, and take no part in the fit.
fit_robust <- function(design, options, call, ends = NULL) {
  ends <- ends %||% c(-Inf, Inf)
  label <- design$y[, 1L]
  weights <- design$weights %||% rep(1, length(label))
  given <- weights > 0
  used <- given & label >= ends[1L] & label <= ends[2L]
  if (any(given) && !any(used)) stop_arg("range", "holds none of the labels.")
  verified <- design[["verified"]] %||% logical(length(label))
  refuse_first(
    verified & given & !used, "verified", "has row %d, whose label is outside `range`.", design$rows
  )
  side <- design[["side"]][, 1L] %||% numeric(length(label))
  # The routines see weights of mean one, and so sds in units of this.
  unit <- sqrt(mean(weights[used]))
  root_weight <- sqrt(weights[used]) / unit
  x <- take_rows(design$x, which(used))
  y <- label[used] - design$offset[used]
  basis <- regression_basis(x, y, root_weight)
  problem <- c(options$control, list(
    basis = basis, x = basis$q, y = (y - basis$centre) * root_weight, label = label[used],
    root_weight = root_weight, columns = x, side = NULL, limit = NULL,
    resolution = .Call(C_label_resolution, label[used])
  ))
  if (basis$rank == 0L) {
    stop_arg(design$arg, "gives a model with no coefficient to estimate.")
  }
  fit <- if (options$method == "mixture") {
    check_enough_labels(basis, sum(used), arg = design$arg)
    open <- with_ends(problem, ends, root_weight, side[used])
    fit_screened(open, verified[used], isTRUE(options$alternative))
  } else {
    fit_suppression(problem, options, unit)
  }
  fit$link <- range_link(ends, fit$sigma, problem)
  fitted <- along_link(linear_values(design$x, fit$coefficients) + design$offset, fit$link)
  fit$labels <- label_table(
    design$rows[given], colnames(design$y), label[given], fitted[given],
    replace(rep(1, sum(given)), used[given], fit$probability)
  )
  fit$labels$censored <- if (any(side != 0)) side_signs(side[given])
  fit$robustness <- replace(0 * weights, used, fit[["robustness"]] %||% (1 - fit$probability))
  fit$probability <- NULL
  fit$sigma <- fit$sigma * unit
  if (!is.null(fit$loglik)) {
    exact <- problem$label > ends[1L] & problem$label < ends[2L] & side[used] == 0
    fit$loglik <- fit$loglik + sum(log(root_weight[exact]))
  }
  fit$method <- options$method
  warn_outside(design$rows[given & !used])
  warn_if_saturated(problem)
  warn_unconverged(fit, options$control$max_iter)
  new_fit(
    fit, design, fitted, censored_residuals(label - fitted, side, fit$sigma / sqrt(weights)),
    sum(given), call, c("robust_lm", "labelwise_linear")
  )
}

# Repeated rows, and the papers' methods, can have as many coefficients as distinct rows.
warn_if_saturated <- function(problem) {
  rank <- problem$basis$rank
  few <- function(rows) {
    nrow(unique(cbind(problem$columns[rows, , drop = FALSE], problem$label[rows]))) <= rank
  }
  rows <- seq_along(problem$label)
  if (rank > 2L && few(utils::head(rows, rank + 1L)) && few(rows)) {
    warn(
      "With %s for as many distinct rows, the fit is exact and says nothing. Use `components`.",
      counted(rank, "coefficient")
    )
  }
}
