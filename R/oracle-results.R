# From the engine's scaled results to a fit in the user's terms.

new_oracle_fit <- function(problem, options, design, call, class) {
  labels <- problem$labels
  table <- problem$table
  unit <- labels$unit
  found <- describe_labels(problem, problem$spec)
  scale <- fitted_scale(problem$scale, labels, found)
  found <- family_beliefs(scale, labels, found)
  frozen <- c(frozen_engine(problem, found), list(unsure = problem$unsure))
  frozen$own <- scale[["own"]] %||% frozen$own
  found$excess <- joint_excess(found, labels, frozen)
  fit <- list(
    options = options, frozen = frozen, keys = design$key_names, listed = design[["listed"]],
    spec = problem$spec, scale = scale, table = c(table, label_results(problem, found)),
    loglik = found$loglik + found$restriction + labels$log_jacobian,
    iterations = as.integer(min(found$iterations, options$max_iter)),
    converged = found$converged == 1, overlap = labels$overlap,
    restarted = isTRUE(problem$restarted), latent = item_values(found, labels, table),
    noise_coefficients = noise_coefficients(found, labels, table),
    item_link = item_link(scale, labels, found), bias_effects = bias_effects(found, labels, table),
    group_names = group_names(options$groups, length(found$shared))
  )
  fit$latent$free <- beyond_ends(scale, table, fit$table$clean)
  model <- problem$model
  if (regresses_last(problem)) {
    values <- if (scale$declared) fit$latent else mean_labels(fit, "estimate", "se")
    regressed <- regress_items(problem, found, values)
    model <- regressed$model
    found <- regressed$found
    at <- match(seq_len(table$n_items), labels$items)
    fit$latent$response <- labels$centre + unit * found$response[at]
    fit$latent$weight <- found$weight[at] / unit^2
  }
  parts <- mean_parts(model, found)
  oracles <- oracle_parameters(found, labels, table, scale$outside & table$counted)
  fit <- c(parts[names(parts) != "noise_bound"], fit, list(
    oracles = oracles, link = regression_link(scale, labels, found),
    sigma = if (labels$overlap) unit * sqrt(found$model_var) else NA_real_,
    model_var_se = unit^2 * found$var_se[1L], boundary = boundary_names(found, labels, table),
    # Without overlap, the best oracle's whole scatter bounds the model's noise.
    noise_bound = if (!labels$overlap) {
      parts$noise_bound %||% sqrt(min(oracles$variance, na.rm = TRUE))
    }
  ))
  fit$n_parameters <- fit$n_parameters + label_parameters(found, labels, options)
  with_items(fit, design, labels, model, found, call, class)
}

# The finished fit, with its regression at each item, its consensus and its flagged labels.
with_items <- function(fit, design, labels, model, found, call, class) {
  table <- fit$table
  unit <- labels$unit
  first <- table$first
  items <- replace(design, c("x", "offset"), list(take_rows(design$x, first), design$offset[first]))
  if (!is.null(table$cluster) && !is.null(fit$vcov_root)) {
    residual <- unit * (found$response - found$mean)
    x <- items$x[labels$items, , drop = FALSE]
    fit <- with_clusters(
      fit, x, 1 / found$noise, residual, table$cluster[labels$items], fit$spec$robust
    )
    doubt <- model$basis$map %*% matrix_power(unit^2 * found$bias_covariance, 0.5)
    fit$vcov_root <- cbind(fit$vcov_root, doubt)
  }
  regression <- quietly(regression_at(c(fit, design["blueprint"]), items$x, FALSE))
  fit$latent$mean <- regression$value + items$offset
  fit <- joined_items(fit$scale, fit)
  fit$consensus <- item_consensus(fit$scale, fit)
  fit$labels <- flagged_labels(fit, design$rows)

  # Only where rows are items can na.exclude pad the results.
  by_row <- is.null(design$keys$item) && length(first) == nrow(design$x)
  if (!by_row && !is.null(items$na.action)) class(items$na.action) <- "omit"
  fitted <- in_user_units(fit$latent$mean, fit)$value
  new_fit(
    fit, items, fitted, fit$consensus$estimate - fitted, length(first), call, class,
    names = if (is.null(design$keys$item)) design$names[first] else table$items
  )
}

