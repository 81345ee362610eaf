# Each item's chances of lying above the true cuts. They are averaged over three accounts of it:
# that it lies on the scale among the others; that it lies far out; and, for pass or fail, that
# items come in two classes (src/family/classes.h).

# The sd of a true value about a true cut. Any number of oracles can be wrong together, so its
# variance has a smooth floor, at half of a careful oracle's noise.
sd_about_cut <- function(scale, sd) ((sd^2 + scale$doubt^2)^2 + scale$floor^2)^0.25

# For true values of this law, the chance of lying above each true cut. Each may have its own row
# of cuts.
chances_above <- function(scale, mean, sd) {
  sd <- replace(sd, is.na(sd), 0)
  apart <- if (is.matrix(scale$true)) mean - scale$true else outer(mean, scale$true, "-")
  pnorm(apart / (scale$blur %||% 1) / sd_about_cut(scale, sd))
}

# The same for the items of `latent`, from their own labels or, with `all`, from the regression too.
averaged_chances <- function(scale, latent, all = FALSE) {
  above <- if (all) {
    chances_above(scale, latent$posterior, latent$posterior_se)
  } else {
    chances_above(scale, latent$estimate, latent$se)
  }
  if (!is.null(latent[["far"]])) {
    above <- above + latent$far * (chances_above(scale, latent$far_mean, latent$far_sd) - above)
  }
  classes <- scale[["classes"]]
  if (is.null(classes)) {
    return(above)
  }
  prior <- if (all) classes$log_odds + class_offset(scale, latent$mean) else classes$marginal
  above + classes$weight * (plogis(latent$evidence + prior) - above)
}

# The same, or its known value. Where no item has two labels, nothing but known values can correct a
# label.
item_chances <- function(fit, all = FALSE) {
  scale <- fit$scale
  table <- fit$table
  above <- averaged_chances(scale, fit$latent, all)
  exact <- if (!is.null(scale$blur)) {
    table$known$truth
  } else if (!fit$overlap) {
    table$value[match(seq_len(table$n_items), table$item)]
  }
  at <- which(!is.na(exact))
  above[at, ] <- outer(exact[at], utils::head(scale$values, -1L), ">")
  above
}

grade_chances <- function(above) cbind(1, above) - cbind(above, 0)

# What the regression's `mean` adds to an item's log odds of being in the higher class.
class_offset <- function(scale, mean) {
  along <- scale$classes$along
  log_odds <- function(mean) qlogis(clamp(pnorm((mean - along$cut) / along$sd), c(1e-4, 1 - 1e-4)))
  replace(log_odds(mean) - log_odds(along$centre), is.na(mean), 0)
}

# While the classes are fitted, a label counts for this much. Two labels of each item could
# otherwise make classes at will.
vote_trust <- 0.93

# Of labels that share an error, each counts for less.
vote_weights <- function(labels, shared, correlation = 0) {
  group <- labels$group[labels$oracle]
  cell <- labels$item * max(group) + group
  cell <- match(cell, cell)
  others <- tabulate(labels$item)[labels$item] - 1
  1 / (1 + (tabulate(cell)[cell] - 1) * c(0, shared)[group] + others * correlation)
}

# The `scale` of pass or fail, with its `classes`, which hold each item's `evidence`. Items in two
# classes but of unequal difficulty give the same labels as items on a scale. So the labels can
# favour the classes without limit, but can leave them no less than a third of the weight.
with_classes <- function(scale, labels, found) {
  sd <- sd_about_cut(scale, sqrt(found$model_var))
  scale$classes <- list(along = list(cut = scale$true, sd = sd, centre = mean(found$mean)))
  shared <- found$shared / (found$shared + median(found$var / found$slope^2))
  votes <- c(labels[c("item", "oracle", "n_items", "n_oracles", "carries")], list(
    value = labels$seen[labels$code + 1], weight = vote_trust * vote_weights(labels, shared),
    offset = class_offset(scale, found$mean)
  ))
  start <- chances_above(scale, found$posterior, sqrt(found$posterior_var))
  classes <- .Call(C_fit_classes, votes, drop(start))
  on_scale <- found$loglik + found$load_gain - sum(found$used)
  favoured <- plogis(classes$loglik - on_scale - log(3))
  scale$classes <- c(scale$classes, classes[c("rate", "log_odds")], list(
    shared = shared, correlation = error_correlation(votes, classes),
    weight = (1 + 2 * favoured) / 3,
    marginal = qlogis(mean(plogis(classes$log_odds + votes$offset)))
  ))
  counts <- function(...) item_sums(vote_weights(labels, shared, ...), labels)
  kept <- counts(scale$classes$correlation) / counts()
  scale$classes$evidence <- kept * classes$evidence / vote_trust
  scale
}

#' @export
family_beliefs.grade_scale <- function(scale, labels, found, from = NULL) {
  classes <- scale[["classes"]]
  found$beliefs <- found[intersect(c("far", "far_mean", "far_sd"), names(found))]
  if (!is.null(classes)) {
    found$beliefs$evidence <- if (is.null(from)) {
      classes$evidence
    } else {
      class_evidence(classes, labels, from)
    }
  }
  found
}

# How far an item's labels err together within its class.
error_correlation <- function(votes, classes) {
  rate <- classes$rate[votes$oracle, , drop = FALSE]
  pairs <- function(x) item_sums(x, votes)^2 - item_sums(x^2, votes)
  sums <- vapply(1:2, function(class) {
    share <- if (class == 2L) classes$chance else 1 - classes$chance
    error <- (votes$value - rate[, class]) * sign(rate[, 2L] - rate[, 1L])
    c(sum(share * pairs(error)), sum(share * pairs(sqrt(rate[, class] * (1 - rate[, class])))))
  }, c(0, 0))
  max(sum(sums[1L, ]) / sum(sums[2L, ]), 0)
}

# The evidence of new items' labels. `from` numbers their oracles as the fit does.
class_evidence <- function(classes, labels, from) {
  row <- replace(from, is.na(from), nrow(classes$rate))[labels$oracle]
  rate <- classes$rate[row, , drop = FALSE]
  rate[labels$code == 0, ] <- 1 - rate[labels$code == 0, ]
  weights <- vote_weights(labels, classes$shared, classes$correlation)
  item_sums(weights * log(rate[, 2L] / rate[, 1L]), labels)
}
