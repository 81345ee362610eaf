#' Linear regression from several oracles of unknown quality
#'
#' @description
#' Estimates a linear regression, each oracle's noise and each item's true value, by the model of
#' Ristovski et al. (in the References, whose equations this page cites). On real raters, start with
#' [oracle_fit()], which also allows for bias, slope, gross errors and shared errors by default.
#'
#' Most calls need only `formula` and `data`, and for a table with one row per label, `item` and
#' `oracle`. `bias`, `slope` and `robust` each add a part to the model.
#'
#' @details
#' An item's true value is the regression plus the model's noise, and a label is that value plus the
#' oracle's own noise. Oracles are taken to err independently. If they share their mistakes, the
#' intervals are too narrow.
#'
#' @section Label tables:
#' *Wide:* one row per item and one column per oracle, as `cbind(a, b, c) ~ .`,
#' with `NA` where an oracle gave no label. *Long:* one row per label, with
#' `item` and `oracle` naming their columns; an oracle may label an item more
#' than once, and such repeats share an error. `~ 1` gives a consensus alone.
#'
#' @section What the fit does for you:
#' * It warns when [oracle_fit()] explains a sample of the labels much better, as it does where
#'   oracles are biased, idle, careless or copy each other.
#' * Oracles that agree exactly on every shared item, beyond chance, are copies.
#'   Their labels count once, with a warning.
#' * If no item has two labels, the oracles' noise cannot be told from the
#'   model's. Both are then `NA`, and prediction intervals are those of the best
#'   oracle's labels, which are too wide for the true value.
#' * With `robust = TRUE` it reads rounding, ties and ends as [oracle_fit()] does, so that
#'   none passes for precision or for gross errors. For one oracle, use [robust_lm()], which also
#'   allows for curvature and unequal noise.
#' * It widens an item's `se` as far as items differ in difficulty.
#' * The coefficients of a robust fit are weighted least squares of the items' values, with a
#'   sandwich covariance.
#' * It warns when groups of oracles share no item.
#' * A variance whose estimate is as low as it can go is listed in `boundary`.
#'
#' @section Cost:
#' Time and memory grow with the number of labels, however many oracles there are,
#' plus items times p^2 for p coefficients. `robust = TRUE` takes about ten times as
#' long.
#'
#' @param formula A formula with the labels on its left; see Label tables. A `.`
#'   leaves out the label, `item` and `oracle` columns. Or the predictors, as for
#'   `x`.
#' @param subset,na.action As for [lm()]. A wide row is dropped only when all its
#'   labels, or a predictor, are missing.
#' @param weights A label's noise variance is its oracle's divided by the weight
#'   of its row.
#' @param item,oracle For long tables: the names of the columns that say which
#'   item was labelled and by whom, or vectors of them.
#' @param bias Whether each oracle has its own bias. Biases average zero over the labels. Or a
#'   formula, as in [oracle_fit()].
#' @param slope Whether each oracle has its own scale too, so that a label is
#'   `bias + slope * true value + noise`. Slopes average one. Implies `bias`.
#' @param robust Whether each oracle also makes gross errors, at its own rate.
#' @param reference The name of a trusted oracle, which then has bias 0 and
#'   slope 1 in place of the average.
#' @param shrink Whether the oracles are drawn towards each other by learned priors,
#'   variances allow for the fitted coefficients, items may differ in difficulty, and tied scores
#'   keep at least their rounding noise. `FALSE` gives the paper's maximum likelihood.
#' @param noise A one-sided formula. Each oracle's log variance is then its own
#'   linear function of these terms, held in `noise_coefficients`.
#' @param range The lowest and highest label of the scale; either may be infinite. Or a list
#'   of such pairs, named by oracle. A label at an end means "this or beyond". One outside is a
#'   gross error, with a warning. `c(-Inf, Inf)` says that there are no ends.
#' @param transform `"log"` fits the logs of the labels; see [oracle_fit()].
#' @param lambda The precision of a normal prior on the coefficients (eq. 12),
#'   in the columns' own units. The intercept has no prior.
#' @param components Fit this many principal components of the standardised columns.
#' @param tol,max_iter Iteration stops within `tol` standard errors of the
#'   maximum, or after `max_iter` steps.
#' @param y With `x`: a matrix with one column per oracle, or a vector of labels
#'   that goes with `item` and `oracle`.
#' @inheritParams robust_lm
#' @return A fit of class `oracle_lm`, for [oracle_quality()],
#'   [consensus_labels()], [label_errors()], [`plot()`][plot.oracle_fit] and the
#'   usual [methods][labelwise_fit]. `fitted()` and `nobs()` count items,
#'   `residuals()` is the consensus estimate minus the fitted value, and
#'   `sigma()` is the model's noise.
#' @references
#' Ristovski, Das, Ouzienko, Guo and Obradovic (2010). Regression learning with
#' multiple noisy oracles.
#' @seealso [oracle_gp()] for a curved regression.
#' @examples
#' set.seed(1)
#' homes <- housing[c("rm", "lstat")]
#' homes$expert <- simulate_oracle(housing$medv, noise_sd = 1)
#' homes$agent <- simulate_oracle(housing$medv, noise_sd = 4)
#' homes$owner <- simulate_oracle(housing$medv, noise_sd = 8, bias = 5)
#'
#' fit <- oracle_lm(cbind(expert, agent, owner) ~ ., homes, bias = TRUE, reference = "expert")
#' summary(fit)
#' head(consensus_labels(fit))
#' @export
oracle_lm <- function(formula, data, subset, weights,
                      na.action = getOption("na.action"), ..., item = NULL,
                      oracle = NULL, bias = FALSE, slope = FALSE, robust = FALSE,
                      reference = NULL, shrink = TRUE, noise = NULL, lambda = 0,
                      range = NULL, transform = "none",
                      components = NULL, tol = 1e-5, max_iter = 1000L,
                      threads = NULL, x, y, intercept = TRUE) {
  check_dots(...)
  local_threads(threads)
  local_progress("Fitting")
  call <- match.call()
  options <- oracle_options(bias, slope, robust, reference, shrink, tol, max_iter, transform, range)
  lambda <- check_number(lambda, 0)
  inputs <- read_inputs(formula, data, x, y, intercept)
  design <- oracle_design(inputs, call, parent.frame(), na.action, item, oracle, noise, bias)
  fit_linear_oracles(design, options, call, c("oracle_lm", "oracle_fit"), lambda, components)
}
