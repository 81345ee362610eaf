# What a campaign's fit says about each oracle's price: the cost of a unit of precision in the
# regression, which is cost x variance about the regression.
#
# With few labels an estimate is not enough. A costly expert with fewer labels than coefficients
# looks as noisy as the crowd, and would never be asked again. So each price has a posterior, on
# a grid of logs about the busiest oracle's price.

price_grid <- seq(-9, 9, by = 0.1)

# Student's t with 5 degrees of freedom: a priori, all oracles are about equally good value.
price_prior <- dt(price_grid / 1.5, 5)

oracle_costs <- function(campaign) {
  cost <- campaign$oracles$cost
  replace(cost, is.na(cost), max(cost, na.rm = TRUE))
}

# Returns the `posterior` (grid x oracles); each oracle's `value` relative to the best, and the
# `variance` that its label has in effect; the `noise` for choosing rows; and the `probability` that
# each `request`'s label is gross.
oracle_beliefs <- function(campaign, fit) {
  cost <- oracle_costs(campaign)
  posterior <- matrix(price_prior / sum(price_prior), length(price_grid), length(cost))
  sound <- rep(1, length(cost))
  usual_price <- min(cost)
  beliefs <- list(request = integer(), probability = numeric())
  if (!is.null(fit)) {
    beliefs <- list(
      request = current_labels(campaign)$request, probability = fit$labels$probability
    )
    count <- fit$oracles$n
    flagged <- tabulate(fit$table$oracle[fit$table$clean < 0.5], length(cost))
    sound <- (count + 3 - flagged) / (count + 3)
    scatter <- oracle_scatter(fit)
    # A label is worth less as far as its oracle's own bias, and not its noise, is what is in doubt.
    worth <- pmax(replace(fit$oracles$worth, is.na(fit$oracles$worth), 1), 1e-12)
    busiest <- which.max(count * sound * sqrt(worth) * is.finite(scatter))
    usual_price <- cost[busiest] * scatter[busiest] / worth[busiest]
    loglik <- scatter_loglik(fit, outer(usual_price * exp(price_grid), worth * sound / cost))
    density <- price_prior * exp(sweep(loglik, 2L, apply(loglik, 2L, max)))
    posterior <- sweep(density, 2L, colSums(density), "/")
  }
  price <- usual_price * exp(colSums(posterior * price_grid))
  variance <- price * sound / cost
  main <- variance[which.min(replace(price, !campaign$oracles$active, Inf))]
  # The model's noise is part of every oracle's variance: half, until it is known.
  model_var <- if (isTRUE(fit$overlap)) {
    min(max(fit$sigma^2, 0.05 * main), 0.95 * min(variance))
  } else {
    0.475 * min(variance)
  }
  c(beliefs, list(
    posterior = posterior, value = min(price) / price, variance = variance / sound,
    # As in select_rows(), half of what exact labels would leave is taken for smooth bend.
    noise = list(
      model_var = model_var / main, bend = model_var / main / 2,
      precision = main / (variance - model_var),
      relative = if (!is.null(fit)) main / typical_variance(fit)
    )
  ))
}

# For the oracles `able` to take a request: the chance that each is the cheapest,
# weighted up where it would be very cheap.
spending_shares <- function(beliefs, able) {
  posterior <- beliefs$posterior[, able, drop = FALSE]
  dearer <- log(pmax(1 - apply(posterior, 2L, cumsum) + posterior / 2, 1e-12))
  colSums(posterior * exp(rowSums(dearer) - dearer - price_grid / 2)) + 1e-300
}

# The log-likelihood of each `scatter`, a matrix with a column per oracle. The fit draws an oracle
# with few labels towards the others, and only more labels could undo that. So this goes by the
# fit's left-out residuals, each as far as its label is sound.
scatter_loglik <- function(fit, scatter, most = 200L) {
  table <- fit$table
  others <- lapply(left_out_means(fit), `[`, table$item)
  # A model of the predictors misses the items by more than it misses the regression.
  residual <- sqrt((true_scale_labels(fit) - others$mean)^2 + fit$oracles$unseen[table$oracle])
  usable <- which(is.finite(residual + others$var) & table$counted)
  own <- split(usable, factor(table$oracle[usable], seq_len(ncol(scatter))))
  vapply(seq_along(own), function(k) {
    at <- own[[k]][order(abs(residual[own[[k]]]))][evenly_spaced(length(own[[k]]), most)]
    sd <- sqrt(outer(others$var[at], scatter[, k], "+"))
    loglik <- table$clean[at] * (dnorm(residual[at] / sd, log = TRUE) - log(sd))
    colSums(matrix(loglik, length(at), nrow(scatter))) * max(length(own[[k]]) / most, 1)
  }, scatter[, 1L])
}
