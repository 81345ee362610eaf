#' A consensus and a regression from several oracles, with the model chosen for you
#'
#' The general fit for labels from several raters, instruments or models. It reads labels as
#' they were given: rounded, heaped on favourite values, and clipped at the ends of a scale.
#' From the labels it decides whether oracles differ in bias or scale, whether they make gross
#' errors, and whether they err in proportion to the value. `print()` says what it chose, and any
#' choice can be made for it.
#'
#' @inheritSection oracle_lm Label tables
#' @section The scale:
#' * A label at an end of `range` means "this or beyond", as in a censored regression. The
#'   consensus and the predictions are then what the panel would say on average, each oracle
#'   counting by its sound labels, so they stay within the ends. Coefficients, `sigma()` and the
#'   oracles' sds describe the unclipped value behind the labels.
#' * Without `range`, an end is the least or greatest value if labels pile up there. An oracle's
#'   own detection limit is found in the same way.
#' * The rounding step is always inferred. A value that one oracle uses far more than its
#'   neighbours, such as 0 or 50, counts as an interval about it.
#' * With `transform = "log"`, the consensus and the predictions come back in the labels' units.
#'   Coefficients, biases and sds are on the log scale, where 0.1 is about 10%.
#'
#' @section How it chooses:
#' * Logs, if the scatter of an item's labels plainly grows in proportion to their level, and
#'   the likelihood is higher for them.
#' * Gross errors, if the labels favour them by a Bayes factor of ten. Where labels are tied, they
#'   must also plainly improve the prediction of labels that are held out.
#' * Slopes, and then biases, by the same measure.
#'
#' Oracles who pile their labels on the same values can agree without being right. If held-out
#' labels then plainly ask for it, the consensus is drawn towards the plain mean, and says so.
#'
#' @section Known true values:
#' `truth` gives the values that are known exactly, such as an expert's scores on a random sample
#' of the items. They are kept as given, and change what the fit means:
#' * The consensus of the other items is calibrated on them. A line, a bend, each oracle's weight
#'   and the predictors enter as far as the known values support them. Its intervals are
#'   conformal, so they hold whatever errors the oracles share; at 95% they need 19 known values.
#' * The coefficients estimate what [lm()] would give if every item's truth were known. They are
#'   the regression of the calibrated consensus, corrected by its errors on the known items
#'   (Angelopoulos, Duchi and Zrnic, *PPI++: Efficient Prediction-Powered Inference*), and are valid
#'   however biased the oracles are. The known items must be a random draw; it warns if they
#'   plainly are not.
#' * [oracle_quality()] and `bias_effects` are measured against the truth.
#'
#' @section Shared errors and hard items:
#' Oracles that copy each other agree, and so look precise. The oracles of a group read the true
#' value plus one shared error per item, which bounds their joint weight. Without `groups`, it
#' looks for them among the 12 busiest oracles, given 50 items. If the labels fit copying and its
#' absence alike, as with one oracle outside the group, it gives the plain mean and names the
#' suspects. In a fit with groups, labels count as points, and gross errors are found first and set
#' aside.
#'
#' If some items draw more disagreement than others, beyond chance, each item's `se` follows its
#' own.
#'
#' @section Learners:
#' `"gp"` is a Gaussian process with a linear part, a smooth function of each column, and one of
#' all of them that learns which matter. It is tuned on at most 400 items, and is exact up to 1,000.
#' `summary()` ranks the columns, and `plot(fit, 4)` draws their effects.
#'
#' Any other learner is cross-fitted in five folds, three times over, so that overfitting can
#' neither hide a wrong label nor make an oracle look bad. It is then trained on all the cleaned
#' labels. It has prediction intervals, but no standard errors.
#'
#' @section Cost:
#' Choosing takes up to four fits, each in proportion to the number of labels. Above 3,000 items,
#' `"gp"` has rank 400, and takes 3.2 kB for each.
#'
#' @param formula A formula with the labels on its left; see Label tables. Or the predictors, as
#'   for `x`. Or a campaign, whose current labels are fitted within its `range`.
#' @param bias,slope,robust As in [oracle_lm()]. `NULL` decides from the labels. `bias` may be a
#'   one-sided formula, of columns of the item or of the single label. Each oracle's effects are
#'   then in `bias_effects` and the summary. Without `truth`, an item's column has effects that
#'   average zero. An oracle's `bias` is then that at the terms' means.
#' @param truth,truth_weights Column names, or vectors with a value per row. `truth` is `NA`
#'   where it is not known. If the known items had unequal chances of being drawn, each one's
#'   weight is one over its chance.
#' @param learner The regression: `"linear"`, `"gp"`, a parsnip model that takes case weights, or a
#'   `function(x, y, weights)` that returns a `function(x)`. `x` is the numeric model matrix,
#'   without its intercept. A campaign brings its own.
#' @param criterion For a campaign with `criteria`, the one to fit.
#' @param groups A list of the oracles that share their mistakes, as in
#'   `list(models = c("j1", "j2"))`. `list()` says that there are none.
#' @param transform `"none"` or `"log"`: the scale on which oracles err. `NULL` decides.
#' @inheritParams oracle_lm
#' @return A fit of class `oracle_fit`, which answers all that an [oracle_lm()] fit does. Its
#'   `options` hold the choices, and `chosen` names those that it made itself.
#' @examples
#' set.seed(1)
#' essays <- data.frame(quality = rnorm(200, 3.5))
#' mark <- function(reading) pmin(pmax(round(reading + rnorm(200, sd = 0.5)), 1), 5)
#' essays$ann <- mark(essays$quality)
#' essays$bob <- mark(essays$quality - 0.7)
#' essays$cat <- mark(6 - essays$quality) # read the scale backwards
#' essays$dan <- mark(essays$quality)
#'
#' fit <- oracle_fit(cbind(ann, bob, cat, dan) ~ 1, essays, range = c(1, 5))
#' fit
#' head(consensus_labels(fit))
#' @export
oracle_fit <- function(formula, data, subset, weights, na.action = getOption("na.action"), ...,
                       item = NULL, oracle = NULL, range = NULL, bias = NULL, slope = NULL,
                       robust = NULL, transform = NULL, reference = NULL, noise = NULL,
                       truth = NULL, truth_weights = NULL, groups = NULL, learner = "linear",
                       components = NULL, tol = 0.01, max_iter = 1000L, threads = NULL, x, y,
                       intercept = TRUE, criterion = NULL, items = NULL, cluster = NULL) {
  check_dots(...)
  local_threads(threads)
  local_progress("Fitting")
  call <- match.call()
  if (!missing(formula) && inherits(formula, "label_campaign")) {
    of_data <- c(
      "data", "subset", "weights", "item", "oracle", "truth", "truth_weights", "x", "y",
      "intercept", "items", "cluster"
    )
    for (arg in intersect(of_data, names(call))) stop_arg(arg, "does not go with a campaign.")
    campaign <- for_criterion(check_campaign(formula, "formula"), criterion)
    design <- campaign_fit_design(campaign, parent.frame(), TRUE, noise, bias)
    range <- range %||% campaign_range(campaign)
    if (missing(learner)) learner <- campaign$learner %||% "linear"
  } else {
    if (!is.null(criterion)) stop_arg("criterion", "needs a campaign with `criteria`.")
    inputs <- c(read_inputs(formula, data, x, y, intercept), graded = TRUE)
    known <- truth_columns(truth, truth_weights)
    env <- parent.frame()
    cluster <- cluster_key(cluster)
    design <- if (is_comparison(blame("item", item, "must be a column name in quotes"))) {
      comparison_design(inputs, call, env, na.action, item, oracle, noise, bias, known, items, cluster)
    } else {
      if (!is.null(items)) stop_arg("items", "goes with comparisons, whose `item` names two columns.")
      with_grades(
        oracle_design(inputs, call, env, na.action, item, oracle, noise, bias, known, cluster), range, transform
      )
    }
  }
  options <- oracle_options(
    bias = bias, slope = slope, robust = robust, reference = reference, tol = tol,
    max_iter = max_iter, transform = transform, range = range, groups = groups, general = TRUE
  )
  fit_with_learner(design, options, call, check_learner(learner), components)
}
