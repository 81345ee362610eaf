# Compared items in order, each with its chance of beating a typical item.
leaderboard <- function(fit) {
  if (labels_items(fit$scale)) {
    return(NULL)
  }
  board <- quietly(consensus_labels(fit))[c("item", "estimate", "low", "high", "n")]
  latent <- panel_fit(fit)$latent
  apart <- latent$estimate - median(latent$estimate, na.rm = TRUE)
  board$beats_typical <- round(win_chance(panel_fit(fit), apart, latent$se), 2L)
  board[order(-board$estimate, na.last = NA), ]
}

draw_board <- function(fit, ..., main = NULL) {
  board <- leaderboard(fit)
  shown <- board[rev(seq_len(min(nrow(board), most_names))), ]
  names <- value_text(shown$item)
  title <- if (nrow(shown) < nrow(board)) {
    sprintf("The best %d of %s", nrow(shown), counted(nrow(board), "item"))
  }
  old <- graphics::par(mar = c(5, name_margin(names), 4, 5))
  on.exit(graphics::par(old))
  columns <- shown[c("estimate", "low", "high")]
  draw_intervals(columns, names, list(
    xlim = range(columns, finite = TRUE), xlab = "Value, with its 95% interval",
    main = main %||% title %||% "The items, best first"
  ), "items", ...)
  graphics::abline(v = median(board$estimate), lty = 3L, col = colours[["guide"]])
  graphics::axis(
    4L, seq_along(names), sprintf("%.0f%%", 100 * shown$beats_typical),
    las = 1L, tick = FALSE, cex.axis = if (length(names) > 15L) 0.7 else 1
  )
  graphics::mtext("Chance of beating a typical item (dotted)", 4L, 3.5)
}
