# The oracles' parameters, from the engine's scale to the model's.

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
  stated <- if (is.null(labels[["stated"]])) 0 else oracle_moments(labels, labels$stated)$mean_a[k]
  # A reference's line is exact.
  found$oracle_se[labels$reference, 2:3] <- 0
  list2DF(list(
    n = n, variance = unit * found$var[k] + labels$unit^2 * stated + shared(found$shared),
    shared = shared(found$shared),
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

# An option that the user set counts in full, and one left open by its effective parameters.
label_parameters <- function(found, labels, options) {
  k <- labels$n_oracles
  count <- function(option, all, used) if (is.null(option)) min(used, all) else option * all
  labels$overlap + length(found$shared) + is.finite(found$hard_df) - sum(labels$of_item) -
    sum(labels[["fixed"]]) +
    k * (1L + ncol(labels$z) + ncol(labels$w)) + count(options$bias, k - 1L, found$used[2L]) +
    count(options$slope, k - 1L, found$used[3L]) + count(options$robust, k, found$used[4L])
}

# The variances that are as low as they can go.
boundary_names <- function(found, labels, table) {
  low <- c(labels$overlap && found$model_var < 0.01 * found$var_se[1L], found$low)
  low[-1L] <- low[-1L] & (labels[["fixed"]] %||% 0) == 0 & is.null(labels[["stated"]])
  c("model", as.character(table$oracles[labels$oracles]))[which(low)]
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
