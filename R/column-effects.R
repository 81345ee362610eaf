# What each column does in a fit with a learner.

# The columns, by the root mean square change in the fitted values when one is exchanged among
# the items; over the root of 2, so that an additive column gets its effect's sd.
column_importance <- function(fit) {
  x <- fit$x[order(fit$fitted.values)[evenly_spaced(nrow(fit$x), 500L)], , drop = FALSE]
  exchanged <- order((seq_len(nrow(x)) * golden_ratio) %% 1)
  at <- function(x) regression_at(fit, x, FALSE)$value
  usual <- at(x)
  columns <- slope_columns(x)
  effect <- vapply(columns, function(j) {
    x[, j] <- x[exchanged, j]
    sqrt(mean((at(x) - usual)^2) / 2)
  }, 0)
  data.frame(column = colnames(x)[columns], effect = effect)[order(-effect), ]
}

draw_effects <- function(fit, ...) {
  shown <- utils::head(column_importance(fit)$column, 12L)
  usual <- apply(fit$x, 2L, median)
  curves <- lapply(shown, function(column) {
    values <- sort(unique(fit$x[, column]))
    if (length(values) > 12L) values <- seq(values[1L], max(values), length.out = 50L)
    x <- matrix(usual, length(values), length(usual), TRUE, list(NULL, names(usual)))
    x[, column] <- values
    found <- regression_at(fit, x, TRUE)
    band <- found$value + outer(replace(found$se, is.na(found$se), 0), c(0, -1.96, 1.96))
    cbind(values, in_user_units(band, fit)$value)
  })
  limits <- range(unlist(lapply(curves, function(curve) curve[, -1L])))
  layout <- rev(grDevices::n2mfrow(length(shown)))
  old <- split_panels(layout[1L], layout[2L], mar = c(2.5, 2.5, 2, 0.5), oma = c(0.5, 2, 2.5, 0.5))
  on.exit(graphics::par(old))
  for (k in seq_along(shown)) {
    curve <- curves[[k]]
    draw(list(
      x = curve[, 1L], y = curve[, 2L], type = if (nrow(curve) > 12L) "l" else "b", lwd = 2,
      ylim = limits, col = colours[["clean"]], main = shown[k], xlab = "", ylab = ""
    ), ...)
    draw_band(curve[, 1L], curve[, 3L], curve[, 4L])
    graphics::rug(fit$x[evenly_spaced(nrow(fit$x), 300L), shown[k]], col = colours[["guide"]])
  }
  graphics::mtext(
    "Each column's effect, with the others at their medians", 3L, 0.7, outer = TRUE, font = 2L
  )
  graphics::mtext("Fitted value", 2L, 0.5, outer = TRUE)
}
