#' A consensus and a regression from several oracles
#'
#' @description
#' Estimates each item's true value from the labels of several *oracles* (raters, instruments or
#' models), and the regression of those values on the predictors. It also estimates each oracle's
#' bias, slope, noise and rate of gross errors. Labels may be numbers, grades or paired comparisons.
#'
#' Most calls need only `formula` and `data`, as in `oracle_fit(cbind(ann, bob) ~ x, data)`. Add:
#' * `item` and `oracle`, if the table has one row per label;
#' * `range`, if the scale has ends;
#' * `truth`, if some true values are known;
#' * `cluster`, if the items come in clusters;
#' * `learner = "gp"`, for a curve in place of a line.
#'
#' @inheritSection oracle_lm Label tables
#' @section The model:
#' A sound label is `bias + slope * true value` plus noise. A gross error says nothing of its item,
#' and follows a Cauchy distribution. `vignette("how-it-works")` gives the equations and the priors,
#' and `vignette("extensions")` those of grades, comparisons, shared errors, repeats, known values
#' and curves.
#' * The oracles' parameters are shrunk towards each other by priors whose spread is estimated. An
#'   oracle who guesses gets a slope near 0, and so no weight.
#' * The noise may change smoothly with the true value, so proportional errors, counts and
#'   percentages need no logs. Items may differ in difficulty, so an item's `se` follows the
#'   disagreement of its own labels. A few may lie far from the rest, so labels that agree with each
#'   other are not taken for errors.
#' * An oracle's repeats on one item share an error, so a repeated row does no harm. An oracle that
#'   is itself a model of the predictors has at least the noise of what it cannot see.
#' * Items need not be assigned to oracles at random, but only shared items can tell a good class
#'   from a generous teacher. With few of them, the consensus stays near the plain mean, and the
#'   intervals are wider.
#'
#' For numbers, the coefficients estimate what [lm()] would on the true values. They are weighted
#' least squares, in which an item's weight depends on who labelled it and never on its value. The
#' covariance is a sandwich. It includes the uncertainty about the oracles, as the items' intervals
#' do. Those also average over the uncertainty about a small panel's noise.
#'
#' @section The scale:
#' * A label at an end of `range` is censored. Coefficients, `sigma()` and the oracles' sds then
#'   describe the unclipped value. The consensus and the predictions are the panel's expected label,
#'   each oracle counting by its sound labels, so they stay within the ends.
#' * Without `range`, the least or greatest value is taken for an end if many labels share it. That
#'   serves only to combine an item's labels: the item may lie beyond it, and the coefficients stay
#'   those of the mean label. Declare one oracle's own detection limit, as in
#'   `range = list(probe = c(0.5, Inf))`.
#' * A label may be text that states its own limit, such as `"<0.5"`, `"< 0,5"` or `">200"`. The
#'   estimates may lie beyond such a limit.
#' * The rounding step is inferred. Ties set a floor on an oracle's noise, so that favourite values
#'   such as 0 or 50 do not pass for precision.
#' * With `transform = "log"`, the consensus and the predictions are geometric means. Coefficients,
#'   biases and sds are on the log scale. A zero is censored at the least positive label, and a
#'   negative label is a gross error.
#'
#' @section Measurements:
#' With `~ 1` and an `oracle` but no `item`, or with only one item, all the labels measure one
#' value, as in a random-effects meta-analysis. `vignette("measurements")` describes this, the
#' repeatability and reproducibility in `summary(fit)$precision`, and the comparison of two methods.
#'
#' @section Grades:
#' Labels that are logical, all 0 or 1, or ordered factors are fitted by an ordered probit model.
#' The oracles share the cut points, which each one's bias and slope shift and stretch. A factor
#' whose levels are in alphabetical order is refused, since that order may be an accident; use
#' `ordered()`. Coefficients are on the probit scale, unless there is a `truth`.
#'
#' The consensus is an item's expected position among the grades. With two grades it is the
#' probability of the higher, averaged over this model and one of two latent classes.
#'
#' @section Comparisons:
#' With `item = c("left", "right")`, each row compares two items. Its label is `TRUE` if the first
#' is the greater, `FALSE` if not, or 0.5 for a tie. A text label names the winner or its column, or
#' starts with "tie" or "draw". With no label, as in `~ 1`, the first item won.
#'
#' The model is Thurstone's. Values are on the probit scale and average zero, and a wide prior keeps
#' an item that always wins finite. An oracle's `bias` is its preference for the first position, and
#' is left out if one side never wins. Items that no chain of comparisons connects are ranked apart.
#' Where one oracle's comparisons of an item are correlated, as the pairs of a ranking are, they
#' count for less. Estimating that correlation needs several oracles for an item.
#'
#' @section Known true values:
#' `truth` gives values that are known exactly, such as an expert's scores. Their items must be a
#' random sample, and the fit warns if they clearly are not.
#' * The consensus of the other items is calibrated on them, by a line or a curve in the labels and
#'   the predictors. Its intervals are conformal, so they hold approximately whatever errors the
#'   oracles share. At 95% they need 19 known values.
#' * The coefficients estimate what [lm()] would give on the true values of the items' population,
#'   however biased the oracles are (Angelopoulos, Duchi and Zrnic, *PPI++: Efficient
#'   Prediction-Powered Inference*).
#' * [oracle_quality()] and `bias_effects` are measured against the truth.
#'
#' @section Shared errors:
#' Oracles that copy each other agree, and so look precise. The oracles of a group share one error
#' per item, which bounds their joint weight. Without `groups`, the fit looks for them among the 12
#' oracles with the most weight, and scales each shared error by the posterior probability that its
#' oracles are copies.
#'
#' **Name the groups that you know of.** The labels cannot tell partial copies beside one sound
#' oracle from sound oracles beside a careless one. The fit assumes the latter, and if that is wrong
#' the items' intervals are far too narrow.
#'
#' @section Learners:
#' `"gp"` is an average of Gaussian processes, which learns which columns matter. Any other learner
#' is cross-fitted, and has prediction intervals but no standard errors. See `vignette("curves")`.
#'
#' @section Cost:
#' Time and memory grow in proportion to the number of labels. `"gp"` is tuned on at most 400 items,
#' and is exact up to 2,000. Above that it has rank 400, and takes 3.2 kB for each item. Gross
#' errors can make a curve three to four times slower, since it is then fitted from two starts.
#'
#' @param formula A formula with the labels on its left; see Label tables. Or the predictors, as
#'   for `x`. Or a campaign, whose current labels are fitted within its `range`. Unless it is a
#'   marking job, its oracles count by their cost in the consensus and the regression.
#' @param bias,slope,robust `FALSE` takes biases, slopes or gross errors out of the model, and
#'   `bias = FALSE` takes out slopes too. `NULL` and `TRUE` keep them in, under their priors.
#'   `bias` may be a one-sided formula, of columns of the item or of the single label. Each
#'   oracle's effects are then in `bias_effects` and the summary. Without `truth`, an item's column
#'   has effects that average zero. An oracle's `bias` is then that at the terms' means.
#' @param verified The rows whose labels were checked and are no gross errors, as for
#'   [robust_lm()].
#' @param noise_sd What is known of the noise. A vector named by oracle, as in `c(ref = 0.1)`, fixes
#'   those oracles' sds, in their own units or, with `transform = "log"`, in logs. A column name, or
#'   an unnamed value per row, is each label's stated standard uncertainty in the labels' units. The
#'   fit adds any noise that stated uncertainties do not explain, as it does to both for one
#'   material.
#' @param truth,truth_weights Column names, or vectors with a value per row. `truth` is `NA`
#'   where it is not known. If the known items had unequal chances of being drawn, each one's
#'   weight is one over its chance.
#' @param learner The regression: `"linear"`, `"gp"`, a parsnip model that takes case weights, or a
#'   `function(x, y, weights)` that returns a `function(x)`. `x` is the numeric model matrix,
#'   without its intercept. A campaign brings its own.
#' @param items For comparisons, a data frame with a row for each item: its id in the first column,
#'   then its predictors, and any `truth`. A `cluster` may be a column of these or, for up to 500
#'   items, of the comparisons. The items' intervals then have one degree of freedom fewer than
#'   there are clusters.
#' @param counts For comparisons, a column name or a vector that says how often each row occurred.
#' @param cluster The name of a column, or a vector, that says which items belong together, such as
#'   the answers to one prompt. The covariance is then cluster-robust (Bell and McCaffrey's CR2,
#'   with Satterthwaite's degrees of freedom). Conformal intervals, a learner's folds,
#'   [consensus_means()] and [select_checks()] respect the clusters too.
#' @param criterion For a campaign with `criteria`, the one to fit, or weights named by them, to
#'   fit each marker's weighted total. By default, the campaign's own `weights`.
#' @param groups A list of the oracles that share their mistakes, as in
#'   `list(models = c("j1", "j2"))`. `list()` says that there are none.
#' @param transform `"log"` fits the logs of the labels. `NULL` and `"none"` fit them as given.
#' @param tol,max_iter Iteration stops when a step is shorter than `tol` standard errors, or after
#'   `max_iter` steps.
#' @inheritParams oracle_lm
#' @return A fit of class `oracle_fit`, which answers all that an [oracle_lm()] fit does.
#'   [glance()] says whether its coefficients are on logs.
#' @seealso [consensus_labels()], [consensus_means()], [select_checks()], [oracle_quality()]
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
#'
#' # Pass or fail.
#' passes <- essays[c("ann", "bob", "dan")] >= 4
#' head(consensus_labels(oracle_fit(passes ~ 1)))
#'
#' # Comparisons of pairs of essays.
#' pairs <- data.frame(t(replicate(600, sample(40, 2))), judge = c("ann", "bob", "cat"))
#' pairs$won <- essays$quality[pairs$X1] - essays$quality[pairs$X2] + rnorm(600) > 0
#' head(consensus_labels(oracle_fit(won ~ 1, pairs, item = c("X1", "X2"), oracle = "judge")))
#' @export
oracle_fit <- function(formula, data, subset, weights, na.action = getOption("na.action"), ...,
                       item = NULL, oracle = NULL, range = NULL, bias = NULL, slope = NULL,
                       robust = NULL, transform = NULL, reference = NULL, noise = NULL,
                       truth = NULL, truth_weights = NULL, groups = NULL, learner = "linear",
                       components = NULL, tol = 0.01, max_iter = 1000L, threads = NULL, x, y,
                       intercept = TRUE, criterion = NULL, items = NULL, cluster = NULL,
                       counts = NULL, verified = NULL, noise_sd = NULL) {
  check_dots(...)
  local_threads(threads)
  local_progress("Fitting")
  call <- match.call()
  noise_sd <- blame("noise_sd", noise_sd, "must be sds, or a column name in quotes")
  if (!missing(formula) && inherits(formula, "label_campaign")) {
    of_data <- c(
      "data", "subset", "weights", "item", "oracle", "truth", "truth_weights", "x", "y",
      "intercept", "items", "cluster", "counts", "verified"
    )
    for (arg in intersect(of_data, names(call))) stop_arg(arg, "does not go with a campaign.")
    if (is_per_label(noise_sd)) stop_arg("noise_sd", "must be named by oracle, for a campaign.")
    campaign <- for_criterion(check_campaign(formula, "formula"), criterion)
    design <- campaign_fit_design(campaign, parent.frame(), noise, bias)
    range <- range %||% campaign_range(campaign)
    if (missing(learner)) learner <- campaign$learner %||% "linear"
  } else {
    if (!is.null(criterion)) stop_arg("criterion", "needs a campaign with `criteria`.")
    inputs <- c(read_inputs(formula, data, x, y, intercept), graded = TRUE, censored = TRUE)
    inputs$noise_sd <- noise_sd
    inputs$verified <- blame("verified", verified, "must be rows, or a column name in quotes")
    known <- truth_columns(truth, truth_weights)
    env <- parent.frame()
    cluster <- cluster_key(cluster)
    compared <- is_comparison(blame("item", item, "must be a column name in quotes"))
    design <- if (compared) {
      comparison_design(
        inputs, call, env, na.action, item, oracle, noise, bias, known, items, cluster,
        blame("counts", counts, "must be a column name in quotes")
      )
    } else {
      for (arg in names(Filter(Negate(is.null), list(items = items, counts = counts)))) {
        stop_arg(arg, "goes with comparisons, whose `item` names two columns.")
      }
      with_grades(
        oracle_design(inputs, call, env, na.action, item, oracle, noise, bias, known, cluster),
        range, transform
      )
    }
  }
  options <- oracle_options(
    bias = bias, slope = slope, robust = robust, reference = reference, tol = tol,
    max_iter = max_iter, transform = transform, range = range, groups = groups, extended = TRUE
  )
  if (!is.null(noise_sd) && !is.null(design[["kind"]])) {
    stop_arg("noise_sd", "goes with labels that are numbers, not grades or comparisons.")
  }
  options$noise_sd <- if (!is_per_label(noise_sd)) noise_sd
  options <- possible_options(design[["kind"]], design, options)
  learner <- check_learner(learner)
  if (is.null(components) && of_one_material(design, options, learner)) {
    return(fit_material(design, options, call))
  }
  fit_with_learner(design, options, call, learner, components)
}
