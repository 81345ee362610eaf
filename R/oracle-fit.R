# What oracle_lm() and oracle_gp() share: from a design to a fit.

oracle_options <- function(bias, slope, robust, reference, shrink, tol, max_iter) {
  options <- c(
    list(
      bias = check_flag(bias), slope = check_flag(slope),
      robust = check_flag(robust), shrink = check_flag(shrink),
      reference = reference
    ),
    check_control(tol, max_iter)
  )
  # A scale without an offset would depend on where the labels' zero is.
  options$bias <- bias || slope
  if (!is.null(reference) && !options$bias) {
    stop_arg("reference", "needs `bias = TRUE` or `slope = TRUE`.")
  }
  options
}

reference_index <- function(reference, table, fitted) {
  if (is.null(reference)) {
    return(0L)
  }
  names <- as.character(table$oracles)
  index <- match(table$original[match(as.character(reference), names)], fitted)
  if (length(index) != 1L || is.na(index)) {
    stop_arg(
      "reference", "must name one oracle with usable labels: %s.",
      listing(names[fitted], "\"")
    )
  }
  index
}

positive_or <- function(x, otherwise) if (isTRUE(x > 0)) x else otherwise

# The counted labels, renumbered, and scaled for the C routines.
oracle_problem <- function(table, design, options) {
  kept <- if (all(table$counted)) identity else function(x) x[table$counted]
  oracle <- table$original[kept(table$oracle)]
  oracles <- which(tabulate(oracle, length(table$oracles)) > 0L)
  items <- which(tabulate(kept(table$item), length(table$items)) > 0L)
  renumber <- function(old, used) replace(integer(max(used)), used, seq_along(used))[old]
  value <- kept(table$value)
  spread <- positive_or(sd(value), positive_or(abs(value[1L]), 1))
  scale <- if (options$robust) positive_or(mad(value), spread) else spread
  some <- value[evenly_spaced(length(value), 1e5)]
  tied <- length(unique(some)) <= length(some) / 2
  mean_weight <- mean(kept(table$weight))
  weight <- kept(table$weight) / mean_weight
  z <- design$z[kept(table$source), , drop = FALSE] %||% matrix(0, length(value), 0L)
  problem <- list(
    item = renumber(kept(table$item), items), oracle = renumber(oracle, oracles),
    n_items = length(items), n_oracles = length(oracles), items = items,
    oracles = oracles, rows = table$first[items], label = value, scale = scale,
    mean_weight = mean_weight, weight = weight, log_weight = log(weight), z = standardise(z),
    resolution = if (tied) .Call(C_label_resolution, value) / scale else 0,
    overlap = length(value) > length(items)
  )
  options$reference <- reference_index(options$reference, table, oracles)
  c(problem, options)
}

standardise <- function(x) {
  spread <- vapply(seq_len(ncol(x)), function(j) positive_or(sd(x[, j]), Inf), 0)
  if (ncol(x) == 0L) x else scale(x, scale = spread)
}

# Adds the labels and the offset, both less their centres. The regression must
# be able to absorb `shift`, which is the difference of the two.
centre_labels <- function(problem, offset, shift) {
  problem$centre <- shift + median(offset)
  problem$value <- (problem$label - problem$centre) / problem$scale
  problem$offset <- (offset - median(offset)) / problem$scale
  problem
}

# `regress(problem)` fits the regression. It returns the C routine's result as
# `found`, the completed `problem`, and the `parts` that predict() needs.
fit_oracles <- function(design, options, regress, call, class, table = oracle_table(design)) {
  table <- link_oracles(table)
  if (options$robust) table <- ignore_oracles(table, constant_oracles(table), options)
  step <- regress(oracle_problem(table, design, options))
  if (options$robust) {
    checked <- ignore_oracles(table, guessing_oracles(table, step), options)
    if (!identical(checked$counted, table$counted)) {
      table <- checked
      step <- regress(oracle_problem(table, design, options))
    }
  }
  fit <- c(step$parts, list(
    options = options, loglik = step$found$loglik -
      length(step$problem$label) * log(step$problem$scale),
    iterations = as.integer(step$found$iterations),
    converged = step$found$converged == 1, overlap = step$problem$overlap
  ))
  fit <- assemble_oracle_fit(fit, step$found, step$problem, table, design, call, class)
  warn_unconverged(fit)
  warn_about_oracles(fit, step)
  fit
}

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
  slope <- found$slope[k]
  list2DF(list(
    n = tabulate(table$oracle, length(k)), variance = unit * found$var[k],
    variance_se = unit * found$var_se[k + 1L], shrunk_by = unit * found$shrunk_by[k + 1L],
    bias = problem$scale * found$bias[k] + problem$centre * (1 - slope),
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
