# The error of a fit on new rows like its own or, after a loop, like the pool's.

# For each fitted value, the chance that not all its labels are gross errors.
sound_items <- function(fit) {
  if (inherits(fit, "oracle_fit")) {
    return(replace(fit$latent$sound, is.na(fit$latent$sound), 0))
  }
  used <- rep_len(fit$weights %||% 1, nrow(fit$x)) > 0
  replace(numeric(length(used)), used, 1 - fit$labels$probability)
}

robustness_weights <- function(fit) {
  weight <- panel_fit(fit)[["latent"]][["weight"]]
  if (is.null(weight)) {
    return(fit[["robustness"]] %||% sound_items(fit))
  }
  replace(weight, is.na(weight), 0) / max(weight, na.rm = TRUE)
}

# A label leaves the error only as far as it is surely a gross error.
error_weights <- function(fit) pmin(sound_items(fit) / 0.2, 1)^2

# The weighted mean of these `squares`, with its 95% limits. It is a scaled chi-square, whose
# degrees of freedom are fewer if the tail is long.
mean_square <- function(squares, weight) {
  kept <- is.finite(squares) & weight > 0
  if (sum(kept) < 3L) {
    return(rep(NA_real_, 3L))
  }
  weight <- prop.table(weight[kept])
  mean <- sum(weight * squares[kept])
  df <- 1 / max(sum(weight^2), sum((weight * (squares[kept] / mean - 1))^2) / 2, na.rm = TRUE)
  mean * c(1, df / qchisq(c(0.975, 0.025), df))
}

# Each item's error in the user's units, when it is predicted from the others.
held_out_misses <- function(fit) {
  if (is.null(fit$held_out)) {
    return(unname(fit$residuals) / pmax(1 - influence_parts(fit)$leverage, 1e-3))
  }
  fit$consensus$estimate - in_user_units(left_out_means(fit)$mean, fit)$value
}

# The mean square of the true values' errors, with its limits, from the `misses` of their estimates,
# which have this `se`. Scaling what the model expects is the steadier way, but leaves out items
# that lie far from the rest; so it is at least the misses' own, less ample room for their noise.
true_squares <- function(fit, misses, se) {
  weight <- error_weights(fit)
  var <- left_out_means(fit)$var
  factor <- mean_square(misses^2 / (var + fit$sigma^2 + fit$latent$se^2), weight)
  doubt <- min(fit$model_var_se, typical_variance(fit))
  noise <- pmax(fit$sigma^2 + c(0, -1.96, 1.96) * doubt, 0)
  own <- mean_square(misses^2, weight) - 1.5 * mean_square(se^2, weight)[1L]
  pmax(factor * (noise + mean(var[weight > 0], na.rm = TRUE)), own, na.rm = TRUE)
}

# The mean square of the held-out errors, with its limits. Where known values or an item's several
# labels can tell, it is that in the true values.
held_out_squares <- function(fit) {
  if (!is.null(fit$known)) {
    return(known_squares(fit))
  }
  misses <- held_out_misses(fit)
  weight <- error_weights(fit)
  if (!isTRUE(fit$overlap)) {
    return(mean_square(misses^2, weight))
  }
  # An estimate that is drawn towards the mean lacks the spread that it is in doubt by.
  if (!item_evidence(fit$scale, fit$latent)$unbiased) {
    return(mean_square(misses^2 + fit$consensus$se^2, weight))
  }
  true_squares(fit, misses, fit$consensus$se)
}

# A line rests on the known items only in part, and their leverage is less by as much.
known_squares <- function(fit) {
  known <- fit$table$known
  at <- which(!is.na(known$truth))
  misses <- if (is.null(fit$held_out)) {
    x <- fit$x[at, , drop = FALSE]
    leverage <- mapped_norms(x, column_basis(x)$map)
    part <- min(length(at) / fit$known$worth, 1, na.rm = TRUE)
    unname(fit$residuals[at]) / pmax(1 - part * leverage, 1e-3)
  } else {
    (known$truth - left_out_means(fit)$mean)[at]
  }
  mean_square(misses^2, known$weight[at])
}

# The root mean square `error`, from `low` to `high`. Chosen rows are harder to predict from each
# other than the pool is from them. The model knows that factor, `easier`, only roughly, so the
# lower limit takes it in full and the upper limit not at all. Tuning is allowed for in the same
# way.
held_out_error <- function(fit, easier = fit[["easier"]] %||% 1) {
  # Labels that are all alike do not show how far the next one may differ.
  alike <- all(fit$y == fit$y[!is.na(fit$y)][1L], na.rm = TRUE)
  if (!isTRUE(fit$df.residual > 0) || alike || !labels_items(fit$scale) || is_material(fit)) {
    return(unknown_error)
  }
  optimism <- fit$learner$optimism %||% 1
  squares <- held_out_squares(fit) * optimism^c(0.5, 0, 1) * min(easier, 1)^c(0.5, 1, 0)
  replace(unknown_error, 1:3, sqrt(squares))
}

unknown_error <- c(error = NA_real_, low = NA_real_, high = NA_real_)

# By the fit's own model: an item's `noise`, and the regression's mean variance over the `pool`'s
# `reference` rows and at its own when each is `held` out.
error_parts <- function(fit, reference) {
  sound <- sound_items(fit) > 0.5
  reference <- reference[, seq_len(ncol(fit$x)), drop = FALSE]
  parts <- if (inherits(fit$learner, "gp_curve")) {
    list(
      noise = fit$learner$unit^2 * fit$learner$noise, held = mean(fit$held_out$var[sound]),
      pool = mean(curve_at(fit$learner, reference, TRUE)$se^2)
    )
  } else if (is.null(fit$learner)) {
    precision <- influence_parts(fit)$precision
    sound <- which(sound & is.finite(precision))
    x <- fit$x[sound, , drop = FALSE]
    map <- column_basis(x * sqrt(precision[sound]))$map
    own <- mapped_norms(x, map)
    list(
      noise = 1 / median(precision[sound]), pool = mean(mapped_norms(reference, map)),
      held = mean(own / pmax(1 - own * precision[sound], 1e-3))
    )
  }
  if (isTRUE(fit$overlap)) parts$noise <- fit$sigma^2
  parts
}

# The fit's squared error on the `reference` rows, over that on its held-out ones.
pool_ease <- function(fit, reference) {
  parts <- if (isTRUE(fit$df.residual > 0)) error_parts(fit, reference)
  positive_or((parts$noise + parts$pool) / (parts$noise + parts$held), 1)
}

error_note <- function(fit, error) {
  if (length(slope_columns(fit$x)) > 0L && is.finite(error[1L])) {
    error <- format(error, digits = 3L, trim = TRUE)
    sprintf("Held-out RMSE on new rows: %s (%s to %s).", error[1L], error[2L], error[3L])
  }
}