# What was found of each of the table's labels. Repeats divide their cell's precision.
label_results <- function(problem, found) {
  labels <- problem$labels
  cells <- problem$cells
  spread <- function(values, otherwise) by_label(cells, labels$used, values, otherwise)
  repeats <- labels$repeats %||% 1
  averaged_out <- if (is.null(labels$repeats)) 0 else (1 - 1 / repeats) * labels$repeat_var
  among <- cells[["among"]] %||% 1
  own <- if (is.null(labels$repeats)) labels$used else problem$table$counted
  list(
    shift = if (ncol(labels$w) > 0L) {
      spread(labels$unit * rowSums(labels$w * found$effect[labels$oracle, , drop = FALSE]), 0)
    },
    bias_weight = replace(numeric(length(labels$used)), labels$used, found$bias_weight),
    clean = among * spread(found$clean, 0),
    precision = own * among * spread(found$clean / found$label_var / repeats, 0),
    variance = labels$unit^2 * spread(found$label_var + averaged_out, NA)
  )
}

# What the engine found, with its standard errors and its beliefs about the items. An oracle's `var`
# is that on an item of average hardness.
describe_labels <- function(problem, spec) {
  labels <- problem$labels
  found <- problem$found
  described <- .Call(C_describe_labels, labels, problem$model$columns, spec, found)
  found[names(described)] <- described
  found$covariance <- found$covariance + found$bias_covariance
  blocks <- function(x, first, count) x[, first + seq_len(count), drop = FALSE]
  if (found$hard_df > 1000) found$hard_df <- Inf
  var <- exp(2 * found$oracles[, 1L])
  hard <- found$mean_hardness <- mean_hardness(labels, found$hardness, var)
  found$var_se[-1L] <- hard * found$var_se[-1L]
  found$low <- hard * (var - labels$rounding) < 0.01 * found$var_se[-1L]
  found$shrunk_by <- found$shrunk_by + found$lift
  scaled <- c("shrunk_by", "shared", "shared_se")
  found[scaled] <- lapply(found[scaled], `*`, hard)
  c(found, list(
    var = labels$rounding + hard * (pmax(var - labels$rounding, 0) + found$lift[-1L]),
    bias = found$oracles[, 2L], rate = spec$robust * plogis(found$oracles[, 4L]),
    effect = blocks(found$oracles, 4L, ncol(labels$w)),
    effect_se = blocks(found$oracle_se, 4L, ncol(labels$w)),
    gamma = blocks(found$oracles, 4L + ncol(labels$w), ncol(labels$z))
  ))
}

# An item's hardness may be anything if its oracles have no noise for it to scale. So it counts by
# their noise, up to a hundredth of the median item's.
mean_hardness <- function(labels, hardness, var) {
  noise <- item_sums(pmax(var - labels$rounding, 0)[labels$oracle], labels) / tabulate(labels$item)
  weighted.mean(exp(hardness), pmin(noise, median(noise) / 100) + 1e-100)
}

# Spreads values of the `used` labels over all labels. A copy or a repeat takes the value of the
# label that stands for it, and a label outside the scale takes `otherwise`.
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

label_biases <- function(fit) fit$oracles$bias[fit$table$oracle] + fit$table[["shift"]] %||% 0

# What each label's oracle reads at its item's likeliest true value, on the model's scale.
expected_readings <- function(fit) {
  table <- fit$table
  truth <- fit$latent$posterior
  truth <- as_read(fit$scale, table, replace(truth, is.na(truth), fit$latent$mean[is.na(truth)]))
  reading <- label_biases(fit) + fit$oracles$slope[table$oracle] * truth
  if (anyNA(reading)) ifelse(is.na(reading), truth, reading) else reading
}

flagged_labels <- function(fit, rows) {
  table <- fit$table
  expected <- expected_labels(fit$scale, table, expected_readings(fit), sqrt(table$variance))
  labels <- label_table(
    rows[table$source], table$oracles[table$oracle], table$value, expected, 1 - table$clean
  )
  labels$item <- table$items[table$item]
  shown_labels(fit$scale, labels, table)
}
