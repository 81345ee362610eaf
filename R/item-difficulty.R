# Items may differ in difficulty: a factor on the noise variance of all their labels. Its prior
# is scaled inverse chi-square, whose degrees of freedom and scale are estimated.

# Each item's sum of `squares` of its labels' standardised residuals, and its `df`. A label at an
# end of the scale shows no disagreement, and a rounded one hides some.
item_scatter <- function(found, labels) {
  k <- labels$oracle
  slope <- found$slope[k]
  value <- labels$value - found$bias[k]
  if (ncol(labels$w) > 0L) value <- value - rowSums(labels$w * found$effect[k, , drop = FALSE])
  counts <- found$clean >= 0.5
  if (!is.null(labels$low)) counts <- counts & is.finite(labels$high - labels$low)
  hidden <- if (any(labels$step > 0)) labels$step[k]^2 / 12 else 0
  weight <- counts / (found$label_var + hidden)
  total <- item_sums(weight * slope^2, labels)
  centre <- item_sums(weight * slope * value, labels) / total
  n <- item_sums(counts, labels)
  squares <- weight * ((value - slope * centre[labels$item])^2 + hidden * (1 - 1 / n[labels$item]))
  list(squares = item_sums(squares, labels), df = pmax(round(n) - 1, 0))
}

# The `factor` of each item and its `df`, with the `prior_df` and the `gain` in log-likelihood; NULL
# unless that is plain. The factor lies a little above its posterior's scale, as a hard item's
# labels can agree by luck.
item_difficulty <- function(found, labels) {
  if (!labels$overlap || length(found$shared) > 0L) {
    return(NULL)
  }
  scatter <- item_scatter(found, labels)
  df <- scatter$df[scatter$df > 0]
  squares <- scatter$squares[scatter$df > 0]
  squares <- squares * sum(df) / sum(squares)
  # The score test against equal difficulty.
  if (!isTRUE(sum((squares - df)^2 - 2 * squares) > 2 * sqrt(8 * sum(df * (df + 2))))) {
    return(NULL)
  }
  gain <- function(logs) {
    prior_df <- 2 + exp(logs[1L])
    sum <- prior_df * exp(logs[2L])
    sum(
      lgamma((prior_df + df) / 2) - lgamma(prior_df / 2) - df / 2 * log(sum / 2) -
        (prior_df + df) / 2 * log1p(squares / sum) + squares / 2
    )
  }
  best <- optim(c(1, -0.5), gain, method = "L-BFGS-B", lower = -c(2, 20), upper = c(6, 2),
    control = list(fnscale = -1)
  )
  if (best$value < log(1000)) {
    return(NULL)
  }
  prior_df <- 2 + exp(best$par[1L])
  prior_sum <- prior_df * exp(best$par[2L]) * sum(scatter$squares) / sum(df)
  list(
    factor = (prior_sum + scatter$squares) / pmax(prior_df + scatter$df - 1, prior_df),
    df = prior_df + scatter$df, prior_df = prior_df, gain = best$value
  )
}

with_difficulty <- function(latent, found, labels) {
  hard <- item_difficulty(found, labels)
  if (!is.null(hard)) {
    at <- labels$items
    own <- pmin(latent$posterior_se[at] / latent$se[at], 1)^2
    latent$df[at] <- hard$df
    latent$se[at] <- latent$se[at] * sqrt(hard$factor)
    latent$posterior_se[at] <- latent$posterior_se[at] * sqrt(1 + own * (hard$factor - 1))
  }
  latent
}
