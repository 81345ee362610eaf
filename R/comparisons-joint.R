# The joint posterior of compared items (src/family/league.h), and what is read from it. A fit holds
# its covariance as `league`: root root' + diag(own), about the mean of the compared items.

#' @export
joined_items.comparison_scale <- function(scale, fit) {
  games <- league_games(scale, fit)
  found <- .Call(C_fit_league, games)
  items <- seq_len(games$n_items)
  seen <- !is.na(fit$latent$estimate)
  root <- found$root[items, , drop = FALSE]
  root <- sweep(root, 2L, colMeans(root[seen, , drop = FALSE]))
  if (!is.null(games$cluster)) root <- clustered_root(root, games, found$score)
  lean <- c(found$value[-items], sqrt(sum(found$root[-items, ]^2) + found$own[-items]))
  fit$league <- list(root = root, own = found$own[items], lean = lean, panel = games$panel)
  var <- ifelse(seen, rowSums(root^2) + fit$league$own, NA)
  latent <- fit$latent
  value <- found$value[items] - mean(found$value[items][seen]) + mean(latent$posterior[seen])
  latent[c("estimate", "se")] <- list(ifelse(seen, value, NA), sqrt(var))
  if (!is.null(games$cluster)) latent$df <- length(unique(games$cluster)) - 1
  information <- pmax(1 / var - 1 / games$item_var, 0)
  joint <- 1 / sqrt(information + 1 / fit$sigma^2)
  latent$posterior_se <- pmax(latent$posterior_se, joint, na.rm = TRUE)
  replace(fit, "latent", list(latent))
}

# Each comparison once, in units of its oracle's noise.
league_games <- function(scale, fit) {
  table <- fit$table
  at <- which(table$sign > 0L & is.finite(table$variance))
  used <- c("slope", "error_rate", "shared", "variance", "group")
  oracles <- lapply(fit$oracles[used], `[`, table$oracle[at])
  bias <- label_biases(fit)[at]
  sd <- sqrt(table$variance[at])
  outcome <- 2 * table$value[at] + 1
  own <- match(table$original, fit$frozen$oracles)
  blocks <- fit$frozen$theta
  margin <- scale$cuts[2L] * exp(blocks[own, ncol(blocks)] * any(outcome == 2))[table$oracle[at]]
  ties <- mean(outcome == 2)
  rate <- pmin(oracles$error_rate, 0.999)
  # Oracles who share their errors count for fewer.
  others <- (oracles$group > 0) * (tabulate(fit$oracles$group + 1L)[oracles$group + 1L] - 1)
  spread <- min(fit$sigma^2 + var(fit$latent$mean), 6, na.rm = TRUE)
  doubt <- fit$frozen$doubt[own, 2:3, drop = FALSE]
  doubt <- (doubt * (1 - proportions(fit$oracles$n)))[table$oracle[at], , drop = FALSE]
  # Where the engine saw next to no differences, as in a ladder, the slopes followed nothing.
  doubt[, 2L] <- doubt[, 2L] * min(10 * spread, 1)
  list(
    n_items = table$n_items, first = table$item[at], second = table$item[table$partner[at]],
    n_oracles = table$n_oracles, oracle = table$oracle[at],
    offset = (bias - mean(bias)) / sd, slope = oracles$slope, slope_var = doubt[, 2L],
    sd = sd,
    low = ifelse(outcome == 1, -Inf, (2 * outcome - 5) * margin / sd),
    high = ifelse(outcome == 3, Inf, (2 * outcome - 3) * margin / sd),
    guess = rate / (1 - rate) * ifelse(outcome == 2, ties, (1 - ties) / 2),
    weight = 1 / (1 + others * oracles$shared / oracles$variance),
    # Few items say little on their spread, and nor do items that meet only their neighbours.
    item_var = spread + 6 / table$n_items, more_var = 3,
    lean_var = if (fit$spec$bias) 0.01 else 1e-10,
    cluster = table[["game_cluster"]][at],
    panel = panel_sets(oracles$slope, bias - mean(bias), margin, sd, doubt, rate, ties)
  )
}

# The votes in sets whose margins agree to a quarter of their noise. Within a set, slopes and
# leans count as normal. `doubt` has the variances of the leans and of the slopes.
panel_sets <- function(slope, lean, margin, sd, doubt, rate, ties) {
  set <- round(4 * margin / sd)
  sums <- rowsum((1 - rate) * cbind(
    share = 1, margin = margin / sd, slope = slope / sd, slope_var = (slope^2 + doubt[, 2L]) / sd^2,
    lean_var = (lean^2 + doubt[, 1L]) / sd^2
  ), set)
  sets <- as.list(as.data.frame(sums / sums[, "share"]))
  sets$slope_var <- pmax(sets$slope_var - sets$slope^2, 0)
  sets[c("share", "guessed")] <- list(sums[, "share"] / length(sd), mean(rate) * (1 - ties) / 2)
  sets
}

