#' Kernel regression from several oracles of unknown quality
#'
#' As [oracle_lm()], with a smooth curve in place of the linear regression: a
#' Gaussian process with a Gaussian kernel (Ristovski et al., eq. 23 to 26).
#'
#' Left to itself, the fit tunes `bandwidth` and `lambda` by marginal
#' likelihood; given one, it tunes the other. Given both, it is the
#' paper's iteration, whose joint maximum can understate the model's noise. The
#' curve is fitted about the weighted mean of the consensus, and returns to that
#' mean far from the data.
#'
#' @section Cost:
#' For n items, the exact kernel takes time n^3 and memory n^2. A kernel of `rank` m
#' takes time n m^2 and memory n m: about 0.5 GB for 100,000 items at the default.
#' Tuning uses at most 4,000 items and rank 400.
#'
#' @param bandwidth The kernel's width (eq. 26), on the standardised columns.
#' @param lambda The precision of the prior (eq. 12): one over the curve's prior
#'   variance, in the labels' units.
#' @param standardise Whether columns are scaled to a standard deviation of 1.
#' @param rank The rank of the kernel. By default it is exact up to 2,000 items
#'   and has rank 400 above. `Inf` asks for the exact kernel, which is refused
#'   above 5,000 items; items times rank may not pass 250 million.
#' @param tol,max_iter Iteration stops when a round changes the noise and the
#'   consensus by less than `tol`, relatively, or after `max_iter` rounds.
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
                      reference = NULL, shrink = TRUE, bandwidth = NULL,
                      lambda = NULL, standardise = TRUE, rank = NULL, tol = NULL,
                      max_iter = 500L, threads = NULL, x, y) {
  check_dots(...)
  local_threads(threads)
  call <- match.call()
  joint <- !is.null(bandwidth) && !is.null(lambda)
  tol <- tol %||% if (joint) 1e-6 else 2e-3
  options <- oracle_options(bias, slope, robust, reference, shrink, tol, max_iter)
  kernel <- list(
    bandwidth = if (is.null(bandwidth)) NA else check_number(bandwidth, 0, open = TRUE),
    lambda = if (is.null(lambda)) NA else check_number(lambda, 0, open = TRUE),
    standardise = check_flag(standardise),
    rank = if (is.null(rank) || identical(rank, Inf)) rank else check_count(rank)
  )
  inputs <- read_inputs(formula, data, x, y, TRUE)
  design <- model_design(inputs, call, parent.frame(), na.action, oracle_keys(item, oracle))
  regress <- function(problem) regress_kernel(problem, design, kernel)
  fit_oracles(design, options, regress, call, "oracle_gp")
}

#' @export
vcov.oracle_gp <- function(object, ...) {
  stop_arg("object", "is a kernel fit, which has no coefficients; predict() gives intervals.")
}

kernel_rank <- function(rank, n) {
  rank <- min(rank %||% if (n <= 2000) n else 400, n)
  if (rank > 5000) {
    stop_arg(
      "rank", "asks for a kernel of rank %d, past the limit of 5,000; try `rank = 400`.", rank
    )
  }
  if (rank * as.double(n) > 2.5e8) {
    stop_arg(
      "rank", "of %d on %s would need over 2 GB; use `rank = %d` or fewer items.",
      rank, counted(n, "item"), max(2.5e8 %/% n, 1)
    )
  }
  rank
}

regress_kernel <- function(problem, design, kernel) {
  x <- design$x[problem$rows, , drop = FALSE]
  kernel$rank <- kernel_rank(kernel$rank, nrow(x))
  if (nrow(x) < 3L) {
    stop_arg(design$arg, "has %s; a curve needs three.", counted(nrow(x), "labelled item"))
  }
  means <- colMeans(x)
  spreads <- apply(x, 2L, sd)
  columns <- which(spreads > 1e-12 * abs(means))
  if (length(columns) == 0L) {
    stop_arg(design$arg, "has no predictor that varies; for a consensus use oracle_lm().")
  }
  scaling <- list(
    columns = columns, means = means[columns],
    spreads = if (kernel$standardise) spreads[columns] else 1
  )
  offset <- design$offset[problem$rows]
  shift <- median(problem$label) - median(offset)
  problem <- centre_labels(problem, offset, shift)
  problem[c("x", "constant", "ridge")] <- list(matrix(0, nrow(x), 0L), numeric(), NULL)
  kernel$points <- kernel_points(x, scaling)
  kernel$amplitude <- 1 / (kernel$lambda * problem$scale^2)
  found <- .Call(C_fit_oracle_gp, problem, kernel)
  fitted <- c(found$kernel, scaling, list(scale = problem$scale, shift = shift))
  parts <- list(
    kernel = fitted, bandwidth = fitted$bandwidth,
    lambda = 1 / (fitted$amplitude * problem$scale^2), rank = nrow(fitted$anchors),
    df.residual = nrow(x) - fitted$df,
    n_parameters = 1L + is.na(kernel$bandwidth) + is.na(kernel$lambda)
  )
  list(found = found, problem = problem, parts = parts)
}

# Eq. 25, and its standard error.
kernel_at <- function(kernel, x, se) {
  found <- .Call(C_kernel_values, kernel_points(x, kernel), kernel, se)
  list(
    value = kernel$shift + kernel$scale * (kernel$centre + found$value),
    se = if (se) kernel$scale * sqrt(pmax(kernel$amplitude - found$reduction, 0))
  )
}
