# robust_lm() on a scale with ends. The mixture judges the labels within the range, and the
# engine fits a censored regression to those that it keeps.
fit_in_range <- function(design, options, call, range) {
  ends <- read_range(range, colnames(design$y))[1L, ]
  label <- design$y[, 1L]
  weights <- design$weights %||% rep(1, length(label))
  used <- weights > 0
  outside <- (label < ends[1L] | label > ends[2L]) %in% TRUE
  if (all(outside[used])) stop_arg("range", "holds none of the labels.")
  fit <- fit_robust(replace(design, "weights", list(weights * !outside)), options, call)
  probability <- replace(as.double(outside), used & !outside, fit$labels$probability)
  kept <- replace(design, "weights", list(weights * (probability <= 0.5)))
  if (any(label[kept$weights > 0] %in% ends)) {
    plain <- oracle_options(FALSE, FALSE, FALSE, NULL, TRUE, 1e-5, 1000L, range = ends)
    censored <- quietly(fit_linear_oracles(kept, plain, call, "oracle_fit"))
    taken <- c("coefficients", "rank", "vcov_root", "null_space", "curve", "df.residual")
    fit[taken] <- censored[taken]
    fit[c("sigma", "loglik", "n_parameters")] <- censored[c(
      "noise_bound", "loglik", "n_parameters"
    )]
    fit[c("misfit", "alternative")] <- list(NA_character_, NULL)
  }
  fitted <- linear_values(design$x, fit$coefficients) + design$offset
  fit$fitted.values[] <- fitted <- in_user_units(fitted, fit)$value
  fit$residuals[] <- label - fitted
  fit$labels <- label_table(
    design$rows[used], colnames(design$y), label[used], fitted[used], probability[used]
  )
  fit[c("weights", "nobs")] <- list(design$weights, sum(used))
  warn_outside(design$rows[used & outside])
  fit
}
