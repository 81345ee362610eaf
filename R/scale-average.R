# Logs and the labels as given cannot be nested, so the consensus is averaged over both by their
# evidence. A fit is that of the likelier scale, and holds the other as its `rival`, with a
# `weight`.

# The items' own distribution is taken to suit the scale on which oracles err with these odds. They
# are also the prior odds against logs, so that skewed items alone cannot make logs the likelier.
shape_odds <- 20

# A rival with less weight than this is dropped.
least_weight <- 0.01

# The problems on those `scales` that are worth finishing; `pose` makes each. They are judged after
# a few steps, and one is dropped if no more steps could win it any weight.
race_scales <- function(scales, pose, spec) {
  rough <- replace(spec, c("tol", "max_iter"), list(0.5, min(spec$max_iter, 5L)))
  problems <- list(pose(scales[[1L]]))
  if (length(scales) > 1L) problems[[1L]] <- solve_problem(problems[[1L]], rough)
  if (length(scales) == 1L || errors_are_level(problems[[1L]])) {
    return(problems)
  }
  problems[[2L]] <- solve_problem(pose(scales[[2L]]), rough)
  for (stage in 1:3) {
    evidence <- log_evidence(problems)
    # A fit that is still on its way may yet gain on every label.
    settled <- all(vapply(problems, function(problem) problem$found$converged == 1, NA))
    margin <- 10 + 2 * evidence$sd + (!settled) * length(problems[[1L]]$labels$value) / stage^2 / 2
    if (abs(evidence$log_odds) > margin) {
      return(problems[1L + (evidence$log_odds > 0)])
    }
    if (settled) break
    problems <- lapply(problems, solve_problem, rough)
  }
  problems
}

# On logs, errors grow in proportion to their item's level. This is whether they clearly grow too
# little for logs to gain what they are charged, even at twice the power that the residuals show.
errors_are_level <- function(problem) {
  found <- problem$found
  level <- problem$labels$centre + problem$labels$unit * found$response
  at <- which(level > 0 & found$scatter_df > 0.5 & found$scatter > 0)
  level <- log(level[at])
  size <- log(found$scatter[at] / found$scatter_df[at]) / 2
  power <- cov(level, size) / var(level)
  power <- power + 4 * sd(size - power * level) / (sd(level) * sqrt(length(at)))
  isTRUE(sum(found$scatter_df[at]) * var(level) * (4 * power - 1) < coarse_charge(problem) - 10)
}

# A density stands for a rounded label's probability only roughly, and logs can gain from that. So
# each label is charged a quarter of the share of its variance that is rounding.
coarse_charge <- function(problem) {
  labels <- problem$labels
  rounding <- (problem$scale$step[labels$oracles] / labels$unit)^2 / 12
  sum(pmin(rounding[labels$oracle] / problem$found$label_var, 1)) / 4
}

# Each problem's weight.
scale_weights <- function(problems) {
  if (length(problems) == 1L) {
    return(1)
  }
  chance <- plogis(c(-1, 1) * log_evidence(problems)$log_odds)
  clamp((chance - least_weight) / (1 - 2 * least_weight), c(0, 1))
}

# The `log_odds` of the second problem, on logs, against the first, and the `sd` of that.
log_evidence <- function(problems) {
  table <- problems[[1L]]$table
  step <- .Call(C_label_resolution, table$value)
  parts <- lapply(problems, item_evidence_parts, step)
  gain <- parts[[2L]]$agreement - parts[[1L]]$agreement
  # A label that has no log is a gross error, which has a chance near 1 in 1,000.
  lost <- item_sums(problems[[2L]]$scale$outside & !problems[[1L]]$scale$outside, table)
  gain <- ifelse(lost > 0, lost * log(1e-3), gain * (tabulate(table$item, table$n_items) > 1L))
  # Zeros may count against logs, but never for them. Where all agree on zero, they do neither.
  zeros <- item_sums(table$value == 0, table)
  gain <- ifelse(zeros > 0, pmin(gain, 0) * (zeros < tabulate(table$item, table$n_items)), gain)
  suits <- plogis(sum((parts[[2L]]$shape - parts[[1L]]$shape)[lost == 0]))
  shape <- (shape_odds * suits + 1 - suits) / (suits + shape_odds * (1 - suits))
  cost <- problems[[2L]]$found$complexity - problems[[1L]]$found$complexity
  log_odds <- sum(gain) - coarse_charge(problems[[1L]]) - cost + log(shape / shape_odds)
  list(log_odds = if (is.finite(log_odds)) log_odds else -Inf, sd = sqrt(sum(gain^2, na.rm = TRUE)))
}

