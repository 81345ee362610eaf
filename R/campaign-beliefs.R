# What a campaign's labels say about each oracle's price: the cost of a unit of
# precision in the regression, which is cost x variance about the regression.
#
# With few labels a fit's estimate is not enough. A costly expert with fewer
# labels than coefficients looks as noisy as the crowd, and would never be asked
# again. So each price has a posterior, on a grid of logs.

price_grid <- seq(-9, 9, by = 0.1)

# A priori, all oracles are about equally good value.
price_prior <- dt(price_grid / 1.5, 5)

# Returns the `posterior` (grid x oracles), each oracle's `value` relative to the
# best, the `crew` for select_prediction(), and the `doubt` of each `request`.
oracle_beliefs <- function(campaign, fit = working_fit(campaign)) {
  cost <- campaign$oracles$cost
  cost[is.na(cost)] <- max(cost, na.rm = TRUE)
  posterior <- matrix(price_prior / sum(price_prior), length(price_grid), length(cost))
  kept <- rep(1, length(cost))
  market <- min(cost)
  model_var <- NA
  beliefs <- list(request = integer(), doubt = numeric())
  if (!is.null(fit)) {
    labels <- judged_labels(campaign, fit)
    beliefs <- list(request = labels$request, doubt = labels$doubt)
    count <- tabulate(labels$oracle, length(cost))
    kept <- (count + 3 - tabulate(labels$oracle[labels$doubt > 0.5], length(cost))) / (count + 3)
    busiest <- which.max(count * kept)
    market <- cost[busiest] * labels$variance[match(busiest, labels$oracle)]
    model_var <- fit$sigma^2
    evidence <- scatter_evidence(labels[labels$doubt <= 0.5, ], length(cost))
    for (k in which(lengths(evidence) > 0L)) {
      loglik <- evidence[[k]](market * exp(price_grid) * kept[k] / cost[k])
      density <- price_prior * exp(loglik - max(loglik))
      posterior[, k] <- density / sum(density)
    }
  }
  price <- market * exp(colSums(posterior * price_grid))
  variance <- price * kept / cost
  main <- variance[which.min(replace(price, !campaign$oracles$active, Inf))]
  # The model's noise is part of every oracle's variance: half, until it is known.
  model_var <- if (is.na(model_var)) {
    0.475 * min(variance)
  } else {
    min(max(model_var, 0.05 * main), 0.95 * min(variance))
  }
  c(beliefs, list(
    posterior = posterior, value = min(price) / price,
    crew = list(model_var = model_var / main, precision = main / (variance - model_var))
  ))
}

# The current labels with their whitened rows `w`, their `residual` on the true
# value's scale, their oracle's `variance` about the regression, and `doubt`.
judged_labels <- function(campaign, fit) {
  labels <- current_labels(campaign)
  labels$oracle <- match(labels$oracle, campaign$oracles$oracle)
  design <- labelled_design(campaign, labels)
  own <- fit$oracles[labels$oracle, ]
  own[is.na(own$variance), c("bias", "slope", "variance")] <- list(0, 1, Inf)
  labels$residual <- (labels$label - own$bias) / own$slope - design$offset -
    linear_values(design$x, fit$coefficients)
  labels$variance <- own$variance / own$slope^2 + if (fit$overlap) fit$sigma^2 else 0
  labels$doubt <- fit$labels$probability
  labels$w <- design$x %*% orthogonal_basis(triangular_factor(design$x), nrow(labels))$map
  labels
}

# For each oracle, the log-likelihood of its variance as a function. The
# coefficients are integrated out, given the other oracles' labels.
scatter_evidence <- function(labels, n_oracles) {
  information <- function(part) crossprod(part$w, cbind(part$residual, part$w) / part$variance)
  total <- information(labels)
  vague <- 0.01 / mean(labels$variance) + 1e-10 * diag(total[, -1L, drop = FALSE])
  vague <- diag(vague, length(vague))
  lapply(split(seq_len(nrow(labels)), factor(labels$oracle, seq_len(n_oracles))), function(at) {
    if (length(at) == 0L) {
      return(NULL)
    }
    own <- labels[at, ]
    others <- total - information(own)
    root <- chol(others[, -1L] + vague)
    spread <- t(backsolve(root, t(own$w), transpose = TRUE))
    residual <- own$residual - drop(spread %*% backsolve(root, others[, 1L], transpose = TRUE))
    doubting_loglik(residual, spread, own$variance[1L])
  })
}

# For residuals of covariance `variance` + tcrossprod(spread).
normal_loglik <- function(residual, spread) {
  parts <- svd(spread, nv = 0L)
  along <- drop(crossprod(parts$u, residual))^2
  across <- max(sum(residual^2) - sum(along), 0)
  function(variance) {
    widened <- outer(parts$d^2, variance, "+")
    rest <- (length(residual) - length(along)) * log(variance) + across / variance
    -(colSums(log(widened) + along / widened) + rest + length(residual) * log(2 * pi)) / 2
  }
}

# A gross error among an expert's first labels passes for noise, and would end
# its work. So this sums over the cases that up to four labels are gross errors,
# whose density is taken to fall as one over their size.
doubting_loglik <- function(residual, spread, scatter, most = 4L) {
  all_clean <- normal_loglik(residual, spread)
  if (most == 0L || length(residual) < 3L || length(residual) > 100L) {
    return(all_clean)
  }
  inverse <- chol2inv(chol(tcrossprod(spread) + diag(scatter / 10, length(residual))))
  left_out <- abs(drop(inverse %*% residual)) / diag(inverse)
  worst <- which.max(left_out * sqrt(diag(inverse)))
  rest <- doubting_loglik(residual[-worst], spread[-worst, , drop = FALSE], scatter, most - 1L)
  function(variance) {
    clean <- all_clean(variance)
    gross <- rest(variance) + log(0.03 / pmax(left_out[worst], 3 * sqrt(variance)))
    pmax(clean, gross) + log1p(exp(-abs(clean - gross)))
  }
}

# For the oracles `able` to take a request: the chance that each is the cheapest,
# weighted up where it would be very cheap.
spending_shares <- function(beliefs, able) {
  posterior <- beliefs$posterior[, able, drop = FALSE]
  dearer <- log(pmax(1 - apply(posterior, 2L, cumsum) + posterior / 2, 1e-12))
  colSums(posterior * exp(rowSums(dearer) - dearer - price_grid / 2)) + 1e-300
}
