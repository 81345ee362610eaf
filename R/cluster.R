# Rows or items that come in clusters, such as the answers to one prompt. Their covariance is Bell
# and McCaffrey's bias-reduced sandwich (CR2), with Satterthwaite's degrees of freedom.

cluster_key <- function(cluster) {
  if (inherits(blame("cluster", cluster, "must be a column name in quotes"), "formula")) {
    cluster <- if (length(cluster) == 2L && is.name(cluster[[2L]])) as.character(cluster[[2L]])
    if (is.null(cluster)) stop_arg("cluster", "must name one column, as in \"site\" or `~ site`.")
  }
  if (!is.null(cluster)) list(cluster = cluster)
}

# The cluster of each item, from those of the design's rows; NULL if there are none.
item_clusters <- function(design, first, item_of_row) {
  cluster <- design$keys$cluster
  refuse_first(
    cluster != cluster[first][item_of_row], "cluster",
    "must be the same for all of an item's labels; rows %d and %d differ.",
    design$rows[first[item_of_row]], design$rows
  )
  cluster[first]
}

# For least squares on `x` with these weights and residuals: each coefficient's `df`, and the
# `covariance` with clusters and that of the same rows `apart`.
cluster_sandwich <- function(x, weight, residual, cluster) {
  map <- column_basis(x * sqrt(weight))$map
  white <- (x * sqrt(weight)) %*% map
  score <- white * (sqrt(weight) * residual)
  members <- split(seq_len(nrow(x)), match(cluster, cluster))
  if (length(members) < 2L) stop_arg("cluster", "has one cluster; a covariance needs two or more.")
  parts <- lapply(members, function(at) {
    # The cluster's leverages are the squared singular values of its whitened rows.
    own <- svd(white[at, , drop = FALSE], nu = 0L)
    leverage <- own$d^2
    gain <- ifelse(leverage < 1 - 1e-8, 1 / sqrt(abs(1 - leverage)), 0)
    list(
      score = own$v %*% (gain * crossprod(own$v, colSums(score[at, , drop = FALSE]))),
      axes = t(own$v), leverage = leverage, gain = gain
    )
  })
  each <- function(name) unlist(lapply(parts, `[[`, name), use.names = FALSE)
  units <- list(
    axes = do.call(rbind, lapply(parts, `[[`, "axes")), leverage = each("leverage"),
    gain = each("gain"), of = rep(seq_along(parts), lengths(lapply(parts, `[[`, "gain"))), map = map
  )
  alone <- score / sqrt(pmax(1 - rowSums(white^2), 1e-8))
  list(
    df = cluster_df(units, diag(nrow(map))), count = length(parts), map = map, units = units,
    covariance = tcrossprod(matrix(each("score"), ncol = length(parts))), apart = crossprod(alone)
  )
}

# Satterthwaite's degrees of freedom for each row of `contrasts`.
cluster_df <- function(units, contrasts) {
  along <- units$gain * .Call(C_product, units$axes, t(contrasts %*% units$map))
  vapply(seq_len(ncol(along)), function(j) {
    check_interrupt()
    size <- rowsum(units$leverage * along[, j]^2, units$of)[, 1L]
    reach <- rowsum(units$axes * (units$leverage * along[, j]), units$of)
    lengths <- rowSums(reach^2)
    if (nrow(reach) < ncol(reach)) reach <- t(reach)
    # Only the upper triangle is read.
    gram <- .Call(C_gram, reach, rep(1, nrow(reach)))
    squares <- 2 * sum(gram[upper.tri(gram)]^2) + sum(diag(gram)^2)
    sum(size - lengths)^2 / (sum(size * (size - 2 * lengths)) + squares)
  }, 0)
}

matrix_power <- function(x, power) {
  parts <- eigen(x, symmetric = TRUE)
  kept <- parts$values > 1e-12 * max(parts$values)
  parts$vectors %*% (t(parts$vectors) * ifelse(kept, abs(parts$values)^power, 0))
}

# The linear `fit`, with a covariance for clusters. A robust fit's own sandwich allows for more than
# least squares does, so the clusters' is stretched by as much as that exceeds the rows' alone.
with_clusters <- function(fit, x, weight, residual, cluster, robust) {
  used <- which(weight > 0 & !is.na(residual))
  x <- x[used, , drop = FALSE]
  found <- cluster_sandwich(x, weight[used], residual[used], cluster[used])
  root <- matrix_power(found$covariance, 0.5)
  if (robust) {
    own <- crossprod(x %*% found$map * weight[used], x %*% fit$vcov_root)
    root <- matrix_power(tcrossprod(own), 0.5) %*% matrix_power(found$apart, -0.5) %*% root
  }
  fit$vcov_root <- found$map %*% root
  with_cluster_df(fit, found)
}

with_cluster_df <- function(fit, found) {
  fit$clusters <- found[c("count", "df", "units")]
  fit$df.residual <- found$count - 1
  fit
}

cluster_note <- function(fit) {
  if (!is.null(fit$clusters)) {
    sprintf(
      "Standard errors allow for %s%s.", counted(fit$clusters$count, "cluster"),
      if (!is.null(fit$known)) " with known values" else ""
    )
  }
}

# The effective sample size of `x`, from its intraclass correlation.
effective_size <- function(x, cluster) {
  x <- x - mean(x)
  if (is.null(cluster) || !isTRUE(sum(x^2) > 0)) {
    return(length(x))
  }
  length(x) / max(sum(rowsum(x, cluster)^2) / sum(x^2), 1)
}
