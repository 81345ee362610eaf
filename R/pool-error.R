# The error of a fit's predictions over the pool, though its rows were chosen.
#
# Chosen rows are harder to predict from each other than the pool is from them. So the model says
# how large each error should be, and the held-out errors say by what factor it is off.

# For held-out `residual`s that should have variance `expected`: that factor, and its 95% limits.
# A mean of squares is a scaled chi-square, whose degrees of freedom are fewer if the tail is long.
error_factor <- function(residual, expected, weight) {
  kept <- is.finite(residual + expected) & expected > 0
  ratio <- (residual^2 / expected)[kept]
  weight <- weight[kept] / sum(weight[kept])
  factor <- sum(weight * ratio)
  df <- 1 / max(sum(weight^2), sum((weight * (ratio / factor - 1))^2) / 2)
  factor * c(1, df / qchisq(c(0.975, 0.025), df))
}

# How much of the pool each row of `x` stands for: the mean of an equal share, and of the share of
# the `reference` rows that are nearest to it.
pool_shares <- function(x, reference) {
  scaling <- kernel_scaling(rbind(x, reference), "pool")
  x <- kernel_points(x, scaling)
  nearness <- tcrossprod(cbind(2 * kernel_points(reference, scaling), -1), cbind(x, rowSums(x^2)))
  (1 / nrow(x) + tabulate(max.col(nearness, "first"), nrow(x)) / nrow(reference)) / 2
}

# Root mean square errors, with their limits, for a pool over which the regression has this mean
# `variance`, and the `errors` of fit_error_factor().
error_table <- function(variance, errors) {
  rmse <- sqrt(sweep(outer(variance, errors$noise, "+"), 2L, errors$factor, "*"))
  data.frame(error = rmse[, 1L], low = rmse[, 2L], high = rmse[, 3L])
}

# The `factor` of a fit, and the `noise` of an item about its regression that it applies to,
# each with its limits.
# `judge` is the fit whose held-out errors count, if not the same. They are weighted to match the
# pool's `reference` rows, if given.
fit_error_factor <- function(fit, judge = fit, reference = NULL, noise = item_variances(fit)) {
  noise[!is.finite(noise) | noise > 100 * median(noise)] <- median(noise)
  if (!is.null(fit$learner) && !fit$overlap) noise <- noise * fit$noise_bound^2 / median(noise)
  sound <- !far_off(judge)
  residual <- judge$latent$estimate - left_out_means(judge)$mean
  weight <- rep(1, sum(sound))
  if (!is.null(reference)) weight <- pool_shares(fit$x[sound, , drop = FALSE], reference)
  # Tuning a kernel flatters its held-out errors by its `optimism`, give or take as much again.
  optimism <- (judge$learner$optimism %||% 1)^c(1, 0, 2)
  list(
    factor = optimism *
      error_factor(residual[sound], (left_out_means(fit)$var + noise)[sound], weight),
    noise = if (fit$overlap) {
      pmax(fit$sigma^2 + c(0, -1.96, 1.96) * min(fit$model_var_se, median(noise)), 0)
    } else {
      rep(median(noise[sound]), 3L)
    }
  )
}

# Items whose labels are all flagged, and far from the fit even beside the labels' spread. Nearer
# ones may be the tail of the errors. Labels that are mostly tied still have a spread of one step.
far_off <- function(fit) {
  estimate <- fit$latent$estimate
  known <- estimate[!is.na(estimate)]
  spread <- max(label_spread(known), .Call(C_label_resolution, known))
  item_sums(fit$table$clean >= 0.5, fit$table) == 0 &
    !(abs(estimate - fit$latent$mean) < 2 * spread) %in% TRUE
}

draw_error_path <- function(history, forecast, xlab, ...) {
  all <- rbind(history, forecast)
  draw(list(
    x = history[[1L]], y = history$error, type = "b", xlim = range(all[[1L]]), xlab = xlab,
    ylim = c(0, min(max(all$high, na.rm = TRUE), 2 * max(all$error))),
    ylab = "Root mean square error", main = "Held-out error"
  ), ...)
  draw_band(all[[1L]], all$low, all$high)
  graphics::lines(forecast[[1L]], forecast$error, lty = 2L, lwd = 2, col = colours[["clean"]])
  draw_key(c("so far", "forecast"), lty = 1:2, pch = c(16L, NA), col = colours[["clean"]])
}