# A sandwich over clusters of games, which only ever widens the model's covariance. As in CR2, a
# cluster's scores are raised by its leverage, which is its share of their items' games.
clustered_root <- function(root, games, score) {
  cluster <- match(games$cluster, unique(games$cluster))
  count <- max(cluster)
  if (count < 2L) stop_arg("cluster", "has one cluster; a covariance needs two or more.")
  if (ncol(root) <= nrow(root)) {
    stop_arg("cluster", "can be a column of the comparisons for at most 500 items.")
  }
  item <- c(games$first, games$second)
  cell <- (item - 1) * count + cluster
  cell <- match(cell, cell)
  leverage <- rowMeans(matrix(tabulate(cell)[cell] / (tabulate(item)[item] + 1), ncol = 2L))
  score <- score / sqrt(1 - leverage)
  sums <- vapply(seq_len(ncol(root)), function(j) {
    rowsum(score * (root[games$first, j] - root[games$second, j]), cluster)[, 1L]
  }, numeric(count))
  parts <- eigen(crossprod(sums), symmetric = TRUE)
  root %*% sweep(parts$vectors, 2L, sqrt(pmax(parts$values, 1)), "*")
}

# The `mean` and `sd` of the differences between the items at these places.
item_differences <- function(fit, first, second) {
  league <- fit$league
  apart <- league$root[first, , drop = FALSE] - league$root[second, , drop = FALSE]
  var <- rowSums(apart^2) + (first != second) * (league$own[first] + league$own[second])
  latent <- fit$latent
  list(mean = latent$estimate[first] - latent$estimate[second], sd = sqrt(var), df = latent$df[1L])
}

# Items that nothing connects have no common ranks.
#' @export
item_ranks.comparison_scale <- function(scale, fit, law, level) {
  if (fit$table$parts == 1L) {
    return(NextMethod())
  }
  set <- match(fit$table$part, unique(fit$table$part))
  ranks <- matrix(NA_integer_, length(set), 2L)
  for (at in split(seq_along(set), set)) {
    root <- base::scale(fit$league$root[at, , drop = FALSE], scale = FALSE)
    sd <- sqrt(rowSums(root^2) + fit$league$own[at])
    own <- list(mean = fit$latent$estimate[at], sd = sd, df = law$df)
    ranks[at, ] <- rank_limits(own, level)
  }
  c(list(set = set), rank_columns(ranks))
}

item_places <- function(fit, ids, arg) {
  at <- match(id_text(ids), id_text(fit$table$items))
  unknown <- unique(id_text(ids[is.na(at) & !is.na(ids)]))
  refuse_any(unknown, arg, "has %s, not among the items.", quote = "\"")
  at
}

# Each item's difference from the item `against`.
differences_from <- function(fit, against, level) {
  if (labels_items(fit$scale) || !is.null(fit$known)) {
    stop_arg("against", "needs a fit to comparisons, without `truth`.")
  }
  if (length(against) != 1L || is.na(against)) stop_arg("against", "must be the id of one item.")
  n <- fit$table$n_items
  law <- item_differences(fit, seq_len(n), rep(item_places(fit, against, "against"), n))
  reach <- qt((1 + level) / 2, law$df) * law$sd
  data.frame(
    item = fit$table$items, estimate = law$mean, se = law$sd, n = fit$consensus$n,
    low = law$mean - reach, high = law$mean + reach,
    p_above = replace(pt(law$mean / law$sd, law$df), law$sd == 0, NA)
  )
}

# Whether `newdata` holds pairs of items, in the columns that the fit's did.
are_pairs <- function(fit, newdata) {
  sides <- c(fit[["keys"]]$item, fit[["keys"]]$other)
  length(sides) == 2L && all(sides %in% colnames(newdata))
}

# The share of the panel's votes that an item wins, if it is `apart` from the other with this `sd`.
# The oracles lean to neither side on average.
win_chance <- function(fit, apart, sd = 0) {
  panel <- fit$league$panel
  chances <- Map(function(share, margin, slope, slope_var, lean_var) {
    var <- 1 + lean_var + slope_var * apart^2 + (slope * sd)^2
    share * pnorm((slope * apart - margin) / sqrt(var))
  }, panel$share, panel$margin, panel$slope, panel$slope_var, panel$lean_var)
  Reduce(`+`, chances, panel$guessed)
}

# That chance for the first item of each pair, or the difference.
predict_pairs <- function(fit, newdata, se_fit, interval, level, type) {
  if (interval == "prediction") stop_arg("interval", "must be \"confidence\" for pairs.")
  fit <- panel_fit(fit)
  newdata <- as.data.frame(newdata)[c(fit$keys$item, fit$keys$other)]
  places <- lapply(newdata, item_places, fit = fit, arg = "newdata")
  law <- item_differences(fit, places[[1L]], places[[2L]])
  chance <- function(apart, sd = 0) if (type == "link") apart else win_chance(fit, apart, sd)
  value <- setNames(chance(law$mean, law$sd), rownames(newdata))
  if (interval == "confidence") {
    reach <- qt((1 + check_level(level)) / 2, law$df) * law$sd
    value <- cbind(fit = value, lwr = chance(law$mean - reach), upr = chance(law$mean + reach))
  }
  se <- (chance(law$mean + law$sd) - chance(law$mean - law$sd)) / 2
  if (se_fit) list(fit = value, se.fit = se, df = law$df, residual.scale = 1) else value
}
