# What print() and summary() say about the oracles of a fit.

oracle_notes <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  at_boundary <- setdiff(fit$boundary, "model")
  c(
    sprintf(
      "%s of %s from %s.", counted(nrow(fit$labels), "label"), counted(fit$nobs, "item"),
      counted(sum(fit$oracles$n > 0L), "oracle")
    ),
    if (!is.null(fit$kernel)) {
      sprintf(
        "Gaussian kernel of rank %d: bandwidth %s, lambda %s.",
        fit$rank, number(fit$bandwidth), number(fit$lambda)
      )
    },
    if (!fit$overlap) {
      "The oracles' noise cannot be told from the model's: no item has two labels."
    } else if ("model" %in% fit$boundary) {
      "The model's noise is estimated at its boundary, zero."
    } else {
      sprintf("The model's noise has sd %s.", number(fit$sigma))
    },
    if (length(at_boundary) > 0L) {
      sprintf("Noise estimated at its lower boundary for: %s.", listing(at_boundary))
    },
    if (fit$overlap && fit$table$groups > 1L) {
      sprintf("The oracles form %d groups that share no item.", fit$table$groups)
    },
    if (length(fit$table$ignored) > 0L) {
      names <- as.character(fit$table$oracles[fit$table$ignored])
      sprintf("Given no weight, as their labels do not follow the items: %s.", listing(names))
    },
    if (fit$options$robust) flagged_note(fit$labels)
  )
}

# The columns that the fit estimated. Of many oracles, the extremes.
print_oracles <- function(quality, options, digits) {
  quality <- quality[setdiff(names(quality), c(
    if (!options$bias) "bias", if (!options$slope) "slope", if (!options$robust) "error_rate"
  ))]
  if (nrow(quality) > 15L) {
    cat("The 5 most and least precise of", nrow(quality), "oracles; see oracle_quality():\n")
    quality <- quality[order(-quality$weight)[c(1:5, nrow(quality) - 4:0)], ]
  } else {
    cat("Oracles:\n")
  }
  quality[c("weight", "agreement")] <- round(quality[c("weight", "agreement")], digits)
  print(quality, digits = digits, row.names = FALSE)
  cat("\n")
}
