#' Error rates, skill and screening thresholds
#'
#' These convert between an oracle's skill and its rate of gross errors, and give the residual above
#' which to discard a label. Each needs `noise_sd`, and either `skill` or `error_rate`. A threshold
#' also needs `target_rate` and `error_sd`.
#'
#' The model is that of Li and Zheng. An oracle of a given `skill` makes
#' a gross error with probability `plogis(abs(noise) - skill)` (eq. 3): the
#' noisier a row, the harder it is to label. Skill is therefore in the labels'
#' units.
#'
#' `expected_error_rate()` averages that probability over normal noise by
#' integrating eq. 13. The paper's closed form, eq. 14, is an approximation and
#' not always the lower bound it is said to be. `oracle_skill()` is the inverse.
#'
#' `screening_threshold()` solves eq. 15 and 16: if only labels with a residual
#' below the threshold are kept, a share `target_rate` of those are wrong. Gross
#' errors are taken to be normal.
#'
#' @param skill The oracle's skill.
#' @param noise_sd The standard deviation of the noise.
#' @param error_rate The share of labels with a gross error.
#' @param target_rate The share that may remain among the labels kept.
#' @param error_sd,error_mean The standard deviation and mean of gross errors.
#' @return A numeric vector; arguments of length one are recycled. A threshold
#'   is `Inf` when `target_rate` is not below `error_rate`. A target that no
#'   threshold reaches is an error.
#' @inherit simulate_oracle references
#' @examples
#' expected_error_rate(skill = 2.2, noise_sd = 0.32)
#' oracle_skill(error_rate = 0.26, noise_sd = 0.32)
#' screening_threshold(0.8, target_rate = 0.3, noise_sd = 0.5, error_sd = 30)
#' @export
expected_error_rate <- function(skill, noise_sd) {
  given <- recycle(
    skill = check_numbers(skill, finite = FALSE),
    noise_sd = check_numbers(noise_sd, 0, largest_value)
  )
  as.double(Map(integrated_rate, given$skill, given$noise_sd))
}

#' @rdname expected_error_rate
#' @export
oracle_skill <- function(error_rate, noise_sd) {
  given <- recycle(
    error_rate = check_numbers(error_rate, 0, 1),
    noise_sd = check_numbers(noise_sd, 0, largest_value)
  )
  as.double(Map(skill_for_rate, given$error_rate, given$noise_sd))
}

#' @rdname expected_error_rate
#' @export
screening_threshold <- function(error_rate, target_rate, noise_sd, error_sd,
                                error_mean = 0) {
  given <- recycle(
    error_rate = check_numbers(error_rate, 0, 1, open = c(FALSE, TRUE)),
    target_rate = check_numbers(target_rate, 0, 1, open = c(TRUE, FALSE)),
    noise_sd = check_numbers(noise_sd, 0, open = TRUE),
    error_sd = check_numbers(error_sd, 0),
    error_mean = check_numbers(error_mean)
  )
  threshold <- .Call(C_screening_threshold, given)
  refuse_first(is.na(threshold), "target_rate", paste(
    "of %g is out of reach: however small the threshold, more gross errors",
    "than that fall within the noise."
  ), given$target_rate)
  threshold
}

# Eq. 13. With wide noise eq. 3 is nearly a step, so its rise gets its own pieces. The normal
# density underflows beyond 38.
integrated_rate <- function(skill, noise_sd) {
  if (noise_sd == 0 || is.infinite(skill)) {
    return(plogis(-skill))
  }
  density <- function(z) 2 * dnorm(z) * plogis(noise_sd * z - skill)
  edges <- unique(c(0, pmin(pmax((skill + c(-30, 0, 30)) / noise_sd, 0), 38), 38))
  pieces <- mapply(function(from, to) {
    integrate(density, from, to, rel.tol = 1e-11, abs.tol = 0, stop.on.error = FALSE)$value
  }, edges[-length(edges)], edges[-1L])
  min(sum(pieces), 1)
}

skill_for_rate <- function(rate, noise_sd) {
  limits <- c(0, 40 * noise_sd) - qlogis(rate)
  if (limits[1L] == limits[2L]) {
    return(limits[1L])
  }
  excess <- function(skill) integrated_rate(skill, noise_sd) / rate - 1
  uniroot(excess, limits, f.lower = 1, f.upper = -1, tol = 1e-13)$root
}

recycle <- function(..., size = NULL) {
  given <- list(...)
  sizes <- lengths(given)
  size <- size %||% if (any(sizes == 0L)) 0L else max(sizes)
  for (arg in names(which(sizes != 1L & sizes != size))) {
    stop_arg(arg, "must have length 1 or %d, not %d.", size, sizes[[arg]])
  }
  lapply(given, rep_len, size)
}
