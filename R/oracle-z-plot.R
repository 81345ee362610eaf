# The z scores of a fit, by oracle.

z_reach <- 6

# Of many oracles, those with the largest scores are shown. Up to 12 items are named in a key.
draw_z_scores <- function(fit, z, ..., main = "z scores, by oracle") {
  table <- fit$table
  size <- oracle_moments(table, z^2)
  shown <- sort(utils::head(order(-replace(size$mean_a, size$n == 0, NA), na.last = NA), 40L))
  at <- which(table$oracle %in% shown & !is.na(z))
  item <- table$item[at]
  named <- table$n_items %in% 2:12
  place <- rank(fit$consensus$estimate, ties.method = "first")
  across <- 0.7 * ((place[item] - 0.5) / table$n_items - 0.5)
  shapes <- c(16L, 17L, 15L, 18L, 1L, 2L, 0L, 5L, 6L, 3L, 8L, 4L)
  inks <- rep_len(grDevices::palette.colors(8L)[c(6L, 7L, 4L, 8L, 2L, 1L)], 12L)
  faded <- grDevices::adjustcolor(colours[["clean"]], clamp(12 / sqrt(length(at)), c(0.15, 1)))
  names <- strtrim(as.character(table$oracles[shown]), 12L)
  items <- if (named) strtrim(as.character(table$items[order(place)]), 14L)
  old <- graphics::par(mar = c(
    2.5 + 0.45 * max(nchar(names)), 4, 3, if (named) 3 + 0.45 * max(nchar(items)) else 1
  ))
  on.exit(graphics::par(old))
  draw(list(
    x = match(table$oracle[at], shown) + across, y = clamp(z[at], c(-z_reach, z_reach)),
    pch = if (named) shapes[place[item]] else 16L, col = if (named) inks[place[item]] else faded,
    xlim = c(0.5, length(shown) + 0.5), ylim = c(-1, 1) * clamp(max(abs(z[at])), c(3.2, z_reach)),
    xaxt = "n", xlab = "", main = main,
    ylab = if (any(abs(z[at]) > z_reach)) sprintf("z (cut off at %d)", z_reach) else "z"
  ), ...)
  graphics::axis(1L, seq_along(shown), names, las = 2L, cex.axis = 0.8)
  graphics::abline(h = c(0, -2, 2, -3, 3), lty = c(1L, 3L, 3L, 2L, 2L), col = colours[["guide"]])
  graphics::abline(v = seq_along(shown)[-1L] - 0.5, col = "grey90")
  if (named) {
    graphics::legend(
      "topleft", items, pch = shapes, col = inks, inset = c(1, 0), xpd = NA, bty = "n", cex = 0.85
    )
  }
}
