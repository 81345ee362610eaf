# What print() and summary() say about the oracles of a fit.

oracle_notes <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  at_boundary <- setdiff(fit$boundary, "model")
  unheard <- as.character(fit$table$oracles[all_flagged(fit) & fit$oracles$n >= 8L])
  c(
    choice_note(fit),
    describe_scale(fit$scale, fit, digits), rival_note(fit),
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
    if (!is.null(fit$learner$logs)) {
      stacked <- inherits(fit$learner, "stacked_curve")
      sprintf(
        "%s with about %.0f effective parameters.",
        if (stacked) "An average of Gaussian processes" else "A Gaussian process", fit$learner$df
      )
    },
    noise_note(fit, digits),
    if (is.finite(fit$frozen$hard_df %||% min(fit$latent$df))) {
      "Items differ in difficulty; their intervals allow for it."
    },
    if (length(at_boundary) > 0L) {
      sprintf("Noise estimated at its lower boundary for: %s.", listing(at_boundary))
    },
    if (fit$overlap && fit$table$groups > 1L) {
      sprintf("The oracles form %d groups that share no item.", fit$table$groups)
    },
    group_note(fit),
    if (isTRUE(fit$mean_share > 0) && is.null(fit$suspects)) {
      sprintf(
        "The plain mean makes up %.0f%% of the consensus, as held-out labels ask.",
        100 * fit$mean_share
      )
    },
    if (length(unheard) > 0L) {
      sprintf("Given no weight, as their labels do not follow the items: %s.", listing(unheard))
    },
    if (fit$options$robust || any(fit$scale$outside)) flagged_note(fit$labels)
  )
}

noise_note <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  if (!is.null(fit$known)) {
    truth_notes(fit, digits)
  } else if (!fit$overlap && sum(fit$oracles$n > 0L) == 1L && isTRUE(fit$options$choosing)) {
    sprintf("The labels have sd %s about the regression.", number(fit$noise_bound))
  } else if (!fit$overlap && any(fit$consensus$n > 1L)) {
    "The oracles give the same labels, so they count as one, and their noise cannot be measured."
  } else if (!fit$overlap) {
    "The oracles' noise cannot be told from the model's: no item has two labels."
  } else if ("model" %in% fit$boundary) {
    "The model's noise is estimated at its boundary, zero."
  } else if (is.null(fit$curve)) {
    sprintf("The model's noise has sd %s.", number(fit$sigma))
  }
}

# What oracle_fit() found, in the words that would ask for it.
choice_note <- function(fit) {
  if (length(fit$chosen) > 0L) {
    values <- vapply(fit$options[fit$chosen], deparse, "")
    sprintf("Found %s.", paste(fit$chosen, values, sep = " = ", collapse = ", "))
  }
}

# The columns that the fit estimated. Of many oracles, the busiest.
print_oracles <- function(quality, options, digits) {
  rates <- intersect(c("accuracy", "sensitivity", "specificity"), names(quality))
  if (length(rates) == 0L) rates <- intersect("error", names(quality))
  quality <- quality[c(
    "oracle", "n", if (length(rates) > 0L) rates else c("sd", "sd_low", "sd_high"),
    if (any(quality$offset != 0, na.rm = TRUE)) "offset",
    if (options$slope) "slope", if (options$robust) "error_rate", "weight", "agreement",
    intersect("adds", names(quality)),
    if (!all(is.na(quality$group))) "group"
  )]
  if (nrow(quality) > 15L) {
    cat("The 10 busiest of", nrow(quality), "oracles; see oracle_quality():\n")
    quality <- quality[order(-quality$n)[1:10], ]
  } else {
    cat("Oracles:\n")
  }
  quality[c("weight", "agreement")] <- round(quality[c("weight", "agreement")], digits)
  print(quality, digits = digits, row.names = FALSE)
  cat("\n")
}
