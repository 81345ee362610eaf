# How a fit's error would fall with further labels, for loops and campaigns alike.

# For each count of `further` labels with this `variance` about the regression: the share that would
# be left of the `regression`'s standard error over the pool, and of the whole `error`. A curve's
# further rows are those that its `selector` would choose. No error falls faster than a mean's.
error_falls <- function(fit, design, further, variance = typical_variance(fit),
                        selector = gp_selector(design)) {
  rows <- fit$rows[fit$table$first]
  weight <- typical_variance(fit) / item_variances(fit)
  weight[is.na(weight)] <- 0
  new <- typical_variance(fit) / variance
  usable <- rows %in% design$usable[positions_in(design$usable, rows)]
  further <- pmin(further, length(design$usable) - length(unique(rows[usable])))
  left <- sum(weight) / (sum(weight) + new * further)
  if (!is.null(fit$learner)) {
    made <- list(row = rows, oracle = rep(1L, length(rows)), precision = weight)
    made <- lapply(made, utils::head, most_gp_labels)
    further <- pmin(further, most_gp_labels - length(made$row), 1000L)
    path <- select_for_gp(
      selector, rep(1L, max(further)), made, list(model_var = 0, precision = new, to_share = 0),
      fit$learner, cautious = FALSE
    )$path
    now <- sum(made$precision > 0 & usable[seq_along(made$row)])
    left <- pmax(path[max(now, 1L) + further] / path[max(now, 1L)], left, na.rm = TRUE)
  }
  lasting <- noise_share(fit, pool_sample(design))
  list(regression = sqrt(left), error = sqrt(lasting + left * (1 - lasting)))
}

# The share of the squared error on the `reference` rows that is noise, and so cannot fall. On few
# labels one kernel can take noise for signal, so a stack's kernels count as in its predictions.
noise_share <- function(fit, reference) {
  stack <- fit$learner
  unwarped <- which(vapply(stack[["members"]], function(member) is.null(member$warp), NA))
  of_curve <- function(curve) {
    parts <- error_parts(replace(fit, "learner", list(curve)), reference)
    parts$noise / (parts$noise + parts$pool)
  }
  if (length(unwarped) == 0L) {
    return(of_curve(stack))
  }
  shares <- vapply(stack$members[unwarped], function(one) of_curve(one[["curve"]] %||% stack), 0)
  weighted.mean(shares, stack$share[unwarped])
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
