#' @rdname summary.label_campaign
#' @export
plot.label_campaign <- function(x, ...) {
  summary <- summary(x)
  if (!is.null(summary[["best"]])) {
    draw_best_path(working_fit(check_campaign(x, "x"))$labels, summary$goal, ...)
    return(invisible(x))
  }
  if (is.null(summary$marking) && !any(summary$history$error > 0, na.rm = TRUE)) {
    stop_arg("x", "has too few labels to plot its error.")
  }
  old <- split_panels(1L, 2L)
  on.exit(graphics::par(old))
  if (is.null(summary$marking)) {
    draw_error_path(na.omit(summary$history), summary$forecast, "Spent", ...)
    graphics::abline(v = Filter(is.finite, summary$budget), lty = 3L, col = colours[["guide"]])
  } else {
    draw_marks(summary$marking, ...)
  }
  draw_values(summary$oracles)
  invisible(x)
}

draw_marks <- function(marking, ...) {
  marks <- marking$marks[order(marking$marks$estimate, na.last = NA), ]
  at <- seq_len(nrow(marks))
  draw(list(
    x = at, y = marks$estimate, ylim = range(marks[c("estimate", "low", "high")], na.rm = TRUE),
    cex = 0.4, main = "Marks, with 95% intervals", xlab = "Rank", ylab = "Mark"
  ), ...)
  if (!anyNA(marks$low)) draw_band(at, marks$low, marks$high)
  if (is.numeric(marking$cut)) graphics::abline(h = marking$cut, lty = 2L)
}

draw_values <- function(oracles) {
  oracles <- oracles[order(oracles$value, na.last = FALSE), ]
  titles <- list(main = "Value of each oracle", xlab = "Precision per cost (best = 1)")
  if (nrow(oracles) > 25L && any(oracles$value > 0, na.rm = TRUE)) {
    value <- oracles$value[which(oracles$value > 0)]
    return(draw(c(titles, list(
      x = value, y = rev(seq_along(value)), ylim = c(length(value), 1), log = "x", cex = 0.5,
      ylab = "Rank"
    ))))
  }
  names <- strtrim(oracles$oracle, 16L)
  graphics::par(mar = c(5.1, 2 + 0.5 * max(nchar(names)), 4.1, 1))
  do.call(graphics::barplot, c(titles, list(
    height = oracles$value, names.arg = names, horiz = TRUE, las = 1L, xlim = c(0, 1),
    border = NA, col = colours[["clean"]]
  )))
}
