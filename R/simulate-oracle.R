#' Simulate an oracle's labels
#'
#' Gives simulated labels for known true values, for trials of your own. Most calls need only
#' `truth` and `noise_sd`, and perhaps `error_rate` or `bias`.
#'
#' It adds bias, normal noise and gross errors (Li and Zheng, eq. 2 and 3). Gross errors follow a
#' Laplace distribution. The result follows [set.seed()].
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
#' @param cuts For grades: the ascending points at which a reading passes to the next one. One cut
#'   gives `TRUE` or `FALSE`, and more give an ordered factor. A gross error is then a guess.
#' @param against For comparisons: the true values of the second items. The label says whether the
#'   first seems the greater. With two `cuts`, a difference between them is a tie, 0.5.
#' @return The labels, with a logical attribute `gross` that marks those given a
#'   gross error. Every setting may be one number, or one per true value.
#' @references
#' Li and Zheng (2016). Active learning for regression with correlation
#' matching and labeling error suppression. \doi{10.1109/LSP.2016.2585496}
#' @examples
#' set.seed(1)
#' labels <- simulate_oracle(1:10, noise_sd = 0.5, error_rate = 0.2, error_sd = 30)
#' labels
#' simulate_oracle(1:10, noise_sd = 1, cuts = c(3.5, 7.5))
#' simulate_oracle(1:10, noise_sd = 1, against = 10:1)
#' @export
simulate_oracle <- function(truth, noise_sd = 0, error_rate = 0,
                            error_sd = NULL, error_mean = 0, bias = 0,
                            skill = NULL, cuts = NULL, against = NULL) {
  check_given(truth)
  if (!is.null(skill) && !missing(error_rate)) {
    stop_arg("skill", "and `error_rate` each set the error rate; give one.")
  }
  values <- check_labels(truth, "truth")
  n <- length(values)
  if (!is.null(against)) {
    values <- values - recycle(against = check_labels(against, "against"), size = n)$against
  }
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
  if (!is.null(cuts) || !is.null(against)) {
    labels <- as_categories(labels, gross, cuts %||% 0, compared = !is.null(against))
  }
  structure(labels, names = names(truth), gross = gross)
}

# Readings as grades or as the outcomes of comparisons. A gross error is a guess among them.
as_categories <- function(reading, gross, cuts, compared) {
  cuts <- check_numbers(cuts)
  if (is.unsorted(cuts, strictly = TRUE) || length(cuts) == 0L || (compared && length(cuts) > 2L)) {
    stop_arg(
      "cuts", "must be ascending%s.", if (compared) ", and at most two for comparisons" else ""
    )
  }
  grade <- findInterval(reading, cuts)
  grade[gross] <- sample.int(length(cuts) + 1L, sum(gross), TRUE) - 1L
  if (length(cuts) == 1L) {
    return(grade == 1L)
  }
  if (compared) grade / 2 else ordered(grade + 1L, seq_len(length(cuts) + 1L))
}
