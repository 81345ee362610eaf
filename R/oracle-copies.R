# Finds oracles that copy each other, from the covariances of one fit's residuals.
#
# If oracles err independently, the log covariance of two of them is the sum of their log slopes,
# plus a constant. A group's shared error adds to that for its own pairs. With normal priors this is
# a linear model, in which each candidate group has a Bayes factor in closed form.

# The spreads of the log slopes that are weighed, with their prior chances.
slope_spreads <- list(sd = c(0.05, 0.15, 0.5), chance = c(0.6, 0.3, 0.1))

# The prior odds that the oracles outside a candidate group are careless.
careless_odds <- 0.2

# Each of the fitted oracles' `group`, or 0, and each group's `shared` variance. That
# variance grows from zero with the group's posterior probability. A set of `oracles` that is too
# `unsure` for that still adds part of that `var` to the items' intervals.
find_groups <- function(problem) {
  panel <- weightiest_residuals(problem$labels, problem$found)
  law <- if (NCOL(panel$y) >= 3L) log_covariances(panel$y, kept_by_grades(problem$labels))
  if (is.null(law)) {
    return(NULL)
  }
  sets <- candidate_groups(law$apart)
  copies <- list(group = integer(problem$labels$n_oracles), shared = numeric())
  while (length(sets) > 0L) {
    trials <- lapply(sets, weigh_group, law)
    best <- which.max(vapply(trials, `[[`, 0, "log_odds"))
    trial <- trials[[best]]
    chance <- plogis(trial$log_odds)
    strength <- min(4 * chance - 1, 1)
    if (!isTRUE(trial$excess > 0)) break
    shared <- -trial$level * expm1(-trial$excess)
    # This share of the variance gives a 95% interval its coverage, over both possibilities.
    covering <- (qnorm(min(0.025 / chance, 0.5)) / qnorm(0.025))^2 - max(strength, 0)
    if (covering > 0 && problem$labels$measured && ncol(panel$y) > length(sets[[best]]) + 1L) {
      copies$unsure <- list(oracles = panel$oracles[sets[[best]]], var = covering * shared)
    }
    if (strength <= 0) break
    copies$shared <- c(copies$shared, strength * shared)
    copies$strength <- c(copies$strength, strength)
    copies$group[panel$oracles[sets[[best]]]] <- length(copies$shared)
    law$value <- law$value - trial$excess * trial$inside
    sets <- Filter(function(set) !any(set %in% sets[[best]]), sets)
  }
  copies
}

# The sound labels `y` of the 12 `oracles` with the most weight in all, less the regression and the
# `bias` terms. Copies that matter are among them, since they look precise. Items that are hard or
# lie far out are drawn in, so that a few make no group.
weightiest_residuals <- function(labels, found) {
  total <- rowsum(found$precision, labels$oracle)[, 1L] * found$slope^2 *
    (found$share > 1e-50 | !labels$measured)
  oracles <- sort(utils::head(order(-total), min(12L, sum(total > 0))))
  at <- which(found$clean >= 0.5 & labels$oracle %in% oracles)
  at <- at[tabulate(labels$item[at])[labels$item[at]] > 1L]
  items <- unique(labels$item[at])
  y <- matrix(NA_real_, length(items), length(oracles))
  k <- labels$oracle[at]
  # Grades stand for their normal scores, whose spread is not their readings'.
  stretch <- rep(1, labels$n_oracles)
  if (!labels$measured) {
    readings <- found$slope^2 * (found$model_var + var(found$mean)) + median(found$label_var)
    stretch <- sd(labels$value) * sqrt(kept_by_grades(labels) / readings)
  }
  blocks <- 3L + length(labels$shared) + (labels$n_oracles + 2L) * (3L + seq_len(ncol(labels$w)))
  effect <- found$state[outer(k, blocks, "+")]
  y[cbind(match(labels$item[at], items), match(k, oracles))] <- labels$value[at] -
    stretch[k] * (found$slope[k] * found$mean[labels$item[at]] +
      rowSums(labels$w[at, , drop = FALSE] * effect))
  y <- sweep(y, 2L, colMeans(y, na.rm = TRUE)) * exp(-found$hardness[items] / 2)
  size <- rowMeans(y^2, na.rm = TRUE)
  weight <- 1 / (1 + size / positive_or(8 * median(size), Inf))
  y <- y * sqrt(weight / mean(weight))
  # All the others would seem to share an error, beside one who has little in common with them.
  shared <- crossprod(replace(y, is.na(y), 0)) / crossprod(!is.na(y))
  shared <- colMeans(replace(shared, diag(ncol(y)) == 1, NA), na.rm = TRUE)
  kept <- which(shared > max(shared, 0, na.rm = TRUE) / 4)
  list(y = y[, kept, drop = FALSE], oracles = oracles[kept])
}

# The share of a reading's variance that its label keeps.
kept_by_grades <- function(labels) {
  if (labels$measured) 1 else min(var(labels$value) / (1 + labels$overlap), 0.999)
}

