# What a fit knows of each oracle's scatter: its labels' variance about the regression, on the
# true value's scale.

oracle_scatter <- function(fit) {
  oracles <- fit$anchored %||% fit$oracles
  scatter <- oracles$variance / oracles$slope^2 + if (fit$overlap) fit$sigma^2 else 0
  replace(scatter, is.na(scatter), Inf)
}

# The log-likelihood of each `scatter`, a matrix with a column per oracle. Each label is judged
# against the regression of the other items, so that a few labels cannot vouch for themselves.
# It allows for gross errors even if the fit has seen none.
scatter_loglik <- function(fit, scatter, most = 200L) {
  table <- fit$table
  oracles <- fit$oracles
  others <- left_out_means(fit)
  residual <- true_scale_labels(fit) - others$mean[table$item]
  uncertainty <- others$var[table$item]
  usable <- which(is.finite(residual + uncertainty) & table$counted & !fit$scale$outside)
  own <- split(usable, factor(table$oracle[usable], seq_len(nrow(oracles))))
  vapply(seq_along(own), function(k) {
    at <- own[[k]][order(abs(residual[own[[k]]]))][evenly_spaced(length(own[[k]]), most)]
    sizes <- residual[at][table$clean[at] < 0.5]^2
    gross <- list(
      rate = max(oracles$error_rate[k], 0.05, na.rm = TRUE),
      wide_var = if (length(sizes) > 0L) median(sizes) else 0
    )
    .Call(C_noise_loglik, residual[at], uncertainty[at], scatter[, k], gross) *
      length(own[[k]]) / max(length(at), 1L)
  }, scatter[, 1L])
}

# The variance of each item's estimate about the regression.
item_variances <- function(fit) {
  precision <- fit$table$clean * fit$oracles$slope[fit$table$oracle]^2 / fit$table$variance
  1 / item_sums(precision, fit$table) + if (fit$overlap) fit$sigma^2 else 0
}

# Each item's regression `mean`, and its `var`, had the item not been labelled.
left_out_means <- function(fit) {
  latent <- fit$latent
  if (!is.null(fit$held_out)) {
    at <- cumsum(!is.na(latent$estimate)) * ifelse(is.na(latent$estimate), NA, 1)
    return(list(mean = fit$held_out$mean[at] + fit$offset, var = fit$held_out$var[at]))
  }
  var <- quietly(regression_at(fit, fit$x, TRUE))$se^2
  leverage <- pmin(var / item_variances(fit), 0.999)
  list(
    mean = latent$mean - (latent$estimate - latent$mean) * leverage / (1 - leverage),
    var = var / (1 - leverage)
  )
}
