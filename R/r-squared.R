# The share of the variance that a line explains.

# R squared, plain and adjusted: of the sound labels, or of the true values where several labels or
# known values tell those from the noise. Rows that were chosen for their spread have none.
r_squared <- function(fit) {
  if (!isTRUE(fit$df.residual > 0) || isTRUE(fit[["chosen"]]) || inherits(fit, "active_lm")) {
    return(c(NA_real_, NA_real_))
  }
  centred <- "(Intercept)" %in% colnames(fit$x)
  count <- sum(sound_items(fit))
  weight <- if (inherits(fit, "oracle_fit")) sound_items(fit) else design_weights(fit)
  line <- linear_values(fit$x, fit$coefficients)
  explained <- sum(weight * (line - centred * weighted.mean(line, weight))^2)
  share <- explained / (explained + residual_squares(fit))
  c(share, 1 - (1 - share) * (count - centred) / (count - fit$rank))
}

# Of the sound labels or, where the residuals are not those of the regression, from its sd.
residual_squares <- function(fit) {
  if (!inherits(fit, "oracle_fit") && is.null(fit$link)) {
    return(sum(design_weights(fit) * fit$residuals^2))
  }
  df <- if (is.null(fit$coefficients)) fit$df.residual else sum(sound_items(fit)) - fit$rank
  df * (if (is.na(fit$sigma)) fit$noise_bound else fit$sigma)^2
}

r_squared_note <- function(fit, share) {
  if (isTRUE(is.finite(share[1L])) && length(slope_columns(fit$x)) > 0L) {
    sprintf(
      "R squared of the %s: %.3f, adjusted %.3f.",
      if (isTRUE(fit$overlap) || !is.null(fit$known)) "true values" else "sound labels",
      share[1L], share[2L]
    )
  }
}
