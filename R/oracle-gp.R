#' Kernel regression from several oracles of unknown quality
#'
#' @description
#' Estimates a smooth regression curve, each oracle's noise and each item's true value. It is
#' [oracle_lm()] with a Gaussian process and a Gaussian kernel in place of the line (eq. 23 to 26 of
#' Ristovski et al., in the References). On real raters, start with `oracle_fit(learner = "gp")`.
#'
#' Most calls need only `formula` and `data`, and for a table with one row per label, `item` and
#' `oracle`.
#'
#' @details
#' By default, the fit tunes `bandwidth` and `lambda` by marginal
#' likelihood; given one, it tunes the other. Given both, it is the
#' paper's iteration, whose joint maximum can understate the model's noise. The
#' curve is fitted about the weighted mean of the consensus, and returns to that
#' mean far from the data.
#'
#' @section Cost:
#' For n items, the exact kernel takes time n^3 and memory n^2. A kernel of `rank` m
#' takes time n m^2 and memory n m: about 0.5 GB for 100,000 items at the default.
#' Tuning uses at most 4,000 items and rank 400. With `robust = TRUE`, gross errors can triple
#' the time, since the curve is then fitted from two starts.
#'
#' @param bandwidth The kernel's width (eq. 26), on the standardised columns.
#' @param lambda The precision of the prior (eq. 12): one over the curve's prior
#'   variance, in the labels' units.
#' @param standardise Whether columns are scaled to a standard deviation of 1.
#' @param rank The rank of the kernel. By default it is exact up to 2,000 items
#'   and has rank 400 above. `Inf` asks for the exact kernel, which is refused
#'   above 5,000 items; items times rank may not pass 250 million.
#' @param tol,max_iter Iteration stops when a round changes the noise, relatively, and
#'   the consensus, in standard deviations, by less than `tol`, or after `max_iter` rounds.
#' @inheritParams oracle_lm
#' @return A fit of class `oracle_gp`, which answers all that an [oracle_lm()]
#'   fit does except `coef()`, `vcov()` and `confint()`. It holds the
#'   `bandwidth`, `lambda` and `rank` used. `logLik()` is the marginal
#'   likelihood.
#' @inherit oracle_lm references
#' @examples
#' set.seed(1)
#' wave <- data.frame(x = runif(150, 0, 10))
#' wave$a <- simulate_oracle(sin(wave$x), noise_sd = 0.1)
#' wave$b <- simulate_oracle(sin(wave$x), noise_sd = 0.3)
#' wave$c <- simulate_oracle(sin(wave$x), noise_sd = 1)
#'
#' fit <- oracle_gp(cbind(a, b, c) ~ x, wave)
#' oracle_quality(fit)
#' predict(fit, data.frame(x = c(pi / 2, pi)), interval = "confidence")
#' @export
oracle_gp <- function(formula, data, subset, weights,
                      na.action = getOption("na.action"), ..., item = NULL,
                      oracle = NULL, bias = FALSE, slope = FALSE, robust = FALSE,
                      reference = NULL, shrink = TRUE, range = NULL,
                      transform = "none", bandwidth = NULL,
                      lambda = NULL, standardise = TRUE, rank = NULL, tol = NULL,
                      max_iter = 500L, threads = NULL, x, y) {
  check_dots(...)
  local_threads(threads)
  local_progress("Fitting")
  call <- match.call()
  joint <- !is.null(bandwidth) && !is.null(lambda)
  tol <- tol %||% if (joint) 1e-6 else 2e-3
  options <- oracle_options(bias, slope, robust, reference, shrink, tol, max_iter, transform, range)
  kernel <- gaussian_kernel(
    bandwidth = if (!is.null(bandwidth)) check_number(bandwidth, 0, open = TRUE),
    lambda = if (!is.null(lambda)) check_number(lambda, 0, open = TRUE),
    standardise = check_flag(standardise),
    rank = if (is.null(rank) || identical(rank, Inf)) rank else check_count(rank)
  )
  inputs <- read_inputs(formula, data, x, y, TRUE)
  design <- oracle_design(inputs, call, parent.frame(), na.action, item, oracle, bias = bias)
  mean_model <- function(labels) gp_mean(design, labels, kernel)
  fit_oracles(design, options, mean_model, call, c("oracle_gp", "oracle_fit"))
}