# Each item's log-likelihood in the user's units, in two parts: the `agreement` of its labels, under
# a flat prior on its true value, and the `shape` that the prior adds. The probability of a label at
# an end is spread over one `step`.
item_evidence_parts <- function(problem, step) {
  labels <- problem$labels
  stretch <- labels$log_stretch
  sound <- problem$found$clean + 1e-9
  # Ties are as likely on either scale. So the height of a label's density is taken off, by the
  # chance that two more of its oracle's labels tie with it.
  own <- sound * (stretch - labels$tied^2 * (stretch - log(problem$found$label_var) / 2)) +
    (1 - sound) * gross_evidence(problem, step)
  own <- item_sums(replace(own, which(labels$code != 0), -log(step)), labels)
  level <- item_sums(sound * stretch, labels) / item_sums(sound, labels)
  by_item <- function(x) replace(numeric(problem$table$n_items), labels$items, x)
  list(
    agreement = by_item(problem$found$agreement + own - level),
    shape = by_item(problem$found$shape + level)
  )
}

# What takes each label's log-likelihood as a gross error to the user's units. Errors that share a
# value are a code, whose chance is its frequency on either scale.
gross_evidence <- function(problem, step) {
  labels <- problem$labels
  gross <- 1 - problem$found$clean
  at <- which(gross > 0.1)
  value <- match(labels$value[at], unique(labels$value[at]))
  code <- pmax(rowsum(gross[at], value)[value] - 3, 0) / (sum(gross) + 1) / step
  density <- dcauchy(labels$value[at], 0, problem$found$own)
  stuck <- labels$stuck[at]
  stretch <- labels$log_stretch
  stretched <- pmax(density * exp(stretch[at]), code) + stuck / step
  replace(stretch, at, log(stretched / (density + stuck)))
}

# The rival's weight for each of these values. Where one scale has none, the other takes it all.
rival_weights <- function(own, other, weight) ifelse(is.na(other), 0, ifelse(is.na(own), 1, weight))

blend <- function(own, other, weight) {
  weight <- rival_weights(own, other, weight)
  ifelse(weight == 0, own, ifelse(weight == 1, other, own + weight * (other - own)))
}

# The sd of a mixture, from its two parts' `mean` and `sd`.
blend_sd <- function(mean, sd, weight) {
  centre <- blend(mean[[1L]], mean[[2L]], weight)
  sqrt(blend(sd[[1L]]^2 + (mean[[1L]] - centre)^2, sd[[2L]]^2 + (mean[[2L]] - centre)^2, weight))
}

# The fit, whose consensus is its own scale's, with that of the `other` fit averaged in.
with_rival <- function(fit, other, weight) {
  fit$rival <- list(fit = other, weight = weight, own = fit$consensus)
  for (pair in list(c("estimate", "se"), c("posterior", "posterior_se"))) {
    both <- function(name) list(fit$rival$own[[name]], other$consensus[[name]])
    fit$consensus[pair] <- list(
      blend(both(pair[1L])[[1L]], both(pair[1L])[[2L]], weight),
      blend_sd(both(pair[1L]), both(pair[2L]), weight)
    )
  }
  fit
}

# Each side of an interval is averaged as an sd is, and stays within the two scales' own limits.
rival_limits <- function(fit, limits, level) {
  rival <- fit$rival
  other <- item_limits(rival$fit$scale, rival$fit, level)
  mean <- list(rival$own$estimate, rival$fit$consensus$estimate)
  z <- qnorm((1 + level) / 2)
  reach <- function(side) {
    sd <- list((limits[, side] - mean[[1L]]) / z, (other[, side] - mean[[2L]]) / z)
    z * blend_sd(mean, sd, rival$weight)
  }
  cbind(
    pmax(fit$consensus$estimate - reach(1L), pmin(limits[, 1L], other[, 1L], na.rm = TRUE)),
    pmin(fit$consensus$estimate + reach(2L), pmax(limits[, 2L], other[, 2L], na.rm = TRUE))
  )
}

rival_note <- function(fit) {
  if (!is.null(fit[["rival"]])) {
    sprintf(
      "The consensus gives %.0f%% of its weight to a fit %s.", 100 * fit$rival$weight,
      if (fit$scale$transform == "log") "without logs" else "on logs"
    )
  }
}
