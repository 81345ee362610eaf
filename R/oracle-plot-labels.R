# Plots of each oracle's labels.

# The labels of the oracles `shown` against the others'.
draw_oracles <- function(fit, shown, ...) {
  if (is.null(fit$scale$cuts)) {
    draw_numbers(fit, shown, ...)
  } else if (labels_items(fit$scale)) {
    x <- if (fit$overlap) fit$consensus$estimate else unname(fit$fitted.values)
    draw_mean_labels(
      fit, x[fit$table$item], shown, if (fit$overlap) "Consensus" else "Fitted value",
      if (length(fit$scale$values) == 2L) "Share of passes" else "Mean position of the grade", ...
    )
  } else {
    draw_mean_labels(
      fit, as_read(fit$scale, fit$table, fit$latent$posterior), shown,
      "First item's value less the second's", "Share won by the first item", ...
    )
  }
}

draw_numbers <- function(fit, shown, ...) {
  table <- fit$table
  logged <- fit$scale$transform == "log"
  # The others' unweighted mean is in the labels' units, and needs no model to be read.
  sound <- 0 + (table$clean >= 0.5 & !is.na(readings(fit)))
  unlike <- in_unlike_units(fit)
  others <- if (fit$overlap) {
    value <- if (unlike) true_scale_labels(fit) else readings(fit)
    from_model_scale(others_mean(table, replace(value, sound == 0, 0), sound), fit$scale)
  } else {
    fit$fitted.values[table$item]
  }
  seen <- table$oracle %in% shown & !is.na(others) & !(logged & table$value <= 0)
  if (!any(seen)) stop_arg("oracles", "must name an oracle that shares an item with another.")
  limits <- range(others[seen], table$value[seen], finite = TRUE)
  alone <- length(shown) == 1L && !unlike
  layout <- rev(grDevices::n2mfrow(length(shown)))
  old <- split_panels(layout[1L], layout[2L], mar = c(2.5, 2.5, 2, 0.5), oma = c(2, 2, 2.5, 0.5))
  on.exit(graphics::par(old))
  for (k in shown) {
    own <- seen & table$oracle == k
    draw_labels(others[own], table$value[own], table$clean[own] < 0.5, list(
      main = if (alone) "" else as.character(table$oracles[k]), xlab = "", ylab = "",
      log = if (logged) "xy" else "", xlim = range(others[seen]),
      ylim = if (unlike && any(own)) range(table$value[own]) else limits
    ), ...)
    line <- if (unlike) c(fit$oracles$bias[k] / log(10)^logged, fit$oracles$slope[k]) else 0:1
    graphics::abline(coef = line, col = colours[["guide"]])
  }
  many <- sum(fit$oracles$n > 0L)
  title <- if (alone) {
    graphics::mtext(own_sentence(table$value[seen] - others[seen]), 3L, 0.4, cex = 0.9)
    sprintf("%s: your scores against the others'", table$oracles[shown])
  } else {
    paste0(
      if (length(shown) < many) sprintf("%d of %d oracles", length(shown), many) else "Each oracle",
      " against the others", if (any(sound[seen] == 0)) " (crosses: gross errors)"
    )
  }
  graphics::mtext(title, 3L, 0.7, outer = TRUE, font = 2L)
  below <- if (fit$overlap) "Mean of the others' labels" else "Fitted value"
  if (unlike) below <- paste0(below, ", in the units of the consensus")
  graphics::mtext(below, 1L, 0.5, outer = TRUE)
  graphics::mtext(if (alone) "Your score" else "Label", 2L, 0.5, outer = TRUE)
}

# Whether an oracle that follows the items does so on a scale of its own.
in_unlike_units <- function(fit) {
  oracles <- fit$oracles[fit$oracles$n > 0L, ]
  signal <- abs(oracles$slope) * sd(fit$latent$estimate, na.rm = TRUE)
  offset <- oracles$bias + (oracles$slope - 1) * mean(fit$latent$estimate, na.rm = TRUE)
  apart <- abs(log(abs(oracles$slope))) > log(3) | abs(offset) > 5 * signal
  fit$overlap && any(apart & signal^2 > oracles$variance, na.rm = TRUE)
}

# Tells one person how their scores lie `apart` from the others'.
own_sentence <- function(apart) {
  sprintf(
    "On %s you score %s %s on average. Apart from that, you typically differ by %s.",
    counted(length(apart), "item"), format(abs(mean(apart)), digits = 2L),
    if (mean(apart) < 0) "lower" else "higher",
    format(median(abs(apart - mean(apart))), digits = 2L)
  )
}

# Each oracle's mean label along `x`, in ten sets of its labels, beside the whole panel's.
draw_mean_labels <- function(fit, x, shown, xlab, ylab, ...) {
  table <- fit$table
  breaks <- unique(quantile(x, 0:10 / 10, na.rm = TRUE, names = FALSE))
  set <- findInterval(x, breaks, rightmost.closed = TRUE)
  means <- function(own) {
    sums <- rowsum(cbind(1, x, table$value)[own & !is.na(x), , drop = FALSE], set[own & !is.na(x)])
    list(x = sums[, 2L] / sums[, 1L], y = sums[, 3L] / sums[, 1L], n = sums[, 1L])
  }
  layout <- rev(grDevices::n2mfrow(length(shown)))
  old <- split_panels(layout[1L], layout[2L], mar = c(2.5, 2.5, 2, 0.5), oma = c(2, 2, 2.5, 0.5))
  on.exit(graphics::par(old))
  panel <- means(TRUE)
  for (k in shown) {
    own <- means(table$oracle == k)
    draw(list(
      x = own$x, y = own$y, cex = 0.6 + sqrt(own$n / max(own$n, 1)), pch = 16L, xlab = "",
      ylab = "",
      xlim = range(panel$x, own$x), ylim = range(fit$scale$values), col = colours[["clean"]],
      main = as.character(table$oracles[k])
    ), ...)
    graphics::lines(panel$x, panel$y, col = colours[["guide"]])
  }
  graphics::mtext("Each oracle (points) beside the whole panel (line)", 3L, 0.7, TRUE, font = 2L)
  graphics::mtext(xlab, 1L, 0.5, outer = TRUE)
  graphics::mtext(ylab, 2L, 0.5, outer = TRUE)
}
