#' Plot the oracles of a fit
#'
#' @description
#' Draws what a fit has estimated of its oracles and items. Most calls need only the fit, and
#' `which` chooses among these plots:
#'
#' 1. Each oracle's noise, with its 95% interval.
#' 2. Each oracle's labels against the mean of the others', or against the fitted values if no item
#'    has two labels. Tied labels make larger dots.
#' 3. With `truth`, each known value against the consensus that its item would have had without it.
#' 4. With a `learner`, each column's effect, with a 95% band for `"gp"`.
#' 5. How high or low each oracle reads. Those far from the median are marked.
#' 6. The items in order, with their intervals. With a `cut`, those in doubt are marked. For
#'    comparisons it is the only default plot, and without a `cut` it shows the best 30 items.
#' 7. The z scores of [label_errors()] by oracle, with lines at 2 and 3. It is drawn by default if
#'    there are at most 12 items, which it then names.
#'
#' One material has only the fifth and the seventh.
#'
#' @param x A fit from [oracle_fit()], [oracle_lm()] or [oracle_gp()].
#' @param which Which plots to draw.
#' @param oracles The oracles of the second plot, at most 12. By default, those
#'   that agree least with the others. Given one, only that plot is drawn, as a page for
#'   that person which names nobody else.
#' @param cut A pass mark for the sixth plot, as for [consensus_labels()].
#' @param ... Graphical parameters for the points.
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' labels <- sapply(c(a = 1, b = 3, c = 6), simulate_oracle, truth = housing$medv)
#' plot(oracle_lm(labels ~ rm + lstat, housing))
#' @export
plot.oracle_fit <- function(x, which = 1:7, oracles = NULL, ..., cut = NULL) {
  fit <- current_fit(x)
  which <- if (missing(which)) default_plots(fit, oracles) else check_rows(which, 7L)
  if (!all(which %in% c(5L, 7L))) refuse_material(fit, "x", "any plot but the fifth and seventh")
  z <- if (7L %in% which && has_precision(fit)) z_scores(fit)
  quality <- oracle_quality(fit)
  shown <- panel_oracles(quality, oracles)
  possible <- c(
    any(is.finite(quality$sd)), TRUE, !is.null(fit$known), !is.null(fit$learner),
    any(quality$offset != 0, na.rm = TRUE), TRUE, !all(is.na(z))
  )
  if (length(which) > 0L && !any(possible[which])) refuse_plots(which)
  which <- which[possible[which]]
  if (length(which) > 1L && grDevices::dev.interactive(TRUE)) {
    asked <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(asked))
  }
  units <- if (fit$scale$transform == "log") "log scale" else "label units"
  if (!is.null(fit[["item_link"]] %||% fit$link)) {
    units <- paste(units, "before clipping to the scale", sep = ", ")
  }
  if (1L %in% which) draw_noise(quality, fit$scale$units %||% units, ...)
  if (2L %in% which) draw_oracles(panel_fit(fit), shown, ...)
  if (3L %in% which) draw_known(fit$known$items, ...)
  if (4L %in% which) draw_effects(fit, ...)
  if (5L %in% which) draw_offsets(quality, fit, ...)
  board <- !labels_items(fit$scale) && is.null(cut)
  if (6L %in% which) if (board) draw_board(fit, ...) else draw_items(fit, cut, ...)
  if (7L %in% which) draw_z_scores(fit, z, ...)
  invisible(x)
}

default_plots <- function(fit, oracles) {
  if (is_material(fit)) {
    c(5L, 7L)
  } else if (length(oracles) == 1L) {
    2L
  } else if (is.null(oracles) && !labels_items(fit$scale)) {
    6L
  } else {
    seq_len(6L + (fit$table$n_items <= 12L))
  }
}

refuse_plots <- function(which) {
  if (1L %in% which) stop_arg("x", "has no oracle noise to plot: no item has two labels.")
  if (7L %in% which) stop_arg("x", "has no z scores: no item has two oracles' numbers.")
  needs <- c("truth", "learner", "bias")[which[1L] - 2L]
  stop_arg("which", "asks for a plot that needs `%s`.", needs)
}

panel_oracles <- function(quality, oracles) {
  active <- which(quality$n > 0L)
  if (is.null(oracles)) {
    return(sort(utils::head(active[order(quality$agreement[active])], 12L)))
  }
  shown <- active[match(as.character(oracles), as.character(quality$oracle[active]))]
  if (anyNA(shown) || !length(shown) %in% 1:12) {
    stop_arg("oracles", "must name from 1 to 12 oracles that gave labels.")
  }
  shown
}

draw_noise <- function(quality, units, ..., main = "Oracle noise, with 95% intervals") {
  quality <- quality[is.finite(quality$sd), ]
  quality <- quality[order(-quality$sd), ]
  names <- as.character(quality$oracle)
  old <- graphics::par(mar = c(5, name_margin(names), 4, 2))
  on.exit(graphics::par(old))
  # One hopeless oracle would squeeze the rest against the axis.
  logged <- max(quality$sd) > 30 * median(quality$sd)
  limits <- c(logged * min(quality$sd) / 2, min(max(quality$sd_high), 2 * max(quality$sd)))
  columns <- clamp(as.matrix(quality[c("sd", "sd_low", "sd_high")]), limits * 1:2)
  draw_intervals(as.data.frame(columns), names, list(
    xlim = limits, log = if (logged) "x" else "", main = main,
    xlab = sprintf("Noise sd (%s)", units)
  ), "oracles, most precise at the top", ...)
}

draw_known <- function(items, ..., main = "Known values against the consensus") {
  limits <- range(items[c("truth", "panel", "left_out")], finite = TRUE)
  draw(list(
    x = items$left_out, y = items$truth, xlim = limits, ylim = limits,
    main = main, xlab = "Consensus", ylab = "Known value"
  ), ...)
  graphics::points(items$panel, items$truth, col = colours[["guide"]])
  graphics::abline(0, 1, col = colours[["guide"]])
  draw_key(c("calibrated", "oracles alone"), pch = c(16L, 1L), col = colours[c("clean", "guide")])
}
