# The error of a fit's predictions over the pool, though its rows were chosen.
#
# Chosen rows are harder to predict from each other than the pool is from them. So the model says
# how large each error should be, and the held-out errors say by what factor it is off.

# For held-out `residual`s that should have variance `expected`: that factor, and its 95% limits.
error_factor <- function(residual, expected) {
  ratio <- (residual^2 / expected)[is.finite(residual + expected) & expected > 0]
  factor <- mean(ratio)
  factor * exp(c(0, -1.96, 1.96) * sd(ratio) / (factor * sqrt(length(ratio))))
}

# Root mean square errors, with their limits, for a pool over which the regression has this mean
# `variance`, and the `errors` of fit_error_factor().
error_table <- function(variance, errors) {
  rmse <- sqrt(sweep(outer(variance, errors$noise, "+"), 2L, errors$factor, "*"))
  data.frame(error = rmse[, 1L], low = rmse[, 2L], high = rmse[, 3L])
}

# The `factor` of a fit, and the `noise` of an item about its regression that it applies to,
# each with its limits.
# `judge` is the fit whose held-out errors count, if not the same.
fit_error_factor <- function(fit, judge = fit) {
  noise <- item_variances(fit)
  noise[!is.finite(noise) | noise > 100 * median(noise)] <- median(noise)
  if (!is.null(fit$learner) && !fit$overlap) noise <- noise * fit$noise_bound^2 / median(noise)
  sound <- !far_off(judge)
  residual <- judge$latent$estimate - left_out_means(judge)$mean
  list(
    factor = error_factor(residual[sound], (left_out_means(fit)$var + noise)[sound]) *
      judge$learner$optimism %||% 1,
    noise = if (fit$overlap) {
      pmax(fit$sigma^2 + c(0, -1.96, 1.96) * min(fit$model_var_se, median(noise)), 0)
    } else {
      rep(median(noise[sound]), 3L)
    }
  )
}

# For the sound labels that `fit` has and `previous` had not: its errors, and their expected
# variance.
foreseen_errors <- function(previous, fit) {
  new <- seq_along(fit$residuals) > length(previous$residuals)
  new <- which(new & !far_off(fit))
  found <- regression_at(previous, fit$x[new, , drop = FALSE], TRUE)
  data.frame(
    residual = fit$latent$estimate[new] - fit$offset[new] - found$value,
    expected = found$se^2 + previous$noise_bound^2
  )
}

# Items whose labels are all flagged, and far from the fit even beside the labels' spread. Nearer
# ones may be the tail of the errors.
far_off <- function(fit) {
  estimate <- fit$latent$estimate
  item_sums(fit$table$clean >= 0.5, fit$table) == 0 &
    !(abs(estimate - fit$latent$mean) < 2 * label_spread(estimate[!is.na(estimate)])) %in% TRUE
}

draw_error_path <- function(history, forecast, xlab, ...) {
  all <- rbind(history, forecast)
  draw(list(
    x = history[[1L]], y = history$error, type = "b", pch = 16L, col = colours[["clean"]],
    xlim = range(all[[1L]]), xlab = xlab,
    ylim = c(0, min(max(all$high, na.rm = TRUE), 2 * max(all$error))),
    ylab = "Root mean square error", main = "Held-out error over the pool"
  ), ...)
  draw_band(all[[1L]], all$low, all$high)
  graphics::lines(forecast[[1L]], forecast$error, lty = 2L, lwd = 2, col = colours[["clean"]])
  graphics::legend(
    "bottomleft", c("so far", "forecast"), lty = 1:2, pch = c(16L, NA), col = colours[["clean"]],
    bty = "n"
  )
}
