# Each oracle's effect of each `bias` term, per unit of that term; NULL without terms.
bias_effects <- function(found, labels, table) {
  w <- labels$w
  if (ncol(w) == 0L) {
    return(NULL)
  }
  k <- match(table$original, labels$oracles)
  per_unit <- function(x) {
    c(sweep(x[k, , drop = FALSE], 2L, labels$unit / attr(w, "scaled:scale"), "*"))
  }
  effects <- data.frame(
    oracle = rep(table$oracles, ncol(w)), term = rep(colnames(w), each = length(k)),
    estimate = per_unit(found$effect), se = per_unit(found$effect_se)
  )
  effects[effects$term %in% colnames(w)[is.infinite(attr(w, "scaled:scale"))], 3:4] <- NA
  # For each item, the terms that are the same on all its labels, less their means.
  by_item <- sweep(w, 2L, attr(w, "scaled:scale"), "*")[, labels$of_item > 0, drop = FALSE]
  by_item <- by_item[match(
    match(seq_len(table$n_items), labels$items), labels$item
  ), , drop = FALSE]
  structure(with_limits(effects), items = by_item[, colSums(is.finite(by_item)) > 0, drop = FALSE])
}

with_limits <- function(effects) {
  reach <- qnorm(0.975) * effects$se
  effects[c("low", "high")] <- list(effects$estimate - reach, effects$estimate + reach)
  effects
}
