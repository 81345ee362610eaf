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
  fit <- joined_items(scale, fit)
  fit$consensus <- item_consensus(scale, fit)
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

# What was found of each of the table's labels. Repeats divide their cell's precision.
label_results <- function(problem, found) {
  labels <- problem$labels
  cells <- problem$cells
  spread <- function(values, otherwise) by_label(cells, labels$used, values, otherwise)
  repeats <- labels$repeats %||% 1
  among <- cells[["among"]] %||% 1
  own <- if (is.null(labels$repeats)) labels$used else problem$table$counted
  list(
    shift = if (ncol(labels$w) > 0L) {
      spread(labels$unit * rowSums(labels$w * found$effect[labels$oracle, , drop = FALSE]), 0)
    },
    bias_weight = replace(numeric(length(labels$used)), labels$used, found$bias_weight),
    clean = among * spread(found$clean, 0),
    precision = own * among * spread(found$clean / found$label_var / repeats, 0),
    variance = labels$unit^2 * spread(
      found$label_var + if (is.null(labels$repeats)) 0 else (1 - 1 / repeats) * labels$repeat_var, NA
    )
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
  hard <- mean(exp(found$hardness))
  found$var_se[-1L] <- hard * found$var_se[-1L]
  var <- exp(2 * found$oracles[, 1L])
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

# An option that the user set counts in full, and one left open by its effective parameters.
label_parameters <- function(found, labels, options) {
  k <- labels$n_oracles
  count <- function(option, all, used) if (is.null(option)) min(used, all) else option * all
  labels$overlap + length(found$shared) + is.finite(found$hard_df) - sum(labels$of_item) +
    k * (1L + ncol(labels$z) + ncol(labels$w)) + count(options$bias, k - 1L, found$used[2L]) +
    count(options$slope, k - 1L, found$used[3L]) + count(options$robust, k, found$used[4L])
}

# The variances that are as low as they can go.
boundary_names <- function(found, labels, table) {
  low <- c(labels$overlap && found$model_var < 0.01 * found$var_se[1L], found$low)
  c("model", as.character(table$oracles[labels$oracles]))[which(low)]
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

# One row per oracle, on the model's scale.
oracle_parameters <- function(found, labels, table, outside) {
  k <- match(table$original, labels$oracles)
  unit <- labels$unit^2 * labels$mean_weight
  slope <- replace(found$slope[k], k %in% labels$reference, 1)
  bias <- replace(found$bias[k], k %in% labels$reference, 0)
  n <- tabulate(table$oracle, length(k))
  outside <- tabulate(table$oracle[outside], length(k)) / pmax(n, 1L)
  group <- labels$group[k] - 1L
  # An oracle's noise includes what it shares with its group.
  shared <- function(x) labels$unit^2 * slope^2 * c(0, x)[group + 1L]
  list2DF(list(
    n = n, variance = unit * found$var[k] + shared(found$shared), shared = shared(found$shared),
    variance_se = sqrt((unit * found$var_se[k + 1L])^2 + shared(found$shared_se)^2),
    shrunk_by = unit * found$shrunk_by[k + 1L], group = group,
    bias = labels$unit * bias + labels$centre * (1 - slope),
    offset_error = labels$unit * found$oracle_se[k, 2L], slope = slope,
    information = slope^2 * oracle_moments(labels, found$precision)$mean_a[k],
    slope_error = found$oracle_se[k, 3L], df = tabulate(labels$oracle)[k],
    worth = (found[["worth"]] %||% rep(1, labels$n_oracles))[k]^2,
    unseen = labels$unit^2 * labels$unseen[k],
    bias_error = sqrt((labels$unit * found$oracle_se[k, 2L])^2 +
      (labels$centre * found$oracle_se[k, 3L])^2),
    error_rate = ifelse(outside == 1, 1, outside + (1 - outside) * found$rate[k])
  ))
}

# One row per item, on the model's scale: the `estimate` from its own labels, and its
# `posterior`. `sound` is the chance that not all its labels are gross errors.
item_values <- function(found, labels, table) {
  at <- match(seq_along(table$items), labels$items)
  known <- if (labels$overlap) 1 else NA
  # An item's hardness is known with these degrees of freedom, and its posterior is Student's t.
  df <- found$hard_df + found$scatter_df
  # Labels that only order the items keep the pull to the mean, which no bias moves.
  excess <- found$excess *
    if (labels$measured) 1 else pmax(1 - found$estimate_var / found$marginal[2L], 0)^2
  se <- function(value, var, own) {
    gauge <- found$gauge_var[1L] + found$gauge_var[2L] * value^2
    var <- pmax(var + excess, var / 2) * (1 + own * (found$averaged[1L] - 1))
    known * labels$unit * sqrt(var * (1 + own / (df - 1)) + gauge)[at]
  }
  own <- pmin(found$posterior_var / found$estimate_var, 1, na.rm = TRUE)
  # Labels that only order the items are regressed through a working response, as in glm().
  working <- if (!labels$measured) list(response = found$response[at], noise = found$noise[at])
  list2DF(c(working, lapply(found[["beliefs"]], `[`, at), list(
    df = replace(1 / (1 / df + 1 / found$averaged[2L])[at], is.na(at), Inf),
    hardness = exp(found$hardness[at]),
    sound = pmin(item_sums(found$clean, labels), 1)[at],
    estimate = labels$centre + labels$unit * found$estimate[at],
    se = se(found$estimate, found$estimate_var, 1),
    posterior = known * (labels$centre + labels$unit * found$posterior[at]),
    posterior_se = se(found$posterior, found$posterior_var, own)
  )))
}

# The items' `estimate` and `se` as mean labels on the model's scale, from the columns `value` and
# `se` of their true values. An unbiased estimate stays so, and a posterior mean stays a mean.
mean_labels <- function(fit, value, se) {
  latent <- fit$latent
  link <- fit[["item_link"]]
  found <- link_moments(latent[[value]], latent[[se]], link)
  mean <- if (value == "posterior") found$mean else along_link(latent[[value]], link)
  list(estimate = freed(mean, latent[[value]], latent), se = freed(found$sd, latent[[se]], latent))
}

# On logs, the standard errors in the user's units are to first order.
#' @export
item_consensus.number_scale <- function(scale, fit) {
  back <- function(value, se) {
    found <- mean_labels(fit, value, se)
    mean <- from_model_scale(found$estimate, scale)
    list(mean, found$se * if (scale$transform == "log") mean else 1)
  }
  estimate <- back("estimate", "se")
  if (!fit$overlap && any(is.finite(scale$ends))) estimate[[1L]] <- lone_labels(fit)
  posterior <- back("posterior", "posterior_se")
  list2DF(list(
    item = fit$table$items, estimate = estimate[[1L]], se = estimate[[2L]],
    n = tabulate(fit$table$item, nrow(fit$latent)), posterior = posterior[[1L]],
    posterior_se = posterior[[2L]]
  ))
}

# Where no item has two labels, its label is its value, and not what the link would expect of it.
lone_labels <- function(fit) {
  table <- fit$table
  own <- true_scale_labels(fit)
  # On logs, a zero has no reading.
  own <- item_sums(replace(own, is.na(own), -1e300), table) / tabulate(table$item, table$n_items)
  value <- from_model_scale(own, fit$scale)
  freed(clamp(value, range(fit$scale$ends)), value, fit$latent) + 0 * fit$latent$estimate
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

judged_label_table <- function(fit, rows) {
  table <- fit$table
  expected <- expected_labels(fit$scale, table, expected_readings(fit), sqrt(table$variance))
  labels <- label_table(
    rows[table$source], table$oracles[table$oracle], table$value, expected, 1 - table$clean
  )
  labels$item <- table$items[table$item]
  shown_labels(fit$scale, labels, table)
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