# The correlations of readings, from those of their grades' normal scores. For two grades of equal
# size this is the tetrachoric correlation.
reading_correlations <- function(scores, kept) {
  r <- sin(pi / 2 * -100:100 / 100)
  found <- approx(kept * r + (1 - kept) * (asin(r) - r) / (pi / 2 - 1), r, scores, rule = 2L)$y
  matrix(found, nrow(scores))
}

# For the `pairs` of columns that share items: the `value` of their log covariance, and its
# precision under each spread of the slopes. Also how far `apart` any two columns are.
log_covariances <- function(y, kept) {
  seen <- !is.na(y)
  y[!seen] <- 0
  n <- crossprod(seen)
  pairs <- which(upper.tri(n) & n > 4, arr.ind = TRUE)
  if (nrow(pairs) < 3L) {
    return(NULL)
  }
  s <- crossprod(y) / pmax(n - 1, 1)
  squares <- crossprod(y^2, seen) / pmax(n - 1, 1)
  apart <- replace(pmax(squares + t(squares) - 2 * s, 0), n <= 4, NA)
  if (kept < 1) {
    s <- reading_correlations(s / sqrt(pmax(squares * t(squares), 1e-300)), kept)
    apart <- replace(2 * (1 - s), n <= 4, NA)
  }
  apart[is.na(apart)] <- max(apart, na.rm = TRUE)
  j <- pairs[, 1L]
  k <- pairs[, 2L]
  sigma <- matrix_power(s, 1)
  both <- .Call(C_gram, (seen[, j] & seen[, k]) + 0, rep(1, nrow(y)))
  both[lower.tri(both)] <- t(both)[lower.tri(both)]
  # Wishart's covariance, and a little that real oracles always have in common.
  sampling <- (sigma[j, j] * sigma[k, k] + sigma[j, k] * sigma[k, j]) * both /
    tcrossprod(kept * n[pairs])
  sampling <- sampling + diag((apart[pairs] / 20)^2 + 1e-12, length(j))
  # The offset keeps small covariances from the steep end of the log.
  offset <- 2 * sqrt(median(diag(sampling))) * exp(-median(s[pairs] / sqrt(diag(sampling))) / 2)
  level <- pmax(s[pairs] + offset, sqrt(diag(sampling)))
  slopes <- tcrossprod(outer(j, seq_len(ncol(y)), "==") + outer(k, seq_len(ncol(y)), "=="))
  list(
    pairs = pairs, value = log(level) - mean(log(level)), level = level, apart = apart,
    roots = lapply(slope_spreads$sd, function(sd) {
      chol(sampling / tcrossprod(level) + sd^2 * slopes + 4 + diag(1e-10, length(j)))
    })
  )
}

# The clusters of oracles whose labels differ least, short of all of them.
candidate_groups <- function(apart) {
  merges <- hclust(as.dist(apart), "average")$merge
  sets <- list()
  for (step in seq_len(nrow(merges) - 1L)) {
    sets[[step]] <- unlist(lapply(merges[step, ], function(at) if (at < 0) -at else sets[[at]]))
  }
  sets
}

# The `log_odds` that a set of oracles are copies, and the `excess` in their log covariances if so.
# Copies are then about as noisy as their nearest outsider, and seem better only by what they share.
# The rivals are that nothing is amiss, and that the outsiders are careless: their log slopes are
# lower by as much. Only the outsiders' covariances with each other tell that from copies.
weigh_group <- function(set, law) {
  members <- (law$pairs[, 1L] %in% set) + (law$pairs[, 2L] %in% set)
  inside <- members == 2L
  if (!any(inside)) {
    return(list(log_odds = -Inf))
  }
  within <- mean(law$apart[law$pairs][inside])
  across <- min(colMeans(law$apart[set, -set, drop = FALSE]))
  level <- mean(law$level[inside])
  expected <- -log1p(-min(max(across - within, 0) / 2 / level, 2 / 3)) + 1e-9
  fits <- vapply(law$roots, function(root) {
    value <- backsolve(root, law$value, transpose = TRUE)
    terms <- backsolve(root, cbind(inside, members - 1L), transpose = TRUE)
    precision <- colSums(terms^2) + 4 / expected^2
    mean <- (colSums(value * terms) + 4 / expected) / precision
    alone <- -sum(log(diag(root))) - sum(value^2) / 2
    c(alone, alone + (precision * mean^2 - 4 - log(precision * expected^2 / 4)) / 2, mean[1L])
  }, numeric(4L))
  evidence <- sweep(exp(fits[1:3, ] - max(fits[1:3, ])), 2L, slope_spreads$chance, "*")
  # The closer a set, the likelier it is a priori; but not if it leaves out only one oracle.
  close <- (max(across / (within + 1e-300) - 1, 0) / 3)^4
  odds <- (if (ncol(law$apart) - length(set) > 1L) 0.65 else 0.25) / (1 + 1 / close)
  rivals <- sum(evidence[1L, ] + careless_odds * evidence[3L, ])
  # Real oracles never fit the model exactly, so the Bayes factor counts only so far.
  list(
    log_odds = log(odds + 1e-300) + min(log(sum(evidence[2L, ]) / rivals), 4.5),
    excess = sum(evidence[2L, ] * fits[4L, ]) / (sum(evidence[2L, ]) + 1e-300),
    level = level, inside = inside
  )
}
