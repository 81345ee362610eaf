# What print() and summary() say about the oracles of a fit.

oracle_notes <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  models <- as.character(fit$table$oracles[which(fit$oracles[["unseen"]] > 0)])
  at_boundary <- if (labels_items(fit$scale)) setdiff(fit$boundary, c("model", models))
  unheard <- as.character(fit$table$oracles[all_flagged(fit) & fit$oracles$n >= 8L])
  c(
    fit[["notes"]],
    describe_scale(fit$scale, fit, digits),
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
    noise_note(fit, digits), known_noise_note(fit), censored_note(fit$table[["side"]]),
    if (isTRUE(is.finite(fit$frozen$hard_df))) {
      "Items differ in difficulty; their intervals allow for it."
    },
    if (length(models) > 0L) {
      sprintf(
        "Labels that follow the predictors, and miss what the other oracles agree on: %s.",
        listing(models)
      )
    },
    if (length(at_boundary) > 0L) {
      sprintf("Noise estimated at its lower boundary for: %s.", listing(at_boundary))
    },
    if (fit$overlap && fit$table$linked_sets > 1L) {
      sprintf("The oracles form %d groups that share no item.", fit$table$linked_sets)
    },
    group_note(fit),
    if (length(unheard) > 0L) {
      sprintf("Given no weight, as their labels do not follow the items: %s.", listing(unheard))
    },
    if (fit$spec$robust || any(fit$scale$outside)) flagged_note(fit$labels),
    if (!is.null(fit[["with_flagged"]])) flagged_effect(fit$labels)
  )
}

noise_note <- function(fit, digits) {
  number <- function(x) format(x, digits = digits)
  if (!is.null(fit$known)) {
    truth_notes(fit, digits)
  } else if (is_material(fit) || !labels_items(fit$scale) && length(fit$coefficients) == 1L) {
    NULL
  } else if (!fit$overlap && sum(fit$oracles$n > 0L) == 1L) {
    sprintf("The labels have sd %s about the regression.", number(fit$noise_bound))
  } else if (!fit$overlap && any(fit$consensus$n > 1L)) {
    "The oracles give the same labels, so they count as one, and their noise cannot be measured."
  } else if (!fit$overlap) {
    "The oracles' noise cannot be told from the model's: no item has two labels."
  } else if ("model" %in% fit$boundary) {
    "The model's noise is estimated at its boundary, zero."
  } else if (is.null(fit$link)) {
    sprintf("The model's noise has sd %s.", number(fit$sigma))
  }
}

# Of many oracles, the busiest. A column that says nothing is left out, and so is a lone oracle
# whose noise is unknown.
print_oracles <- function(quality, digits, material = FALSE) {
  if (material) {
    return(print_laboratories(quality, digits))
  }
  if (nrow(quality) == 1L && !isTRUE(quality$sd_low < quality$sd_high)) {
    return(invisible())
  }
  rates <- intersect(c("accuracy", "sensitivity", "specificity"), names(quality))
  if (length(rates) == 0L) {
    rates <- c("sd", if (is.null(quality[["error"]])) c("sd_low", "sd_high") else "error")
  }
  rounded <- c("error_rate", "weight", "agreement")
  quality[rounded] <- round(quality[rounded], 2L + (nrow(quality) > 15L))
  quality$offset <- zapsmall(quality$offset, 10L)
  quality <- quality[c(
    "oracle", "n", rates, if (!all(is.na(quality[["repeatability"]]))) "repeatability",
    if (any(quality$offset != 0, na.rm = TRUE)) "offset",
    if (any(quality$slope_low > 1 | quality$slope_high < 1, na.rm = TRUE)) "slope",
    if (any(quality$error_rate > 0, na.rm = TRUE)) "error_rate", "weight", "agreement",
    intersect("adds", names(quality)), if (!all(is.na(quality$group))) "group"
  )]
  if (nrow(quality) > 15L) {
    cat("The 10 busiest of", nrow(quality), "oracles; see oracle_quality():\n")
    quality <- quality[order(-quality$n)[1:10], ]
  } else {
    cat("Oracles:\n")
  }
  print(quality, digits = max(digits - 1L, 2L), row.names = FALSE)
  cat("\n")
}
