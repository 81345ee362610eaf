# Okabe and Ito's colours, which colour-blind readers can tell apart. Gross
# errors also differ in shape.
colours <- c(clean = "#0072B2", gross = "#D55E00", guide = "grey45")

# Draws with our defaults, which the user's graphical parameters replace.
draw <- function(defaults, ...) {
  usual <- list(pch = 16L, col = colours[["clean"]])
  do.call(graphics::plot, Reduce(utils::modifyList, list(defaults, list(...)), usual))
}

# Returns the settings to restore. Setting mfrow resets cex, so it comes first.
split_panels <- function(rows, columns, ...) {
  old <- graphics::par(unique(c("mfrow", "cex", "mex", "mar", ...names())))
  graphics::par(mfrow = c(rows, columns), ...)
  old
}

draw_labels <- function(x, y, flagged, titles, ...) {
  flagged <- flagged %in% TRUE
  faded <- grDevices::adjustcolor(
    colours[["clean"]], min(0.8, max(0.15, 12 / sqrt(length(x))))
  )
  # Tied points are one dot, whose area shows their count.
  place <- complex(real = signif(x, 8L), imaginary = signif(y, 8L))
  count <- tabulate(match(place, place), length(x))
  at <- which(count > 0L)
  draw(c(titles, list(
    x = signif(x[at], 12L), y = signif(y[at], 12L), pch = ifelse(flagged[at], 4L, 16L),
    cex = pmax(sqrt(count[at] / max(count / 9, 1)), ifelse(flagged[at], 1, 0.5)),
    col = ifelse(flagged[at], colours[["gross"]], faded)
  )), ...)
}

# A key in the margin above the panel, where it hides no point.
draw_key <- function(...) {
  graphics::legend(
    "bottom", ...,
    inset = c(0, 1), horiz = TRUE, xpd = NA, bty = "n", cex = 0.85
  )
}

#' @rdname labelwise_fit
#' @export
plot.robust_lm <- function(x, ...) {
  labels <- current_fit(x)$labels
  old <- split_panels(1L, 2L)
  on.exit(graphics::par(old))
  draw_labels(labels$expected, labels$label, labels$flagged, list(
    main = "All labels", xlab = "Fitted value", ylab = "Label"
  ), ...)
  graphics::abline(0, 1, col = colours[["guide"]])
  draw_key(c("kept", "gross error"), pch = c(16L, 4L), col = colours[1:2])
  residual <- labels$label - labels$expected
  reach <- max(abs(residual[!labels$flagged]), 4 * x$sigma, 0, na.rm = TRUE)
  draw_labels(labels$expected, residual, labels$flagged, list(
    main = "Close to the fit", xlab = "Fitted value",
    ylab = "Label minus fitted value", ylim = c(-reach, reach)
  ), ...)
  graphics::abline(h = c(0, -2, 2) * x$sigma, col = colours[["guide"]], lty = c(1, 2, 2))
  draw_key("two noise sds", lty = 2L, col = colours[["guide"]])
  invisible(x)
}

#' @rdname active_lm
#' @export
plot.active_lm <- function(x, ...) {
  x <- current_fit(x)
  history <- x$history[which(x$history$expected_error > 0), ]
  if (NROW(history) == 0L) {
    stop_arg("x", "has no round with an expected error to plot.")
  }
  draw(list(
    x = history$labels, y = history$expected_error, type = "o", log = "y",
    main = "Learning curve", xlab = "Labels", ylab = "Expected error (label units)"
  ), ...)
  invisible(x)
}

draw_band <- function(x, low, high) {
  shade <- grDevices::adjustcolor(colours[["clean"]], 0.2)
  graphics::polygon(c(x, rev(x)), c(low, rev(high)), col = shade, border = NA)
}

most_names <- 30L

# A row for each of the `names`, with the value and interval of the three `columns`. More than
# `most_names` are replaced by their number and the word `many`.
draw_intervals <- function(columns, names, defaults, many, ...) {
  at <- seq_len(nrow(columns))
  few <- length(at) <= most_names
  draw(c(defaults, list(
    x = columns[[1L]], y = at, ylim = range(at) + c(-0.5, 0.5), yaxt = "n", ylab = "",
    cex = if (few) 1.2 else 0.4
  )), ...)
  faded <- grDevices::adjustcolor(defaults$col %||% colours[["clean"]], if (few) 1 else 0.3)
  graphics::segments(columns[[2L]], at, columns[[3L]], at, col = faded)
  if (!few) graphics::title(ylab = sprintf("%d %s", length(at), many), line = 1)
  if (few && !is.null(names)) {
    size <- if (length(at) > 15L) 0.7 else 1
    graphics::axis(2L, at, strtrim(names, 20L), las = 1L, cex.axis = size)
  }
}

# The lines of margin that draw_intervals() needs.
name_margin <- function(names) {
  if (length(names) > most_names) 3 else 2 + 0.55 * min(max(nchar(names)), 20)
}
