# Measures the oracles against the known items `at`, on the model's scale. Returns them as
# `anchored`, with their `bias_effects`.
#
# The panel's common value is regressed on the truth. That line, and the error about it, are
# shared by every oracle. An oracle's own labels on known items then add what they can.
anchor_oracles <- function(fit, at) {
  truth <- to_model_scale(fit$table$known$truth, fit$scale)
  at <- at[is.finite(truth[at])]
  terms <- attr(fit$bias_effects, "items")
  if (length(at) < 3L + NCOL(terms)) {
    return(list())
  }
  centre <- mean(truth[at])
  x <- cbind(1, truth[at] - centre, terms[at, , drop = FALSE])
  line <- lm.fit(x, fit$latent$estimate[at] - truth[at])
  noise <- sum(line$residuals^2) / line$df.residual
  se <- sqrt(noise * rowSums(orthogonal_basis(triangular_factor(x), 1)$map^2))
  coef <- replace(line$coefficients, is.na(line$coefficients), 0)
  # A line or an error that the known values do not show would only add their noise.
  if (!fit$options$slope && !isTRUE(abs(coef[2L]) > qt(0.995, line$df.residual) * se[2L])) {
    coef[2L] <- se[2L] <- 0
  }
  seen <- mean(fit$latent$se[at]^2)
  noise_se <- noise * sqrt(2 / line$df.residual)
  shared <- if (isTRUE(noise - seen > 2 * noise_se)) noise - seen else 0

  oracles <- fit$oracles
  slope <- oracles$slope
  oracles$bias <- oracles$bias + slope * (coef[[1L]] - coef[[2L]] * centre)
  oracles$bias_error <- sqrt(oracles$bias_error^2 + slope^2 * (se[1L]^2 + (se[2L] * centre)^2))
  oracles$offset_error <- sqrt(oracles$offset_error^2 + (slope * se[1L])^2)
  oracles$slope <- slope * (1 + coef[[2L]])
  oracles$slope_error <- sqrt(oracles$slope_error^2 + (slope * se[2L])^2)
  oracles$variance <- oracles$variance + slope^2 * shared
  oracles$variance_se <- sqrt(oracles$variance_se^2 + (slope^2 * noise_se * (shared > 0))^2)

  effects <- fit$bias_effects
  common <- 0
  if (length(terms) > 0L) {
    term <- match(effects$term, colnames(terms)) + 2L
    on_all <- function(x) slope * replace(x[term], is.na(term), 0)
    effects$estimate <- effects$estimate + on_all(coef)
    effects$se <- sqrt(effects$se^2 + on_all(se)^2)
    effects <- with_limits(effects)
    common <- drop(terms %*% coef[-(1:2)])[fit$table$item] * slope[fit$table$oracle]
  }
  list(anchored = with_known_labels(oracles, fit, truth, common), bias_effects = effects)
}

# The panel's estimate of an oracle counts as half of its labels on shared items, or as two
# labels where the known items plainly contradict it.
with_known_labels <- function(oracles, fit, truth, common) {
  table <- fit$table
  k <- table$oracle
  expected <- oracles$bias[k] + oracles$slope[k] * truth[table$item] + table[["shift"]] %||% 0 +
    common
  at_end <- table$value == fit$scale$ends[k, 1L] | table$value == fit$scale$ends[k, 2L]
  error <- replace(readings(fit) - expected, table$clean < 0.5 | at_end, NA)
  own <- oracle_moments(table, replace(error, !is.finite(error), NA))
  n <- own$n
  squares <- n * own$mean_a^2 + (n - 1) * replace(own$var_a, n < 2, 0)
  chance <- pchisq(squares / oracles$variance, n)
  contradicted <- n > 0 & !is.na(chance) & pmin(chance, 1 - chance) < 1e-3
  linked <- tabulate(k[fit$consensus$n[table$item] > 1L & is.na(truth[table$item])], length(n))
  prior <- ifelse(contradicted, 2, 2 + linked / 2)
  share <- n / (n + prior)
  plain <- n > 1 & abs(own$mean_a) > 2 * sqrt(own$var_a / n)
  shift <- share * own$mean_a * (plain | fit$options$bias)
  shift[is.na(shift)] <- 0
  direct <- (squares - n * shift * (2 * own$mean_a - shift)) / pmax(n, 1)
  blend <- function(panel, own) {
    ifelse(share > 0.5, own, sqrt((1 - share) * panel^2 + share * own^2))
  }
  oracles$bias <- oracles$bias + shift
  oracles$variance <- oracles$variance + share * (direct - oracles$variance)
  oracles$shared <- pmin(oracles$shared, 0.99 * oracles$variance)
  oracles$df <- ifelse(share > 0.5 | !fit$overlap, n + prior, oracles$n)
  oracles$variance_se <- blend(oracles$variance_se, oracles$variance * sqrt(2 / (n + prior)))
  errors <- c("bias_error", "offset_error")
  oracles[errors] <- lapply(oracles[errors], pmax, ifelse(share > 0.5, sqrt(oracles$variance / n), 0))
  oracles$shrunk_by <- oracles$shrunk_by * (share <= 0.5)
  oracles
}
