# From the engine's scaled results to a fit in the user's terms.

# `chosen` holds the `problem`, what the engine `found`, and any `suspects` of copying.
new_oracle_fit <- function(chosen, options, design, call, class) {
  problem <- chosen$problem
  found <- chosen$found
  labels <- problem$labels
  table <- problem$table
  unit <- labels$unit
  choices <- c(found$settings[c("bias", "slope", "robust")], problem$scale["transform"])
  choices$robust <- choices$robust || isTRUE(chosen$robust)
  oracles <- oracle_parameters(found, labels, table)
  parts <- mean_parts(found[["model"]], found)
  fit <- c(parts[names(parts) != "noise_bound"], list(
    options = replace(options, names(choices), choices),
    robust_declined = isTRUE(options$robust) && !choices$robust,
    chosen = names(choices)[vapply(options[names(choices)], is.null, NA)],
    scale = problem$scale, oracles = oracles, loglik = found$loglik,
    iterations = as.integer(found$iterations), converged = found$converged == 1,
    overlap = labels$overlap,
    sigma = if (labels$overlap) unit * sqrt(found$model_var) else NA_real_,
    model_var_se = unit^2 * found$var_se[1L],
    # Without overlap, the best oracle's whole scatter bounds the model's noise.
    noise_bound = if (!labels$overlap) {
      parts$noise_bound %||% sqrt(min(oracles$variance, na.rm = TRUE))
    },
    noise_coefficients = noise_coefficients(found, labels, table),
    boundary = boundary_names(found, labels, table),
    curve = consensus_curve(problem, found),
    bias_effects = bias_effects(found, labels, table), suspects = chosen$suspects,
    group_names = chosen$group_names,
    mean_share = chosen$mean_share %||% if (labels$tied) plain_mean_share(problem, found) else 0
  ))
  k <- labels$n_oracles
  fit$n_parameters <- fit$n_parameters + labels$overlap + length(found$shared) -
    sum(labels$of_item) +
    k * (1L + ncol(labels$z) + ncol(labels$w) + 3L * choices$robust) + (k - 1L) *
      (choices$bias + choices$slope)

  first <- table$first
  items <- replace(design, c("x", "offset"), list(take_rows(design$x, first), design$offset[first]))
  linear <- !is.null(fit$coefficients)
  regression <- quietly(regression_at(c(fit, design["blueprint"]), items$x, linear))
  fit$latent <- item_values(found, labels, table, regression$value + items$offset, regression$se)
  if (options$shrink) fit$latent <- with_difficulty(fit$latent, found, labels)
  if (fit$mean_share > 0) fit$latent <- towards_plain_mean(fit, found, labels)
  fit$consensus <- item_consensus(fit, table)
  fit$table <- c(table, list(
    shift = if (ncol(labels$w) > 0L) {
      shifts <- rowSums(labels$w * found$effect[labels$oracle, , drop = FALSE])
      by_label(table, labels$used, unit * shifts, 0)
    },
    clean = by_label(table, labels$used, found$clean, 0),
    precision = replace(numeric(length(labels$used)), labels$used, found$clean / found$label_var),
    variance = by_label(table, labels$used, unit^2 * found$label_var, NA)
  ))
  fit$labels <- judged_label_table(fit, design$rows)

  # Only where rows are items can na.exclude pad the results.
  by_row <- is.null(design$keys$item) && length(first) == nrow(design$x)
  if (!by_row && !is.null(items$na.action)) class(items$na.action) <- "omit"
  fitted <- in_user_units(fit$latent$mean, fit)$value
  new_fit(
    fit, items, fitted, fit$consensus$estimate - fitted, length(first), call, class,
    names = if (is.null(design$keys$item)) design$names[first] else table$items
  )
}

# The variances that are as low as they can go.
boundary_names <- function(found, labels, table) {
  low <- found$theta[seq_along(found$var_se)]^2 < 0.01 * found$var_se
  low[1L] <- low[1L] && labels$overlap
  c("model", as.character(table$oracles[labels$oracles]))[which(low)]
}

# Spreads values of the `used` labels over all labels. A copy takes the value
# of its original, and a label outside the scale takes `otherwise`.
by_label <- function(table, used, values, otherwise) {
  if (all(used)) {
    return(values)
  }
  keys <- label_keys(table, table$original[table$oracle])
  at <- match(keys, keys[used])
  at[table$counted] <- NA
  at[used] <- seq_along(values)
  replace(values[at], is.na(at), otherwise)
}

# One row per oracle, on the model's scale.
oracle_parameters <- function(found, labels, table) {
  k <- match(table$original, labels$oracles)
  unit <- labels$unit^2 * labels$mean_weight
  slope <- replace(found$slope[k], k %in% labels$reference, 1)
  bias <- replace(found$bias[k], k %in% labels$reference, 0)
  n <- tabulate(table$oracle, length(k))
  outside <- tabulate(table$oracle[table$counted & !labels$used], length(k)) / pmax(n, 1L)
  group <- labels$group[k] - 1L
  # An oracle's noise includes what it shares with its group.
  shared <- function(x) labels$unit^2 * slope^2 * c(0, x)[group + 1L]
  list2DF(list(
    n = n, variance = unit * found$var[k] + shared(found$shared), shared = shared(found$shared),
    variance_se = sqrt((unit * found$var_se[k + 1L])^2 + shared(found$shared_se)^2),
    shrunk_by = unit * found$shrunk_by[k + 1L], group = group,
    bias = labels$unit * bias + labels$centre * (1 - slope),
    slope = slope, slope_se = found$slope_se[k], slope_error = found$effect_se[k, 2L],
    bias_error = sqrt((labels$unit * found$effect_se[k, 1L])^2 +
      (labels$centre * found$effect_se[k, 2L])^2),
    error_rate = ifelse(outside == 1, 1, outside + (1 - outside) * found$rate[k])
  ))
}

