# learner = "gp": an average of Gaussian processes. The first is fitted with the
# oracles (mean-gp.R). The others learn from the responses that it leaves: the second kernel of
# mean-views.R, and both kernels on a log-like scale. Held-out errors decide each one's share.

# The degrees of freedom of a held-out error, on the labels' own scale and on the log-like one.
error_df <- c(own = 6, log = 20)

stacked_mean <- function(design, labels) {
  x <- take_rows(design$x, labels$rows)
  kernels <- design[["kernels"]] %||% if (nrow(x) > 1L) learner_kernels(x, design$arg)
  model <- gp_mean(design, labels, kernels[[1L]] %||% list(least = c(five = 5L)))
  model[c("second", "measured")] <- list(kernels[[2L]], labels$measured)
  # Each item's mean label, if 0 on the model's scale is a label of 0.
  if (labels$measured && !labels$logged && all(design$offset == 0)) {
    plain <- labels$centre + labels$unit * item_sums(labels$value, labels) / tabulate(labels$item)
    model$plain <- plain * (abs(plain) > 1e-9 * labels$unit)
  }
  model$logged <- labels$measured && labels$logged
  structure(model, class = c("stacked_mean", class(model)))
}

#' @export
mean_update.stacked_mean <- function(model, found, round, spec) {
  replace(NextMethod(), "stack", list(NULL))
}

# Known values have their own units, so the labels' bounds do not hold for them.
#' @export
mean_retrain.stacked_mean <- function(model, y) {
  plain <- if (model$measured && all(model$given_offset == 0)) y[model$items]
  mean_retrain.curve_mean(replace(model, c("plain", "logged"), list(plain, FALSE)), y)
}

# A scale that is straight near the short end of `y`, and a log towards its long tail.
log_like <- function(y) {
  skew <- sum(quantile(y, c(0.1, 0.5, 0.9)) * c(1, -2, 1)) + 1e-3 * (mean(y) - median(y))
  side <- if (skew >= 0) 1 else -1
  end <- quantile(side * y, 0.03, names = FALSE)
  # A spike at that end does not count, or the scale would be a log all the way.
  beyond <- side * y - end
  at_spike <- abs(beyond) < 1e-3 * sd(y)
  width <- 0.3 * max(median(beyond), median(beyond[!at_spike]), na.rm = TRUE) + 1e-3 * sd(y)
  warp <- list(origin = side * (end - 0.7 * width), width = side * width)
  z <- range(to_warp(y, warp))
  c(warp, list(base = z[1L] - 0.5, cap = z[2L] + 0.5))
}

# A NULL `warp` is the labels' own scale.
to_warp <- function(y, warp) if (is.null(warp)) y else asinh((y - warp$origin) / warp$width)

from_warp <- function(z, warp) if (is.null(warp)) z else warp$origin + warp$width * sinh(z)

# Far from the labels seen, a small change in z would be a vast one in the label.
within_warp <- function(z, warp, more = 0) {
  if (is.null(warp)) z else pmin(pmax(z, warp$base - 2 * more), warp$cap + more)
}

# How far the label moves for one unit of z.
warp_slope <- function(z, warp) if (is.null(warp)) 1 + 0 * z else abs(warp$width) * cosh(z)

# The mean label where a member predicts z, by Duan's smearing, within a little of the labels seen.
member_mean <- function(member, z) {
  if (is.null(member$warp)) {
    return(z)
  }
  add <- function(sum, by) sum + from_warp(within_warp(z + by, member$warp), member$warp)
  Reduce(add, member$smear, 0) / length(member$smear)
}

# The model with another kernel, trained on the responses `y` on the scale of `warp`.
retrained <- function(model, kernel, y, warp) {
  z <- to_warp(y, warp)
  noise <- model$state$noise * (model$unit / median(warp_slope(z, warp)))^2
  model$points <- curve_points(kernel, model$x)
  tuned <- tune_kernel(kernel, model$points, z, noise)
  model[c("kernel", "state", "shift", "unit", "basis")] <- list(
    tuned$kernel, list(response = z, noise = tuned$noise), 0, 1,
    kernel_basis(tuned$kernel, model$points, model$rank)
  )
  smooth_responses(model)
}

# A member's `curve`, and its `held` out prediction of each response with the sd of that error.
new_member <- function(model, y, warp, sound) {
  held <- held_out_curve(model)
  curve <- trained_curve(model)
  miss <- (to_warp(y, warp) - held$mean)[sound]
  noise <- ifelse(sound, model$smooth$noise, curve$noise)
  sd <- sqrt(held$var + curve$unit^2 * noise)
  optimism <- kernel_optimism(curve, sum(sound))
  list(
    curve = curve, warp = warp, held = list(mean = held$mean, sd = sd, var = held$var),
    smear = 0.8 * quantile(miss, ppoints(20L), names = FALSE), optimism = optimism,
    widening = optimism * max(mean((miss / sd[sound])^2), 1)
  )
}

