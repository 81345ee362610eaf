# Measures the oracles against the known items `at`, on the model's scale. Returns them as
# `anchored`, with their `bias_effects`.
#
# The panel's common value is regressed on the truth. That line, and the error about it, are
# shared by every oracle. An oracle's own labels on known items then add what they can. A few items
# on which the whole panel is far off would decide any mean square, and a small sample seldom has
# them. So both steps use Huber's estimates, which a sample can speak for.
anchor_oracles <- function(fit, at) {
  truth <- to_model_scale(fit$table$known$truth, fit$scale)
  at <- at[is.finite(truth[at])]
  terms <- attr(fit$bias_effects, "items")
  if (length(at) < 3L + NCOL(terms)) {
    return(list())
  }
  centre <- mean(truth[at])
  x <- cbind(1, truth[at] - centre, terms[at, , drop = FALSE])
  line <- huber_line(x, fit$latent$estimate[at] - truth[at])
  kept <- line$kept
  coef <- line$coef
  noise <- line$squares / (length(at) - line$rank)
  se <- sqrt(noise * rowSums(column_basis(x)$map^2))
  shared <- max(noise - median(fit$latent$se[at]^2), 0, na.rm = TRUE)

  oracles <- fit$oracles
  slope <- oracles$slope
  oracles$bias <- oracles$bias + slope * (coef[[1L]] - coef[[2L]] * centre)
  oracles$bias_error <- sqrt(oracles$bias_error^2 + slope^2 * (se[1L]^2 + (se[2L] * centre)^2))
  oracles$offset_error <- sqrt(oracles$offset_error^2 + (slope * se[1L])^2)
  oracles$slope <- slope * (1 + coef[[2L]])
  oracles$slope_error <- sqrt(oracles$slope_error^2 + (slope * se[2L])^2)
  oracles$variance <- oracles$variance + slope^2 * shared
  oracles$variance_se <- sqrt(oracles$variance_se^2 + slope^4 * var(kept^2) / length(at))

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

# Huber's regression: its `coef` and `rank`, and the residuals as they are `kept`, with their
# `squares`.
huber_line <- function(x, y) {
  residual <- y - median(y)
  for (step in 1:10) {
    kept <- winsorised(residual)
    line <- lm.wfit(x, y, ifelse(residual == 0, 1, pmax(kept / residual, 1e-6)))
    residual <- line$residuals
  }
  coef <- replace(line$coefficients, is.na(line$coefficients), 0)
  list(coef = coef, rank = line$rank, kept = kept, squares = sum(kept^2))
}

# Errors, drawn in to three sds as their median size shows those.
winsorised <- function(error, size = median(abs(error))) {
  reach <- ifelse(size > 0, 3 * size / qnorm(0.75), Inf)
  pmin(pmax(error, -reach), reach)
}

# The panel's estimate of an oracle counts as two labels on known items, if those are its only
# evidence, and as up to five.
with_known_labels <- function(oracles, fit, truth, common) {
  table <- fit$table
  k <- table$oracle
  expected <- oracles$bias[k] + oracles$slope[k] * truth[table$item] + table[["shift"]] %||% 0 +
    common
  at_end <- table$value == fit$scale$ends[k, 1L] | table$value == fit$scale$ends[k, 2L]
  error <- replace(readings(fit) - expected, table$clean < 0.5 | at_end, NA)
  error[!is.finite(error)] <- NA
  middle <- by_oracle_median(table, error)[k]
  apart <- error - middle
  size <- pmax(by_oracle_median(table, abs(apart)), fit$scale$step / 2)
  kept <- winsorised(apart, size[k])
  error <- middle + kept
  own <- oracle_moments(table, error)
  n <- own$n
  linked <- tabulate(k[fit$consensus$n[table$item] > 1L & is.na(truth[table$item])], length(n))
  prior <- 2 + 3 * linked / (linked + 10)
  share <- n / (n + prior)
  # The panel compares oracles on all their items, and so knows their biases better.
  shift <- replace(n / (n + 2 + linked / 2) * own$mean_a * fit$spec$bias, n == 0, 0)
  squares <- oracle_moments(table, (error - shift[k])^2)
  # Errors with heavy tails say less on their variance than normal ones do. Those that were drawn
  # in also move with the median size, on whose log an error's influence is then about 1.5.
  at_reach <- oracle_moments(table, (kept != apart) * kept^2)$mean_a
  influence <- (error - shift[k])^2 + 2 * 1.5 * at_reach[k] * sign(abs(apart) - size[k])
  df <- n / pmax(oracle_moments(table, influence)$var_a / squares$mean_a^2, 2, na.rm = TRUE) * 2
  oracles$bias <- oracles$bias + shift
  oracles$variance <- oracles$variance + share * (squares$mean_a - oracles$variance)
  oracles$shared <- pmin(oracles$shared, 0.99 * oracles$variance)
  oracles$df <- ifelse(n > 0, df + prior * (1 - share), oracles$n)
  oracles$variance_se <- ifelse(n > 0, oracles$variance * sqrt(2 / oracles$df), oracles$variance_se)
  # The interval follows the oracle's own labels, where the panel has pulled its variance away.
  pulled <- oracles$variance - squares$mean_a
  oracles$shrunk_by <- oracles$shrunk_by + share * (pulled - oracles$shrunk_by)
  oracles
}

# What a fit with known values says of its oracles in the labels' own units: how far each lies from
# the truth on average, its root mean square `error`, and what it `adds`.
truth_columns_of <- function(quality, fit, level) {
  table <- fit$table
  consensus <- fit$consensus
  apart <- replace(table$value - consensus$estimate[table$item], table$clean < 0.5, NA)
  own <- oracle_moments(table, apart, consensus$se[table$item]^2)
  known <- fit$known$items
  cluster <- table$cluster[match(known$item, table$items)] %||% seq_len(nrow(known))
  sums <- rowsum(known$truth - known$left_out, cluster, reorder = FALSE)
  doubt <- sum(sums^2) / nrow(known) * (1 / nrow(known) - 1 / table$n_items)
  reach <- t_quantile(length(sums) - 1, level) * sqrt(own$var_a / own$n + doubt)
  unheard <- ifelse(own$n > 0, 1, NA)
  quality[c("offset", "offset_low", "offset_high")] <-
    unheard * own$mean_a + outer(reach, c(0, -1, 1))
  quality$error <- unheard * sqrt(oracle_moments(table, apart^2)$mean_a + own$mean_b)
  quality$adds <- added_accuracy(panel_fit(fit))
  quality
}

# By what share the error on the known items grows without each oracle. Either weighted mean of the
# labels is first fitted to the truth by a line.
added_accuracy <- function(fit) {
  table <- fit$table
  weight <- table$precision * fit$oracles$slope[table$oracle]^2 * (table$clean >= 0.5)
  value <- true_scale_labels(fit)
  weight[!is.finite(weight * value)] <- 0
  value[weight == 0] <- 0
  all <- item_sums(weight * value, table) / item_sums(weight, table)
  truth <- to_model_scale(table$known$truth, fit$scale)
  at <- which(is.finite(truth + all))
  without <- others_mean(table, value, weight)
  without[is.na(without)] <- mean(all[at])
  error <- function(x) sqrt(mean(lm.fit(cbind(1, x[at]), truth[at])$residuals^2))
  own <- which(table$item %in% at)
  vapply(split(own, factor(table$oracle[own], seq_len(table$n_oracles))), function(j) {
    rest <- replace(all, table$item[j], without[j])
    if (length(j) > 0L && length(at) > 2L) error(rest) / error(all) - 1 else NA
  }, 0, USE.NAMES = FALSE)
}
