# The share of the variance that a line explains.

# R squared, plain and adjusted: of the sound labels, or of the true values where several labels or
# known values tell those from the noise. Rows that were chosen for their spread have none.
r_squared <- function(fit) {
  if (!isTRUE(fit$df.residual > 0) || isTRUE(fit[["chosen"]]) || inherits(fit, "active_lm")) {
    return(c(NA_real_, NA_real_))
  }
  centred <- "(Intercept)" %in% colnames(fit$x)
  sound <- if (inherits(fit, "oracle_fit")) sound_items(fit) else robustness_weights(fit)
  weight <- if (inherits(fit, "oracle_fit")) sound else design_weights(fit)
  line <- linear_values(fit$x, fit$coefficients)
  explained <- sum(weight * (line - centred * weighted.mean(line, weight))^2)
  df <- sum(sound) - fit$rank
  left <- if (inherits(fit, "oracle_fit") || !is.null(fit$link)) {
    df * (if (is.na(fit$sigma)) fit$noise_bound else fit$sigma)^2
  } else {
    sum(weight * fit$residuals^2)
  }
  share <- explained / (explained + left)
  c(share, 1 - (1 - share) * (sum(sound) - centred) / df)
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
