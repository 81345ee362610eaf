#' Simulate an oracle's labels
#'
#' Adds bias, normal noise and gross errors to true values (Li and Zheng, eq. 2
#' and 3), for trials of your own. Gross errors follow a Laplace distribution.
#' The result follows [set.seed()].
#'
#' @param truth The true values. A missing one gives a missing label.
#' @param noise_sd The standard deviation of the oracle's noise.
#' @param error_rate The probability of a gross error, whatever the noise.
#' @param error_sd,error_mean The standard deviation and mean of gross errors.
#'   By default they are ten times as wide as the true values and noise.
#' @param bias A constant added to every label.
#' @param skill Instead of `error_rate`: a gross error has probability
#'   `plogis(abs(noise) - skill)`. This depends on the labels' units; see
#'   [oracle_skill()].
#' @return The labels, with a logical attribute `gross` that marks those given a
#'   gross error. Every setting may be one number, or one per true value.
#' @references
#' Li and Zheng (2016). Active learning for regression with correlation
#' matching and labeling error suppression. \doi{10.1109/LSP.2016.2585496}
#' @examples
#' set.seed(1)
#' labels <- simulate_oracle(1:10, noise_sd = 0.5, error_rate = 0.2, error_sd = 30)
#' labels
#' @export
simulate_oracle <- function(truth, noise_sd = 0, error_rate = 0,
                            error_sd = NULL, error_mean = 0, bias = 0,
                            skill = NULL) {
  check_given(truth)
  if (!is.null(skill) && !missing(error_rate)) {
    stop_arg("skill", "and `error_rate` each set the error rate; give one.")
  }
  values <- check_labels(truth, "truth")
  n <- length(values)
  noise_sd <- check_numbers(noise_sd, 0)
  spread <- sqrt(sum(var(values, na.rm = TRUE), noise_sd[1L]^2, na.rm = TRUE))
  error_sd <- error_sd %||% (10 * if (spread > 0) spread else 1)
  given <- recycle(
    noise_sd = noise_sd, error_rate = check_numbers(error_rate, 0, 1),
    error_sd = check_numbers(error_sd, 0), bias = check_numbers(bias),
    error_mean = check_numbers(error_mean),
    skill = check_numbers(skill %||% 0, finite = FALSE, arg = "skill"), size = n
  )
  noise <- given$noise_sd * rnorm(n)
  rate <- given$error_rate
  if (!is.null(skill)) rate <- plogis(abs(noise) - given$skill)
  gross <- runif(n) < rate & !is.na(values)
  error <- given$error_mean + given$error_sd * (rexp(n) - rexp(n)) / sqrt(2)
  labels <- values + given$bias + noise + gross * error
  structure(labels, names = names(truth), gross = gross)
}
