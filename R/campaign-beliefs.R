# What a campaign's fit says about each oracle's price: the cost of a unit of precision in the
# regression, which is cost x variance about the regression.

# A priori, all oracles are about equally good value: their log prices have this sd.
price_spread <- 1.5

# Returns each oracle's `log_price` relative to the best and its `doubt`, an sd; the `noise` for
# select_prediction(); and the `probability` that each `request`'s label is gross.
oracle_beliefs <- function(campaign, fit) {
  cost <- campaign$oracles$cost
  cost[is.na(cost)] <- max(cost, na.rm = TRUE)
  beliefs <- list(request = integer(), probability = numeric())
  seen <- known <- 0 * cost
  if (!is.null(fit)) {
    beliefs <- list(
      request = current_labels(campaign)$request, probability = fit$labels$probability
    )
    scatter <- oracle_scatter(fit)
    cost <- cost / (1 - pmin(fit$oracles$error_rate, 0.99, na.rm = TRUE))
    known <- pmin((scatter / fit$oracles$variance_se)^2, fit$oracles$n / 2, na.rm = TRUE)
    seen <- ifelse(known > 0, log(cost * scatter), 0)
  }
  usual <- sum(known * seen) / positive_or(sum(known), 1)
  doubt <- 1 / sqrt(known + 1 / price_spread^2)
  log_price <- usual + (seen - usual) * known * doubt^2
  variance <- exp(log_price) / cost
  main <- variance[which.min(replace(log_price, !campaign$oracles$active, Inf))]
  # The model's noise is part of every oracle's variance: half, until it is known.
  model_var <- if (isTRUE(fit$overlap)) {
    min(max(fit$sigma^2, 0.05 * main), 0.95 * min(variance))
  } else {
    0.475 * min(variance)
  }
  c(beliefs, list(
    log_price = log_price - min(log_price), doubt = doubt,
    noise = list(model_var = model_var / main, precision = main / (variance - model_var))
  ))
}

# For the oracles `able` to take a request: the chance that each is the cheapest,
# weighted up where it would be very cheap.
spending_shares <- function(beliefs, able) {
  centre <- beliefs$log_price[able]
  doubt <- beliefs$doubt[able]
  at <- seq(min(centre - 5 * doubt), min(centre + 5 * doubt), length.out = 200L)
  z <- outer(-centre, at, "+") / doubt
  dearer <- pnorm(z, lower.tail = FALSE, log.p = TRUE)
  drop(exp(dnorm(z, log = TRUE) - dearer) %*% exp(colSums(dearer) - at / 2)) / doubt + 1e-300
}