# One row per item, on the model's scale: its regression's `mean`, the `estimate` from its own
# labels, and its `posterior`.
item_values <- function(found, labels, table, mean, mean_se) {
  prior <- marginal_prior(found)
  own <- found
  # Labels at an end leave the true value open, and the regression must not close it.
  if (labels$overlap && any(is.infinite(labels$high - labels$low))) {
    own <- evaluate_labels(labels, found, prior$mean, prior$var)
  }
  estimate <- own$response
  # Dividing by a slope near zero would send an estimate anywhere.
  if (found$settings$slope) {
    estimate <- prior$mean + (estimate - prior$mean) * pmin(prior$var / own$response_var, 1)
  }
  at <- match(seq_along(table$items), labels$items)
  unit <- labels$unit
  known <- if (labels$overlap) 1 else NA
  # A linear fit's posterior takes the coefficients as known; it leans on them by this share.
  leaning <- pmin(found$posterior_var[at] / found$model_var, 1)
  list2DF(list(
    df = rep(Inf, length(at)), mean = mean, estimate = labels$centre + unit * estimate[at],
    se = known * unit * sqrt(own$response_var[at]),
    posterior = known * (labels$centre + unit * found$posterior[at]),
    posterior_se = known * sqrt(unit^2 * found$posterior_var[at] + (leaning * mean_se %||% 0)^2)
  ))
}

towards_plain_mean <- function(fit, found, labels) {
  plain <- rep(NA_real_, nrow(fit$latent))
  plain[labels$items] <- labels$centre + labels$unit *
    plain_means(labels, sound_span(labels, found))
  blend <- function(truth) {
    label <- along_curve(truth, fit$curve)
    label <- label + fit$mean_share * replace(plain - label, is.na(plain), 0)
    truth_behind(label, fit$curve)
  }
  latent <- fit$latent
  latent[c("estimate", "posterior")] <- lapply(latent[c("estimate", "posterior")], blend)
  # If the model is right, its estimate is the best, and any step away from it is further error.
  further <- mean((latent$estimate - fit$latent$estimate)^2, na.rm = TRUE)
  latent[c("se", "posterior_se")] <- sqrt(latent[c("se", "posterior_se")]^2 + further)
  latent
}

item_consensus <- function(fit, table) {
  latent <- fit$latent
  estimate <- in_user_units(latent$estimate, fit)
  posterior <- in_user_units(latent$posterior, fit)
  list2DF(list(
    item = table$items, estimate = estimate$value, se = estimate$slope * latent$se,
    n = tabulate(table$item, nrow(latent)),
    posterior = posterior$value, posterior_se = posterior$slope * latent$posterior_se
  ))
}

label_biases <- function(fit) fit$oracles$bias[fit$table$oracle] + fit$table[["shift"]] %||% 0

# What each label's oracle reads at its item's likeliest true value, on the model's scale.
expected_readings <- function(fit) {
  table <- fit$table
  truth <- fit$latent$posterior
  truth <- replace(truth, is.na(truth), fit$latent$mean[is.na(truth)])[table$item]
  reading <- label_biases(fit) + fit$oracles$slope[table$oracle] * truth
  if (anyNA(reading)) ifelse(is.na(reading), truth, reading) else reading
}

# Readings on the model's scale, as each label's oracle would report them.
as_reported <- function(reading, fit) {
  value <- from_model_scale(reading, fit$scale)
  ends <- fit$scale$ends
  if (all(is.infinite(ends))) {
    return(value)
  }
  pmin(pmax(value, ends[fit$table$oracle, 1L]), ends[fit$table$oracle, 2L])
}

judged_label_table <- function(fit, rows) {
  table <- fit$table
  in_data <- order(table$source, table$oracle)
  labels <- label_table(
    rows[table$source[in_data]], table$oracles[table$oracle[in_data]], table$value[in_data],
    as_reported(expected_readings(fit), fit)[in_data], 1 - table$clean[in_data]
  )
  labels$item <- table$items[table$item[in_data]]
  labels
}

# Each oracle's log variance as a linear function of the `noise` terms.
noise_coefficients <- function(found, labels, table) {
  z <- labels$z
  if (ncol(z) == 0L) {
    return(NULL)
  }
  effects <- sweep(found$gamma, 2L, attr(z, "scaled:scale"), "/")
  level <- log(found$var * labels$unit^2 * labels$mean_weight)
  coef <- cbind(level - drop(effects %*% attr(z, "scaled:center")), effects)
  coef <- coef[match(table$original, labels$oracles), , drop = FALSE]
  dimnames(coef) <- list(as.character(table$oracles), c("(Intercept)", colnames(z)))
  coef
}
