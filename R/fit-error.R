# The error of a fit on new rows like its own or, after a loop, like the pool's.

# For each fitted value, the chance that not all its labels are gross errors.
sound_items <- function(fit) {
  if (inherits(fit, "oracle_fit")) {
    return(replace(fit$latent$sound, is.na(fit$latent$sound), 0))
  }
  used <- rep_len(fit$weights %||% 1, nrow(fit$x)) > 0
  replace(numeric(length(used)), used, 1 - fit$labels$probability)
}

# Each item's error in the user's units, when it is predicted from the others.
held_out_misses <- function(fit) {
  if (is.null(fit$held_out)) {
    return(unname(fit$residuals) / pmax(1 - influence_parts(fit)$leverage, 1e-3))
  }
  fit$consensus$estimate - in_user_units(left_out_means(fit)$mean, fit)$value
}

# The root mean square `error`, from `low` to `high`. Chosen rows are harder to predict from each
# other than the pool is from them. The model knows that factor, `easier`, only roughly, so the
# lower limit takes it in full and the upper limit not at all. Tuning is allowed for in the same
# way.
held_out_error <- function(fit, easier = fit[["easier"]] %||% 1) {
  unknown <- c(error = NA_real_, low = NA_real_, high = NA_real_)
  if (!isTRUE(fit$df.residual > 0) || !is.null(fit$known) || !is.null(fit$table$partner)) {
    return(unknown)
  }
  # A label leaves only as far as it is surely a gross error.
  weight <- pmin(sound_items(fit) / 0.2, 1)^2
  miss <- held_out_misses(fit)
  kept <- is.finite(miss) & weight > 0
  # Labels that are all alike do not show how far the next one may differ.
  if (sum(kept) < 3L || all(fit$y == fit$y[1L], na.rm = TRUE)) {
    return(unknown)
  }
  squares <- error_factor(miss[kept], rep(1, sum(kept)), weight[kept])
  # With several labels of an item, the error is that in its true value.
  own <- if (isTRUE(fit$overlap)) median(fit$consensus$se[kept]^2, na.rm = TRUE) else 0
  optimism <- fit$learner$optimism %||% 1
  found <- pmax(squares * optimism^c(0.5, 0, 1) - own, 0) * min(easier, 1)^c(0.5, 1, 0)
  replace(unknown, 1:3, sqrt(found))
}

# By the fit's own model: its squared error on the `reference` rows, over that on its held-out ones.
pool_ease <- function(fit, reference) {
  if (!isTRUE(fit$df.residual > 0)) {
    return(1)
  }
  sound <- sound_items(fit) > 0.5
  reference <- reference[, seq_len(ncol(fit$x)), drop = FALSE]
  ease <- if (inherits(fit$learner, "gp_curve")) {
    noise <- fit$learner$unit^2 * fit$learner$noise
    (noise + mean(curve_at(fit$learner, reference, TRUE)$se^2)) /
      (noise + mean(fit$held_out$var[sound]))
  } else if (is.null(fit$learner)) {
    x <- fit$x[sound, , drop = FALSE]
    map <- column_basis(x)$map
    (1 + mean(mapped_norms(reference, map))) / mean(1 / pmax(1 - mapped_norms(x, map), 1e-3))
  }
  if (isTRUE(ease > 0)) ease else 1
}

error_note <- function(fit, error) {
  if (length(slope_columns(fit$x)) > 0L && is.finite(error[1L])) {
    error <- format(error, digits = 3L, trim = TRUE)
    sprintf("Held-out RMSE on new rows: %s (%s to %s).", error[1L], error[2L], error[3L])
  }
}
