# Known true values. The engine fits the oracles alone. The known values then calibrate its
# consensus, correct its coefficients and anchor its oracles.

truth_columns <- function(truth, truth_weights) {
  known <- list(
    truth = blame("truth", truth, "must be a column name in quotes"),
    truth_weights = blame("truth_weights", truth_weights, "must be a column name in quotes")
  )
  if (is.null(truth) && !is.null(truth_weights)) stop_arg("truth_weights", "needs `truth`.")
  Filter(Negate(is.null), known)
}

# Each item's `truth` and `weight`, from those of its rows; NULL if no truth was given.
known_values <- function(design, item_of_row, ids) {
  if (is.null(design$known[["truth"]])) {
    return(NULL)
  }
  of_items <- function(arg) {
    value <- check_labels(design$known[[arg]], arg)
    rows <- which(!is.na(value) & !is.na(item_of_row))
    own <- value[rows][match(seq_along(ids), item_of_row[rows])]
    refuse_first(
      value != own[item_of_row], arg, "has two values for item \"%s\": %s, and %s in row %d.",
      value_text(ids[item_of_row]), own[item_of_row], value, design$rows
    )
    own
  }
  truth <- of_items("truth")
  weight <- rep(1, length(ids))
  if (!is.null(design$known$truth_weights)) {
    weight <- of_items("truth_weights")
    check_numbers(weight[!is.na(truth)], 0, open = TRUE, arg = "truth_weights")
  }
  if (all(is.na(truth))) {
    warn("`truth` has no known value among the items, and is not used.")
    return(NULL)
  }
  list(truth = truth, weight = weight)
}

# The fit that wraps `fit`, which it keeps whole as its `panel`. A curve is trained again on the
# calibrated consensus; `model` is the fit's mean model.
with_truth <- function(fit, model) {
  known <- fit$table$known
  labelled <- !is.na(fit$consensus$estimate)
  at <- which(!is.na(known$truth) & labelled)
  calibrated <- calibrate_items(fit$scale, fit, at)
  base <- calibrated$base
  warn_unless_random(base$consensus$estimate, at, known$weight, fit$table$cluster)
  estimate <- calibrated$consensus$estimate
  curved <- if (!is.null(fit$held_out)) corrected_along_curve(fit, at, calibrated)
  parts <- mean_retrain(model, curved$value) %||%
    truth_regression(base, calibration_features(base, at), at, estimate)
  parts$sigma <- parts$sigma %||% sqrt(
    var((curved$value - fit$offset)[labelled] - parts$held_out$mean) + curved$unseen
  )
  wrapped <- intersect(c("scale", "consensus", "anchored", "bias_effects"), names(calibrated))
  changed <- c(parts[!names(parts) %in% c("worth", "noise_bound")], calibrated[wrapped], list(
    noise_bound = NULL,
    known = list(
      worth = parts$worth, count = sum(!is.na(known$truth)), interval = calibrated$interval,
      calibration = calibrated$calibration, curve_var = curved$var,
      items = data.frame(
        item = fit$table$items[at], truth = known$truth[at], panel = base$consensus$estimate[at],
        left_out = calibrated$left_out
      )
    )
  ))
  fit <- replace(fit, c(names(changed), "panel"), c(changed, list(fit)))
  fitted <- quietly(regression_at(fit, fit$x, FALSE))$value + fit$offset
  fit$fitted.values[] <- in_user_units(fitted, fit)$value
  fit$residuals <- estimate - fit$fitted.values
  fit
}

#' @export
calibrate_items.number_scale <- function(scale, fit, at) {
  c(calibrate_numbers(fit, at), anchor_oracles(fit, at))
}

# The new `consensus`, the known items' `left_out` estimates, the `interval` for the rest, and the
# `base` fit whose consensus was calibrated.
calibrate_numbers <- function(fit, at) {
  calibration <- calibrate_consensus(fit, at)
  c(
    apply_calibration.number_scale(fit$scale, fit, calibration),
    list(left_out = calibration$left_out, calibration = calibration, base = fit)
  )
}

#' @export
apply_calibration.number_scale <- function(scale, fit, calibration) {
  truth <- fit$table$known$truth
  items <- calibrated_items(fit, calibration)
  exact <- list(ifelse(is.na(truth), items$estimate, truth), ifelse(is.na(truth), items$se, 0))
  columns <- c("estimate", "se", "posterior", "posterior_se")
  list(consensus = replace(fit$consensus, columns, rep(exact, 2L)), interval = items$interval)
}

# The fit to the oracles alone.
panel_fit <- function(fit) fit[["panel"]] %||% fit

# The known items must be like the rest in the level and the spread of their consensus. They may
# have been drawn by clusters.
warn_unless_random <- function(estimate, at, weight, cluster) {
  if (length(at) < 10L || length(at) == sum(!is.na(estimate))) {
    return(invisible())
  }
  position <- rank(estimate, na.last = "keep") / (sum(!is.na(estimate)) + 1) - 0.5
  share <- weight[at] / sum(weight[at])
  cluster <- cluster %||% seq_along(estimate)
  drawn <- rowsum(share, cluster[at])
  undrawn <- 1 - length(drawn) / length(unique(cluster))
  z <- vapply(list(position, abs(position)), function(x) {
    x <- x - mean(x, na.rm = TRUE)
    seen <- !is.na(x)
    between <- sum(rowsum(x[seen], cluster[seen])^2 / rowsum(1 + 0 * x[seen], cluster[seen]))
    var <- max(sum(x[seen]^2) * sum(share^2), undrawn * between * sum(drawn^2)) / sum(seen)
    sum(share * x[at]) / sqrt(var)
  }, 0)
  if (any(abs(z) > 3.5, na.rm = TRUE)) {
    warn(
      "The known items are not a random draw: their labels are clearly %s than the others'. %s",
      if (abs(z[1L]) > 3.5) c("lower", "higher")[1L + (z[1L] > 0)] else "more or less extreme",
      "Coefficients and intervals may mislead; give `truth_weights` if their chances are known."
    )
  }
}

truth_notes <- function(fit, digits) {
  known <- fit$known
  c(
    if (nrow(known$items) >= 3L || !is.null(fit$scale$blur)) {
      sprintf("Calibrated on %s.", counted(nrow(known$items), "known value"))
    } else {
      sprintf(
        "Not calibrated: only %s labels.", paste(counted(nrow(known$items), "known item"), "had")
      )
    },
    if (isTRUE(known$worth > 0)) {
      size <- counted(signif(round(known$worth), 2L), "known value")
      sprintf("The coefficients are as precise as about %s.", size)
    },
    if (nrow(known$items) < 19L && is.null(fit$scale$blur)) {
      "Too few of them have labels to give 95% intervals for the rest."
    },
    if (is.null(fit$vcov_root) && is.null(fit$learner)) no_interval_note(fit),
    sprintf("The true values have sd %s about the regression.", format(fit$sigma, digits = digits))
  )
}
