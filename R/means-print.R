#' @rdname consensus_means
#' @export
print.consensus_means <- function(x, digits = 3L, ...) {
  about <- attr(x, "about")
  table <- as.data.frame(x)
  if (!is.null(about)) {
    table <- table[order(-table$pooled), names(x) != "known" | !is.null(about$known)]
  }
  print(table, digits = digits, row.names = FALSE)
  if (!is.null(about)) {
    cat("\n")
    print_notes(c(
      basis_note(about),
      sprintf("Intervals are at %g%%, and rank 1 is the lowest.", 100 * about$level),
      if (about$clusters > 0L) sprintf("They allow for %s.", counted(about$clusters, "cluster")),
      if (anyNA(x$estimate)) "A group without a known value has only a pooled value."
    ))
  }
  invisible(x)
}

basis_note <- function(about) {
  if (is.null(about$known)) {
    return("The means are the panel's, and leave out any error that all its oracles share.")
  }
  sprintf("The means are those of the truth, and rest on %s.", counted(about$known, "known value"))
}

#' @rdname consensus_means
#' @export
plot.consensus_means <- function(x, ...) {
  about <- attr(x, "about")
  if (is.null(about)) stop_arg("x", "must have all the columns of consensus_means().")
  table <- as.data.frame(x)[order(x$pooled), ]
  names <- if (length(about$by) > 0L) do.call(paste, unname(table[about$by])) else "All items"
  shares <- !is.null(about$cut)
  old <- split_panels(
    1L, 1L + shares, mar = c(4.5, 2, 2.5, 1), oma = c(1.5, name_margin(names) - 2, 0, 0)
  )
  on.exit(graphics::par(old))
  means <- table[c("estimate", "low", "high")]
  draw_intervals(means, names, list(
    xlim = range(means, table$pooled, finite = TRUE), xlab = "Mean (crosses: pooled)",
    main = sprintf("Means, with %g%% intervals", 100 * about$level)
  ), "groups", ...)
  graphics::points(table$pooled, seq_along(names), pch = 4L, col = colours[["gross"]])
  if (shares) {
    draw_intervals(table[c("share", "share_low", "share_high")], NULL, list(
      xlim = 0:1, xlab = "Share of items",
      main = paste(if (is.numeric(about$cut)) "Above" else "At least", format(about$cut))
    ), "groups", ...)
  }
  graphics::mtext(basis_note(about), 1L, 0.2, outer = TRUE, cex = 0.8)
  invisible(x)
}
