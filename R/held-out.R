# Judging a fit by how well it predicts each label from its item's other labels.

# One item for each label that is held out, with the other labels of its `origin`.
held_out_labels <- function(labels, most = 3e5) {
  count <- tabulate(labels$item)
  size <- count[labels$item] - 1L
  held <- which(size > 0L)
  held <- held[order(labels$value[held])]
  held <- held[evenly_spaced(length(held), ceiling(most / mean(size[held])))]
  origin <- labels$item[held]
  at <- sequence(count[origin], (cumsum(count) - count + 1L)[origin])
  at <- at[at != rep(held, count[origin])]
  rest <- take_labels(labels, at, rep(seq_along(held), size[held]))
  list(rest = rest, origin = origin, oracle = labels$oracle[held], value = labels$value[held])
}

held_out_truth <- function(held, found) {
  evaluate_labels(held$rest, found, found$mean[held$origin], found$model_var)$posterior
}

# The squared error of each label, from its oracle's own line through the others' consensus.
held_out_loss <- function(held, found) {
  truth <- held_out_truth(held, found)
  # Ranks free the comparison from the shape of each model's scale.
  consensus <- sort(held$value)[rank(truth, ties.method = "min")]
  consensus <- (consensus + sort(held$value)[rank(truth, ties.method = "max")]) / 2
  common <- stats::lm.fit(cbind(1, consensus), held$value)$residuals
  consensus <- consensus - mean(consensus)
  own <- function(x) rowsum(x, held$oracle)[as.character(held$oracle), ]
  common <- common - own(common) / (own(1 + 0 * common) + 5)
  slope <- own(common * consensus) / (own(consensus^2) + 10 * mean(consensus^2) + 1e-300)
  (common - slope * consensus)^2
}

# The range of the sound labels and the bulk, half as wide again on either side. Beyond it lie
# only gross errors.
sound_span <- function(labels, found) {
  sound <- range(labels$value[found$clean >= 0.5], -3, 3)
  sound + c(-0.5, 0.5) * diff(sound)
}

# Each item's plain mean, without the labels beyond `span`.
plain_means <- function(labels, span) {
  weight <- labels$weight * (labels$value >= span[1L] & labels$value <= span[2L])
  item_sums(weight * labels$value, labels) / item_sums(weight, labels)
}

# Oracles who pile their labels on the same values agree without being right, and the model
# may trust them too much. This is the weight that the plain mean then deserves beside it:
# its share in the best prediction of held-out labels from both (stacking), if plainly above 0.
plain_mean_share <- function(problem, found) {
  labels <- problem$labels
  held <- held_out_labels(labels)
  span <- sound_span(labels, found)
  truth <- labels$centre + labels$unit * held_out_truth(held, found)
  model <- (along_curve(truth, consensus_curve(problem, found)) - labels$centre) / labels$unit
  rivals <- cbind(model, plain_means(held$rest, span))
  kept <- is.finite(rivals[, 2L]) & held$value >= span[1L] & held$value <= span[2L]
  within <- function(x) x - stats::ave(x, held$oracle[kept])
  if (sum(kept) < 30L) {
    return(0)
  }
  stacked <- stats::lm.fit(apply(rivals[kept, ], 2L, within), within(held$value[kept]))
  if (stacked$rank < 2L) {
    return(as.double(is.na(stacked$coefficients[1L]) && !is.na(stacked$coefficients[2L])))
  }
  share <- pmax(stacked$coefficients, 0)
  se <- sqrt(mean(stacked$residuals^2)) / abs(stacked$qr$qr[2L, 2L])
  if (share[2L] > 3 * se) share[[2L]] / sum(share) else 0
}
