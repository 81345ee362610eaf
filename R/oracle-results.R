# From the C routine's scaled results to a fit in the user's terms.

assemble_oracle_fit <- function(fit, found, problem, table, design, call, class) {
  first <- table$first
  items <- design
  items$x <- design$x[first, , drop = FALSE]
  items$offset <- design$offset[first]
  fit$blueprint <- design$blueprint
  regression <- quietly(regression_at(fit, items$x, is.null(fit$kernel)))
  fit$blueprint <- NULL
  fitted <- regression$value + items$offset

  scale <- problem$scale
  fit$sigma <- if (problem$overlap) scale * sqrt(found$model_var) else NA_real_
  fit$model_var_se <- scale^2 * found$var_se[1L]
  fit$oracles <- oracle_parameters(found, problem, table)
  # Without overlap, the best oracle's whole scatter bounds the model's noise.
  if (!problem$overlap) fit$noise_bound <- sqrt(min(fit$oracles$variance, na.rm = TRUE))
  fit$consensus <- item_consensus(found, problem, table, regression$se %||% 0)
  fit$noise_coefficients <- noise_coefficients(found, problem, table)
  fit$boundary <- c("model", as.character(table$oracles[problem$oracles]))[
    found$root^2 < 0.01 * found$var_se & c(problem$overlap, rep(TRUE, problem$n_oracles))
  ]
  k <- problem$n_oracles
  fit$n_parameters <- fit$n_parameters + problem$overlap +
    k * (1L + ncol(problem$z) + 3L * problem$robust) + (k - 1L) * (problem$bias + problem$slope)

  table$clean <- by_label(table, found$clean, 0)
  table$precision <- replace(numeric(length(table$counted)), table$counted, found$label_weight)
  table$variance <- by_label(table, scale^2 * found$label_var, NA)
  truth <- fit$consensus$posterior
  truth[is.na(truth)] <- fitted[is.na(truth)]
  oracles <- fit$oracles
  in_data <- order(table$source, table$oracle)
  expected <- oracles$bias[table$oracle] + oracles$slope[table$oracle] * truth[table$item]
  expected[is.na(expected)] <- truth[table$item[is.na(expected)]]
  fit$labels <- label_table(
    design$rows[table$source[in_data]], table$oracles[table$oracle[in_data]],
    table$value[in_data], expected[in_data], 1 - table$clean[in_data]
  )
  fit$labels$item <- table$items[table$item[in_data]]
  fit$table <- table

  # Only where rows are items can na.exclude pad the results.
  by_row <- is.null(design$keys$item) && length(first) == nrow(design$x)
  if (!by_row && !is.null(items$na.action)) class(items$na.action) <- "omit"
  new_fit(
    fit, items, fitted, fit$consensus$estimate - fitted, length(first), call,
    append(class, "oracle_fit", 1L),
    names = if (is.null(design$keys$item)) design$names[first] else table$items
  )
}

# Spreads values of the counted labels over all labels. A copy takes the value
# of its original, and a label that was ignored takes `otherwise`.
by_label <- function(table, values, otherwise) {
  if (all(table$counted)) {
    return(values)
  }
  keys <- label_keys(table, table$original[table$oracle])
  at <- match(keys, keys[table$counted])
  at[table$counted] <- seq_along(values)
  replace(values[at], is.na(at), otherwise)
}

# One row per oracle, in the labels' units.
oracle_parameters <- function(found, problem, table) {
  k <- match(table$original, problem$oracles)
  unit <- problem$scale^2 * problem$mean_weight
  slope <- replace(found$slope[k], k %in% problem$reference, 1)
  bias <- replace(found$bias[k], k %in% problem$reference, 0)
  list2DF(list(
    n = tabulate(table$oracle, length(k)), variance = unit * found$var[k],
    variance_se = unit * found$var_se[k + 1L], shrunk_by = unit * found$shrunk_by[k + 1L],
    bias = problem$scale * bias + problem$centre * (1 - slope),
    slope = slope, slope_se = found$slope_se[k],
    error_rate = replace(found$rate[k], table$original %in% table$ignored, 1)
  ))
}

item_consensus <- function(found, problem, table, fitted_se) {
  at <- match(seq_along(table$items), problem$items)
  scale <- problem$scale
  known <- if (problem$overlap) 1 else NA
  posterior_var <- found$posterior_var[at]
  # A linear fit's posterior takes the coefficients as known; it leans on them
  # by this share.
  leaning <- pmin(posterior_var / found$model_var, 1)
  list2DF(list(
    item = table$items, estimate = problem$centre + scale * found$estimate[at],
    se = known * scale * sqrt(found$estimate_var[at]),
    n = tabulate(table$item, length(at)),
    posterior = known * (problem$centre + scale * found$posterior[at]),
    posterior_se = known * sqrt(scale^2 * posterior_var + (leaning * fitted_se)^2)
  ))
}

# Each oracle's log variance as a linear function of the `noise` terms.
noise_coefficients <- function(found, problem, table) {
  z <- problem$z
  if (ncol(z) == 0L) {
    return(NULL)
  }
  effects <- t(matrix(found$gamma, ncol(z)) / attr(z, "scaled:scale"))
  level <- log(found$var * problem$scale^2 * problem$mean_weight)
  coef <- cbind(level - drop(effects %*% attr(z, "scaled:center")), effects)
  coef <- coef[match(table$original, problem$oracles), , drop = FALSE]
  dimnames(coef) <- list(as.character(table$oracles), c("(Intercept)", colnames(z)))
  coef
}
