# An oracle that is a model of the predictors has at least the noise that it cannot have seen
# (src/oracle/models.h).

# If the `solved` problem gave an oracle less than that, or let its slope set the unit, the
# `problem` is solved again.
with_found_models <- function(solved, problem) {
  labels <- problem$labels
  found <- solved$found
  if (!(solved$spec$levelled && labels$measured && labels$overlap && labels$n_oracles > 1L)) {
    return(solved)
  }
  unseen <- unseen_variances(labels, found, solved$model$columns$x)
  unseen[labels[["fixed"]] > 0] <- 0
  least <- pmax(labels$least, unseen * found$slope^2)
  modelled <- pmin(25 * unseen / found$model_var, 1)
  enough <- least <= pmax(oracle_moments(labels, found$label_var)$mean_a, labels$least)
  if (all(enough & modelled * abs(found$slope - 1) < 0.01)) {
    return(solved)
  }
  problem$labels[c("least", "unseen", "modelled")] <- list(least, unseen, modelled)
  finish_problem(problem, solved$spec)
}

# A model may lie close to the engine's regression, which far items hardly move, or to least squares
# on the columns `x`, in which they count in full.
unseen_variances <- function(labels, found, x) {
  slope <- found$slope[labels$oracle]
  value <- (labels$value - found$label_bias) / slope
  # A label at an end, or of an oracle who hardly follows the items, has no residual.
  weight <- found$clean * pmin(2 * abs(slope), 1)^2 * ((labels$code %||% 0) == 0)
  # Nor does an item that the others can hardly predict say much.
  telling <- weight / (1 + found$extra_var / found$noise)[labels$item]^2
  about <- function(mean) {
    mean <- mean[labels$item]
    # A model follows the regression more steeply than its slope on the items says.
    own <- oracle_moments(labels, replace(value - mean, telling < median(telling) / 100, NA), mean)
    steeper <- own$cov / own$var_b * own$n / (own$n + 10)
    followed <- steeper[labels$oracle] * (mean - own$mean_b[labels$oracle])
    residual <- value - mean - replace(followed, !is.finite(followed), 0)
    .Call(C_unseen_variances, replace(labels, "value", list(residual)), telling)
  }
  if (ncol(x) == 0L) {
    return(about(found$prior_mean))
  }
  total <- item_sums(weight, labels) + 1e-9
  left <- item_sums(weight * (value - found$mean[labels$item]), labels) / total
  pmax(about(found$prior_mean), about(found$mean + stats::lm.wfit(x, left, total)$fitted.values))
}
