# robust_lm() on a scale with ends; src/mean/least_squares.h describes the model.

# A label at an end says that the reading was no more than half a step inside it. One with a
# `stated` side is its own limit.
with_ends <- function(problem, ends, root_weight, stated = 0) {
  at_end <- (problem$label == ends[2L]) - (problem$label == ends[1L])
  side <- at_end + (at_end == 0) * stated
  if (any(side != 0)) {
    problem$side <- as.double(side)
    problem$limit <- problem$y - at_end * root_weight * problem$resolution / 2
  }
  problem
}

# The `residual` of a label that states a limit is the mean of a normal law beyond it.
censored_residuals <- function(residual, side, sd) {
  z <- side * residual / sd
  beyond <- side * sd * exp(dnorm(z, log = TRUE) - pnorm(-z, log.p = TRUE))
  ifelse(side != 0 & is.finite(beyond), beyond, residual)
}

# The expected label at each true value; NULL if the scale has no end. It bends only near an end.
range_link <- function(ends, sigma, problem) {
  if (all(is.infinite(ends))) {
    return(NULL)
  }
  sd <- sqrt(max(sigma^2 - problem$resolution^2 / 12, 0))
  reach <- 8 * max(sd, problem$resolution, 1e-9 * abs(ends[is.finite(ends)]))
  inward <- seq(-reach, min(reach, diff(ends) / 2), length.out = 201L)[-201L]
  truth <- Filter(is.finite, c(ends[1L] + inward, ends[2L] - rev(inward)))
  value <- cummax(clipped_mean(truth, sd, ends))
  list(truth = truth, value = value, ends = ends, step = problem$resolution)
}

# Only the labels between the ends are sure to fix the size of a coefficient.
warn_if_scale_open <- function(problem, probability) {
  between <- which(problem$side == 0 & probability <= 0.5)
  rank <- problem$basis$rank
  if (length(between) <= rank) {
    warn(
      paste(
        "The labels cannot fix the scale of the coefficients: the fit keeps %s between the ends",
        "of `range`, so a weak prior sets it. For labels of two values, use glm()."
      ),
      counted(length(between), "label")
    )
  } else if (qr(triangular_factor(take_rows(problem$columns, between)))$rank < rank) {
    warn(paste(
      "A coefficient rests only on labels at the ends of `range`, as when a factor level has no",
      "others. It may be far larger than its interval says; merge such levels, or get more labels."
    ))
  }
}
