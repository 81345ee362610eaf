# The mean label on a scale of numbers with ends. label-link.R applies these links.

#' @export
item_link.number_scale <- function(scale, labels, found) clipped_link(scale, labels, found)

# Only ends that the user has declared change what the regression means. Its mean label is also
# taken over the items about it.
#' @export
regression_link.number_scale <- function(scale, labels, found) {
  if (isTRUE(scale$declared)) clipped_link(scale, labels, found, scale$coarse)
}

# Oracles of like bias are taken together, in at most 20 sets whose readings are normal.
clipped_link <- function(scale, labels, found, over_items = FALSE) {
  ends <- range(labels$ends)
  if (all(is.infinite(ends))) {
    return(NULL)
  }
  set <- ceiling(20 * rank(found$bias, ties.method = "max") / length(found$bias))
  sums <- function(x) rowsum(found$share * x, set)[, 1L]
  share <- sums(1) + 1e-300
  average <- function(x) sums(x) / share
  noise <- function(truth) {
    excess <- average(pmax(found$var - labels$rounding, 0))
    average(labels$rounding) + outer(excess, level_factor(found, truth))
  }
  spread <- sqrt(var(rep(found$mean, 2L)) + found$model_var + sum(sums(found$var)))
  # Items may lie far out, and the link bends within a few sds of an end.
  places <- Filter(is.finite, c(range(found$estimate, finite = TRUE), ends))
  grid <- c(
    mean(found$mean) + seq(-8, 8, length.out = 201L) * spread,
    places + outer(sqrt(drop(share %*% noise(places))), -32:32 / 4)
  )
  grid <- sort(unique(signif(grid, 9L)))
  bias <- found$bias - sum(sums(found$bias))
  reached <- c(any(labels$code < 0 & !labels$below), any(labels$code > 0))
  truth <- grid + if (over_items) link_shift(labels, found, ends, reached) else 0
  mean <- average(bias) + outer(average(found$slope), truth)
  squares <- average(bias^2) + outer(2 * average(bias * found$slope), truth) +
    outer(average(found$slope^2), truth^2 + over_items * found$model_var)
  sd <- sqrt(pmax(squares - mean^2, 0) + noise(truth) + 1e-16)
  value <- cummax(drop(share %*% clipped_mean(mean, sd, ends, reached)))
  list(
    truth = labels$centre + labels$unit * grid, value = labels$centre + labels$unit * value,
    ends = range(to_model_scale(scale$ends[labels$oracles, ], scale))
  )
}

# The noise variance at these levels, over its mean for the fit's items.
level_factor <- function(found, level) {
  if (all(found$steps == 0)) {
    return(1 + 0 * level)
  }
  logs <- cumsum(c(-found$usual_level_noise, found$steps))
  exp(approx(found$knots, logs, level, rule = 2L, ties = mean)$y) / mean(exp(found$level_noise))
}

# Items or noise that are not normal would bias the regression's mean label, so this shift makes it
# average what the sound labels do.
link_shift <- function(labels, found, ends, reached) {
  own <- labels$oracle
  label <- labels$given - labels$centre / labels$unit
  sd <- sqrt(found$label_var + found$slope[own]^2 * found$model_var)
  excess <- function(by) {
    reading <- found$bias[own] + found$slope[own] * (found$mean[labels$item] + by)
    sum(found$clean * (clipped_mean(reading, sd, ends, reached) - label))
  }
  reach <- c(-1, 1) * (2 * median(sd) + diff(range(found$mean, weighted.mean(label, found$clean))))
  if (isTRUE(excess(reach[1L]) < 0 && excess(reach[2L]) > 0)) {
    uniroot(excess, reach, tol = 1e-4 * median(sd))$root
  } else {
    0
  }
}
