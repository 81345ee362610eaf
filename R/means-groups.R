# The groups' means, with their intervals and ranks. In the code a group of items is a `slice`, as a
# `group` is of oracles.

# Each group's mean `guess` plus its mean `error`, as its `mean`, `var` and `df`; and the
# `influence` on it of each `cell`, which is a cluster's part of a group.
slice_means <- function(value, slice, cluster) {
  unit <- if (is.null(cluster)) seq_along(slice) else match(cluster, cluster)
  key <- unit * (max(slice) + 1) + slice
  first <- !duplicated(key)
  cells <- list(key = key, slice = slice[first], unit = unit[first])
  step <- value[["step"]] %||% 0
  found <- cluster_means(value$guess, 1 + 0 * slice, slice, cells, step * is.null(value$error))
  if (!is.null(value$error)) {
    seen <- !is.na(value$error)
    rest <- cluster_means(
      replace(value$error, !seen, 0), replace(value$weight, !seen, 0), slice, cells, step
    )
    both <- rowsum(found$influence * rest$influence, cells$slice)[, 1L]
    found <- list(
      mean = found$mean + rest$mean, influence = found$influence + rest$influence,
      var = pmax(found$var + rest$var + 2 * both, pmin(found$var, rest$var)),
      df = (found$var + rest$var)^2 / (found$var^2 / found$df + rest$var^2 / rest$df + 1e-300)
    )
  }
  c(found, list(cell = cells[c("slice", "unit")]))
}

# The weighted mean of `x` in each group. Values that come in steps may all agree by chance, so the
# variance is at least as if one value of all, or of four such groups, lay a `step` away.
cluster_means <- function(x, weight, slice, cells, step) {
  sums <- function(x) rowsum(x, slice)[, 1L]
  by_cell <- function(x) rowsum(x, cells$key, reorder = FALSE)[, 1L]
  of_cells <- function(x) rowsum(x, cells$slice)[, 1L]
  share <- weight / pmax(sums(weight), 1e-300)[slice]
  mean <- sums(share * x)
  count <- of_cells(0 + (by_cell(weight) > 0))
  df <- pmax(count - 1, 0)
  influence <- by_cell(share * (x - mean[slice])) * sqrt(count / pmax(df, 1))[cells$slice]
  scale <- of_cells(by_cell(share)^2)
  spread <- steadied_variances(df * of_cells(influence^2) / pmax(scale, 1e-300), df)
  list(
    mean = replace(mean, count == 0, NA), influence = influence, df = spread$df,
    var = scale * sqrt(spread$var^2 + (step^2 / pmax(pmin(sum(count), 4 * count), 1))^2)
  )
}

# From each group's sum of `squares`. Few values say little on a group's own variance, so it is
# drawn towards the other groups', as if by up to ten more; but only as far as it is like theirs.
steadied_variances <- function(squares, df) {
  more <- pmin(sum(df) - df, 10)
  others <- (sum(squares) - squares) / pmax(sum(df) - df, 1)
  ratio <- clamp(squares / pmax(df, 1) / (others + 1e-300), c(1e-6, 1e6))
  density <- function(ratio, more) stats::df(ratio, pmax(df, 1), pmax(more, 1), log = TRUE)
  unlike <- plogis(density(ratio / 3, 1) - log(3) - density(ratio, more) - log(9))
  more <- more / (1 + 10 * unlike * (df > 0))
  list(var = (squares + more * others) / (df + more), df = df + more)
}

# The most groups that are compared with each other.
ranked_together <- 300L

# The `limits` of the means, their `var`, and their `ranks`. `doubt` gives the covariance that some
# groups have besides. Very many groups are dealt out in order into sets that each stand for all.
compared_means <- function(found, doubt, level) {
  size <- length(found$mean)
  count <- ceiling(size / ranked_together)
  var <- df <- numeric(size)
  ranks <- data.frame(rank_low = integer(size), rank_high = integer(size))
  for (at in split(order(found$mean), seq_len(size) %% count)) {
    covariance <- mean_correlations(found, at) * tcrossprod(sqrt(found$var[at])) + doubt(at)
    var[at] <- diag(covariance)
    df[at] <- found$df[at] * ifelse(found$var[at] > 0, (var[at] / found$var[at])^2, 1)
    ranks[at, ] <- rank_range(found$mean[at], covariance, df[at], level, found$mean)
  }
  reach <- ifelse(var == 0, 0, t_quantile(df, level) * sqrt(var))
  list(
    limits = data.frame(estimate = found$mean, low = found$mean - reach, high = found$mean + reach),
    var = var, ranks = ranks
  )
}

# The correlations that shared clusters give to the means of the groups `at`.
mean_correlations <- function(found, at) {
  column <- match(found$cell$slice, at)
  own <- which(!is.na(column))
  size <- sqrt(rowsum(found$influence[own]^2, column[own])[, 1L]) + 1e-300
  unit <- found$cell$unit[own]
  shared <- unique(unit[duplicated(unit)])
  own <- own[unit %in% shared]
  influence <- matrix(0, length(shared), length(at))
  influence[cbind(match(found$cell$unit[own], shared), column[own])] <-
    found$influence[own] / size[column[own]]
  `diag<-`(crossprod(influence), 1)
}

# A group's rank is above those of the groups that are clearly lower, and below those that are
# clearly higher. The level is shared among its comparisons with `all`, by Sidak's rule.
rank_range <- function(y, covariance, df, level, all) {
  apart <- sqrt(pmax(outer(diag(covariance), diag(covariance), "+") - 2 * covariance, 0))
  reach <- t_quantile(df, level^(1 / max(sum(!is.na(all)) / 2, 1)))
  above <- outer(y, y, "-") > outer(reach, reach, pmax) * apart
  of_all <- function(count) as.integer(pmax((count - 1) * length(all) %/% length(y) + 1, 0))
  list(
    1L + of_all(rowSums(above, na.rm = TRUE)), length(all) - of_all(colSums(above, na.rm = TRUE))
  )
}

# Each group's posterior mean, if the groups vary about a constant, or about a line in `along`.
# That is averaged over the sd of the groups, whose prior is flat.
pooled_means <- function(means, along = NULL) {
  y <- means$limits$estimate
  seen <- which(is.finite(y + means$var))
  if (length(seen) < 2L || var(y[seen]) <= 1e-10 * max(means$var[seen])) {
    return(ifelse(is.na(y), mean(y, na.rm = TRUE), y))
  }
  noise <- means$var[seen] + 1e-12 * var(y[seen])
  x <- cbind(1, standardise(cbind(along %||% matrix(0, length(y), 0L))))
  prior <- diag(c(0, rep(0.25, ncol(x) - 1L)) / var(y[seen]), ncol(x))
  fits <- vapply((1:40 - 0.5) / 20 * sd(y[seen]), function(sd) {
    w <- 1 / (noise + sd^2)
    own <- x[seen, , drop = FALSE]
    information <- crossprod(own * w, own) + prior
    coef <- solve(information, crossprod(own, w * y[seen]))
    mean <- drop(x %*% coef)
    residual <- y[seen] - mean[seen]
    loss <- sum(w * residual^2 - log(w)) + sum(coef * prior %*% coef) + log(det(information))
    c(-loss / 2, replace(mean, seen, mean[seen] + sd^2 * w * residual))
  }, numeric(length(y) + 1L))
  chance <- exp(fits[1L, ] - max(fits[1L, ]))
  drop(fits[-1L, ] %*% chance) / sum(chance)
}
