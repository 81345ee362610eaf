# How a fit to numbers finds the panel's mean label: through a link where the scale has ends, and by
# smearing on logs. label-link.R applies them.

# Oracles of like bias are taken together, in at most 20 sets whose readings are normal.
#' @export
expected_link.number_scale <- function(scale, labels, found) {
  ends <- to_model_scale(scale$ends[labels$oracles, , drop = FALSE], scale)
  ends <- c(min(ends[, 1L]), max(ends[, 2L]))
  if (all(is.infinite(ends))) {
    return(NULL)
  }
  set <- ceiling(20 * rank(found$bias, ties.method = "max") / length(found$bias))
  sums <- function(x) rowsum(found$share * x, set)[, 1L]
  share <- sums(1) + 1e-300
  average <- function(x) sums(x) / share
  spread <- sqrt(var(rep(found$mean, 2L)) + found$model_var + sum(sums(found$var)))
  grid <- mean(found$mean) + seq(-8, 8, length.out = 201L) * spread
  # Items may lie far beyond that, and so may an end.
  noise <- sqrt(sum(sums(found$var)))
  places <- c(range(found$estimate, finite = TRUE), (ends - labels$centre) / labels$unit)
  more <- c(outer(places[is.finite(places)], -32:32 / 4 * noise, "+"))
  grid <- sort(unique(c(grid, signif(more[abs(more - mean(grid)) > 8.01 * spread], 6L))))
  bias <- found$bias - sum(sums(found$bias))
  reached <- c(any(labels$code < 0 & !labels$below), any(labels$code > 0))
  # The link for true values that lie `shift` above the grid, and about that with this `var`.
  link_with <- function(shift, var) {
    truth <- grid + shift
    mean <- average(bias) + outer(average(found$slope), truth)
    squares <- average(found$var + bias^2) + outer(2 * average(bias * found$slope), truth) +
      outer(average(found$slope^2), truth^2 + var)
    sd <- labels$unit * sqrt(pmax(squares - mean^2, 1e-16))
    mean <- labels$centre + labels$unit * mean
    value <- if (isTRUE(scale$averaged)) {
      log(drop(share %*% clipped_lognormal(mean, sd, ifelse(reached, ends, c(-Inf, Inf)))))
    } else {
      drop(share %*% clipped_mean(mean, sd, ends[1L], ends[2L], reached))
    }
    list(
      truth = labels$centre + labels$unit * grid + scale[["to_mean"]] %||% 0,
      value = cummax(value), ends = ends
    )
  }
  link <- link_with(0, 0)
  if (scale$coarse && !isTRUE(scale$averaged)) {
    link$over_items <- link_with(link_shift(labels, found, ends, reached), found$model_var)
  }
  link
}

# The regression's mean label is also taken over the items about it. Items or noise that are not
# normal would bias that, so this shift makes it average what the sound labels do.
link_shift <- function(labels, found, ends, reached) {
  own <- labels$oracle
  ends <- (ends - labels$centre) / labels$unit
  label <- labels$given - labels$centre / labels$unit
  sd <- sqrt(found$label_var + found$slope[own]^2 * found$model_var)
  excess <- function(by) {
    reading <- found$bias[own] + found$slope[own] * (found$mean[labels$item] + by)
    sum(found$clean * (clipped_mean(reading, sd, ends[1L], ends[2L], reached) - label))
  }
  reach <- c(-1, 1) * (2 * median(sd) + diff(range(found$mean, weighted.mean(label, found$clean))))
  if (isTRUE(excess(reach[1L]) < 0 && excess(reach[2L]) > 0)) {
    uniroot(excess, reach, tol = 1e-4 * median(sd))$root
  } else {
    0
  }
}

# Logs that the fit took of its own accord must not change what it estimates, which is the panel's
# mean label. These are Duan's smearing estimates of the log ratio of that to the geometric mean:
# over an item's labels, and `over_items` about the regression. The residuals are winsorised, so
# that a few wild oracles or items cannot decide them.
#' @export
fitted_scale.number_scale <- function(scale, labels, found) {
  if (!isTRUE(scale$averaged)) {
    return(scale)
  }
  # Zeros have no residuals, and count only by their share.
  read <- !labels$below
  nonzero <- without_zeros(scale, replace(labels, "value", list(0 + read)), found$clean) %||%
    rep(1, labels$n_items)
  items <- nonzero >= min(max(nonzero), 0.5)
  smeared <- function(residual, weight) {
    limits <- median(residual) + c(-3, 3) * label_spread(residual)
    ratio <- weighted.mean(exp(labels$unit * clamp(residual, limits)), weight + 1e-9)
    log(ratio) + labels$unit^2 * median(found$posterior_var[items]) / 2
  }
  residual <- labels$value - found$posterior[labels$item]
  scale$to_mean <- smeared(residual[read], found$clean[read])
  # A label at an end has no residual, and the link then finds the mean label.
  if (any(is.finite(log(pmax(scale$ends, 0))))) {
    scale$to_mean <- labels$unit^2 * sum(found$share * found$var) / 2
  }
  scale$over_items <- smeared((found$posterior - found$mean)[items], nonzero[items]) +
    log(mean(nonzero) + 1e-300)
  if (any(labels$below)) with_zeros(scale, labels, found, nonzero) else scale
}

# Many zeros make a regression on logs steep, as it must run far below the least positive label. The
# mean label is then that of a quasi-Poisson regression on it, which `flattens` it by this share.
with_zeros <- function(scale, labels, found, nonzero) {
  along <- labels$unit * found$mean
  value <- nonzero * exp(labels$unit * found$posterior)
  x <- cbind(1, along - mean(along))
  slope <- suppressWarnings(glm.fit(x, value / mean(value), family = quasipoisson()))$coefficients
  slope <- clamp(replace(slope, is.na(slope), 1)[[2L]], c(0.01, 1))
  level <- log(sum(value) / sum(exp(slope * (along - max(along))))) - slope * max(along)
  share <- min(3 * (1 - mean(nonzero)), 1)
  scale$flattens <- share * (1 - slope)
  scale$over_items <- (1 - share) * scale$over_items + share * level +
    scale$flattens * labels$centre
  scale
}
