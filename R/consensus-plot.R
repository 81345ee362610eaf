# Plots of the items' consensus, and of the oracles' offsets.

draw_items <- function(fit, cut, ..., main = "The items in order, with 95% intervals") {
  items <- suppressWarnings(consensus_labels(fit, cut = cut))
  items <- items[order(items$estimate, na.last = NA), ]
  at <- evenly_spaced(nrow(items), 400L)
  shown <- items[at, ]
  doubtful <- if (!is.null(cut)) (abs(items$p_above - 0.5) < 0.475) %in% TRUE else FALSE
  colour <- colours[1L + rep_len(doubtful, nrow(items))[at]]
  draw(list(
    x = at, y = shown$estimate, ylim = range(shown[c("estimate", "low", "high")], finite = TRUE),
    pch = 16L, cex = if (length(at) > 60L) 0.5 else 1, col = colour, main = main,
    ylab = "Consensus",
    xlab = paste0("Rank", if (length(at) < nrow(items)) sprintf(" (%d items shown)", length(at))),
    log = if (fit$scale$transform == "log" && all(shown$low > 0, na.rm = TRUE)) "y" else ""
  ), ...)
  graphics::segments(at, shown$low, at, shown$high, col = grDevices::adjustcolor(colour, 0.35))
  if (!is.null(cut)) {
    line <- if (is.numeric(cut)) cut else grade_values(cut, fit$scale, "cut") - 0.5
    graphics::abline(h = line, col = colours[["guide"]], lty = 2L)
    counts <- format(c(sum(!doubtful), sum(doubtful)), big.mark = ",", trim = TRUE)
    draw_key(paste(counts, c("decided", "in doubt")), pch = 16L, col = colours[1:2])
  }
}

# Of many oracles, only those that stand out are named, and at most five on either side.
draw_offsets <- function(quality, fit, ..., main = NULL) {
  main <- main %||%
    paste0("Oracles' offsets", if (!all(is.na(quality$offset_low))) ", with 95% intervals")
  quality$out <- if (is_material(fit)) {
    (quality$error_rate > 0.5) %in% TRUE
  } else {
    Reduce(`|`, differences(quality, fit)[1:2])
  }
  quality <- quality[order(quality$offset, na.last = NA), ]
  names <- as.character(quality$oracle)
  old <- graphics::par(mar = c(5, name_margin(names), 4, 2))
  on.exit(graphics::par(old))
  columns <- quality[c("offset", "offset_low", "offset_high")]
  limits <- quantile(unlist(columns[-1L]), c(0.02, 0.98), na.rm = TRUE)
  draw_intervals(columns, names, list(
    xlim = range(quality$offset, limits, finite = TRUE), col = colours[1L + quality$out],
    main = main,
    xlab = offset_words(fit$scale)[["axis"]]
  ), "oracles", ...)
  graphics::abline(v = median(quality$offset) * !is_material(fit), col = colours[["guide"]])
  draw_key(c("like the rest", "stands out"), pch = 16L, col = colours[1:2])
  named <- if (length(names) > most_names) list(
    topleft = rev(names[quality$out & quality$offset > 0]),
    bottomright = names[quality$out & quality$offset < 0]
  )
  for (corner in names(Filter(length, named))) {
    graphics::legend(
      corner, utils::head(named[[corner]], 5L), bty = "n", cex = 0.8, text.col = colours[["gross"]],
      title = if (corner == "topleft") "Highest" else "Lowest"
    )
  }
}
