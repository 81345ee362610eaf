# What a fit knows of each oracle's scatter: its labels' variance about the regression, on the
# true value's scale.

oracle_scatter <- function(fit) {
  oracles <- fit$oracles
  scatter <- oracles$variance / oracles$slope^2 + if (fit$overlap) fit$sigma^2 else 0
  replace(scatter, is.na(scatter), Inf)
}

# The variance of each item's estimate about the regression.
item_variances <- function(fit) {
  if (!is.null(fit$latent[["weight"]])) {
    return(1 / fit$latent$weight)
  }
  precision <- fit$table$clean * fit$oracles$slope[fit$table$oracle]^2 / fit$table$variance
  1 / item_sums(precision, fit$table) + if (fit$overlap) fit$sigma^2 else 0
}

typical_variance <- function(fit) {
  variance <- item_variances(fit)
  median(variance[is.finite(variance) & fit$latent$sound >= median(fit$latent$sound, na.rm = TRUE)])
}

# Each item's regression `mean`, and its `var`, had the item not been labelled.
left_out_means <- function(fit) {
  latent <- fit$latent
  if (!is.null(fit$held_out)) {
    at <- cumsum(!is.na(latent$estimate)) * ifelse(is.na(latent$estimate), NA, 1)
    return(list(mean = fit$held_out$mean[at] + fit$offset, var = fit$held_out$var[at]))
  }
  # The sandwich would overstate the leverage of few items.
  weight <- pmax(1 / item_variances(fit), 0, na.rm = TRUE)
  var <- mapped_norms(fit$x, orthogonal_basis(triangular_factor(fit$x * sqrt(weight)), 1)$map)
  leverage <- pmin(var * weight, 0.999)
  value <- if (is.null(latent[["weight"]])) latent$estimate else latent$response
  list(
    mean = latent$mean - (value - latent$mean) * leverage / (1 - leverage),
    var = var / (1 - leverage)
  )
}