# One column for each member: the held-out density of the responses `y`.
held_densities <- function(members, y) {
  vapply(members, function(member) {
    z <- to_warp(y, member$warp)
    df <- error_df[[1L + !is.null(member$warp)]]
    dt((z - member$held$mean) / member$held$sd, df) / member$held$sd / warp_slope(z, member$warp)
  }, y)
}

# The shares that give the least held-out error, under a prior that keeps them from 0.
error_shares <- function(miss, weight) {
  squares <- crossprod(miss * sqrt(weight))
  shares <- function(logs) proportions(exp(logs - max(logs)))
  loss <- function(logs) {
    share <- shares(logs)
    sum(weight) / 2 * log(sum(share * squares %*% share) + 1e-300) - sum(log(share))
  }
  shares(optim(numeric(ncol(miss)), loss, method = "BFGS")$par)
}

# The same for the held-out density, by EM.
density_shares <- function(density, weight) {
  share <- rep(1 / ncol(density), ncol(density))
  for (step in 1:50) {
    counts <- share * colSums(density * weight / (drop(density %*% share) + 1e-300))
    share <- proportions(counts + 0.25)
  }
  share
}

train_stack <- function(model) {
  y <- model$shift + model$unit * model$state$response
  sound <- informative(model$state$noise)
  models <- list(model, retrained(model, model$second, y, NULL))
  members <- lapply(models, new_member, y, NULL, sound)
  if (model$measured && sd(y[sound]) > 0) {
    warp <- log_like(y[sound])
    members <- c(members, lapply(models, function(own) {
      new_member(retrained(model, own$kernel, y, warp), y, warp, sound)
    }))
  }
  means <- vapply(members, function(member) member_mean(member, member$held$mean), y)
  weight <- sound * pmin(median(model$state$noise) / model$state$noise, 1)
  share <- error_shares((y - means)[sound, , drop = FALSE], weight[sound])
  # Labels that are all positive get positive predictions and limits.
  least <- min(model[["plain"]][sound] %||% -1)
  bounds <- c(if (least >= 0) least / 4 else -Inf, Inf)
  # On logs, a trend carried far beyond the labels would be a vast one.
  if (model$logged) bounds[2L] <- max(y[sound]) + 0.5
  list(
    members = members, share = share, held_out = clamp(drop(means %*% share), bounds),
    law = density_shares(held_densities(members, y), weight), bounds = bounds
  )
}

#' @export
mean_parts.stacked_mean <- function(model, found) {
  parts <- NextMethod()
  stack <- model[["stack"]] %||% train_stack(model)
  parts$held_out$mean <- stack$held_out
  members <- lapply(stack$members, function(member) member[names(member) != "held"])
  members[[1L]]$curve <- NULL
  parts$learner[c("members", "share", "law", "bounds", "optimism")] <- list(
    members, stack$share, stack$law, stack$bounds,
    sum(stack$share * vapply(members, `[[`, 0, "optimism"))
  )
  class(parts$learner) <- c("stacked_curve", class(parts$learner))
  parts
}

#' @export
regression_at.stacked_curve <- function(fit, x, se) {
  stack <- fit$learner
  parts <- lapply(stack$members, function(member) curve_at(member[["curve"]] %||% stack, x, se))
  average <- function(f) Reduce(`+`, Map(`*`, Map(f, stack$members, parts), stack$share))
  list(
    value = clamp(average(function(member, part) member_mean(member, part$value)), stack$bounds),
    se = if (se) {
      average(function(member, part) {
        part$se * warp_slope(within_warp(part$value, member$warp), member$warp)
      })
    },
    parts = if (se && is.null(fit$known)) parts
  )
}

# Prediction limits for a new label: the members' own, averaged by their held-out density.
stack_limits <- function(stack, found, level, weight) {
  limits <- Map(function(member, part, share) {
    curve <- member[["curve"]] %||% stack
    sd <- sqrt(member$widening * (part$se^2 + curve$unit^2 * curve$noise / weight))
    reach <- sd * t_quantile(max(nrow(curve$anchors) / 2, 3), level)
    z <- within_warp(part$value, member$warp) + cbind(-reach, reach)
    ends <- from_warp(within_warp(z, member$warp, 1), member$warp)
    share * cbind(lwr = pmin(ends[, 1L], ends[, 2L]), upr = pmax(ends[, 1L], ends[, 2L]))
  }, stack$members, found$parts, stack$law)
  limits <- Reduce(`+`, limits)
  value <- found$value
  cbind(lwr = pmin(pmax(limits[, 1L], stack$bounds[1L]), value), upr = pmax(limits[, 2L], value))
}
