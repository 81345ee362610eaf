#' A consensus and a regression from several oracles
#'
#' The fit for labels from several raters, instruments or models. It estimates each item's
#' true value, a regression for those values, and each oracle's bias, slope, noise and rate of
#' gross errors. It allows for rounding, ties and the ends of a scale, and needs no tuning.
#'
#' @inheritSection oracle_lm Label tables
#' @section The model:
#' A sound label is `bias + slope * true value` plus noise. A gross error says nothing of its item,
#' and follows a Cauchy distribution on the scale of all the labels.
#'
#' Bias, slope, noise and error rate are always in the model. Each has a prior whose spread is
#' learned from the labels, so oracles that are alike get nearly equal weights, and an oracle with
#' few labels is drawn towards the others. One who guesses gets a slope near 0, and so has no
#' weight. An item's interval includes the uncertainty about its oracles.
#'
#' Noise is a smooth function of the item's level, shrunk towards a constant. That covers errors in
#' proportion to the value, counts and percentages, without logs. An oracle's repeats on one item
#' share an error, so they count for less than as many oracles, and a repeated row does no harm.
#' An oracle that is itself a model of the predictors has at least the noise of what it cannot see.
#'
#' Who labels an item may say something of it: a teacher may have a good class, and an expert may
#' get the hard items. Only the items that oracles share can tell that from a bias or from noise.
#' Where they share few, the consensus stays near the plain mean, and the intervals of items,
#' coefficients and [consensus_means()] are wider. In a small panel the intervals are also averaged
#' over the uncertainty about the noise.
#'
#' Items may differ in difficulty, and each item's `se` then follows the disagreement of its own
#' labels. A few items may lie far from the rest, so labels that agree with each other are not
#' taken for errors. `vignette("how-it-works")` gives the equations and the priors.
#'
#' @section The regression:
#' For numbers, the coefficients are weighted least squares of the items' values, in the units of
#' the formula's left side. They estimate what [lm()] would on the true values, whatever their
#' shape. A far item counts in full: its weight follows from who labelled it, and never from its own
#' value. The covariance is a sandwich, plus the doubt about the oracles. Only `range` and
#' `transform` change what a coefficient means.
#'
#' @section The scale:
#' * A label at an end of `range` means "this or beyond", as in a censored regression. The
#'   consensus and the predictions are then what the panel would say on average, each oracle
#'   counting by its sound labels, so they stay within the ends. Coefficients, `sigma()` and the
#'   oracles' sds describe the unclipped value behind the labels.
#' * Without `range`, the panel's least or greatest value is an end if many labels share it. Such
#'   an end serves only to combine an item's several labels: it does not hold an item whose labels
#'   lie beyond it, and the coefficients stay those of the mean label. One
#'   oracle's own detection limit must be declared, as in `range = list(probe = c(0.5, Inf))`,
#'   or be written in its labels; see Measurements.
#' * The rounding step is inferred, and adds its variance to the noise. Ties set a floor on an
#'   oracle's noise, so that favourite values such as 0 or 50 do not pass for precision.
#' * With `transform = "log"`, the consensus and the predictions are geometric means, in the
#'   labels' units. Coefficients, biases and sds are on the log scale, where 0.1 is about 10%. A
#'   zero is a value below the least positive label, and a negative label is a gross error.
#'
#' @section Measurements:
#' `vignette("measurements")` works through an inter-laboratory study and a comparison of methods.
#' * **Precision.** Rows that repeat an item and an oracle are replicates. `summary(fit)$precision`
#'   has the repeatability and reproducibility sds of the sound labels, by the analysis of variance
#'   of ISO 5725-2, in the labels' units and as percentages of the `level`. It has a row for each
#'   item if there are at most 5, or at most 30 with four oracles each. Otherwise it pools the items
#'   at five levels. Items with a censored label are left out. [label_errors()] gives z scores.
#' * **One material.** With `~ 1` and an `oracle` but no `item`, or with only one item, all the
#'   labels measure one value. Each oracle's replicates become one result, and the results are
#'   screened. They are then combined as in a random-effects meta-analysis, by restricted maximum
#'   likelihood, with Hartung and Knapp's interval where that is wider. If `bias`, `slope`, `noise`,
#'   `reference`, `groups`, `truth` or `cluster` is given without `item`, each row is an item.
#' * **Limits.** A label may be text such as `"<0.5"`, `"< 0,5"` or `">200"`, with a limit of its
#'   own. The consensus and the regression estimate the value behind such labels, which may lie
#'   beyond the limit. `"ND"` states no limit, and is refused.
#' * **Two oracles** show only the sum of their noises, and its split decides the slope between
#'   them. Without `noise_sd`, `truth` or predictors, the intervals of [oracle_quality()] reach over
#'   every split, and so do those of one oracle's new readings, converted to a `reference`. With
#'   both sds given, the slope is that of Deming's regression.
#'
#' @section Grades:
#' Labels that are logical, all 0 or 1, or ordered factors are grades. An oracle's reading is then
#' hidden, and it reports the grade between whose cut points the reading falls (an ordered probit
#' model). The panel shares the cut points, which each oracle's bias and slope shift and stretch. A
#' factor whose levels are in alphabetical order is refused, since that order may be an accident;
#' use `ordered()`.
#'
#' The consensus is an item's expected position among the grades, and with two grades its chance of
#' the higher. [consensus_labels()] also gives the likeliest `grade` and its chance.
#' Passes and fails may be two classes and not the halves of a scale, as defects are, so the chance
#' of a pass is averaged over both models. Coefficients are on the probit scale, unless there is a
#' `truth`.
#'
#' @section Comparisons:
#' With `item = c("left", "right")`, each row compares two items, and its label says how the first
#' fared: `TRUE` if it is the greater, `FALSE` if not, or 0.5 for a tie. A text label names the
#' winner or its column, or starts with "tie" or "draw". With no label, as in `~ 1`, the first item
#' won.
#'
#' The oracle reads the difference of the two true values (Thurstone's model). Its `bias` is its
#' lean to the first position, which is left out if one side never wins. The items' predictors and
#' known values go in `items`. Values are on the probit scale and average zero. They have one joint
#' posterior, and a wide prior keeps an item that always wins finite. Items that no chain of
#' comparisons connects are ranked apart. `predict()` gives the chance that the first of a pair wins
#' a vote of the panel, and `consensus_labels(against = )` the differences from one item.
#'
#' An oracle may keep one view of an item, as when its comparisons are the pairs of a ranking. The
#' fit estimates how far they do, and counts such comparisons for that much less. That needs several
#' oracles for an item.
#'
#' @section Known true values:
#' `truth` gives the values that are known exactly, such as an expert's scores on a random sample
#' of the items. They are kept as given, and change what the fit means:
#' * The consensus of the other items is calibrated on them. A line, a bend, each oracle's weight
#'   and the predictors enter as far as the known values support them. Its intervals are
#'   conformal, from each known item's error when it is left out. So they hold approximately,
#'   whatever errors the oracles share; at 95% they need 19 known values.
#' * The coefficients estimate what [lm()] would give in the population that the items come from,
#'   if every truth were known. Their intervals are for that population's coefficients. They are
#'   the regression of the calibrated consensus, corrected by its errors on the known items
#'   (Angelopoulos, Duchi and Zrnic, *PPI++: Efficient Prediction-Powered Inference*), and are valid
#'   however biased the oracles are. The known items must be a random draw; it warns if they
#'   clearly are not.
#' * [oracle_quality()] and `bias_effects` are measured against the truth.
#'
#' @section Shared errors:
#' Oracles that copy each other agree, and so look precise. The oracles of a group read the true
#' value plus one shared error per item, which bounds their joint weight. Groups work together with
#' ends and gross errors.
#'
#' Without `groups`, the fit looks for them in the residuals of the 12 oracles with the most
#' weight, at any number of items. A group's shared error grows from zero with the posterior
#' probability that its oracles are copies. The labels cannot tell partial copies beside one sound
#' oracle from sound oracles beside a careless one, and the fit then assumes the latter. So name the
#' groups that you know of; `groups = list()` says that there are none.
#'
#' @section Learners:
#' `"gp"` is an average of Gaussian processes, on the labels' own scale and on a log-like one. It
#' learns which columns matter, and takes any number of them; `vignette("how-it-works")` has the
#' model. It is tuned on at most 400 items.
#' `summary()` ranks the columns, and `plot(fit, 4)` draws their effects.
#'
#' Any other learner is cross-fitted in five folds, three times over, so that overfitting can
#' neither hide a wrong label nor make an oracle look bad. It is then trained on all the cleaned
#' labels. It has prediction intervals, but no standard errors.
#'
#' @section Cost:
#' Time and memory grow in proportion to the number of labels. `"gp"` is exact up to 2,000 items.
#' Above that it has rank 400, and takes 3.2 kB for each item. Where labels may be gross errors, a
#' curve is fitted from two starts, which can take three to four times as long.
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
